// The places where a tiny value can still tell: under a division, a logarithm or a root, against a
// threshold, scaled up inside a function, or times an exponential of time.
#pragma once

#include "graph/tape.hpp"

namespace odewire::solve {

using graph::Id;

struct Amplifiers {
    /// `relative` are further expressions whose own digits matter.
    Amplifiers(graph::Graph& graph, std::span<const Id> roots, std::span<const Id> relative);

    /// Gives each variable the least number of the operands that it is in. All are at most 1.
    void pass_down(std::span<const double> of_operands, std::span<double> of_variables) const;

    std::vector<Id> operands;
    /// In so many of the first it is the relative change that tells, and in the rest the absolute.
    std::size_t relative_count = 0;
    graph::Tape tape;
};

} // namespace odewire::solve
