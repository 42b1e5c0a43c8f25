#pragma once

#include <functional>

#include "odewire/result.hpp"

namespace odewire {

struct Result::Data {
    std::shared_ptr<const std::vector<std::string>> names;
    std::vector<double> values;
    std::vector<EventRecord> events;
    std::vector<std::string> warnings;
    Stats stats;
    std::function<std::vector<double>(double)> dense; ///< Empty unless the run kept its steps.
};

namespace run {

/// What `Result::operator[]` gives, of any rows.
std::vector<double> columns_named(std::string_view name, std::span<const std::string> names,
                                  std::span<const double> rows);

} // namespace run
} // namespace odewire
