// Keeps a path with noise in the domain of its roots.
//
// Where noise dies away at an edge, as under sqrt(x), only a step's error takes a path across it.
// To put it back for nothing would raise the mean, so the excess is owed, and is taken off the
// steps that follow. That is the full truncation of Lord, Koekkoek and van Dijk, Quantitative
// Finance 10 (2010). Where the model itself pushes across, nothing is owed, and the edge reflects.
#pragma once

#include <optional>

#include "solve/compiled/diffusion.hpp"
#include "solve/compiled/workspace.hpp"

namespace odewire::solve {

class Domain {
public:
    explicit Domain(Workspace& workspace) : w_(workspace) {}

    bool is_owed() const { return !debts_.empty(); }
    /// Whether a step has moved a variable that owes. One that it has not rests on its edge.
    bool is_repaying(const double* end) const;
    /// Takes the debts off the end of an accepted step at time t, and moves it into the domain.
    /// Returns a variable that an edge has reflected, if any has.
    std::optional<Id> settle(double t, double* end);
    /// Only moves a point in, from outside towards the step's start.
    void enter(double t, double* point);
    /// Forgets the debts of variables that something else has moved.
    void restart();

private:
    struct Debt {
        Id variable;
        double place; ///< Where it was put.
        double amount;
    };

    double value(const graph::Tape& tape, std::size_t root, double t, double* y);
    bool move_alone(const Diffusion::Boundary& boundary, double t, double* y);
    void move_together(const Diffusion::Boundary& boundary, double t, double* y);
    bool pushes_across(const Diffusion::Boundary& boundary, double t, double* y, double excess);

    Workspace& w_;
    std::vector<Debt> debts_;
    std::vector<double> outside_;
    std::vector<double> values_;
};

} // namespace odewire::solve
