#include "platform/numbers.hpp"

#include <cmath>

#include "platform/processor.hpp"

namespace odewire::platform {
namespace {

[[gnu::target("fma")]] double fma_by_instruction(double a, double b, double c) {
    asm("vfmadd231sd %2, %1, %0" : "+x"(c) : "x"(a), "x"(b));
    return c;
}

} // namespace

std::from_chars_result from_chars(const char* first, const char* last, double& value) {
    return std::from_chars(first, last, value);
}

double log_gamma(double x) {
    return std::lgamma(x); // MinGW has no other, and nothing here reads the sign.
}

} // namespace odewire::platform

// MinGW's own rounds more than once, so the interpreter and machine code would disagree. Without
// the instruction there is no machine code, and a product is exact in quadruple precision.
extern "C" double fma(double a, double b, double c) {
    using namespace odewire::platform;
    return vector_width >= 4 ? fma_by_instruction(a, b, c)
                             : static_cast<double>(static_cast<__float128>(a) * b + c);
}
