// Elementary functions as plain arithmetic without branches or tables, written once for doubles and
// for kernels. So they run packed, and give the same bits in every form.
//
// A `Number` has the arithmetic of a double, and fma, abs, floor, copysign, if_less, rough_log2 and
// rough_exp2. exp, log, sin and cos are within about 1 ulp, and the others within 3.
//
// The reductions are those of Cody and Waite, Software Manual for the Elementary Functions (1980).
// Each polynomial interpolates its function at Chebyshev's nodes, as mpmath's `chebyfit` gives it.
#pragma once

#include <array>
#include <cmath>
#include <numbers>

#include "graph/op.hpp"

namespace odewire::graph::elementary {

using std::abs, std::copysign, std::floor, std::fma;

inline double if_less(double a, double b, double then, double otherwise) {
    return a < b ? then : otherwise;
}
inline bool either(bool a, bool b) {
    return a || b;
}

constexpr bool has_formula(Op op) {
    using enum Op;
    return op == exp || op == expm1 || op == exprel || op == tanh || op == log || op == sin ||
           op == cos;
}

/// The formulas of log, sin and cos leave rare arguments to the C library.
constexpr bool has_exceptions(Op op) {
    return op == Op::log || op == Op::sin || op == Op::cos;
}

/// Whether `x` is one of those. A NaN is not.
template <class Number> auto is_exception(Op op, Number x) {
    constexpr double largest_scalable = 1e300; // Its power of two has a normal reciprocal.
    constexpr double largest_angle = 1e9;      // Three doubles of pi/2 are enough up to here.
    return op == Op::log ? either(x < 1 / largest_scalable, largest_scalable < x)
                         : largest_angle < abs(x);
}

/// The terms from `first` on, by Estrin's scheme, whose depth is the logarithm of their `count`.
template <std::size_t first, std::size_t count, class Number, std::size_t size>
Number estrin(const std::array<double, size>& terms, const std::array<Number, 4>& squares) {
    if constexpr (count == 1) {
        return terms[first];
    } else {
        constexpr std::size_t half = std::bit_floor(count - 1);
        const Number low = estrin<first, half>(terms, squares);
        const Number high = estrin<first + half, count - half>(terms, squares);
        return fma(high, squares[std::countr_zero(half)], low);
    }
}

template <class Number> std::array<Number, 4> squares_of(Number x) {
    const Number x2 = x * x;
    const Number x4 = x2 * x2;
    return {x, x2, x4, x4 * x4};
}

template <class Number, std::size_t size>
Number polynomial(const std::array<double, size>& terms, const std::array<Number, 4>& squares) {
    return estrin<0, size>(terms, squares);
}

/// The whole number nearest to x*scale.
template <class Number> Number nearest(Number x, double scale) {
    constexpr double without_fraction = 0x1.8p52;
    return fma(x, scale, without_fraction) - without_fraction;
}

// The high part ends in zeros, so that its product with an exponent is exact.
constexpr double ln2_high = 0x1.62e42feep-1;
constexpr double ln2_low = 0x1.a39ef35793c76p-33;

/// exp(x) = (1 + rest) * 2^first * 2^second. In two factors, the power overflows and underflows
/// only when the result does.
template <class Number> struct Exponential {
    // Beyond these, exp is infinite, even over its argument, and zero.
    static constexpr double highest = 720;
    static constexpr double lowest = -746;

    explicit Exponential(Number x, double floor_of_x = lowest) {
        // (exp(r) - 1 - r)/r^2, for |r| up to ln(2)/2.
        // clang-format off
        constexpr std::array terms{
            0.5, 0.1666666666666667, 0.04166666666666667, 0.008333333333326136,
            0.001388888888888375, 0.00019841269874815834, 2.480158732554432e-05,
            2.7557255406285044e-06, 2.7557273647451087e-07, 2.5105214474751413e-08,
            2.0914685161418067e-09};
        // clang-format on
        x = if_less(x, floor_of_x, floor_of_x, x);
        capped = if_less(highest, x, highest, x);
        const Number k = nearest(capped, std::numbers::log2e);
        const Number high = fma(k, -ln2_high, capped);
        const Number low = k * -ln2_low;
        const auto squares = squares_of(high + low);
        rest = high + fma(squares[1], polynomial(terms, squares), low);
        first = floor(k * 0.5);
        second = k - first;
    }

    Number value() const {
        const Number scale = rough_exp2(first);
        return fma(rest, scale, scale) * rough_exp2(second);
    }

    /// (exp(x) - 1)/2^second.
    Number scaled_rise() const {
        const Number scale = rough_exp2(first);
        return fma(rest, scale, scale - rough_exp2(-second));
    }
    Number rise() const { return scaled_rise() * rough_exp2(second); }

    Number capped, rest, first, second;
};

/// exp(-saturation) is lost beside 1.
constexpr double saturation = 40;

template <class Number> Number exprel(Number x) {
    const Exponential<Number> power(x, -saturation);
    const Number divisor = if_less(0.0, x, power.capped, x); // Never infinity over infinity.
    const Number quotient = power.scaled_rise() / divisor * rough_exp2(power.second);
    return if_less(0.0, abs(x), quotient, x + 1.0);
}

template <class Number> Number tanh(Number x) {
    const Number twice = abs(x + x);
    const Number rise = Exponential<Number>(if_less(saturation, twice, saturation, twice)).rise();
    return copysign(rise / (rise + 2.0), x);
}

/// With x = 2^k * (1 + f) and s = f/(2 + f), log(1 + f) = 2 atanh(s). That is summed as a small
/// correction to f, which is exact, as in Sun's fdlibm.
template <class Number> Number log(Number x) {
    // (2 atanh(s) - 2s)/s^3 in s^2, for 1 + f within a factor sqrt(2) of 1.
    constexpr std::array terms{0.666666666666667,   0.3999999999989945,  0.28571428626001427,
                               0.22222211130560726, 0.18182889433757515, 0.15331711346672997,
                               0.14616576421644387};
    const Number k = floor(rough_log2(x) + (2 - std::numbers::sqrt2));
    const Number f = fma(x, rough_exp2(-k), -1.0);
    const Number s = f / (f + 2.0);
    const Number half_square = f * 0.5 * f;
    const auto squares = squares_of(s * s);
    // The polynomial is ready last, so all else is summed meanwhile.
    const Number leading = fma(k, ln2_high, f);
    const Number lost = fma(k, ln2_low, fma(k, ln2_high, -leading) + f);
    const Number middle = fma(s, half_square, lost - half_square);
    return leading + fma(s * squares[0], polynomial(terms, squares), middle);
}

/// sin(x), or with `ahead` cos(x), which is a quarter of a turn ahead.
template <class Number> Number sine(Number x, bool ahead) {
    constexpr std::array half_pi{0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54,
                                 -0x1.f1976b7ed8fbcp-110};
    // (sin(r) - r)/r^3 and (cos(r) - 1 + r^2/2)/r^4 in r^2, for |r| up to pi/4.
    constexpr std::array odd_terms{-0.16666666666666666,   0.008333333333333331,
                                   -0.0001984126984126506, 2.755731921933466e-06,
                                   -2.505210623088241e-08, 1.6058531370931902e-10,
                                   -7.586682497157786e-13};
    constexpr std::array even_terms{0.041666666666666664,  -0.0013888888888887395,
                                    2.480158729876295e-05, -2.755731727031051e-07,
                                    2.087614597263508e-09, -1.1382611119025631e-11};
    const Number k = nearest(x, 2 * std::numbers::inv_pi);
    const Number exact = fma(k, -half_pi[0], x);
    const Number next = k * half_pi[1];
    const Number r = exact - next;
    const Number low = fma(k, -half_pi[2], fma(k, -half_pi[1], next) + (exact - r - next));
    const auto squares = squares_of(r * r);

    const Number parabola = fma(squares[0], -0.5, 1.0);
    const Number lost = fma(-r, low, fma(squares[0], -0.5, 1.0 - parabola));
    const Number even = parabola + fma(squares[1], polynomial(even_terms, squares), lost);
    const Number cube = r * squares[0];
    const Number odd = r + fma(cube, polynomial(odd_terms, squares), low * parabola);

    const Number half_turns = ahead ? fma(k, 0.5, 0.5) : k * 0.5;
    const Number whole = floor(half_turns);
    const Number value = if_less(whole, half_turns, even, odd);
    const Number turns = whole * 0.5;
    return if_less(floor(turns), turns, -value, value);
}

/// The value of an operation that has a formula, unless `x` is an exception.
template <class Number> Number formula(Op op, Number x) {
    const auto keeping_zeros = [&](Number value) { return if_less(0.0, abs(x), value, x); };
    // clang-format off
    switch (op) {
    case Op::exp: return Exponential<Number>(x).value();
    case Op::expm1: return keeping_zeros(Exponential<Number>(x, -saturation).rise());
    case Op::exprel: return exprel(x);
    case Op::tanh: return tanh(x);
    case Op::log: return log(x);
    case Op::sin: return keeping_zeros(sine(x, false));
    default: return sine(x, true);
    }
    // clang-format on
}

} // namespace odewire::graph::elementary
