#pragma once

#include "odewire/dynamics.hpp"
#include "run/family.hpp"

namespace odewire::analysis {

Portrait phase(const run::Family& family, const std::vector<std::string>& axes,
               const std::vector<Range>& within, const Options& options);

} // namespace odewire::analysis
