#include "analysis/steady/newton.hpp"

#include <algorithm>
#include <utility>

#include "analysis/eigen/rounding.hpp"
#include "analysis/modes/spectrum.hpp"

namespace odewire::analysis {
namespace {

/// Enough for a multiple root, where each step gains only a constant factor.
constexpr int most_iterations = 120;
/// Steps that must be cut a hundredfold are heading for a singular matrix, not for a root.
constexpr int most_crawling_steps = 5;
/// Steps after convergence, which polish the smallest variables.
constexpr int most_idle_steps = 10;
constexpr double least_damping_factor = 1e-8;
constexpr int most_relaxing_steps = 500;

/// A norm in which each variable counts by its own size, down to a share of the largest.
class StepLength {
public:
    StepLength(const Vector& x, const Vector& step) {
        widen(scale_, x);
        widen(scale_, step);
        floor_ = 1e-4 * *std::max_element(scale_.begin(), scale_.end());
    }

    double operator()(const Vector& v) const {
        double sum = 0;
        for (std::size_t i = 0; i < v.size(); ++i) {
            sum += std::pow(v[i] / std::max(scale_[i], floor_), 2);
        }
        return std::sqrt(sum);
    }

private:
    Vector scale_;
    double floor_ = 0;
};

} // namespace

void widen(Vector& sizes, const Vector& values) {
    sizes.resize(values.size());
    for (std::size_t i = 0; i < sizes.size(); ++i) {
        sizes[i] = std::max(sizes[i], std::abs(values[i]));
    }
}

// Pseudo-transient continuation. A step is as long as one linear solve can serve.
Vector relaxed(const VectorField& field, Point point) {
    Vector& x = point.state;
    const bool amounts = *std::min_element(x.begin(), x.end()) >= 0;
    Sparse jacobian = field.jacobian(point);
    const linear::Plan plan(jacobian.pattern);
    linear::Solver solver(plan);
    const auto solved = [&](const Vector& right_side) {
        Vector result(x.size());
        solver.solve(right_side.data(), result.data());
        return result;
    };
    const double pace = jacobian.norm();
    double shift = pace; // 1/step
    const auto factor = [&] {
        Vector values = jacobian.values;
        for (const Index i : field.system().algebraic) {
            values[jacobian.pattern.diagonal(i)] += shift; // Its row takes none.
        }
        return solver.factor(values, shift);
    };
    for (int k = 0; k < most_relaxing_steps && shift > 1e-13 * pace && factor(); ++k) {
        const Vector step = solved(field.rates(point));
        const StepLength length(x, step);
        Point trial = point;
        Vector overdrawn(x.size());
        for (std::size_t i = 0; i < x.size(); ++i) {
            overdrawn[i] = amounts ? std::min(x[i] + step[i], 0.0) : 0;
            trial.state[i] += step[i] - overdrawn[i];
        }
        Vector defect = field.rates(trial);
        for (std::size_t i = 0; i < x.size(); ++i) {
            defect[i] -= field.algebraic()[i] ? 0 : shift * step[i];
        }
        const bool negligible = !(length(step) > 1e-8);
        const double contraction = negligible ? 0 : length(solved(defect)) / length(step);
        if (contraction < 1 && !(length(overdrawn) > 0.1) && all_finite(defect)) {
            point = std::move(trial);
            jacobian = field.jacobian(point);
            shift /= contraction < 0.1 ? 4 : 1.5;
        } else {
            shift *= 3;
        }
    }
    return x;
}

Newton::Newton(const VectorField& field, const std::vector<Law>& laws, Point start)
    : field_(field), laws_(laws), start_(std::move(start)) {}

// A rate that gives way is left with the rounding of all the others, which only a large one can
// bear.
bool Newton::choose_rows(const Vector& x) {
    // An invariant's gradient turns, so there the pivots must follow it alone.
    const Vector sizes =
        field_.invariant_ids().empty() ? field_.rate_sizes(point(x)) : Vector(x.size(), 1);
    const std::vector<Index> rows = redundant_variables(all_laws(x), sizes);
    return std::exchange(rows_, rows) != rows;
}

std::vector<Law> Newton::all_laws(const Vector& x) const {
    std::vector<Law> laws = local_laws(field_, point(x));
    laws.insert(laws.begin(), laws_.begin(), laws_.end());
    return laws;
}

Vector Newton::residual(const Vector& x) const {
    Vector result = field_.rates(point(x));
    const Vector invariants = field_.invariants(point(x));
    for (std::size_t k = 0; k < rows_.size(); ++k) {
        result[rows_[k]] = k < laws_.size() ? laws_[k].total(x) - laws_[k].total(start_.state)
                                            : invariants[k - laws_.size()];
    }
    return result;
}

Sparse Newton::matrix(const Vector& x) const {
    const Sparse jacobian = field_.jacobian(point(x));
    return rows_.empty() ? jacobian : with_rows_replaced(jacobian, rows_, all_laws(x));
}

Vector Newton::correction(const Vector& x) {
    return displaced(Vector(x.size()), -1, factors_.solve(residual(x)));
}

// Deuflhard's natural monotonicity test: the step must shorten the next correction. Unlike a test
// on the residual, it does not depend on how the equations are scaled.
double Newton::advance(Vector& x, const Vector& step) {
    const StepLength length(x, step);
    const double full = length(step);
    for (double damping = 1; damping >= least_damping_factor; damping /= 2) {
        Vector trial = x;
        for (std::size_t i = 0; i < x.size(); ++i) {
            trial[i] += damping * step[i];
        }
        if (length(correction(trial)) <= std::max((1 - damping / 4) * full, 1e-10)) {
            x = std::move(trial);
            return damping;
        }
    }
    return 0;
}

std::optional<Vector> Newton::solve(Vector x) {
    Vector sizes;
    widen(sizes, x);
    choose_rows(x);
    for (int iteration = 0, crawling = 0, idle = 0;
         iteration < most_iterations && crawling < most_crawling_steps; ++iteration) {
        if (!field_.invariant_ids().empty()) {
            choose_rows(x);
        }
        if (!factors_.factor(matrix(x))) {
            break;
        }
        const Vector step = correction(x);
        const double damping = all_finite(step) ? advance(x, step) : 0;
        if (damping == 0) {
            break;
        }
        crawling += damping < 0.01 ? 1 : 0;
        widen(sizes, x);
        bool converged = true;
        for (std::size_t i = 0; i < x.size(); ++i) {
            converged =
                converged && std::abs(step[i]) <= 1e-9 * std::max(std::abs(x[i]), 1e-12 * sizes[i]);
        }
        if (auto rest = converged ? at_rest(x, sizes) : std::nullopt) {
            return rest;
        }
        if (converged && !choose_rows(x) && ++idle == most_idle_steps) {
            break;
        }
    }
    return at_rest(x, sizes);
}

bool Newton::is_balanced(const Vector& x) const {
    const Vector rates = field_.rates(point(x));
    Vector rounding = field_.rate_sizes(point(x));
    const Sparse jacobian = field_.jacobian(point(x));
    jacobian.for_each([&](Index i, Index j, double value) {
        rounding[i] += std::isfinite(value) ? std::abs(value * x[j]) : 0;
    });
    for (std::size_t i = 0; i < x.size(); ++i) {
        if (!std::isfinite(rates[i]) || !(std::abs(rates[i]) <= 16 * epsilon * rounding[i])) {
            return false;
        }
    }
    // A state that drifts for ever grows until rounding hides the rate that drives it.
    const Vector at_start = field_.rate_sizes(start_);
    if (*std::max_element(rounding.begin(), rounding.end()) >
            1e11 * *std::max_element(at_start.begin(), at_start.end()) &&
        all_finite(jacobian.values) &&
        count_of(Spectrum(free_jacobian(field_, point(x)).matrix, laws_.size(), largest_quick_block)
                     .modes(),
                 Mode::Kind::neutral) > 0) {
        return false;
    }
    Vector reach(x.size());
    field_.invariant_slopes(point(x)).for_each(
        [&](Index i, Index j, double value) { reach[i] += std::abs(value * x[j]); });
    const Vector invariants = field_.invariants(point(x));
    for (std::size_t k = 0; k < invariants.size(); ++k) {
        if (!(std::abs(invariants[k]) <= 1e-10 * reach[k])) {
            return false;
        }
    }
    return std::all_of(laws_.begin(), laws_.end(), [&](const Law& law) {
        Sum<double> drift;
        for (const auto& [i, weight] : law.weights) {
            drift.add(weight * x[i]);
            drift.add(-weight * start_.state[i]);
        }
        return drift.net(1e-8) == 0;
    });
}

// Newton's method only creeps towards a multiple root, and the Jacobian beside one has the wrong
// stability. So the tidiest state that is at rest counts.
std::optional<Vector> Newton::at_rest(const Vector& x, const Vector& sizes) const {
    for (const double negligible : {1e-9, 1e-14, 1e-20, 0.0}) {
        for (const double precision : {1e-7, 0.0}) {
            Vector tidied = x;
            for (std::size_t i = 0; i < x.size(); ++i) {
                tidied[i] =
                    std::abs(x[i]) <= negligible * sizes[i] || std::fpclassify(x[i]) == FP_SUBNORMAL
                        ? 0
                        : snapped(x[i], precision * std::abs(x[i]), 4);
            }
            if (is_balanced(tidied)) {
                return tidied;
            }
        }
    }
    return std::nullopt;
}

} // namespace odewire::analysis
