// From a run to the periodic orbit that it leads to: its near returns are Newton's guesses.
#pragma once

#include "analysis/orbits/shooting.hpp"

namespace odewire::analysis {

struct Orbit {
    Point point;
    double period = 0;
    Vector widths{};           ///< Its size in each variable.
    ComplexVector exponents{}; ///< As `Shooting` gives them.
    bool attracts_run = false;

    bool is_stable() const { return exponents.empty() || exponents[0].real() < 0; }
};

struct OrbitSearch {
    std::shared_ptr<const run::Compiled> compiled;
    const std::vector<std::string>& names;
    double forcing_period = 0;
    int rounds = 0; ///< Each runs four times as long as the last.
    /// Newton's method from a guess.
    std::function<std::optional<Orbit>(const Orbit&)> refine;
    bool attracting_only = false;

    /// Throws SolveError, with what the run does instead, if there is none.
    Orbit from(Point start, double pace, const Options& options) const;
};

/// Newton's method on one leg. It takes the shortest step where orbits come in a family.
/// `input` holds the flow's free input and its scale, if it has one.
std::optional<Orbit> refined(const Flow& flow, FlowMap& map, Orbit guess, double forcing_period,
                             std::optional<std::pair<double, double>> input = {});

} // namespace odewire::analysis
