// A sweep's rows as a table, with the labels and a status before the time.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "odewire/runs.hpp"

namespace odewire::sweep {

constexpr std::string_view ok_status = "ok";
constexpr std::string_view failed_status = "failed: "; ///< Then the reason.

/// A file that is resumed is read by lines.
inline void put_on_one_line(std::string& text) {
    std::ranges::replace_if(
        text, [](char c) { return c == '\n' || c == '\r'; }, ' ');
}

/// Of the labels, which the status follows.
inline std::size_t text_position(const Sweep& sweep) {
    return 1 + sweep.varied().size();
}

inline std::vector<std::string> header_of(const Sweep& sweep) {
    std::vector<std::string> names = sweep.names();
    auto place = names.begin() + static_cast<long>(text_position(sweep));
    for (const Label& label : sweep.options().labels) {
        place = names.insert(place, label.name) + 1;
    }
    names.emplace(place, "status");
    return names;
}

/// The writer has `cell`, for numbers and for text, and `end_row`.
template <class Writer>
void write_rows(const Sweep& sweep, const SweepResult& batch, Writer& writer) {
    const std::size_t width = batch.names.size();
    const std::size_t texts = text_position(sweep);
    auto failure = batch.failures.begin();
    for (std::size_t start = 0; start < batch.values.size(); start += width) {
        const double* row = &batch.values[start];
        const bool failed =
            failure != batch.failures.end() && static_cast<double>(failure->run) == row[0];
        for (std::size_t j = 0; j < width; ++j) {
            if (j == texts) {
                for (const std::string& label : sweep.labels(static_cast<std::size_t>(row[0]))) {
                    writer.cell(label);
                }
                writer.cell(failed ? std::string(failed_status) + failure++->reason
                                   : std::string(ok_status));
            }
            writer.cell(row[j]);
        }
        writer.end_row();
    }
}

} // namespace odewire::sweep
