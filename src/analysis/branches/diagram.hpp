// A bifurcation diagram in the making: first its equilibria, then its cycles.
#pragma once

#include "analysis/branches/ends.hpp"
#include "analysis/branches/follower.hpp"
#include "analysis/branches/hopf.hpp"

namespace odewire::analysis {

constexpr std::size_t most_branches = 64;
constexpr std::size_t most_branch_steps = 2000;

/// Where a branch of cycles begins.
struct Birth {
    Station station;
    Hopf hopf;
    Vector scales;
};

struct Diagram {
    const Flow& flow;
    const Options& options;
    Bifurcation result;
    std::vector<Birth> births{};
    Vector scales{}; ///< Of the variables, as the branches of equilibria have left them.

    double width() const { return result.vary.high - result.vary.low; }
    /// Adds a note once.
    void note(const std::string& text);
    /// Adds a branch from its two halves, which share their first point.
    void add_halves(Bifurcation::Branch backward, const Bifurcation::Branch& forward);
};

/// Follows the equilibria through each start, and all the branches that cross those. A start is
/// the variables and the input. False if no branch can be followed from one of them.
bool follow_equilibria(Diagram& diagram, const std::vector<Vector>& starts, const Vector& sizes);

/// Follows the cycles from each birth. Where nothing is stable then, it looks for more by a run
/// from `initial`.
void follow_cycles(Diagram& diagram, const Vector& initial);

} // namespace odewire::analysis
