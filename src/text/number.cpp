#include "text/number.hpp"

#include <fmt/format.h>

namespace odewire::text {

std::string shortest(double value) {
    return fmt::format("{}", value);
}

std::string rounded(double value, int digits) {
    return fmt::format("{:.{}g}", value, digits);
}

} // namespace odewire::text
