// All that is compiled for the noise of a system, beside the `Dynamics` of its drift.
#pragma once

#include "solve/compiled/dynamics.hpp"
#include "solve/lower/pace.hpp"

namespace odewire::solve {

constexpr std::array noisy_methods{Method::euler, Method::tsit5, Method::rodas5p};

/// Expressions that a kernel takes in, and that arrays call.
struct Formulas {
    Formulas(Workshop& workshop, std::vector<Id> roots)
        : ids(std::move(roots)), routine(workshop, ids) {}

    std::vector<Id> ids;
    Routine routine;
};

/// Immutable to its users, so threads may share it.
class Diffusion {
public:
    /// The caller holds the workshop's lock.
    Diffusion(Workshop& workshop, const Lowered& lowered, const Dynamics& drift);

    std::size_t noises() const { return lowered_.noises; }
    bool commutes() const { return calculus_.commutes(); }

    // These are as in `NoiseCalculus`.
    const Formulas& noise() const { return noise_; }
    const Formulas& kick() const { return kick_; }
    const Formulas& variances() const { return variances_; }
    const Formulas& pace() const { return pace_; }

    /// The variables that the switches without noise read. Their crossings are searched for.
    const std::vector<Id>& searched() const { return searched_; }
    /// Whether a jump or an event reads one that noise reaches. Steps must then follow its every
    /// turn, however fast it is.
    bool must_resolve() const { return must_resolve_; }

    struct Boundary {
        std::vector<Id> variables; ///< That its guard reads.
        graph::Tape guard;
        graph::Tape motion; ///< The guard's speed, and the variance that it gains in unit time.
    };
    /// One for each edge.
    const std::vector<Boundary>& boundaries() const;

    /// One attempt as a single kernel, on the memory of `Workspace::step_memory`. Null if it would
    /// be too large. With no lanes it stores only the values at the end, as a row needs.
    const codegen::Kernel* fused(Method method, std::size_t lanes) const;
    /// The same for at most one lane, but null until enough attempts have asked for it.
    const codegen::Kernel* fused_if_hot(Method method, std::size_t lanes) const;

private:
    struct Form {
        Lazy<std::optional<codegen::Kernel>> kernel;
        mutable std::atomic<std::uint32_t> attempts{};
    };
    const Form& form(Method method, std::size_t lanes) const;
    bool worth_fusing(Method method) const;

    Workshop& workshop_;
    const Lowered& lowered_;
    const Dynamics& drift_;
    NoiseCalculus calculus_;
    Formulas noise_, kick_, variances_, pace_;
    std::vector<Id> searched_;
    bool must_resolve_ = false;
    Lazy<std::vector<Boundary>> boundaries_;
    std::array<std::array<Form, 5>, noisy_methods.size()> forms_; // For 0, 1, 2, 4 and 8 lanes.
};

} // namespace odewire::solve
