#include "solve/compiled/root.hpp"

#include <cmath>

#include "graph/derive.hpp"
#include "linear/finite.hpp"
#include "solve/base/grid.hpp"

namespace odewire::solve {
namespace {

/// On an exponential that is about to overflow, each iteration gains one of 700 e-folds.
constexpr int most_root_iterations = 1000;
constexpr int most_dampings = 50;
/// Convergence is quadratic, so a step this short leaves nothing.
constexpr double final_share_of_tolerance = 1;
constexpr double final_share_of_size = 1e-11;
/// A condition holds if a change by this share of each variable's size could make it.
constexpr double agreement = 1e-8;
/// The least weight of a variable in the test of a step, as a share of the longest move.
constexpr double least_share_of_move = 1e-3;
/// How far other tries start from the guess, in its size or, where it is zero, in 1.
constexpr std::array offsets{0.1, -0.1, 1.0, -0.9, -2.0, 1e-4, -1e-4, 10.0, -10.0, 1e3, -1e3};

} // namespace

Conditions::Conditions(Workshop& workshop, std::span<const Id> expressions,
                       std::vector<bool> movable_ones)
    : movable(std::move(movable_ones)), values(workshop, expressions),
      tape(workshop.graph, expressions) {
    const graph::Jacobian all = graph::jacobian(workshop.graph, expressions);
    std::vector<Id> entries;
    for (std::size_t row = 0; row < expressions.size(); pattern.end_row(), ++row) {
        for (std::size_t e = all.pattern.row_start[row]; e < all.pattern.row_start[row + 1]; ++e) {
            if (!workshop.graph.is_constant(all.entries[e], 0) && movable[all.pattern.columns[e]]) {
                pattern.columns.push_back(all.pattern.columns[e]);
                entries.push_back(all.entries[e]);
                is_curved = is_curved || workshop.graph.uses(all.entries[e], graph::moving);
            }
        }
    }
    gradients.emplace(workshop, entries);
}

RootFinder::RootFinder(const Conditions& conditions)
    : conditions_(conditions), values_(conditions.pattern.size()),
      gradients_(conditions.pattern.entries()), scales_(conditions.movable.size()),
      step_(scales_.size()), next_step_(scales_.size()), origin_(scales_.size()) {}

void RootFinder::evaluate(const graph::Memory& at) {
    conditions_.values({at.time, at.state, at.input, at.work, values_.data()}, scratch_);
}

void RootFinder::linearise(const graph::Memory& at, std::span<const double> tolerances) {
    evaluate(at);
    (*conditions_.gradients)({at.time, at.state, at.input, at.work, gradients_.data()}, scratch_);
    for (std::size_t i = 0; i < scales_.size(); ++i) {
        const double size = at.state[i] == 0 ? 1 : std::abs(at.state[i]);
        scales_[i] = tolerances.empty() ? size : tolerances[i];
    }
    if (factored_ != gradients_ || factored_.empty()) { // Those of linear conditions never change.
        factors_.factor(conditions_.pattern, factored_ = gradients_, scales_);
    }
    // Where a gradient nearly vanishes, mending a value's rounding would take a long step.
    const graph::Pattern& pattern = conditions_.pattern;
    for (std::size_t row = 0; row < values_.size(); ++row) {
        double size = 0;
        for (std::size_t e = pattern.row_start[row]; e < pattern.row_start[row + 1]; ++e) {
            size += std::abs(gradients_[e] * at.state[pattern.columns[e]]);
        }
        values_[row] =
            std::abs(values_[row]) <= epsilon * size && std::isfinite(size) ? 0 : values_[row];
    }
}

bool RootFinder::is_final(const graph::Memory& at, std::span<const double> tolerances) const {
    for (std::size_t i = 0; i < step_.size(); ++i) {
        if (!(std::abs(step_[i]) <=
              (tolerances.empty() ? 0 : final_share_of_tolerance * tolerances[i]) +
                  final_share_of_size * std::abs(at.state[i]))) {
            return false;
        }
    }
    return true;
}

bool RootFinder::seems_met(const graph::Memory& at, std::span<const double> tolerances) {
    if (factored_.empty()) {
        return false;
    }
    evaluate(at);
    factors_.solve(values_, step_);
    return is_final(at, tolerances);
}

bool RootFinder::converge(const graph::Memory& at, std::span<const double> tolerances) {
    for (int iteration = 0; iteration < most_root_iterations; ++iteration) {
        linearise(at, tolerances);
        factors_.solve(values_, step_);
        if (!linear::all_finite(values_) || !linear::all_finite(step_)) {
            return false;
        }
        if (is_final(at, tolerances)) {
            std::transform(at.state, at.state + step_.size(), step_.begin(), at.state,
                           std::minus<>());
            return true;
        }
        if (!damp(at)) {
            return holds(at, 0, 0);
        }
    }
    return false;
}

/// Takes as much of the step as makes the next one shorter. False if no share of it does.
bool RootFinder::damp(const graph::Memory& at) {
    std::copy_n(at.state, origin_.size(), origin_.begin());
    double longest = 0;
    for (const double move : step_) {
        longest = std::max(longest, std::abs(move));
    }
    const auto length = [&](std::span<const double> moves) {
        double sum = 0;
        for (std::size_t i = 0; i < moves.size(); ++i) {
            const double share = moves[i] / std::max({std::abs(origin_[i]), std::abs(step_[i]),
                                                      least_share_of_move * longest});
            sum += share * share;
        }
        return std::sqrt(sum);
    };
    const double before = length(step_);
    for (int halvings = 0; halvings < most_dampings; ++halvings) {
        const double share = std::ldexp(1, -halvings);
        for (std::size_t i = 0; i < step_.size(); ++i) {
            at.state[i] = origin_[i] - share * step_[i];
        }
        evaluate(at);
        factors_.solve(values_, next_step_);
        if (linear::all_finite(values_) && length(next_step_) < (1 - share / 4) * before) {
            return true;
        }
    }
    std::copy(origin_.begin(), origin_.end(), at.state);
    return false;
}

bool RootFinder::is_rounding(const graph::Memory& at, std::size_t row, bool& bounded) {
    if (!std::exchange(bounded, true)) {
        const auto leaf = [&](const graph::Node& symbol) {
            return graph::Interval::point(at[symbol.bank()][symbol.index()]);
        };
        graph::bound(conditions_.tape, leaf, bounds_, resolution(1));
    }
    const graph::Interval range = bounds_[conditions_.tape.roots[row]];
    return std::isfinite(range.width()) && std::abs(values_[row]) <= range.width();
}

bool RootFinder::holds(const graph::Memory& at, std::size_t first_wish, std::size_t end_of_wishes) {
    linearise(at);
    const graph::Pattern& pattern = conditions_.pattern;
    bool bounded = false;
    for (unmet_ = 0; unmet_ < values_.size(); ++unmet_) {
        double slack = 0;
        double gradient = 0;
        double largest = 0; // A value such as sin(pi) is the rounding of its neighbours.
        for (std::size_t e = pattern.row_start[unmet_]; e < pattern.row_start[unmet_ + 1]; ++e) {
            const double slope = std::isfinite(gradients_[e]) ? std::abs(gradients_[e]) : 0;
            const double size = std::abs(at.state[pattern.columns[e]]);
            slack += agreement * slope * size;
            gradient += slope;
            largest = std::max(largest, size);
        }
        const bool is_wish = unmet_ >= first_wish && unmet_ < end_of_wishes;
        if (!is_wish && !(std::abs(values_[unmet_]) <= slack + gradient * resolution(largest)) &&
            !is_rounding(at, unmet_, bounded)) {
            return false;
        }
    }
    return true;
}

bool RootFinder::keeps_signs(const graph::Memory& at) {
    (*conditions_.gradients)({at.time, at.state, at.input, at.work, gradients_.data()}, scratch_);
    if (factored_ == gradients_) {
        return true;
    }
    const bool kept = factors_.refactor(conditions_.pattern, factored_ = gradients_);
    factored_.resize(kept ? factored_.size() : 0);
    return kept;
}

void RootFinder::move_from(std::span<const double> guess, double offset, double* state) const {
    for (std::size_t i = 0; i < guess.size(); ++i) {
        // Unequal moves keep two like variables apart.
        const double move = offset * (1 + 0.1 * std::sin(static_cast<double>(i)));
        const double size = guess[i] == 0 ? 1 : guess[i];
        state[i] = guess[i] + (conditions_.movable[i] ? move * size : 0);
    }
}

bool RootFinder::follow(const graph::Memory& at, std::span<const double> tolerances) {
    const int sign = factored_.empty() ? 0 : factors_.sign();
    const std::vector<double> guess(at.state, at.state + scales_.size());
    if (!search(at, tolerances)) {
        return false;
    }
    std::transform(guess.begin(), guess.end(), at.state, step_.begin(), std::minus<>());
    if (sign * factors_.sign() >= 0 || is_final(at, tolerances)) {
        return true;
    }
    const std::vector<double> nearest(at.state, at.state + scales_.size());
    for (const double offset : offsets) {
        move_from(guess, offset, at.state);
        if (converge(at, tolerances) && factors_.sign() == sign) {
            return true;
        }
    }
    std::copy(nearest.begin(), nearest.end(), at.state);
    linearise(at, tolerances);
    return true;
}

bool RootFinder::search(const graph::Memory& at, std::span<const double> tolerances,
                        std::size_t first_wish, std::size_t end_of_wishes) {
    const std::span state(at.state, scales_.size());
    const auto succeeds = [&] {
        const bool converged = converge(at, tolerances);
        return (converged && factors_.rank() == values_.size()) ||
               holds(at, first_wish, end_of_wishes);
    };
    const std::vector<double> guess(state.begin(), state.end());
    if (succeeds()) {
        return true;
    }
    const std::vector<double> first_end(state.begin(), state.end());
    for (const double offset : offsets) {
        move_from(guess, offset, at.state);
        if (succeeds()) {
            return true;
        }
    }
    std::copy(first_end.begin(), first_end.end(), state.begin());
    return holds(at, first_wish, end_of_wishes);
}

} // namespace odewire::solve
