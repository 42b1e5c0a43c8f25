#include "solve/safeguards/safeguards.hpp"

#include "solve/safeguards/accumulation.hpp"
#include "solve/safeguards/births.hpp"
#include "solve/safeguards/cones.hpp"
#include "solve/safeguards/edges.hpp"
#include "solve/safeguards/faces.hpp"
#include "solve/safeguards/forcing.hpp"
#include "solve/safeguards/leaps.hpp"
#include "solve/safeguards/projection.hpp"
#include "solve/safeguards/regrowth.hpp"
#include "solve/safeguards/roots.hpp"
#include "solve/safeguards/rounding.hpp"
#include "solve/safeguards/singular_start.hpp"
#include "solve/safeguards/watchdog.hpp"

namespace odewire::solve {

template <class Kind, class... Arguments> Kind* Safeguards::add(Arguments&&... arguments) {
    auto made = std::make_unique<Kind>(std::forward<Arguments>(arguments)...);
    Kind* added = made.get();
    all_.push_back(std::move(made));
    return added;
}

// Those that may refuse a step come before those that cut it, and they before those that learn from
// it. Those that move a start come before those that measure it.
Safeguards::Safeguards(const Scene& scene, Needs needs) : premises_(scene) {
    constexpr std::size_t most = 15;
    const Lowered& lowered = scene.problem.lowered();
    all_.reserve(most);
    add<Watchdog>(scene, needs.most_attempts, needs.adaptive);
    const bool has_jumps =
        !lowered.switches.empty() || !lowered.gates.empty() || !scene.problem.events().empty();
    if (!lowered.noise.empty()) { // The others need a smooth path, and its `Pace` does their work.
        jumps_ = has_jumps ? add<Jumps>(scene, false) : nullptr;
        add<RoundingFloor>(scene);
        return;
    }
    if (needs.adaptive && !(lowered.steep.empty() && lowered.algebraic.empty())) {
        add<Leaps>(scene, premises_);
    }
    if (needs.adaptive && !lowered.algebraic.empty() &&
        scene.w.dynamics().constraints().equations.is_curved) {
        add<Roots>(scene);
    }
    if (scene.problem.recollection() != nullptr) {
        delays_ = add<Delays>(scene, Delays::Needs{needs.adaptive, needs.keeps_past});
    }
    if (has_jumps) {
        jumps_ = add<Jumps>(scene, needs.adaptive);
    }
    if (delays_ != nullptr) {
        delays_->work_with(jumps_);
    }
    if (!lowered.invariants.empty()) {
        add<Projection>(scene, needs.adaptive);
    }
    if (needs.adaptive && !lowered.cones.empty()) {
        add<Cones>(scene, jumps_);
    }
    add<SingularStart>(scene, needs.adaptive);
    if (needs.adaptive && !lowered.forcing.empty()) {
        add<Forcing>(scene);
    }
    if (needs.default_tolerance) {
        scene.w.clock[Clock::peak_share] = default_peak_share * scene.w.rtol();
    }
    if (needs.default_tolerance && needs.adaptive) {
        add<RoundingFloor>(scene);
        add<Births>(scene);
        add<Faces>(scene, premises_);
    }
    if (!lowered.edges.empty()) {
        add<Edges>(scene, premises_);
    }
    if (needs.adaptive) {
        add<Regrowth>(scene);
    }
    add<Accumulation>(scene, jumps_);
}

} // namespace odewire::solve
