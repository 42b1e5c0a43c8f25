// Elementary functions as plain arithmetic without branches or tables, written once for doubles and
// for kernels. So they run packed, and give the same bits in every form.
//
// A `Number` has the arithmetic of a double, and fma, abs, floor, copysign, if_less, mantissa,
// rough_log2 and rough_exp2. exp, the logarithms, sin and cos are within 1 ulp, pow within 1.5,
// expm1 and atan within 2, and exprel and tanh within 3.
//
// The reductions are those of Cody and Waite, Software Manual for the Elementary Functions (1980).
// Each polynomial interpolates its function at Chebyshev's nodes, as mpmath's `chebyfit` gives it.
#pragma once

#include <array>
#include <cmath>
#include <limits>
#include <numbers>

#include "graph/op.hpp"

namespace odewire::graph::elementary {

using std::abs, std::copysign, std::floor, std::fma;

inline double if_less(double a, double b, double then, double otherwise) {
    return a < b ? then : otherwise;
}

constexpr std::uint64_t fraction_bits = (std::uint64_t{1} << 52U) - 1;

/// `x` without its sign and exponent. As a vector, it stays in its register.
inline double mantissa(double x) {
    using Doubles = double __attribute__((vector_size(16)));
    using Words = std::uint64_t __attribute__((vector_size(16)));
    const Words fraction = std::bit_cast<Words>(Doubles{x, x}) & fraction_bits;
    return std::bit_cast<Doubles>(fraction | std::bit_cast<std::uint64_t>(1.0))[0];
}

constexpr bool has_formula(Op op) {
    using enum Op;
    return op == exp || op == expm1 || op == exprel || op == tanh || op == log || op == sin ||
           op == cos || op == pow || op == log2 || op == log10 || op == atan;
}

/// These formulas give NaN for rare arguments, which are then left to the C library.
constexpr bool has_exceptions(Op op) {
    return op == Op::log || op == Op::sin || op == Op::cos || op == Op::pow || op == Op::log2 ||
           op == Op::log10;
}
constexpr double exception = std::numeric_limits<double>::quiet_NaN();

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

constexpr std::array long_log2e{0x1.71547652b82fep+0, 0x1.777d0ffda0d24p-56};
constexpr std::array long_log10e{0x1.bcb7b1526e50ep-2, 0x1.95355baaafad3p-57};

/// exp(x) = (1 + rest) * 2^first * 2^second. In two factors, the power overflows and underflows
/// only when the result does.
template <class Number> struct Exponential {
    // Beyond these, exp is infinite, even over its argument, and zero.
    static constexpr double highest = 720;
    static constexpr double lowest = -746;

    /// Of x + `beyond`, which is at most 0.058.
    explicit Exponential(Number x, double floor_of_x = lowest, Number beyond = 0.0) {
        // (exp(r) - 1 - r)/r^2, for |r| up to ln(2)/2 + 0.058.
        // clang-format off
        constexpr std::array terms{
            0.5, 0.16666666666666688, 0.04166666666666668,
            0.008333333333308306, 0.0013888888888871017, 0.00019841269926704257,
            2.4801587362596567e-05, 2.755720019384412e-06, 2.7557234221650225e-07,
            2.512464481186083e-08, 2.092855986704803e-09};
        // clang-format on
        x = if_less(x, floor_of_x, floor_of_x, x);
        capped = if_less(highest, x, highest, x);
        const Number k = nearest(capped, std::numbers::log2e);
        const Number high = fma(k, -ln2_high, capped);
        const Number low = fma(k, -ln2_low, beyond);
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

/// With x = 2^k * (1 + f) and s = f/(2 + f), log(x) = k ln(2) + 2 atanh(s).
template <class Number> struct Logarithm {
    explicit Logarithm(Number x) {
        using Limits = std::numeric_limits<double>;
        const Number m = mantissa(x);
        const Number share = if_less(m, std::numbers::sqrt2, 1.0, 0.5);
        f = fma(m, share, -1.0);
        k = floor(rough_log2(x)) + fma(share, -2.0, 2.0);
        k = if_less(x, Limits::min(), exception, if_less(x, Limits::infinity(), k, exception));
    }

    /// `sum` + 2 atanh(s) - 2s.
    static Number add_tail(Number s, Number sum) {
        // (2 atanh(s) - 2s)/s^3 in s^2, for 1 + f within a factor sqrt(2) of 1.
        constexpr std::array terms{0.666666666666667,   0.3999999999989945,  0.28571428626001427,
                                   0.22222211130560726, 0.18182889433757515, 0.15331711346672997,
                                   0.14616576421644387};
        const auto squares = squares_of(s * s);
        return fma(s * squares[0], polynomial(terms, squares), sum);
    }

    /// k ln(2) + `term`, and what that loses by rounding.
    std::array<Number, 2> add_exponent(Number term) const {
        const Number sum = fma(k, ln2_high, term);
        return {sum, fma(k, ln2_low, fma(k, ln2_high, -sum) + term)};
    }

    /// 2s is summed as a small correction to f, which is exact, as in Sun's fdlibm.
    Number value() const {
        const Number s = f / (f + 2.0);
        const Number half_square = f * 0.5 * f;
        const auto [leading, lost] = add_exponent(f);
        return leading + add_tail(s, fma(s, half_square, lost - half_square));
    }

    /// Two parts, whose sum has some six further bits. The second is at most 0.0035.
    std::array<Number, 2> long_value() const {
        const Number inverse = 1.0 / (f + 2.0);
        const Number s = f * inverse;
        const Number shortfall = fma(-s, f, fma(s, -2.0, f)) * inverse;
        const auto [leading, lost] = add_exponent(s + s);
        return {leading, add_tail(s, fma(shortfall, fma(s + s, s, 2.0), lost))};
    }

    /// The value times a factor of two parts. With those bits, it is whole where it should be.
    Number times(std::array<double, 2> factor) const {
        const auto [high, low] = long_value();
        return fma(high, factor[0], fma(low, factor[0], high * factor[1]));
    }

    Number k, f;
};

/// Hill coefficients and stoichiometries are inputs, but most often 1, 2, 3 or 4. Other whole
/// exponents are exceptions, so that a power such as 10^15 is exact.
template <class Number> Number whole_power(Number x, Number y) {
    const Number square = x * x;
    const Number value =
        if_less(y, 3.0, if_less(y, 2.0, x, square), square * if_less(y, 4.0, x, square));
    return if_less(abs(y - 2.5), 2.0, value, exception);
}

template <class Number> Number fractional_power(Number x, Number y) {
    constexpr double largest_exponent = 16; // It multiplies the logarithm's error.
    const auto [high, low] = Logarithm<Number>(x).long_value();
    const Number factor = if_less(largest_exponent, abs(y), exception, y);
    const Number product = factor * high;
    const Number beyond = fma(factor, low, fma(factor, high, -product));
    return Exponential<Number>(product, Exponential<Number>::lowest, beyond).value();
}

constexpr std::array half_pi{0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54, -0x1.f1976b7ed8fbcp-110};

/// sin(x), or with `ahead` cos(x), which is a quarter of a turn ahead.
template <class Number> Number sine(Number x, bool ahead) {
    // (sin(r) - r)/r^3 and (cos(r) - 1 + r^2/2)/r^4 in r^2, for |r| up to pi/4.
    constexpr std::array odd_terms{-0.16666666666666666,   0.008333333333333331,
                                   -0.0001984126984126506, 2.755731921933466e-06,
                                   -2.505210623088241e-08, 1.6058531370931902e-10,
                                   -7.586682497157786e-13};
    constexpr std::array even_terms{0.041666666666666664,  -0.0013888888888887395,
                                    2.480158729876295e-05, -2.755731727031051e-07,
                                    2.087614597263508e-09, -1.1382611119025631e-11};
    constexpr double largest_angle = 1e9; // Three doubles of pi/2 are enough up to here.
    const Number k = nearest(x, 2 * std::numbers::inv_pi);
    const Number exact = fma(k, -half_pi[0], if_less(largest_angle, abs(x), exception, x));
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

/// Beyond 1/2, the angle is measured from pi/4, and beyond 2 from pi/2.
template <class Number> Number atan(Number x) {
    // (atan(r) - r)/r^3 in r^2, for |r| up to 1/2.
    // clang-format off
    constexpr std::array terms{
        -0.3333333333333333, 0.19999999999999488, -0.14285714285599188,
        0.11111111100917376, -0.09090908620322523, 0.07692294712540285,
        -0.06666435677235948, 0.05879578429582425, -0.05240099507994713,
        0.04628024868570153, -0.03806653672057366, 0.025006503566489507,
        -0.009215792047089858};
    // clang-format on
    const Number size = abs(x);
    const auto by_size = [&](Number small, Number middling, Number large) {
        return if_less(size, 0.5, small, if_less(2.0, size, large, middling));
    };
    const Number above = by_size(size, size - 1.0, -1.0);
    const Number r = above / by_size(1.0, size + 1.0, size);
    const Number quarter_turns = by_size(0.0, 0.5, 1.0);
    const auto squares = squares_of(r * r);
    const Number tail = fma(r * squares[0], polynomial(terms, squares), quarter_turns * half_pi[1]);
    return copysign(fma(quarter_turns, half_pi[0], r + tail), x);
}

/// The value of an operation that has a formula. Only `pow` reads `y`.
template <class Number> Number formula(Op op, Number x, Number y) {
    const auto keeping_zeros = [&](Number value) { return if_less(0.0, abs(x), value, x); };
    // clang-format off
    switch (op) {
    case Op::exp: return Exponential<Number>(x).value();
    case Op::expm1: return keeping_zeros(Exponential<Number>(x, -saturation).rise());
    case Op::exprel: return exprel(x);
    case Op::tanh: return tanh(x);
    case Op::log: return Logarithm<Number>(x).value();
    case Op::log2: return Logarithm<Number>(x).times(long_log2e);
    case Op::log10: return Logarithm<Number>(x).times(long_log10e);
    case Op::atan: return atan(x);
    case Op::pow: return if_less(floor(y), y, fractional_power(x, y), whole_power(x, y));
    case Op::sin: return keeping_zeros(sine(x, false));
    default: return sine(x, true);
    }
    // clang-format on
}

} // namespace odewire::graph::elementary
