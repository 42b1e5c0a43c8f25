// Moving variables until some expressions are zero: for a start, after a jump, and against drift.
#pragma once

#include <optional>

#include "graph/interval.hpp"
#include "linear/echelon.hpp"
#include "solve/base/lazy.hpp"

namespace odewire::solve {

/// The expressions in order of precedence: one that depends on those before it is not solved for.
/// Immutable, so threads may share it.
struct Conditions {
    /// `movable` has a flag for each variable. The caller holds the workshop's lock.
    Conditions(Workshop& workshop, std::span<const Id> expressions, std::vector<bool> movable_ones);

    std::vector<bool> movable;
    graph::Pattern pattern;
    std::optional<Routine> gradients;
    Routine values;
    graph::Tape tape;
    bool is_curved = false; ///< Its gradients move.
};

/// Newton's method, damped by the natural monotonicity test (Deuflhard, Newton Methods for
/// Nonlinear Problems, 3.3). Each function works on the state of the memory that it is given.
class RootFinder {
public:
    explicit RootFinder(const Conditions& conditions);

    /// Goes on until no variable moves by a share of its tolerance or, with none, by its rounding.
    /// False if that cannot be had. It does not look at the conditions that it left out.
    bool converge(const graph::Memory& at, std::span<const double> tolerances = {});
    /// Whether it would stop at once, by the factors that it has from before.
    bool seems_met(const graph::Memory& at, std::span<const double> tolerances);
    /// Meets them all, but for those from `first_wish` to before `end_of_wishes`. If need be it
    /// tries from points around. After a failure the state is where the first try ended.
    bool search(const graph::Memory& at, std::span<const double> tolerances = {},
                std::size_t first_wish = 0, std::size_t end_of_wishes = 0);

    /// The same after a jump. If there is a choice, it takes a root whose determinant has the sign
    /// that it last saw, since a quick change in place of the jump would have kept that.
    bool follow(const graph::Memory& at, std::span<const double> tolerances);
    /// Whether the pivots have kept their signs from the last point at which they were found.
    bool keeps_signs(const graph::Memory& at);

    /// Takes the values and the gradients at a point, and factors those.
    void linearise(const graph::Memory& at, std::span<const double> tolerances = {});
    const linear::Echelon& factors() const { return factors_; }
    std::span<const double> values() const { return values_; }
    /// After a failed search, the first condition that was not met.
    std::size_t unmet() const { return unmet_; }

private:
    void evaluate(const graph::Memory& at);
    void move_from(std::span<const double> guess, double offset, double* state) const;
    bool is_final(const graph::Memory& at, std::span<const double> tolerances) const;
    bool damp(const graph::Memory& at);
    bool holds(const graph::Memory& at, std::size_t first_wish, std::size_t end_of_wishes);
    bool is_rounding(const graph::Memory& at, std::size_t row, bool& bounded);

    const Conditions& conditions_;
    linear::Echelon factors_;
    std::vector<double> values_, gradients_, factored_, scales_, step_, next_step_, origin_;
    std::vector<graph::Interval> bounds_;
    codegen::Scratch scratch_;
    std::size_t unmet_ = 0;
};

} // namespace odewire::solve
