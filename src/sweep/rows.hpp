// A sweep's rows as a table, with the labels and a status before the time.
#pragma once

#include <algorithm>
#include <set>
#include <span>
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

/// Readers of tables find columns by name, so a later one must not hide an earlier.
inline void make_distinct(std::string& name, std::set<std::string>& taken) {
    while (!taken.insert(name).second) {
        name += '_';
    }
}

/// Of the labels, which the status follows.
inline std::size_t text_position(const Sweep& sweep) {
    return 1 + sweep.varied().size();
}

/// An ensemble in which nothing varies has the columns of a lone run, after "run".
inline bool has_status(const Sweep& sweep) {
    return !sweep.varied().empty();
}

inline std::vector<std::string> with_labels(const Sweep& sweep, std::vector<std::string> names,
                                            std::size_t position) {
    for (const Label& label : sweep.options().labels) {
        names.insert(names.begin() + static_cast<std::ptrdiff_t>(position++), label.name);
    }
    return names;
}

inline std::vector<std::string> header_of(const Sweep& sweep) {
    std::vector<std::string> names = sweep.names();
    if (has_status(sweep)) {
        names.emplace(names.begin() + static_cast<std::ptrdiff_t>(text_position(sweep)), "status");
    }
    return with_labels(sweep, std::move(names), text_position(sweep));
}

/// Calls `visit(run, rows, failure)`, with a null failure for a run that had none.
template <class Visit> void for_each_run(const SweepResult& batch, Visit visit) {
    auto failure = batch.failures.begin();
    for (std::size_t start = 0, end = 0; start < batch.values.size(); start = end) {
        while (end < batch.values.size() && batch.values[end] == batch.values[start]) {
            end += batch.names.size();
        }
        const auto run = static_cast<std::size_t>(batch.values[start]);
        const bool failed = failure != batch.failures.end() && failure->run == run;
        visit(run, std::span(batch.values).subspan(start, end - start),
              failed ? &*failure++ : nullptr);
    }
}

/// Rows of numbers, with the same texts in each. The writer has `cell`, for both, and `end_row`.
template <class Writer>
void write_with_texts(std::span<const double> rows, std::size_t width,
                      const std::vector<std::string>& texts, std::size_t position, Writer& writer) {
    for (; !rows.empty(); rows = rows.subspan(width)) {
        for (std::size_t j = 0; j < width; ++j) {
            for (std::size_t k = 0; j == position && k < texts.size(); ++k) {
                writer.cell(texts[k]);
            }
            writer.cell(rows[j]);
        }
        writer.end_row();
    }
}

template <class Writer>
void write_rows(const Sweep& sweep, const SweepResult& batch, Writer& writer) {
    for_each_run(
        batch, [&](std::size_t run, std::span<const double> rows, const RunFailure* failure) {
            std::vector<std::string> texts = sweep.labels(run);
            if (has_status(sweep)) {
                texts.push_back(failure != nullptr ? std::string(failed_status) + failure->reason
                                                   : std::string(ok_status));
            }
            write_with_texts(rows, batch.names.size(), texts, text_position(sweep), writer);
        });
}

/// The whole table, with its header. An ensemble's points have their labels.
template <class Writer>
void write_statistics(const Sweep& sweep, const SweepResult& table, Writer& writer) {
    const std::size_t runs = sweep.options().runs;
    if (runs == 0 || sweep.options().labels.empty()) {
        writer.header(table.names);
        write_with_texts(table.values, table.names.size(), {}, 0, writer);
        return;
    }
    writer.header(with_labels(sweep, table.names, sweep.varied().size()));
    const std::size_t points = table.runs.size() / runs;
    for (std::size_t k = 0; k < points; ++k) {
        const std::size_t size = table.values.size() / points;
        write_with_texts(std::span(table.values).subspan(k * size, size), table.names.size(),
                         sweep.labels(table.runs.first + k * runs), sweep.varied().size(), writer);
    }
}

} // namespace odewire::sweep
