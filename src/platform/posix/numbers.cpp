#include "platform/numbers.hpp"

#include <cmath>

#if defined(__APPLE__)
#include <cerrno>
#include <cstdlib>
#include <string>
#include <string_view>

#include <xlocale.h>

extern "C" double lgamma_r(double, int*); // Declared only under _REENTRANT.
#endif

namespace odewire::platform {

#if defined(__APPLE__)
// Its libc++ has this only from macOS 26. strtod also takes spaces, a plus sign and hexadecimals,
// and calls a subnormal number out of range.
std::from_chars_result from_chars(const char* first, const char* last, double& value) {
    constexpr std::string_view allowed = "0123456789.+-aefintyAEFINTY";
    std::string text;
    for (const char* next = first; next != last && allowed.find(*next) != allowed.npos; ++next) {
        const bool may_be_sign = text.empty() ? *next == '-' : (text.back() | ' ') == 'e';
        if ((*next == '+' || *next == '-') && !may_be_sign) {
            break;
        }
        text += *next;
    }
    char* end = nullptr;
    errno = 0;
    const double read = strtod_l(text.c_str(), &end, nullptr); // Null is the C locale.
    const char* const stop = first + (end - text.c_str());
    if (stop == first) {
        return {first, std::errc::invalid_argument};
    }
    if (errno == ERANGE && (read == 0 || std::isinf(read))) {
        return {stop, std::errc::result_out_of_range};
    }
    value = read;
    return {stop, std::errc{}};
}
#else
std::from_chars_result from_chars(const char* first, const char* last, double& value) {
    return std::from_chars(first, last, value);
}
#endif

double log_gamma(double x) {
    int sign = 0;
    return ::lgamma_r(x, &sign);
}

} // namespace odewire::platform
