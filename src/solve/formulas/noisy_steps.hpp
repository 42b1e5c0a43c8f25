// The steps of dy = f dt + G dW, over the algebra of steps.hpp.
//
// Each takes the drift by an ordinary method, and then adds what the noise has done. So small noise
// leaves the accuracy of an ordinary run, and the error that may refuse a step is known before its
// increments are, which keeps refusals from biasing them. The algebra has these members too:
//
//   start_at(t, step, y)      makes those the start, size and first row of `take_step`
//   linearise(t, y)           the Jacobian at any point
//   noise(out, t, y, draw)    G times a draw
//   kick(out, t, y, step, draw)   what noise alone does in that time, given a draw of increments
//   variances(out, t, y)      what each variable gains in unit time
//   each(out, f, vectors...)  out = f(vectors...), variable by variable
//   most(f, vectors...)       the largest size of that, or NaN if any is not finite
//   atol(), given_atol(), rtol(), peak_share()
//   finish(error, t)          stores the error's square, and the `Pace` at `Row::next`
//
// Its `measure` only copies the error to `NoisyRow::error`.
#pragma once

#include "solve/formulas/norm.hpp"
#include "solve/formulas/steps.hpp"

namespace odewire::solve {

/// The rows after the stages of Tsit5 and Rodas5P.
struct NoisyRow {
    static constexpr Row error = stage_row(10), next_atol = stage_row(11), middle = stage_row(12),
                         drifted = stage_row(14), kick = stage_row(15), response = stage_row(16),
                         probe = stage_row(17), carried = stage_row(18), end_rate = stage_row(19),
                         spare = stage_row(13);
};

/// The shares of an implicit step that remain at the start of each of its rungs.
constexpr std::array rungs{1.0,  0.7,  0.4,  0.15, 0.04, 0.01, 3e-3, 1e-3,
                           3e-4, 1e-4, 3e-5, 1e-5, 3e-6, 1e-6, 0.0};
constexpr std::size_t rung_count = rungs.size() - 1;
/// The last rung resolves modes that are this much faster than the step.
constexpr double reach_of_rungs = 2e6;

/// A step's draws follow its rows in the work bank. Each has a number for each noise, and then for
/// each spare motion. An implicit step has one for each rung, and then a probe of numbers near 1.
constexpr std::size_t draw_slot(std::size_t draw, std::size_t variables, std::size_t noises) {
    return work_slot(stage_row(most_stages), variables) + draw * 2 * noises;
}
constexpr std::size_t draws_of(Method method) {
    return method == Method::rodas5p ? rung_count + 1 : 1;
}

/// The drift's error may be this share of a step's noise, since it adds up over many steps.
constexpr double drift_error_share = 1e-5;

/// Gives an error's ratio to the tolerance of an ordinary run plus `allowed`.
template <class Algebra> auto ratio_to_tolerance(Algebra& algebra) {
    return [rtol = algebra.rtol()](auto error, auto allowed, auto from, auto to, auto atol) {
        using std::abs;
        return error / (rtol * greater(abs(from), abs(to)) + atol + allowed);
    };
}

/// Finds the atols, and the margin of the switches that noise does not shake. `bend` is a change
/// that shows how far the drift may have strayed from a straight line.
template <class Algebra, class Scalar>
void finish_noisy_step(Algebra& algebra, Scalar error, Row bend) {
    using std::abs;
    const Scalar share = algebra.peak_share();
    const Scalar two = algebra.number(2);
    algebra.each(
        NoisyRow::next_atol, [&](Scalar y, Scalar atol) { return greater(share * abs(y), atol); },
        algebra[Row::next], algebra.atol());
    if (algebra.switched()) {
        algebra.each(
            Row::time_slope,
            [&](Scalar from, Scalar to, Scalar change) {
                return two * greater(abs(to - from), abs(change));
            },
            algebra[Row::y], algebra[Row::next], algebra[bend]);
        algebra.screen();
    }
    const Scalar lost =
        algebra.most([&](Scalar y) { return algebra.number(0) * y; }, algebra[Row::next]);
    algebra.finish(error + lost, stage_time(algebra, 1));
}

/// Maruyama, Rendiconti del Circolo Matematico di Palermo 4 (1955).
template <class Algebra> void euler_maruyama_step(Algebra& algebra) {
    const auto one = algebra.number(1);
    algebra.rates(Row::rate, algebra.time(), Row::y);
    add_row(algebra, NoisyRow::spare, Row::zero, algebra.step(), Row::rate);
    algebra.noise(NoisyRow::kick, algebra.time(), Row::y, 0);
    add_row(algebra, NoisyRow::kick, NoisyRow::kick, one, NoisyRow::spare);
    add_row(algebra, Row::next, Row::y, one, NoisyRow::kick);
    finish_noisy_step(algebra, algebra.number(0), NoisyRow::spare);
}

/// The noise acts at the middle of the drift's step, and the drift answers it for half a step.
/// That has order 2 in law. Along a path it has order 1 if the noises commute, and otherwise 1/2.
template <class Algebra> void explicit_noisy_step(Algebra& algebra) {
    using Scalar = typename Algebra::Scalar;
    using std::abs, std::sqrt;
    const Scalar one = algebra.number(1), half = algebra.number(0.5), step = algebra.step();
    algebra.rates(Row::rate, algebra.time(), Row::y);
    explicit_step(algebra, tableau_of(Method::tsit5));

    algebra.variances(NoisyRow::spare, algebra.time(), Row::y);
    const auto ratio = ratio_to_tolerance(algebra);
    const Scalar error = algebra.most(
        [&](Scalar error, Scalar variance, Scalar from, Scalar to, Scalar atol, Scalar given) {
            const Scalar allowed = algebra.number(drift_error_share) * sqrt(variance * step);
            // A variable that has yet to leave zero, or is just doing so, outgrows any error.
            const Scalar counted = if_less(algebra.number(2) * atol, algebra.peak_share() * abs(to),
                                           algebra.number(0), error);
            return ratio(if_less(algebra.number(least_tolerance), atol, counted, algebra.number(0)),
                         allowed + given, from, to, atol);
        },
        algebra[NoisyRow::error], algebra[NoisyRow::spare], algebra[Row::y], algebra[Row::next],
        algebra.atol(), algebra.given_atol());

    // By Hermite's cubic.
    add_row(algebra, NoisyRow::middle, Row::rate, algebra.number(-1), Row::next_rate);
    add_row(algebra, NoisyRow::middle, Row::zero, algebra.number(0.125) * step, NoisyRow::middle);
    add_row(algebra, NoisyRow::middle, NoisyRow::middle, half, Row::y);
    add_row(algebra, NoisyRow::middle, NoisyRow::middle, half, Row::next);
    algebra.kick(NoisyRow::kick, stage_time(algebra, 0.5), NoisyRow::middle, step, 0);
    add_row(algebra, Row::next, Row::next, one, NoisyRow::kick);
    const auto answer = [&](Row y) {
        algebra.rates(NoisyRow::response, stage_time(algebra, 1), y);
        add_row(algebra, NoisyRow::response, NoisyRow::response, algebra.number(-1),
                Row::next_rate);
    };
    answer(Row::next);
    // The second round makes the answer 1 + z/2 + z^2/6, which has a fifth of the bias.
    add_row(algebra, Row::argument, Row::next, algebra.number(1.0 / 3) * step, NoisyRow::response);
    answer(Row::argument);
    add_row(algebra, Row::next, Row::next, half * step, NoisyRow::response);
    add_row(algebra, NoisyRow::spare, Row::zero, step, Row::rate);
    finish_noisy_step(algebra, error, NoisyRow::spare);
}

/// A step for stiff drift. Rodas5P forgets the fluctuations of what is faster than the step, as the
/// true solution does, and new ones must take their place. They follow the linearised drift, by the
/// trapezoidal rule, which keeps a stationary variance at any step. On rungs that shrink
/// geometrically it also damps every mode, as the shifts do in Wachspress's ADI iteration for
/// Lyapunov's equation (Applied Mathematics Letters 1, 1988).
template <class Algebra> class ImplicitNoisyStep {
public:
    explicit ImplicitNoisyStep(Algebra& algebra)
        : a_(algebra), start_(algebra.time()), step_(algebra.step()), end_(start_ + step_) {}

    void take() {
        drift();
        a_.linearise(end_, NoisyRow::drifted);
        climb_rungs();
        factor_for(step_);
        a_.rates(NoisyRow::end_rate, end_, NoisyRow::drifted);
        departure(NoisyRow::kick, end_, NoisyRow::drifted, NoisyRow::end_rate, NoisyRow::response);
        add_row(a_, NoisyRow::kick, NoisyRow::kick, number(1), NoisyRow::response);
        add_row(a_, Row::next, NoisyRow::drifted, number(1), NoisyRow::kick);
        const Scalar error = estimate_error();
        add_row(a_, NoisyRow::spare, NoisyRow::middle, number(-1), Row::y);
        finish_noisy_step(a_, error, NoisyRow::spare);
    }

private:
    using Scalar = typename Algebra::Scalar;

    Scalar number(double value) { return a_.number(value); }
    void copy(Row out, Row from) { add_row(a_, out, Row::zero, number(1), from); }

    /// From here on, `filter` multiplies by (I - length*J/2)^-1.
    void factor_for(Scalar length) { a_.factor(shift_ = number(2) / length); }
    void filter(Row out, Row from) {
        add_row(a_, Row::sum, Row::zero, shift_, from);
        a_.solve(out, Row::sum);
    }

    /// In two halves, since one would leave up to an eighth of a fast mode.
    void drift() {
        constexpr double weight_of_first_error = 0.05; // The second half damps it.
        const Tableau& method = tableau_of(Method::rodas5p);
        const Scalar half = number(0.5) * step_;
        a_.start_at(start_, half, Row::y);
        rosenbrock_step(a_, method, false);
        copy(NoisyRow::middle, Row::next);
        add_row(a_, NoisyRow::carried, Row::zero, number(weight_of_first_error), NoisyRow::error);
        a_.start_at(start_ + half, half, NoisyRow::middle);
        rosenbrock_step(a_, method, false);
        copy(NoisyRow::drifted, Row::next);
        add_row(a_, NoisyRow::carried, NoisyRow::carried, number(1), NoisyRow::error);
        a_.start_at(start_, step_, Row::y);
    }

    /// Leaves the response to the noise, a probe of its usual size, and the drift's error as the
    /// linearised drift would carry it through a step.
    void climb_rungs() {
        constexpr Row halfway = stage_row(0), course = stage_row(1), push = stage_row(2);
        double roots = 0;
        for (std::size_t k = 0; k < rung_count; ++k) {
            roots += std::sqrt(rungs[k] - rungs[k + 1]);
        }
        using std::sqrt;
        a_.noise(push, end_, NoisyRow::drifted, rung_count);
        add_row(a_, course, NoisyRow::drifted, number(-1), NoisyRow::middle);
        for (std::size_t k = 0; k < rung_count; ++k) {
            const double share = rungs[k] - rungs[k + 1];
            const double left = rungs[k] - share / 2;
            const Scalar length = number(share) * step_;
            factor_for(length);
            add_row(a_, Row::argument, NoisyRow::drifted, number(-2 * left), course);
            if (k > 0) {
                filter(halfway, NoisyRow::response);
                add_row(a_, Row::argument, Row::argument, number(1), halfway);
                reflect(NoisyRow::response, halfway);
            }
            a_.kick(NoisyRow::kick, end_ - number(left) * step_, Row::argument, length, k);
            filter(halfway, NoisyRow::kick);
            add_row(a_, NoisyRow::response, k > 0 ? NoisyRow::response : Row::zero, number(1),
                    halfway);

            filter(halfway, push);
            add_row(a_, NoisyRow::probe, k > 0 ? NoisyRow::probe : Row::zero,
                    number(std::sqrt(share) / roots) * sqrt(step_), halfway);
            filter(halfway, NoisyRow::carried);
            reflect(NoisyRow::carried, halfway);
        }
    }
    /// The trapezoidal rule takes a vector as far beyond its filtered self.
    void reflect(Row vector, Row filtered) {
        add_row(a_, vector, Row::zero, number(-1), vector);
        add_row(a_, vector, vector, number(2), filtered);
    }

    /// What the true drift about a point would add to an offset over half a step, beyond the
    /// linearised one.
    void departure(Row out, Scalar t, Row y, Row rate, Row offset) {
        add_row(a_, Row::argument, y, number(1), offset);
        a_.rates(out, t, Row::argument);
        add_row(a_, out, out, number(-1), rate);
        add_row(a_, out, out, number(0) - shift_, offset);
        copy(Row::sum, out);
        a_.solve(out, Row::sum);
        add_row(a_, out, out, number(1), offset);
    }

    /// All is weighed by the probe, which does not know the increments. `Row::rate` remembers its
    /// size, since any one probe may be small by chance.
    Scalar estimate_error() {
        // Shares of the probe.
        constexpr double fast_error = 0.04; // Most of it is only the fluctuation being forgotten.
        constexpr double curvature = 1e-3;  // What is left after the step's own correction.
        constexpr double fast_curvature = 1e-3; // The drift's step misses it.
        constexpr double changed_slope = 0.01;
        constexpr double memory = 0.7;
        constexpr Row found = stage_row(0), other = stage_row(1), rate = stage_row(2);
        using std::abs;
        a_.each(
            Row::next_rate,
            [&](Scalar probe, Scalar last) { return greater(abs(probe), number(memory) * last); },
            a_[NoisyRow::probe], a_[Row::rate]);
        const auto ratio = ratio_to_tolerance(a_);
        const auto weigh = [&](Row errors, double share) {
            return a_.most(
                [&](Scalar error, Scalar size, Scalar from, Scalar to, Scalar atol, Scalar given) {
                    return ratio(error, number(share) * size + given, from, to, atol);
                },
                a_[errors], a_[Row::next_rate], a_[Row::y], a_[NoisyRow::drifted], a_.atol(),
                a_.given_atol());
        };
        Scalar largest = weigh(NoisyRow::error, fast_error);
        const auto heed = [&](Row errors, double share) {
            const Scalar error = weigh(errors, share);
            largest = greater(error, largest) + number(0) * error; // Passes on a NaN.
        };
        filter(found, NoisyRow::carried);
        filter(found, found);
        heed(found, drift_error_share);

        filter(other, NoisyRow::probe);
        add_row(a_, other, other, number(-1), NoisyRow::probe);
        departure(found, end_, NoisyRow::drifted, NoisyRow::end_rate, other);
        heed(found, fast_curvature);
        departure(found, end_, NoisyRow::drifted, NoisyRow::end_rate, NoisyRow::probe);
        add_row(a_, rate, NoisyRow::probe, number(1), found);
        departure(other, end_, NoisyRow::drifted, NoisyRow::end_rate, rate);
        add_row(a_, other, other, number(-1), found);
        heed(other, curvature);

        a_.rates(rate, start_, Row::y);
        departure(other, start_, Row::y, rate, NoisyRow::probe);
        add_row(a_, other, other, number(-1), found);
        filter(other, other);
        heed(other, changed_slope);
        return largest;
    }

    Algebra& a_;
    Scalar start_, step_, end_;
    Scalar shift_{};
};

template <class Algebra> void take_noisy_step(Algebra& algebra, Method method) {
    if (method == Method::euler) {
        euler_maruyama_step(algebra);
    } else if (method == Method::tsit5) {
        explicit_noisy_step(algebra);
    } else {
        ImplicitNoisyStep(algebra).take();
    }
}

} // namespace odewire::solve
