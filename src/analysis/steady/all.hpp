// Every equilibrium in a box.
#pragma once

#include "analysis/steady/enclose.hpp"
#include "odewire/dynamics.hpp"

namespace odewire::analysis {

Equilibria steady_all(const run::Family& family, const std::vector<Range>& within,
                      const Options& options);

struct Found {
    Equilibria answer;
    std::vector<Vector> states; ///< Of each, in the solver's variables.
};

/// Those with the time, inputs and totals of `start`. The box is of the variables as written.
Found equilibria_in(const Box& box, const VectorField& field, const std::vector<Law>& laws,
                    const Point& start, const Options& options, double effort = 1);

/// A variable without a range may have any value. Throws ModelError for a bad name or range.
Box box_of(const std::vector<Range>& within, const std::vector<std::string>& variables);

/// Throws ModelError unless it runs from a finite number up to another.
void check_range(const Range& range);

} // namespace odewire::analysis
