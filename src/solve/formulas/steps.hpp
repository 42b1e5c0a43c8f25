// Each family's step, written once over a small algebra of vectors. On arrays it is the general
// solver, and on graph nodes it records a fused kernel. An algebra has a `Scalar`, with
// arithmetic, and these members:
//
//   time(), step(), number(x), autonomous()
//   combine(out, base, terms)   out = base + weighted rows; the base may be Row::zero
//   rates(out, t, y)            f in M y' = f
//   has_mass(), apply_mass(row) whether M is other than I; and row = M row
//   linearise()                 the Jacobian and Row::time_slope, at the step's start
//   factor(shift), solve(out, right_side)       with shift*M - J
//   measure(slot, error)        the error's norm, into the outcome
//   screens(), screen()         whether there are margins; and them, from the slopes' rows
//   switched()                  whether they need the reach too
//   largest(out, terms)         the largest size among rows that have one weight
//   coefficient(power, row)     takes a row as part of the interpolant
#pragma once

#include <array>

#include "solve/base/layout.hpp"
#include "solve/base/vectors.hpp"
#include "solve/formulas/tableaus.hpp"

namespace odewire::solve {

/// The vectors of a step. Those from `argument` on live in the work bank, in this order.
enum class Row : std::uint8_t { zero, y, rate, next, next_rate, argument, sum, time_slope, stages };

constexpr std::size_t most_stages = 21;

constexpr Row stage_row(std::size_t i) {
    return static_cast<Row>(static_cast<std::size_t>(Row::stages) + i);
}
constexpr std::size_t work_position(Row row) {
    return static_cast<std::size_t>(row) - static_cast<std::size_t>(Row::argument);
}
constexpr std::size_t work_slot(Row row, std::size_t size) {
    return Outcome::slots + (1 + work_position(row)) * size;
}

/// An explicit method's first stage is the rate at the start, and one is the rate at the end.
inline Row stage_row(const Tableau& method, std::size_t i) {
    if (method.is_explicit() && (i == 0 || i == method.b.size())) {
        return i == 0 ? Row::rate : Row::next_rate;
    }
    return stage_row(i);
}

/// out = base + scale * (the stages, weighted).
template <class Algebra>
void weigh_stages(Algebra& algebra, const Tableau& method, Row out, Row base,
                  std::span<const double> weights, typename Algebra::Scalar scale) {
    std::array<Term<typename Algebra::Scalar, typename Algebra::Vector>, most_stages> terms;
    std::size_t count = 0;
    for (std::size_t j = 0; j < weights.size(); ++j) {
        if (weights[j] != 0) {
            terms[count++] = {algebra.number(weights[j]) * scale, algebra[stage_row(method, j)]};
        }
    }
    algebra.combine(out, base, {terms.data(), count});
}

/// out = base + weight * row.
template <class Algebra>
void add_row(Algebra& algebra, Row out, Row base, typename Algebra::Scalar weight, Row row) {
    const Term<typename Algebra::Scalar, typename Algebra::Vector> term{weight, algebra[row]};
    algebra.combine(out, base, {&term, 1});
}

template <class Algebra> auto stage_time(Algebra& algebra, double fraction) {
    return algebra.time() + algebra.number(fraction) * algebra.step();
}

template <class Algebra>
void explicit_stage(Algebra& algebra, const Tableau& method, std::size_t i) {
    weigh_stages(algebra, method, Row::argument, Row::y, method.a[i], algebra.step());
    algebra.rates(stage_row(i), stage_time(algebra, method.c[i]), Row::argument);
}

template <class Algebra> void explicit_step(Algebra& algebra, const Tableau& method) {
    for (std::size_t i = 1; i < method.b.size(); ++i) {
        explicit_stage(algebra, method, i);
    }
    // Summed apart from y, so that a small increment is rounded into it once.
    weigh_stages(algebra, method, Row::sum, Row::zero, method.b, algebra.step());
    add_row(algebra, Row::next, Row::y, algebra.number(1), Row::sum);
    algebra.rates(Row::next_rate, stage_time(algebra, 1), Row::next);
    if (!method.e.empty()) {
        weigh_stages(algebra, method, Row::sum, Row::zero, method.e, algebra.step());
    }
    algebra.measure(Outcome::error, Row::sum);
}

/// The weights of a Rosenbrock method's stages in its interpolant, at a fraction of the step.
struct DenseWeights {
    std::array<double, most_stages> value{};
    std::array<double, most_stages> slope{};
};

inline DenseWeights dense_weights(const Tableau& method, double s) {
    DenseWeights weights;
    double power = 1;
    for (std::size_t m = 0; m < method.dense.size(); ++m, power *= s) {
        for (std::size_t i = 0; i < method.b.size(); ++i) {
            weights.value[i] += method.dense[m][i] * power * s;
            weights.slope[i] += method.dense[m][i] * power * static_cast<double>(m + 1);
        }
    }
    return weights;
}

/// A stiffly accurate method can be right at both ends of a step and far off between them. The
/// interpolant's defect, filtered through the step's own factors, estimates that error.
template <class Algebra> void check_interpolant(Algebra& algebra, const Tableau& method) {
    constexpr double s = 0.4;
    const auto [value, slope] = dense_weights(method, s);
    weigh_stages(algebra, method, Row::argument, Row::y, value, algebra.number(1));
    algebra.rates(Row::sum, stage_time(algebra, s), Row::argument);
    const auto scale = algebra.number(-1) / algebra.step();
    if (algebra.has_mass()) {
        weigh_stages(algebra, method, Row::argument, Row::zero, slope, scale);
        algebra.apply_mass(Row::argument);
        add_row(algebra, Row::sum, Row::sum, algebra.number(1), Row::argument);
    } else {
        weigh_stages(algebra, method, Row::sum, Row::sum, slope, scale);
    }
    algebra.solve(Row::argument, Row::sum);
    algebra.measure(Outcome::dense_error, Row::argument);
}

template <class Algebra> void rosenbrock_step(Algebra& algebra, const Tableau& method, bool dense) {
    const auto one = algebra.number(1);
    const auto reciprocal = one / algebra.step();
    const std::size_t last = method.b.size() - 1;
    algebra.linearise();
    algebra.factor(reciprocal * algebra.number(1 / method.gamma));
    for (std::size_t i = 0; i <= last; ++i) {
        weigh_stages(algebra, method, Row::argument, Row::y, method.a[i], one);
        algebra.rates(Row::sum, stage_time(algebra, method.c[i]), Row::argument);
        if (method.d[i] != 0 && !algebra.autonomous()) {
            const auto weight = algebra.number(method.d[i]) * algebra.step();
            add_row(algebra, Row::sum, Row::sum, weight, Row::time_slope);
        }
        if (i > 0) {
            // The stage's own row is free until the solve.
            weigh_stages(algebra, method, stage_row(i), Row::zero, method.coupling[i], one);
            algebra.apply_mass(stage_row(i));
            add_row(algebra, Row::sum, Row::sum, reciprocal, stage_row(i));
        }
        algebra.solve(stage_row(i), Row::sum);
    }
    add_row(algebra, Row::next, Row::argument, one, stage_row(last));
    algebra.measure(Outcome::error, stage_row(last));
    if (dense) {
        check_interpolant(algebra, method);
    }
}

/// A path is never further from the mean of its ends than half its top speed takes it. The samples
/// of that speed are doubled here: a cubic is within 1.64 times four of its own, and an explicit
/// method has so many stages that error control would see more.
template <class Algebra> void bound_reach(Algebra& algebra, const Tableau& method) {
    const auto one = algebra.number(1);
    const std::size_t stages = method.b.size();
    std::array<Term<typename Algebra::Scalar, typename Algebra::Vector>, most_stages> terms;
    if (method.is_explicit()) {
        for (std::size_t j = 0; j <= stages; ++j) {
            terms[j] = {algebra.step(), algebra[stage_row(method, j)]};
        }
        return algebra.largest(Row::time_slope, {terms.data(), stages + 1});
    }
    const std::array rows{Row::argument, stage_row(stages), stage_row(stages + 1), Row::sum};
    for (std::size_t k = 0; k < rows.size(); ++k) {
        if (k == 1 || k == 2) {
            const double s = static_cast<double>(k) / 3;
            weigh_stages(algebra, method, rows[k], Row::zero, dense_weights(method, s).slope, one);
        }
        terms[k] = {one, algebra[rows[k]]};
    }
    algebra.largest(Row::time_slope, {terms.data(), rows.size()});
}

/// Leaves the slopes where `Outcome::slope` says, and finds the margins.
template <class Algebra> void screen_step(Algebra& algebra, const Tableau& method) {
    if (method.is_explicit()) {
        add_row(algebra, Row::argument, Row::zero, algebra.step(), Row::rate);
        add_row(algebra, Row::sum, Row::zero, algebra.step(), Row::next_rate);
    } else {
        const auto one = algebra.number(1);
        weigh_stages(algebra, method, Row::argument, Row::zero, dense_weights(method, 0).slope,
                     one);
        weigh_stages(algebra, method, Row::sum, Row::zero, dense_weights(method, 1).slope, one);
    }
    if (algebra.switched()) {
        bound_reach(algebra, method);
    }
    algebra.screen();
}

/// The solution across an accepted step, about `Tableau::dense_centre`.
template <class Algebra> void interpolate(Algebra& algebra, const Tableau& method) {
    for (std::size_t i = method.b.size() + 1; i < method.c.size(); ++i) {
        explicit_stage(algebra, method, i);
    }
    algebra.coefficient(0, Row::y);
    for (std::size_t m = 0; m < method.dense.size(); ++m) {
        weigh_stages(algebra, method, Row::sum, Row::zero, method.dense[m],
                     method.is_explicit() ? algebra.step() : algebra.number(1));
        algebra.coefficient(m + 1, Row::sum);
    }
}

template <class Algebra> void take_step(Algebra& algebra, const Tableau& method, bool dense) {
    if (method.is_explicit()) {
        explicit_step(algebra, method);
    } else {
        rosenbrock_step(algebra, method, dense);
    }
    if (algebra.screens()) {
        screen_step(algebra, method);
    }
}

} // namespace odewire::solve
