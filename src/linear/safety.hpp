// Whether the diagonal pivots were safe. Both tests compare rates with rates, so the variables'
// units cannot matter.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>

#include "linear/finite.hpp"
#include "linear/plan_data.hpp"

namespace odewire::linear {

/// A pivot far below the shift has cancelled. Those of a dissipative system never fall below it,
/// however stiff the system is, even where a conservation law cancels everything else.
constexpr double largest_cancellation = 1e4;
/// A pivot far above what its diagonal entry was made of shows that an earlier one was too small
/// for a loop through both. Growth on a path that closes no loop is only a matter of units.
constexpr double largest_growth = 1e6;
/// A border's pivot is a pure number that starts as 1. Stiffness alone takes it far either way,
/// since it is a ratio of the system's rates with and without the coupling, so it is unsafe only
/// when few of its digits are left. An algebraic variable's is held to its own diagonal entry.
constexpr double largest_border_change = 1e12;

/// The arithmetic of code that is written once for numbers and for graph nodes.
struct NumberMath {
    using Value = double;

    static double constant(double value) { return value; }
    static double abs(double a) { return std::abs(a); }
    static double add(double a, double b) { return a + b; }
    static double sub(double a, double b) { return a - b; }
    static double mul(double a, double b) { return a * b; }
    static double div(double a, double b) { return a / b; }
    static double fma(double a, double b, double c) { return std::fma(a, b, c); }
    static double if_less(double a, double b, double then) { return a < b ? then : 0; }
};

/// 1 if every pivot is safe, and otherwise 0.
template <class Math, class Value = typename Math::Value>
Value pivots_are_safe(Math math, const Plan::Data& plan, const Value* reciprocals,
                      const Value* jacobian, Value shift) {
    const Value rate = math.abs(shift);
    const Value ceiling = math.div(math.constant(largest_cancellation), rate);
    Value safe = math.constant(1);
    for (std::size_t i = 0; i < plan.diagonal.size(); ++i) {
        const Value reciprocal = math.abs(reciprocals[i]);
        if (const Index row = plan.pattern.columns[plan.diagonal[i]]; !plan.is_shifted(row)) {
            const double most = row < plan.variables ? largest_growth : largest_border_change;
            const Value change = math.mul(reciprocal, math.abs(jacobian[plan.diagonal[i]]));
            safe = math.if_less(change, math.constant(most), safe);
            safe = math.if_less(math.constant(1 / most), change, safe);
            continue;
        }
        const Value parts = math.add(math.abs(jacobian[plan.diagonal[i]]), rate);
        safe = math.if_less(reciprocal, ceiling, safe);
        safe = math.if_less(math.constant(1 / largest_growth), math.mul(reciprocal, parts), safe);
    }
    return safe;
}

inline bool factors_are_safe(const Plan::Data& plan, const double* reciprocals,
                             std::span<const double> jacobian, double shift) {
    return pivots_are_safe(NumberMath{}, plan, reciprocals, jacobian.data(), shift) != 0 &&
           all_finite(jacobian);
}

} // namespace odewire::linear
