#include "graph/op.hpp"

#include <array>
#include <cmath>
#include <limits>
#include <numbers>

#include "graph/elementary.hpp"
#include "graph/past.hpp"
#include "platform/numbers.hpp"
#include "platform/processor.hpp"

namespace odewire::graph {
namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

double floored_mod(double a, double b) {
    const double rest = std::fmod(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

// Reflection, recurrence and the asymptotic series: Abramowitz and Stegun 6.3.7, 6.3.5, 6.3.18.
double digamma(double x) {
    double sum = 0;
    if (x <= 0) {
        if (x == std::floor(x)) {
            return not_a_number;
        }
        sum = -std::numbers::pi / std::tan(std::numbers::pi * x);
        x = 1 - x;
    }
    for (; x < 15; x += 1) {
        sum -= 1 / x;
    }
    const double r = 1 / (x * x);
    const double tail = 1. / 12 - r * (1. / 120 - r * (1. / 252 - r * (1. / 240 - r / 132)));
    return sum + std::log(x) - 0.5 / x - r * tail;
}

// Beyond 1/2 the subtraction loses under two bits, and exp is much quicker than expm1.
double exprel(double x) {
    if (x == 0 || x == std::numeric_limits<double>::infinity()) {
        return 1 + x;
    }
    return (std::abs(x) < 0.5 ? std::expm1(x) : std::exp(x) - 1) / x;
}

double sinc(double x) {
    return x == 0 ? 1 : std::sin(x) / x;
}

// clang-format off
constexpr std::array<UnaryFunction, 26> unary_functions{
    ::sin, ::cos, ::tan, ::asin, ::acos, ::atan, ::sinh, ::cosh, ::tanh, ::asinh, ::acosh, ::atanh,
    ::exp, ::expm1, ::log, ::log1p, ::log10, ::log2, ::cbrt, ::erf, ::erfc, ::tgamma,
    exprel, sinc, platform::log_gamma, digamma};

constexpr std::array<std::string_view, static_cast<std::size_t>(Op::select) + 1> spellings{
    "constant", "symbol", "-", "abs", "sign", "floor", "ceil", "sqrt",
    "sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh",
    "exp", "expm1", "log", "log1p", "log10", "log2", "cbrt", "erf", "erfc", "gamma", "exprel",
    "sinc", "lgamma", "digamma", "rough_log2", "rough_exp2", "search", "lookup", "delayed", "call",
    "result", "+", "-", "*", "/", "min", "max", "<", "<=", "==", "!=", "mod", "^", "atan2", "past",
    ",", "fma", "if"};
// clang-format on

bool is_small_whole(double y) {
    return y == 2 || y == 1 || y == 3 || y == 4;
}

double by_library(Op op, double x, double y) {
    if (op != Op::pow) {
        return unary_function(op)(x);
    }
    return is_small_whole(y) ? elementary::whole_power(x, y) : std::pow(x, y);
}

template <Op op> double elementary_value(double x, double y = 0) {
    return platform::run_vectorised<4>([=](auto) __attribute__((always_inline)) {
        const double value = elementary::formula(op, x, y);
        return elementary::has_exceptions(op) && std::isnan(value) ? by_library(op, x, y) : value;
    });
}

/// The commonest special cases skip the formula, and give what it would.
double raise_to(double x, double y) {
    if (is_small_whole(y)) {
        return elementary::whole_power(x, y);
    }
    return x > 0 ? elementary_value<Op::pow>(x, y) : std::pow(x, y);
}

} // namespace

UnaryFunction unary_function(Op op) {
    return unary_functions[static_cast<std::size_t>(op) - static_cast<std::size_t>(Op::sin)];
}

BinaryFunction binary_function(Op op) {
    if (op == Op::mod || op == Op::past) {
        return op == Op::mod ? floored_mod : read_past;
    }
    return op == Op::pow ? raise_to : BinaryFunction{::atan2};
}

double apply(Op op, double a, double b, double c) {
    // clang-format off
    switch (op) {
    case Op::neg: return -a;
    case Op::abs: return std::abs(a);
    case Op::sign: return a > 0 ? 1 : (a < 0 ? -1 : a);
    case Op::floor: return std::floor(a);
    case Op::ceil: return std::ceil(a);
    case Op::sqrt: return std::sqrt(a);
    case Op::rough_log2: return rough_log2(a);
    case Op::rough_exp2: return rough_exp2(a);
    case Op::sin: return elementary_value<Op::sin>(a);
    case Op::cos: return elementary_value<Op::cos>(a);
    case Op::tanh: return elementary_value<Op::tanh>(a);
    case Op::exp: return elementary_value<Op::exp>(a);
    case Op::expm1: return elementary_value<Op::expm1>(a);
    case Op::exprel: return elementary_value<Op::exprel>(a);
    case Op::log: return elementary_value<Op::log>(a);
    case Op::log2: return elementary_value<Op::log2>(a);
    case Op::log10: return elementary_value<Op::log10>(a);
    case Op::atan: return elementary_value<Op::atan>(a);
    case Op::add: return a + b;
    case Op::sub: return a - b;
    case Op::mul: return a * b;
    case Op::div: return a / b;
    case Op::min: return std::isunordered(a, b) ? not_a_number : (a < b ? a : b);
    case Op::max: return std::isunordered(a, b) ? not_a_number : (a > b ? a : b);
    case Op::less: return a < b ? 1 : 0;
    case Op::less_equal: return a <= b ? 1 : 0;
    case Op::equal: return a == b ? 1 : 0;
    case Op::not_equal: return a != b ? 1 : 0;
    case Op::mod: case Op::pow: case Op::atan2: case Op::past: return binary_function(op)(a, b);
    case Op::fma: return std::fma(a, b, c);
    case Op::select: return a != 0 ? b : c;
    default: return op >= Op::sin && op <= Op::digamma ? unary_function(op)(a) : not_a_number;
    }
    // clang-format on
}

double fold(Op op, double a, double b, double c) {
    return elementary::has_formula(op) ? by_library(op, a, b) : apply(op, a, b, c);
}

std::string_view spelling(Op op) {
    return spellings[static_cast<std::size_t>(op)];
}

std::optional<Op> function_named(std::string_view name) {
    if (name == "ln") {
        return Op::log;
    }
    for (std::size_t i = 0; i < spellings.size(); ++i) {
        const auto op = static_cast<Op>(i);
        const bool callable = (op >= Op::abs && op <= Op::digamma) || op == Op::min ||
                              op == Op::max || op == Op::mod || op == Op::atan2;
        if (callable && spellings[i] == name) {
            return op;
        }
    }
    return std::nullopt;
}

} // namespace odewire::graph
