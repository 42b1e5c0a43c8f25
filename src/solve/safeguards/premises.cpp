#include "solve/safeguards/premises.hpp"

namespace odewire::solve {
namespace {

std::vector<Sign> signs_of(std::span<const double> values) {
    std::vector<Sign> signs(values.size());
    std::transform(values.begin(), values.end(), signs.begin(), [](double value) {
        return sign_of({value, value});
    });
    return signs;
}

} // namespace

Premises::Premises(const Scene& scene)
    : scene_(scene), start_{
                         signs_of({scene.w.now.y, scene.w.size}),
                         signs_of({scene.w.inputs.data(), scene.problem.lowered().input_slots}),
                         {},
                         sign_of(graph::Interval::between(scene.timeline.from, scene.timeline.to)),
                         scene.timeline.direction < 0} {
    for (const Cone& cone : scene.problem.lowered().cones) {
        start_.inputs[cone.slot] = Sign::positive;
    }
}

std::vector<double> Premises::still_parts() {
    const Routine& routine = scene_.problem.proofs().still_parts;
    std::vector<double> values(routine.size());
    scene_.w.evaluate(routine, scene_.w.time(), scene_.w.now.y, values.data());
    return values;
}

const Proof& Premises::proof() {
    if (!proof_) {
        const Proofs& proofs = scene_.problem.proofs();
        start_.still_parts = signs_of(still_parts());
        for (std::size_t k = 0; k < start_.still_parts.size(); ++k) {
            start_.still_parts[k] =
                proofs.flows.parts[k].steady ? start_.still_parts[k] : Sign::either;
        }
        proof_ = proofs.by_start.get(start_,
                                     [&] { return std::make_shared<Proof>(proofs.flows, start_); });
    }
    return *proof_;
}

std::shared_ptr<const Fates> Premises::fates(std::vector<Depth> depths) {
    Situation situation{std::move(depths), {}};
    for (const double value : still_parts()) {
        situation.idle_parts.push_back(value == 0);
    }
    const Proof& known = proof();
    return known.fates.get(situation, [&] {
        return std::make_shared<Fates>(scene_.problem.proofs().flows, known.signs, situation);
    });
}

} // namespace odewire::solve
