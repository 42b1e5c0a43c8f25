/// \file
/// The answers of Model::steady_all, bifurcation, cycle, linearize and phase. Each has a `report`
/// for a person and `json` for a program. A figure that does not exist is NaN here and null in
/// JSON.
#pragma once

#include <complex>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "odewire/answers.hpp"

namespace odewire {

/// The values of a name from `low` to `high`. An array's name stands for each of its elements.
struct Range {
    std::string name{};
    double low = 0;
    double high = 0;
};

/// The equilibria in a box.
struct Equilibria {
    std::vector<SteadyState> equilibria{}; ///< In the order of their values.
    bool complete = false;                 ///< Interval arithmetic has ruled out any other.
    std::string reason{};                  ///< Why it has not.
    std::vector<std::string> notes{};

    /// What the command prints for a person.
    std::string report() const;
    /// What the command prints under `--json`.
    std::string json() const;
};

/// What `Model::bifurcation` varies, and what it follows.
struct BifurcationOptions {
    Range vary{}; ///< An input, or an initial value that sets a conserved total.
    /// Starts from every equilibrium in this box, and not only from the one that `steady` finds.
    std::vector<Range> within{};
    bool cycles = true; ///< False follows only equilibria.
};

/// How equilibria and cycles change with one input.
struct Bifurcation {
    /// What happens at a special point. `branch` is a crossing of two branches.
    enum class Kind { fold, branch, hopf, cycle_fold, cycle_branch, period_doubling, torus };

    /// An equilibrium, or a cycle.
    struct Point {
        double at = 0; ///< The input's value.
        bool stable = false;
        std::vector<double> values{}; ///< Of the columns; for a cycle, at a point on it.
        double period = 0;            ///< Of a cycle, or of those that a Hopf point bears.
        std::vector<double> least{};  ///< Over a cycle.
        std::vector<double> greatest{};
    };

    /// Where a branch turns, is crossed, or changes stability.
    struct Special {
        Kind kind = Kind::fold;
        Point point{};
        /// For a Hopf point, unless its first Lyapunov coefficient is zero.
        std::optional<bool> supercritical{};
    };

    /// A curve of equilibria, or of cycles.
    struct Branch {
        bool cycles = false;
        std::vector<Point> points{};
        /// Why it goes no further than its first point, and than its last: "the end of the range",
        /// "infinity", "a closed loop", "a Hopf point", "a homoclinic orbit" and so on.
        std::string first_end{};
        std::string last_end{};
    };

    Range vary{};
    std::vector<std::string> columns{}; ///< The variables, unless the options name others.
    std::vector<Special> special{};     ///< Those of equilibria, then of cycles, each by `at`.
    std::vector<Branch> branches{};
    std::vector<std::string> notes{};

    /// What the command prints for a person.
    std::string report() const;
    /// What the command prints under `--json`.
    std::string json() const;
    /// The diagram, with stability shown by the style of line.
    Figure figure() const;
};

/// "fold", "cycle-fold" and so on.
std::string_view to_string(Bifurcation::Kind kind);

/// A periodic orbit.
struct Cycle {
    std::vector<std::string> variables{};
    std::vector<double> values{}; ///< At a point on it.
    std::string time_name{};
    double time = 0; ///< Of that point, which matters only under forcing.
    double period = 0;
    double forcing_period = 0; ///< 0 if nothing follows time.
    /// Floquet's, largest first. Without forcing one is exactly 1, for a shift along the orbit.
    std::vector<std::complex<double>> multipliers{};
    bool stable = false; ///< All the others lie inside the unit circle.
    std::string verdict{};

    std::vector<std::string> columns{};
    std::vector<double> least{}; ///< Of each column.
    std::vector<double> greatest{};
    std::vector<std::string> notes{};
    Figure picture{}; ///< The columns over one period.

    /// What the command prints for a person.
    std::string report() const;
    /// What the command prints under `--json`.
    std::string json() const;
    /// The same as `picture`.
    Figure figure() const { return picture; }
};

/// The inputs, outputs and point of `Model::linearize`.
struct LinearizeOptions {
    std::vector<std::string> inputs{};
    std::vector<std::string> outputs{}; ///< Outputs or variables. None means all the variables.
    bool steady = false;                ///< About the equilibrium that `steady` finds.
};

/// x' = A x + B u and y = C x + D u, for small deviations from a point.
struct StateSpace {
    using Matrix = std::vector<std::vector<double>>; ///< By rows.

    /// From one input to one output.
    struct Transfer {
        std::string input{};
        std::string output{};
        /// None cancels a pole. They are not sought in a model of more than 400 variables.
        std::optional<std::vector<std::complex<double>>> zeros{};
        double gain = 0; ///< At zero frequency; infinite for an integrator.
        std::vector<std::complex<double>> response{}; ///< At each of `frequencies`.
    };

    std::vector<std::string> variables{}; ///< Without those that algebraic equations determine.
    std::vector<std::string> inputs{};
    std::vector<std::string> outputs{};
    Matrix a{}, b{}, c{}, d{};

    std::string time_name{};
    double time = 0;
    std::vector<double> state{}; ///< The point, with the two that follow.
    std::vector<double> input_values{};
    std::vector<double> output_values{};

    std::vector<Mode> poles{};
    std::vector<Transfer> transfers{};
    std::vector<double> frequencies{}; ///< In radians for each unit of time.
    std::vector<std::string> notes{};

    /// What the command prints for a person.
    std::string report() const;
    /// What the command prints under `--json`.
    std::string json() const;
    /// The Bode plot, or the poles if there is no input.
    Figure figure() const;
};

/// A phase portrait.
struct Portrait {
    Range x{}; ///< The window.
    Range y{};
    Equilibria equilibria{}; ///< Those in it.
    std::vector<std::string> notes{};
    Figure picture{};

    /// What the command prints for a person.
    std::string report() const;
    /// What the command prints under `--json`.
    std::string json() const;
    /// The same as `picture`.
    Figure figure() const { return picture; }
};

} // namespace odewire
