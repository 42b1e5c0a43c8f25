// What each part of the page shows. Each fills in `reply`, which keeps what it has if one throws.
#pragma once

#include "session/encode.hpp"
#include "session/setup.hpp"

namespace odewire::page {

constexpr std::size_t most_cells = 2'000'000; ///< In a download of the rows.

/// The run against time, as far as it goes, with any measurements.
void show_run(const Setup& setup, const Request& request, Json& reply);
/// Trajectories in the plane of two columns, over the field if the model lies in that plane.
void show_phase(const Setup& setup, const Request& request, Json& reply);
void show_stability(const Setup& setup, const Request& request, Json& reply);
void show_fit(const Setup& setup, const Request& request, const FitData& data, Json& reply);
/// The rows that `odewire run` would print, even if it then fails.
void show_rows(const Setup& setup, Json& reply);

} // namespace odewire::page
