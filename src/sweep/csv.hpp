// A sweep's rows as the lines of a file that can be resumed.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "odewire/runs.hpp"

namespace odewire::sweep {

std::string csv_header(const Sweep& sweep);
std::string csv_rows(const Sweep& sweep, const SweepResult& batch);
/// Of a line that those wrote.
std::vector<std::string> csv_cells(std::string_view line);

} // namespace odewire::sweep
