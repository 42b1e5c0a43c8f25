// A sweep's rows as a table, with a status before the time.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "odewire/runs.hpp"

namespace odewire::sweep {

constexpr std::string_view ok_status = "ok";
constexpr std::string_view failed_status = "failed: "; ///< Then the reason.

inline std::size_t status_position(const Sweep& sweep) {
    return 1 + sweep.varied().size();
}

inline std::vector<std::string> header_of(const Sweep& sweep) {
    std::vector<std::string> names = sweep.names();
    names.emplace(names.begin() + static_cast<long>(status_position(sweep)), "status");
    return names;
}

/// The writer has `cell`, for numbers and for text, and `end_row`.
template <class Writer>
void write_rows(const Sweep& sweep, const SweepResult& batch, Writer& writer) {
    const std::size_t width = batch.names.size();
    const std::size_t status = status_position(sweep);
    auto failure = batch.failures.begin();
    for (std::size_t start = 0; start < batch.values.size(); start += width) {
        const double* row = &batch.values[start];
        const bool failed =
            failure != batch.failures.end() && static_cast<double>(failure->run) == row[0];
        for (std::size_t j = 0; j < width; ++j) {
            if (j == status && failed) {
                writer.cell(std::string(failed_status) + failure++->reason);
            } else if (j == status) {
                writer.cell(ok_status);
            }
            writer.cell(row[j]);
        }
        writer.end_row();
    }
}

} // namespace odewire::sweep
