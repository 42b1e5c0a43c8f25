// A smooth right-hand side, and all that the steppers derive from it.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "graph/derive.hpp"
#include "linear/plan.hpp"
#include "solve/base/lazy.hpp"
#include "solve/compiled/constraints.hpp"
#include "solve/formulas/tableaus.hpp"
#include "solve/lower/margins.hpp"

namespace odewire::solve {

class Diffusion;

struct Linearisation {
    /// Each rate's slope by its own variable, given the entries. It counts the path through any
    /// one sum, but none through a sum of sums.
    std::vector<double> diagonal(std::span<const double> entries) const;

    std::size_t variables;
    /// Any rows and columns beyond the variables' are the sums of `graph::bordered_jacobian`.
    graph::Pattern pattern;
    /// The Jacobian's entries, then the rates' time derivatives unless the system is autonomous.
    std::vector<Id> values;
    Routine jacobian;
    Routine time_slopes;
    linear::Plan plan;
    double cost; ///< Of the Jacobian, in the units of `Dynamics::rate_cost`.
};

/// Which whole step a fused kernel takes.
struct StepKind {
    Method method = Method::automatic;
    bool dense = false; ///< Rosenbrock only: keeps the stages, and checks the interpolant.

    bool operator==(const StepKind&) const = default;
};

/// Immutable to its users, so threads may share it.
class Dynamics {
public:
    /// The caller holds the workshop's lock.
    Dynamics(Workshop& workshop, std::vector<Id> rates, Margins margins,
             const Lowered* lowered = nullptr);

    std::size_t size() const { return rate_ids_.size(); }
    bool autonomous() const { return autonomous_; }
    /// Whether the rates call an external, so that evaluations are all that counts.
    bool opaque() const { return opaque_; }
    /// Roughly the time of one evaluation, in multiply-adds.
    double rate_cost() const { return rate_cost_; }

    /// The variables that have a zero in the mass matrix, which is otherwise the identity.
    std::span<const Id> algebraic() const { return algebraic_; }
    bool is_algebraic(std::size_t i) const {
        return std::binary_search(algebraic_.begin(), algebraic_.end(), i);
    }
    /// Whether there are any of those, or any invariants.
    bool is_constrained() const { return constrained_ != nullptr; }
    const Constraints& constraints() const;
    /// For rates that are the drift of a system with noise.
    const Diffusion& diffusion() const;

    const std::vector<Id>& rate_ids() const { return rate_ids_; }
    const Margins& margins() const { return margins_; }
    bool screens() const { return margins_.edge != graph::none; }
    /// Whether it has switches, so that any step may come to be interpolated.
    bool switched() const { return switched_; }
    /// Whether one of them follows the state.
    bool has_thresholds() const { return has_thresholds_; }
    /// Stores the margins in a step's outcome.
    const Routine& screen() const { return screen_; }
    const Routine& rates() const { return rates_; }
    const graph::Tape& rate_tape() const;
    graph::Tape tape_of_rate(std::size_t i) const;
    const Linearisation& linearisation() const;
    /// A forecast, made without it, of the time to make that and take a few steps with it.
    /// Infinite if it cannot be made.
    double stiff_start_cost() const;

    /// One attempt of a step as a single kernel, on the memory of `Workspace::step_memory`.
    /// Null if it would be too large to gain anything.
    const codegen::Kernel* fused(StepKind kind, std::size_t lanes = 1) const;
    /// The same for one lane, but null until enough attempts have asked for it to repay compiling.
    const codegen::Kernel* fused_if_hot(StepKind kind) const;
    /// Whether the step has been compiled, for any number of lanes.
    bool is_fused(StepKind kind) const;
    /// The interpolant of a step that has, once it is asked for often enough. See
    /// `record_interpolant`.
    const codegen::Kernel* interpolant_if_hot(Method method) const;

private:
    struct FusedForms {
        std::array<Lazy<std::optional<codegen::Kernel>>, 4> by_width; // 1, 2, 4 and 8 lanes.
        mutable std::atomic<std::uint32_t> attempts{};
        Lazy<codegen::Kernel> interpolant;
        mutable std::atomic<std::uint32_t> interpolations{};
    };
    const FusedForms& forms(StepKind kind) const;
    bool worth_fusing(StepKind kind) const;

    Workshop* workshop_;
    std::vector<Id> rate_ids_;
    const Lowered* lowered_;
    Lazy<std::shared_ptr<const Diffusion>> diffusion_;
    const Lowered* constrained_ = nullptr;
    std::span<const Id> algebraic_;
    Lazy<Constraints> constraints_;
    Margins margins_;
    Routine screen_;
    Id external_; // If the rates are nothing but a call of it.
    Routine rates_;
    bool autonomous_ = true;
    bool opaque_ = false;
    bool switched_ = false;
    bool has_thresholds_ = false;
    double rate_cost_ = 0;
    Lazy<graph::Tape> rate_tape_;
    Lazy<Linearisation> linearisation_;
    Lazy<double> stiff_start_cost_;
    std::array<FusedForms, tableau_methods.size() + 1> fused_; // The last method has two kinds.
};

/// Roughly the time of one step of a tableau's method, in multiply-adds.
double step_cost(const Dynamics& dynamics, Method method);

} // namespace odewire::solve
