#include "solve/compiled/constraints.hpp"

#include "solve/base/failure.hpp"
#include "solve/compiled/workspace.hpp"

namespace odewire::solve {
namespace {

std::vector<bool> variables_that_are(bool algebraic, const Lowered& lowered) {
    std::vector<bool> flags(lowered.rates.size(), !algebraic);
    for (const Id i : lowered.algebraic) {
        flags[i] = algebraic;
    }
    return flags;
}

} // namespace

Constraints::Constraints(Workshop& workshop, const Lowered& lowered)
    : equations(workshop, residuals_of(lowered), variables_that_are(true, lowered)),
      invariants(workshop, lower_freely(workshop.graph, lowered, lowered.invariants),
                 variables_that_are(false, lowered)),
      drift(workshop, rates_of_change(workshop.graph, residuals_of(lowered))) {}

Consistency::Consistency(Workspace& workspace, const Constraints& constraints)
    : w_(workspace), constraints_(constraints), equations_(constraints.equations),
      invariants_(constraints.invariants), tolerances_(w_.size), before_(w_.size), point_(w_.size),
      drift_(constraints.drift.size()), slopes_(w_.size) {}

graph::Memory Consistency::prepare(double& t, double* y) {
    for (std::size_t i = 0; i < w_.size; ++i) {
        before_[i] = y[i];
        tolerances_[i] = w_.tolerance(i) + w_.rtol() * std::abs(y[i]);
    }
    return {&t, y, w_.inputs.data()};
}

double Consistency::distance_moved(const double* y) const {
    double largest = 0;
    for (std::size_t i = 0; i < w_.size; ++i) {
        largest = std::max(largest, std::abs(y[i] - before_[i]) / tolerances_[i]);
    }
    return largest;
}

double Consistency::project(double t, double* y) {
    return invariants_.converge(prepare(t, y), tolerances_)
               ? distance_moved(y)
               : std::numeric_limits<double>::infinity();
}

void Consistency::solve(double t, double* y) {
    if (!equations_.follow(prepare(t, y), tolerances_)) {
        std::copy(before_.begin(), before_.end(), y);
        throw Failure(Failure::no_root, w_.dynamics().algebraic()[equations_.unmet()]);
    }
}

void Consistency::polish(double t, double* y) {
    for (RootFinder* finder : {&invariants_, &equations_}) {
        const graph::Memory at = prepare(t, y);
        const bool is_met = finder->values().empty() ||
                            (finder == &equations_ && finder->seems_met(at, tolerances_));
        if (!is_met && !finder->converge(at, tolerances_)) {
            std::copy(before_.begin(), before_.end(), y);
        }
    }
}

bool Consistency::is_near_root(double t, const double* y, double tolerances) {
    std::copy_n(y, w_.size, point_.begin());
    const graph::Memory at = prepare(t, point_.data());
    return equations_.converge(at, tolerances_) &&
           equations_.factors().rank() == equations_.values().size() &&
           distance_moved(point_.data()) <= tolerances;
}

void Consistency::rates(double t, const double* y, double* result) {
    std::copy_n(y, w_.size, point_.begin());
    const graph::Memory at = prepare(t, point_.data());
    if (!equations_.converge(at, tolerances_)) {
        std::copy(before_.begin(), before_.end(), point_.begin());
        equations_.linearise(at, tolerances_);
    }
    w_.right_side(t, point_.data(), result);
    w_.apply_mass(result);
    constraints_.drift({&t, point_.data(), w_.inputs.data(), result, drift_.data()}, w_.scratch);
    equations_.factors().solve(drift_, slopes_);
    for (const Id i : w_.dynamics().algebraic()) {
        result[i] = std::isfinite(slopes_[i]) ? -slopes_[i] : 0;
    }
}

} // namespace odewire::solve
