/// \file
/// The answers of Model::analyze, exact, steady, converge and compare. Each has a `report` for a
/// person and `json` for a program. A figure that does not exist is NaN here and null in JSON.
#pragma once

#include <complex>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "odewire/error.hpp"
#include "odewire/plot.hpp"

namespace odewire {

/// An eigenvalue of the Jacobian.
struct Mode {
    /// `neutral` is a zero eigenvalue that no conservation law accounts for.
    enum class Kind { decaying, growing, undamped, neutral, conserved };

    std::complex<double> eigenvalue{};
    Kind kind = Kind::neutral;
    double time_constant = 0; ///< 1/|Re|, which may be infinite.
};

/// "decaying", "growing" and so on.
std::string_view to_string(Mode::Kind kind);

/// A number that belongs to a variable.
struct Weight {
    std::string variable{};
    double value = 0;
};

/// A weighted sum of variables that the rates never change.
struct ConservationLaw {
    std::vector<Weight> weights{};
    std::string formula{};
    double total = 0;
};

/// The time scales of a model at one point of its solution.
struct Analysis {
    /// d rate[row] / d variable[column]
    struct Derivative {
        std::size_t row = 0;
        std::size_t column = 0;
        double value = 0;
        std::string formula{}; ///< Empty in a model of more than 200 variables.
    };

    /// The time scales at one row of a run.
    struct Sample {
        double time = 0;
        double stiffness_ratio = 0;
        double euler_step_limit = 0;
        double fastest_time_constant = 0;
        double slowest_time_constant = 0;
    };

    std::vector<std::string> variables{};
    std::string time_name{};
    double time = 0;
    std::vector<double> state{};        ///< The variables at `time`.
    std::vector<Derivative> jacobian{}; ///< The entries that are not always zero, by rows.

    std::vector<Mode> modes{}; ///< Fastest first.
    bool estimated = false;    ///< The model is large, and `modes` holds only the extremes.
    std::vector<ConservationLaw> conserved{};
    /// The variables with the largest shares in the two extreme modes, five at most.
    std::vector<Weight> fastest{};
    std::vector<Weight> slowest{};

    double stiffness_ratio = 0;  ///< max|Re| / min|Re| over the modes that decay or grow.
    double euler_step_limit = 0; ///< 0 with an undamped mode; infinite if nothing limits it.
    bool stiff = false;          ///< An explicit method would be held to needlessly short steps.
    Method recommended = Method::automatic;
    std::string verdict{};
    std::vector<std::string> notes{};

    /// From `analyze_along`, where all of the above describes the stiffest of these samples.
    std::vector<Sample> along{};

    /// What the command prints for a person.
    std::string report() const;
    /// What the command prints under `--json`.
    std::string json() const;
    /// The ratio and the time constants along the run, or else the eigenvalues in their plane.
    Figure figure() const;
};

/// The solution of y' = Ay + g(t) as formulas.
struct ClosedForm {
    /// s^power * exp(rate*s) * (cosine*cos(frequency*s) + sine*sin(frequency*s)), s = t - start
    struct Term {
        int power = 0;
        double rate = 0;
        double frequency = 0;
        double cosine = 0;
        double sine = 0;
    };

    /// An eigenvalue of A, with its eigenvector.
    struct Eigenpair {
        std::complex<double> eigenvalue{};
        std::vector<std::complex<double>> vector{}; ///< Its largest entry is 1.
        /// How much of `vector` is in the initial values, once the forced response is taken out.
        std::complex<double> coefficient{};
        bool generalized = false; ///< Stands in for an eigenvector that a defective A lacks.
    };

    std::vector<std::string> variables{};
    std::string time_name{};
    double start = 0;
    std::vector<Eigenpair> eigenpairs{};
    std::vector<std::vector<Term>> terms{}; ///< Those that add up to each variable.
    std::vector<std::string> solution{};    ///< The same in the model language.
    /// The factor by which the terms exceed their sum. The formulas lose that much precision.
    double cancellation = 1;
    std::vector<double> linearized_about{}; ///< The steady state, from `exact_linearized`.

    /// The variables at any time.
    std::vector<double> operator()(double time) const;
    /// What the command prints for a person.
    std::string report() const;
    /// What the command prints under `--json`.
    std::string json() const;
};

/// A state at which every rate is zero, or which a threshold holds still.
struct SteadyState {
    std::vector<std::string> variables{};
    std::vector<double> values{};
    bool stable = false;   ///< Every mode decays, but for those of conservation laws.
    std::string verdict{}; ///< "unstable: a saddle" and the like.
    /// None where the rates are not smooth. A few runs from nearby then decide `stable`.
    std::vector<Mode> modes{};
    bool estimated = false; ///< The model is large, and `modes` holds only the extremes.
    std::vector<ConservationLaw> conserved{};
    bool integrated = false; ///< Newton's method alone did not find it.
    /// If this state is unstable and a run settles at another, that one.
    std::vector<double> settles_at{};
    std::vector<std::string> notes{};
    /// The options' columns, or else a run's, apart from the variables; and their values here.
    std::vector<std::string> outputs{};
    std::vector<double> output_values{};
    /// For `Options::sensitivity`: names such as "dx/dk", and the derivatives that they stand for.
    std::vector<std::string> sensitivities{};
    std::vector<double> sensitivity_values{};
    bool constrained = false; ///< Equations tie the variables, so a run takes these as guesses.

    /// "stable node", "unstable focus" and the like, by the slowest mode; or else "saddle",
    /// "centre", "degenerate" (an eigenvalue is zero), "non-smooth" or "fixed" (by equations
    /// alone).
    std::string kind() const;
    /// One variable's or output's value. Throws ModelError, with the nearest name.
    double operator[](std::string_view name) const;
    /// Settings that start a run at rest: at `settles_at` if there is one, and otherwise here.
    Settings initial_values() const;
    /// What the command prints for a person.
    std::string report() const;
    /// What the command prints under `--json`.
    std::string json() const;
};

/// The error of a fixed-step method as its step halves. An error is the largest over all times
/// and columns, each column relative to its largest size. It is infinite if the run failed.
struct Convergence {
    /// The run at one step size.
    struct Row {
        double step = 0;
        double error = 0;
        double order = 0; ///< log2 of the error's fall from the row before.
        Stats stats{};
    };

    Method method = Method::euler;
    bool closed_form = false; ///< The reference is the closed form, not a tight solve.
    std::vector<Row> rows{};
    std::vector<std::string> notes{};

    /// What the command prints for a person.
    std::string report() const;
    /// What the command prints under `--json`.
    std::string json() const;
    /// Error against step, on logarithmic axes.
    Figure figure() const;
};

/// Several methods on one run. Errors are as in `Convergence`.
struct Comparison {
    /// The run by one method.
    struct Row {
        Method method = Method::automatic;
        double error = 0;
        Stats stats{};
        std::string failure{}; ///< Why the run did not finish.
    };

    bool closed_form = false;
    std::vector<Row> rows{};
    std::vector<std::string> notes{};
    Figure picture{}; ///< The first columns by each method and the reference, and the errors.

    /// What the command prints for a person.
    std::string report() const;
    /// What the command prints under `--json`.
    std::string json() const;
    /// The same as `picture`.
    Figure figure() const { return picture; }
};

} // namespace odewire
