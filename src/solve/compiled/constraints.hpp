// What a run's variables must satisfy beside their rates. The equation of an algebraic variable
// stands in the place of its rate, with a zero in the mass matrix. An invariant follows from the
// rates, and only error moves a run off it.
#pragma once

#include "solve/compiled/root.hpp"
#include "solve/lower/lower.hpp"

namespace odewire::solve {

class Workspace;

/// Immutable, so threads may share it.
struct Constraints {
    /// The caller holds the workshop's lock.
    Constraints(Workshop& workshop, const Lowered& lowered);

    Conditions equations;  ///< They move the algebraic variables,
    Conditions invariants; ///< and they the others.
    Routine drift;         ///< Of the equations, with the others' rates in the work bank.
};

/// One run's means of meeting them.
class Consistency {
public:
    Consistency(Workspace& workspace, const Constraints& constraints);

    /// Moves a point of the run onto the invariants. Returns by how many tolerances.
    double project(double t, double* y);
    /// Solves for the algebraic variables after a jump. Throws Failure if they have no values.
    void solve(double t, double* y);
    /// Both, for a point that is off by error alone. Where that fails, the point stays.
    void polish(double t, double* y);
    /// Whether the algebraic variables are within so many tolerances of a root.
    bool is_near_root(double t, const double* y, double tolerances);
    /// The rates of all variables, with the algebraic ones solved for first.
    void rates(double t, const double* y, double* result);

private:
    graph::Memory prepare(double& t, double* y);
    double distance_moved(const double* y) const;

    Workspace& w_;
    const Constraints& constraints_;
    RootFinder equations_;
    RootFinder invariants_;
    std::vector<double> tolerances_, before_, point_, drift_, slopes_;
};

} // namespace odewire::solve
