#pragma once

#include <atomic>
#include <mutex>
#include <variant>
#include <vector>

#include "codegen/kernel.hpp"
#include "linear/fill.hpp"
#include "linear/fronts.hpp"
#include "linear/plan.hpp"

namespace odewire::linear {

/// Adding it changes no bit of anything.
constexpr double no_term = -0.0;

/// The recorded factorisation and solve as machine code. The factors live in the work bank.
struct LuKernels {
    /// Reads the shift as time and the Jacobian as inputs; its one result is the trouble.
    codegen::Kernel factor;
    /// Reads the right side as the state.
    codegen::Kernel solve;
};
LuKernels compile(const Plan& plan);

/// Incomplete factors, with the entries of the Jacobian itself and in its own order.
struct NoFill {
    /// What complete factors would take: their entries, and the multiply-adds to make them.
    double complete_entries;
    double complete_updates;
};

/// The multiply-adds of one iteration on them, for each entry.
constexpr double iteration_cost = 5;

using Layout = std::variant<Fill, Fronts, NoFill>;

struct Plan::Data {
    Data(const graph::Pattern& jacobian, std::size_t border, Iteration iteration,
         std::span<const Index> algebraic);

    const Fill& fill() const { return std::get<Fill>(layout); }
    bool is_shifted(std::size_t row) const { return shifted[row] != 0; }

    graph::Pattern pattern;
    std::size_t variables; ///< The rows before the border.
    std::vector<std::uint8_t> shifted;
    Layout layout;
    std::vector<Index> diagonal; ///< The Jacobian's entry for each pivot.
    bool recordable = false;
    double factor_cost = 0;
    double solve_cost = 0;

    // All runs share one compilation, made once they have done enough work to pay for it. It
    // changes no result.
    mutable std::atomic<std::size_t> solves_without_kernels = 0;
    mutable std::once_flag compiled;
    mutable LuKernels kernels;
};

} // namespace odewire::linear
