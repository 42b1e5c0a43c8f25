// Shrinks a box around the zeros of a flow's rows: by propagating "this row is zero" back through
// the expressions (Benhamou, Goualard, Granvilliers and Puget, 1999), and by Krawczyk's form of
// interval Newton (Computing 4, 1969).
#pragma once

#include "analysis/eigen/rounding.hpp"
#include "analysis/steady/enclose.hpp"

namespace odewire::analysis {

class Contractor {
public:
    Contractor(const Flow& flow, const Box& limits);
    double cost() const;
    /// Narrows a box by propagation alone. False if it holds no zero.
    bool confine(Box& box);
    /// False if the box holds no zero. The members below then describe it as it was.
    bool contract(Box& box);

    bool is_continuous = false;
    /// Below 1, every Jacobian in the box is regular, so that it holds one zero at most.
    double contraction = infinity;
    Vector smear; ///< How much of the rows' spread each side causes. Empty if that is unknown.

private:
    struct Expansion;

    static void bound(const graph::Tape& tape, const Box& box, Box& values);
    /// The mean value theorem needs this. A pole shows in the slopes, but these do not.
    bool continuous() const;
    /// Narrows a node's operands to what its own range allows.
    bool narrow_operands(const graph::Node& node, graph::Interval range);
    bool propagate(Box& box);
    std::optional<Expansion> expand(const Box& box, const Vector& middle);
    /// The mean value form of each row. It finds the smear too.
    bool may_vanish(const Expansion& rows, const Vector& radii);
    // With Y near the inverse of the Jacobian, zeros lie in c - Y f(c) + (I - Y J)(box - c).
    bool newton(Box& box);
    /// Any positive v bounds the spectral radius of a positive matrix by max (A v)/v.
    static double spectral_bound(const std::vector<Vector>& a, Vector v);

    const Flow& flow_;
    graph::Tape slopes_;
    graph::Tape rows_; // And then the columns that have limits.
    Box targets_;      // For each of those.
    Box values_;
    std::vector<bool> needed_;
    Factors factors_;
};

} // namespace odewire::analysis
