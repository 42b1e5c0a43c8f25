/// \file
/// The number type through which a generic lambda is compiled.
#pragma once

#include <cstdint>
#include <memory>
#include <utility>

namespace odewire::trace {

class Tracer;

/// The number that `odeint` hands to a generic lambda. It records the arithmetic done with it,
/// by the usual operators, the functions of `<cmath>`, `std::min` and `std::max`.
/// Comparing it makes `odeint` call the lambda again, to record the other side of the branch.
class Traced {
public:
    /// A plain number, which is a constant in the record.
    Traced(double value = 0) : value_(value) {}

    /// Leaves the record, so that the function runs uncompiled.
    explicit operator double() const;

    /// \cond
    Traced& operator+=(const Traced& other);
    Traced& operator-=(const Traced& other);
    Traced& operator*=(const Traced& other);
    Traced& operator/=(const Traced& other);
    /// \endcond

private:
    friend class Tracer;
    Traced(std::shared_ptr<Tracer> tracer, std::uint32_t node)
        : tracer_(std::move(tracer)), node_(node) {}

    std::shared_ptr<Tracer> tracer_; // Null for a plain number.
    std::uint32_t node_ = 0;
    double value_ = 0;
};

/// \cond
Traced operator+(const Traced& a);
Traced operator-(const Traced& a);
Traced operator+(const Traced& a, const Traced& b);
Traced operator-(const Traced& a, const Traced& b);
Traced operator*(const Traced& a, const Traced& b);
Traced operator/(const Traced& a, const Traced& b);

bool operator<(const Traced& a, const Traced& b);
bool operator<=(const Traced& a, const Traced& b);
bool operator>(const Traced& a, const Traced& b);
bool operator>=(const Traced& a, const Traced& b);
bool operator==(const Traced& a, const Traced& b);
/// \endcond

} // namespace odewire::trace

// The maths functions. Each is also made known to `std`, as CoDiPack and Sacado do for their
// numbers, since `std::sin(x)` is what people write and argument-dependent lookup cannot help it.
#define ODEWIRE_UNARY(name)                                                                        \
    namespace odewire::trace {                                                                     \
    Traced name(const Traced& x);                                                                  \
    }                                                                                              \
    namespace std {                                                                                \
    using odewire::trace::name;                                                                    \
    }

// The mixed forms make a call on two plain numbers ambiguous, so that none ends up here.
#define ODEWIRE_BINARY(name)                                                                       \
    namespace odewire::trace {                                                                     \
    Traced name(const Traced& a, const Traced& b);                                                 \
    inline Traced name(const Traced& a, double b) {                                                \
        return name(a, Traced(b));                                                                 \
    }                                                                                              \
    inline Traced name(double a, const Traced& b) {                                                \
        return name(Traced(a), b);                                                                 \
    }                                                                                              \
    }                                                                                              \
    namespace std {                                                                                \
    using odewire::trace::name;                                                                    \
    }

// clang-format off
ODEWIRE_UNARY(abs)   ODEWIRE_UNARY(fabs)  ODEWIRE_UNARY(floor)  ODEWIRE_UNARY(ceil)
ODEWIRE_UNARY(sqrt)  ODEWIRE_UNARY(cbrt)  ODEWIRE_UNARY(exp)    ODEWIRE_UNARY(expm1)
ODEWIRE_UNARY(log)   ODEWIRE_UNARY(log1p) ODEWIRE_UNARY(log10)  ODEWIRE_UNARY(log2)
ODEWIRE_UNARY(sin)   ODEWIRE_UNARY(cos)   ODEWIRE_UNARY(tan)
ODEWIRE_UNARY(asin)  ODEWIRE_UNARY(acos)  ODEWIRE_UNARY(atan)
ODEWIRE_UNARY(sinh)  ODEWIRE_UNARY(cosh)  ODEWIRE_UNARY(tanh)
ODEWIRE_UNARY(asinh) ODEWIRE_UNARY(acosh) ODEWIRE_UNARY(atanh)
ODEWIRE_UNARY(erf)   ODEWIRE_UNARY(erfc)  ODEWIRE_UNARY(tgamma) ODEWIRE_UNARY(lgamma)
ODEWIRE_BINARY(min)  ODEWIRE_BINARY(max)  ODEWIRE_BINARY(fmin)  ODEWIRE_BINARY(fmax)
ODEWIRE_BINARY(pow)  ODEWIRE_BINARY(fmod) ODEWIRE_BINARY(atan2) ODEWIRE_BINARY(hypot)

#undef ODEWIRE_UNARY
#undef ODEWIRE_BINARY
    // clang-format on
