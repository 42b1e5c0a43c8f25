// All that can be decided about factoring W = shift*I - J from the pattern of J alone.
//
// J may have a border: last rows and columns for unknowns that are functions of the variables, as
// `graph::bordered_jacobian` makes them. Those rows take no shift, and right sides and solutions
// have no place for them. The rows of algebraic variables take no shift either, as the mass matrix
// has zeros there.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "graph/graph.hpp"
#include "graph/pattern.hpp"

namespace odewire::linear {

/// An LU factorisation written into a graph.
struct RecordedLu {
    std::vector<graph::Id> factors;
    /// Zero if the diagonal pivots were safe. Anything else, NaN included, calls for pivoting.
    graph::Id trouble = graph::none;
};

enum class Iteration : std::uint8_t { never, where_cheaper };

/// Immutable, so threads may share it.
class Plan {
public:
    /// The pattern includes the diagonal.
    explicit Plan(const graph::Pattern& pattern, std::size_t border = 0,
                  Iteration iteration = Iteration::where_cheaper,
                  std::span<const std::uint32_t> algebraic = {});

    /// Whether complete factors would be so costly that solves iterate on incomplete ones.
    bool iterates() const;

    /// Multiply-adds in one factorisation and in one solve. Those in dense blocks are faster, and
    /// count for less.
    double factor_cost() const;
    double solve_cost() const;

    /// Whether the factorisation is small enough to be straight-line code.
    bool recordable() const;
    /// These two give the same bits as a `Solver` does while there is no trouble.
    RecordedLu record_factor(graph::Graph& graph, std::span<const graph::Id> jacobian,
                             graph::Id shift) const;
    std::vector<graph::Id> record_solve(graph::Graph& graph, const RecordedLu& lu,
                                        std::span<const graph::Id> right_side) const;

    struct Data;
    const Data& data() const { return *data_; }

private:
    std::shared_ptr<const Data> data_;
};

} // namespace odewire::linear
