#include "analysis/eigen/rounding.hpp"

#include <string>

#include "platform/numbers.hpp"
#include "text/number.hpp"

namespace odewire::analysis {

double snapped(double value, double error, int digits) {
    if (std::abs(value) <= error) {
        return 0;
    }
    const std::string decimal = text::rounded(value, digits);
    double nearest = value;
    platform::from_chars(decimal.data(), decimal.data() + decimal.size(), nearest);
    return std::abs(nearest - value) <= error ? nearest : value;
}

} // namespace odewire::analysis
