#include "linear/solver.hpp"

#include <algorithm>
#include <optional>

#include "linear/dense.hpp"
#include "linear/krylov.hpp"
#include "linear/lu.hpp"
#include "linear/plan_data.hpp"

namespace odewire::linear {
namespace {

constexpr std::size_t fewest_rows_to_thin = 100;
constexpr std::size_t least_entries_per_nonzero = 10;
/// With their fronts, these take some two gigabytes.
constexpr double most_complete_entries = 1.5e8;

/// A full pattern often means only that the true one is unknown, as for a function that is called.
/// This solves with the entries that are not zero, and plans again when those change places.
class Thinned {
public:
    /// False if they are too many for that to pay.
    bool gather(std::size_t size, std::span<const double> full) {
        found_.row_start.resize(1);
        found_.columns.clear();
        values_.clear();
        for (Index i = 0; i < size; ++i) {
            for (Index j = 0; j < size; ++j) {
                if (const double value = full[i * size + j]; value != 0 || i == j) {
                    found_.columns.push_back(j);
                    values_.push_back(value);
                }
            }
            found_.row_start.push_back(static_cast<Index>(values_.size()));
            if (values_.size() * least_entries_per_nonzero > full.size()) {
                return false;
            }
        }
        return true;
    }

    bool factor(double shift) {
        if (found_.columns != planned_.columns || found_.row_start != planned_.row_start) {
            planned_ = found_;
            solver_ = std::make_unique<Solver>(Plan(planned_, 0, Iteration::never));
        }
        return solver_->factor(values_, shift);
    }

    Solver& solver() const { return *solver_; }

private:
    graph::Pattern found_;
    graph::Pattern planned_;
    std::vector<double> values_;
    std::unique_ptr<Solver> solver_;
};

/// Complete factors, by the first way that is safe.
class Direct {
public:
    explicit Direct(const Plan& plan)
        : plan_(plan),
          planned_(std::holds_alternative<Fronts>(plan.data().layout) ? make_frontal_lu(plan_)
                                                                      : make_row_lu(plan_)) {
        if (const std::size_t size = plan.data().pattern.size(); size > plan.data().variables) {
            padded_right_side_.resize(size, no_term);
            padded_x_.resize(size);
        }
    }

    bool factor(std::span<const double> jacobian, double shift) {
        pivoted_ = false;
        const std::size_t size = plan_.data().variables;
        const auto& shifted = plan_.data().shifted;
        is_thinned_ = size >= fewest_rows_to_thin && jacobian.size() == size * size &&
                      std::count(shifted.begin(), shifted.end(), 0) == 0 &&
                      thinned_.gather(size, jacobian);
        if (is_thinned_) {
            const bool regular = thinned_.factor(shift);
            pivoted_ = thinned_.solver().pivoted();
            return regular;
        }
        if (planned_->factor(jacobian, shift)) {
            return true;
        }
        if (!fallback_) {
            fallback_ = make_pivoting_lu(plan_);
        }
        pivoted_ = fallback_->factor(jacobian, shift);
        return pivoted_;
    }

    void solve(const double* right_side, double* x) {
        Lu& lu = pivoted_ && !is_thinned_ ? *fallback_ : *planned_;
        if (is_thinned_) {
            thinned_.solver().solve(right_side, x);
        } else if (padded_x_.empty()) {
            lu.solve(right_side, x);
        } else {
            std::copy_n(right_side, plan_.data().variables, padded_right_side_.begin());
            lu.solve(padded_right_side_.data(), padded_x_.data());
            std::copy_n(padded_x_.begin(), plan_.data().variables, x);
        }
    }

    void solve_many(const double* right_sides, double* x, std::size_t width) {
        if (!pivoted_ && !is_thinned_ && solve_together(right_sides, x, width)) {
            return;
        }
        const std::size_t size = plan_.data().variables;
        many_.resize(2 * size);
        for (std::size_t d = 0; d < width; ++d) {
            for (std::size_t i = 0; i < size; ++i) {
                many_[i] = right_sides[i * width + d];
            }
            solve(many_.data(), many_.data() + size);
            for (std::size_t i = 0; i < size; ++i) {
                x[i * width + d] = many_[size + i];
            }
        }
    }

    bool pivoted() const { return pivoted_; }

private:
    bool solve_together(const double* right_sides, double* x, std::size_t width) {
        if (padded_x_.empty()) {
            return planned_->solve_many(right_sides, x, width);
        }
        const std::size_t given = plan_.data().variables * width;
        many_.assign(right_sides, right_sides + given);
        many_.resize(padded_x_.size() * width);
        if (!planned_->solve_many(many_.data(), many_.data(), width)) {
            return false;
        }
        std::copy_n(many_.begin(), given, x);
        return true;
    }

    Plan plan_;
    std::unique_ptr<Lu> planned_;
    std::unique_ptr<Lu> fallback_;
    bool pivoted_ = false;
    Thinned thinned_;
    bool is_thinned_ = false;
    std::vector<double> padded_right_side_, padded_x_; // Empty without a border.
    std::vector<double> many_;
};

} // namespace

struct Solver::State {
    const NoFill& forgone() const { return std::get<NoFill>(plan.data().layout); }

    /// Iterating is a bet that the preconditioner suits the matrix. It is lost once the solves that
    /// failed have cost as much as complete factors.
    bool has_lost_by_iterating() const {
        const auto entries = static_cast<double>(wasted_iterations * plan.data().pattern.entries());
        return iteration_cost * entries > dense_factor_weight * forgone().complete_updates;
    }

    Plan plan;
    std::optional<Krylov> krylov{};
    std::optional<Direct> direct{}; // It serves if there are both.
    std::size_t wasted_iterations = 0;
};

Solver::Solver(const Plan& plan) : state_(new State{plan}) {
    if (plan.iterates()) {
        state_->krylov.emplace(plan.data());
    } else {
        state_->direct.emplace(plan);
    }
}

Solver::Solver(Solver&&) noexcept = default;
Solver& Solver::operator=(Solver&&) noexcept = default;
Solver::~Solver() = default;

bool Solver::factor(std::span<const double> jacobian, double shift) {
    State& state = *state_;
    if (!state.direct && state.has_lost_by_iterating()) {
        stop_iterating();
    }
    return state.direct ? state.direct->factor(jacobian, shift)
                        : state.krylov->factor(jacobian, shift);
}

bool Solver::solve(const double* right_side, double* x, const Accuracy& accuracy) {
    State& state = *state_;
    if (state.direct) {
        state.direct->solve(right_side, x);
        return true;
    }
    const std::size_t before = iterations();
    const bool converged = state.krylov->solve(right_side, x, accuracy);
    state.wasted_iterations += converged ? 0 : iterations() - before;
    return converged;
}

void Solver::solve_many(const double* right_sides, double* x, std::size_t width) {
    Direct& direct = state_->direct.value();
    width == 1 ? direct.solve(right_sides, x) : direct.solve_many(right_sides, x, width);
}

bool Solver::stop_iterating() {
    if (state_->direct || state_->forgone().complete_entries > most_complete_entries) {
        return false;
    }
    const Plan::Data& data = state_->plan.data();
    state_->direct.emplace(
        Plan(data.pattern, data.pattern.size() - data.variables, Iteration::never));
    return true;
}

bool Solver::pivoted() const {
    return state_->direct && state_->direct->pivoted();
}

std::size_t Solver::iterations() const {
    return state_->krylov ? state_->krylov->iterations() : 0;
}

} // namespace odewire::linear
