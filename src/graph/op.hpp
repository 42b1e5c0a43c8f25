// The operations of an expression graph, and their one definition on doubles.
#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <string_view>

namespace odewire::graph {

// clang-format off
enum class Op : std::uint8_t {
    constant, symbol,
    // One operand. sign(0) is 0.
    neg, abs, sign, floor, ceil, sqrt,
    sin, cos, tan, asin, acos, atan, sinh, cosh, tanh, asinh, acosh, atanh,
    exp, expm1, log, log1p, log10, log2, cbrt, erf, erfc, gamma, exprel, sinc,
    lgamma, digamma,
    rough_log2, rough_exp2, // For step control. No model has them, so they have no slope or bound.
    // One operand, and in `Node::b` the number of a series, a delay, an external or its result.
    // `delayed` is a model's value at the time `a`, differentiated `Node::c` times. It has no value
    // until it is resolved into readings of `past`.
    search, lookup, delayed, call, result,
    // Two operands. min and max pass NaN on; mod has the divisor's sign; comparisons give 1 or 0.
    add, sub, mul, div, min, max, less, less_equal, equal, not_equal, mod, pow, atan2,
    past, // What the `Past` with the handle `b` holds for the time `a`.
    pair, // Links the arguments of a call: `a` is the list so far, `b` the next argument.
    // Three operands: a*b + c rounded once, and `a != 0 ? b : c`.
    fma, select,
};
// clang-format on

constexpr int arity(Op op) {
    if (op <= Op::symbol) {
        return 0;
    }
    if (op <= Op::result) {
        return 1;
    }
    return op <= Op::pair ? 2 : 3;
}

constexpr bool is_comparison(Op op) {
    return op >= Op::less && op <= Op::not_equal;
}

// A double's bits, read as an integer, are its logarithm to within 0.09 (Mitchell, IRE Trans.
// Electronic Computers 11, 1962). Shifted into the fraction of a carrier, they need no conversion.
constexpr unsigned rough_shift = 12;
constexpr double rough_carrier = 1U << rough_shift;
constexpr double rough_bias = rough_carrier + 1023;

/// This and its inverse are continuous, and exact at powers of two.
inline double rough_log2(double positive) {
    return std::bit_cast<double>(std::bit_cast<std::uint64_t>(positive) >> rough_shift |
                                 std::bit_cast<std::uint64_t>(rough_carrier)) -
           rough_bias;
}
inline double rough_exp2(double exponent) {
    return std::bit_cast<double>(std::bit_cast<std::uint64_t>(exponent + rough_bias)
                                 << rough_shift);
}

/// The value of an operation that needs nothing but its operands.
double apply(Op op, double a, double b = 0, double c = 0);

/// What a graph folds an operation on constants to. Stored sweeps hash these constants, so they
/// come from the C library, and may differ from `apply` in the last bits.
double fold(Op op, double a, double b, double c);

using UnaryFunction = double (*)(double);
using BinaryFunction = double (*)(double, double);
/// `sin` to `digamma` by the C library: what `apply` and machine code call, but for formulas.
UnaryFunction unary_function(Op op);
/// Likewise for `mod`, `pow`, `atan2` and `past`.
BinaryFunction binary_function(Op op);

/// The language's spelling: "sin", "+", "<=".
std::string_view spelling(Op op);
/// The operation behind one of the language's functions.
std::optional<Op> function_named(std::string_view name);

} // namespace odewire::graph
