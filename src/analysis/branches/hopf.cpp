#include "analysis/branches/hopf.hpp"

#include <algorithm>
#include <numeric>

#include "analysis/eigen/rounding.hpp"

namespace odewire::analysis {
namespace {

/// On the first cycle the nonlinear terms are about this much of the linear ones.
constexpr double first_nonlinearity = 0.03;
/// The coefficient is zero if this much of its terms is left. The point itself is no sharper.
constexpr double degenerate_coefficient = 1e-7;

ComplexVector conjugate(ComplexVector v) {
    std::ranges::transform(v, v.begin(), [](Complex z) { return std::conj(z); });
    return v;
}

} // namespace

HopfAnalysis::HopfAnalysis(const Flow& flow) : flow_(flow) {
    graph::Graph graph = flow.graph;
    std::vector<graph::Id> rows = flow.rows;
    for (std::size_t order = 0; order < 3; ++order) {
        rows = graph::derive_along(graph, rows, [&](graph::Id symbol) {
            const graph::Node node = graph[symbol];
            return node.bank() == graph::Bank::state && node.index() < flow.size()
                       ? graph.symbol(graph::Bank::work, order * flow.size() + node.index())
                       : graph::none;
        });
        if (order > 0) {
            tapes_.emplace_back(graph, rows);
        }
    }
}

// It is linear in each direction, so it is a sum over their real and imaginary parts.
ComplexVector HopfAnalysis::derivative(Vector u, const std::vector<ComplexVector>& directions,
                                       const std::vector<Index>& places) const {
    const graph::Tape& tape = tapes_[directions.size() - 2];
    ComplexVector sum(flow_.size());
    Vector values;
    for (unsigned choice = 0; choice < 1U << directions.size(); ++choice) {
        Vector parts;
        Complex factor = 1;
        for (std::size_t k = 0; k < directions.size(); ++k) {
            const bool imaginary = (choice >> k & 1U) != 0;
            factor *= imaginary ? Complex(0, 1) : 1;
            for (const Complex z : directions[k]) {
                parts.push_back(imaginary ? z.imag() : z.real());
            }
        }
        tape.evaluate({.state = u.data(), .work = parts.data()}, values);
        for (std::size_t i = 0; i < places.size(); ++i) {
            if (places[i] != Flow::no_row) {
                sum[places[i]] += factor * values[tape.roots[i]];
            }
        }
    }
    return sum;
}

Hopf HopfAnalysis::at(const Vector& u, double frequency, const Vector& scales) const {
    const Flow::Linearisation here = flow_.linearize(u);
    const std::vector<Index> places = flow_.places(here, scales);
    const Pencil pencil = flow_.pencil(flow_.squared(here, places), places);
    const auto length = [&](const ComplexVector& v) {
        double largest = 0;
        for (std::size_t i = 0; i < v.size(); ++i) {
            largest = std::max(largest, std::abs(v[i]) / scales[i]);
        }
        return largest;
    };
    const ComplexVector p = eigenvector(pencil, {0, frequency}, true);
    ComplexVector q = eigenvector(pencil, {0, frequency});
    const double unit = length(q);
    Complex overlap;
    for (std::size_t i = 0; i < q.size(); ++i) {
        q[i] /= unit;
        overlap += pencil.algebraic[i] ? 0 : p[i] * q[i];
    }
    ShiftedSolver solver(pencil);
    const auto response = [&](Complex shift, const ComplexVector& other) {
        return solver.factor(shift) ? solver.solve(derivative(u, {q, other}, places))
                                    : ComplexVector(q.size(), missing);
    };
    const ComplexVector offset = response(0, conjugate(q));
    const ComplexVector harmonic = response({0, 2 * frequency}, q);
    // Its terms may all vanish with the damping, so those a little way off give it a size too.
    Vector beside = u;
    beside.back() += 1e-3 * scales.back();
    Sum<Complex> coefficient;
    const auto add = [&](double weight, const std::vector<ComplexVector>& directions) {
        const ComplexVector term = derivative(u, directions, places);
        const ComplexVector later = derivative(beside, directions, places);
        for (std::size_t i = 0; i < term.size(); ++i) {
            coefficient.size += std::fmax(std::abs(p[i] * later[i] / overlap / frequency), 0);
            coefficient.add(weight * p[i] * term[i] / overlap / frequency);
        }
    };
    add(0.5, {q, q, conjugate(q)});
    add(1, {q, offset});
    add(0.5, {conjugate(q), harmonic});

    Hopf result{q, frequency};
    if (const double real = coefficient.value.real();
        std::abs(real) > degenerate_coefficient * coefficient.size) {
        result.supercritical = real < 0;
    }
    const double nonlinearity = std::fmax(
        std::max({length(offset), length(harmonic), std::sqrt(std::abs(coefficient.value))}),
        result.supercritical ? 0 : 0.1);
    for (Complex& value : result.swing) {
        value *= first_nonlinearity / nonlinearity;
    }
    return result;
}

} // namespace odewire::analysis
