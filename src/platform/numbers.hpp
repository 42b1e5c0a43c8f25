// What some C and C++ libraries lack.
#pragma once

#include <charconv>

namespace odewire::platform {

/// std::from_chars for a double.
std::from_chars_result from_chars(const char* first, const char* last, double& value);

/// std::lgamma, without the global sign that threads would race on.
double log_gamma(double x);

} // namespace odewire::platform
