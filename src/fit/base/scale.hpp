// The scales on which parameters and measurements are stated.
#pragma once

#include <cmath>
#include <numbers>

namespace odewire::fit {

enum class Scale { linear, log, log10 };

inline double to_scale(Scale scale, double value) {
    return scale == Scale::linear ? value
           : scale == Scale::log  ? std::log(value)
                                  : std::log10(value);
}

inline double from_scale(Scale scale, double scaled) {
    return scale == Scale::linear ? scaled
           : scale == Scale::log  ? std::exp(scaled)
                                  : std::pow(10, scaled);
}

/// The change of a value for each unit of its scale.
inline double unit_of(Scale scale, double value) {
    return scale == Scale::linear ? 1 : scale == Scale::log ? value : value * std::numbers::ln10;
}

} // namespace odewire::fit
