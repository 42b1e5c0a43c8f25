// An array's elements are built in as numbers, unless a run sets them.
#pragma once

#include "run/family.hpp"

namespace odewire::run {

/// In the order of `array.elements`.
std::vector<std::string> element_names(const model::BuiltInArray& array);

/// The options, with each element that these names or patterns stand for set to its own value.
/// That makes it an input, which can be varied smoothly.
Options with_elements_freed(const Family& family, Options options,
                            std::span<const std::string> names);

} // namespace odewire::run
