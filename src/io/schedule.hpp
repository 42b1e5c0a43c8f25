// Which column holds a schedule's times. Any other number that comes first would pass for them.
// Each function throws ModelError where that is in doubt.
#pragma once

#include <string>

#include "io/columns.hpp"
#include "odewire/options.hpp"

namespace odewire::io {

/// Drops the identifiers that come before the times, if they are the same in every row. Returns a
/// warning or nothing. The sheet is as `split_sheet` gave it.
std::string drop_subject(Sheet& sheet);
/// Refuses a file whose times are not all in `argument`, but wholly or partly in another column.
void check_times(const Sheet& sheet, const Argument& argument);

/// Both of these, for columns in memory, of equal length.
std::string find_times(Table& table, const std::string& origin);

} // namespace odewire::io
