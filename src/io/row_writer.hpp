#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "io/output.hpp"

namespace odewire::io {

/// Streams a table as CSV or, if the path ends in .json, as {"columns": [...], "rows": [[...]]}.
class RowWriter {
public:
    using Sink = std::function<void(std::string_view)>;

    explicit RowWriter(const std::string& path, bool always_json = false);
    /// Hands each line of CSV to `sink`, and writes nothing.
    explicit RowWriter(Sink sink) : sink_(std::move(sink)), json_(false) {}

    /// Once, before any row.
    void header(std::span<const std::string> names);
    void cell(double value);
    void cell(std::string_view text);
    void end_row();
    /// A whole row of numbers.
    void row(std::span<const double> values);
    /// Ends the table and commits the output. Without a header, it leaves any old file alone.
    void finish();

    Output& output() { return output_; }

private:
    void begin_cell();

    Output output_;
    Sink sink_;
    bool json_;
    bool started_ = false;
    std::size_t rows_ = 0;
    std::size_t cells_ = 0; ///< In the row under way.
    std::string line_;
};

} // namespace odewire::io
