// The pieces of which reports are made. Each ends its last line.
#pragma once

#include <string>
#include <vector>

#include "analysis/eigen/sparse.hpp"
#include "odewire/answers.hpp"
#include "text/arrange.hpp"

namespace odewire::analysis {

using text::Cells;
using text::line_width;
using text::paragraph;
using text::table;

/// Longer lists lose their middle, and larger matrices are left to JSON.
constexpr std::size_t most_lines = 12;
constexpr std::size_t most_matrix_columns = 6;

/// Under an optional heading row, the first and last rows of a long table.
Cells abridged(Cells rows, std::vector<std::string> heading = {});
/// A note that is no whole sentence is a warning.
std::string note_lines(const std::vector<std::string>& notes);
/// A cell for a figure that may not exist.
std::string or_dash(double value, int digits = 6);

std::string mode_lines(std::vector<Mode> modes);
std::string law_lines(const std::vector<ConservationLaw>& laws);
std::string value_lines(const std::vector<std::string>& names, const Vector& values);

} // namespace odewire::analysis
