#include "io/row_writer.hpp"

#include <cmath>

#include "io/format.hpp"

namespace odewire::io {

RowWriter::RowWriter(const std::string& path, bool always_json)
    : output_(path), json_(always_json || has_extension(path, ".json")) {}

void RowWriter::header(std::span<const std::string> names) {
    started_ = true;
    if (json_) {
        output_.write("{\"columns\": " + Json::array(names).text() + ",\n \"rows\": [");
        return;
    }
    for (const std::string& name : names) {
        cell(name);
    }
    end_row();
}

void RowWriter::begin_cell() {
    if (cells_++ > 0) {
        line_ += ',';
    } else if (json_) {
        line_ += rows_ > 0 ? ",\n  [" : "\n  [";
    }
}

void RowWriter::cell(double value) {
    begin_cell();
    if (json_ && !std::isfinite(value)) {
        line_ += "null";
    } else {
        append_number(line_, value);
    }
}

void RowWriter::cell(std::string_view text) {
    begin_cell();
    if (json_) {
        line_ += Json(text).text();
    } else {
        append_csv_text(line_, text);
    }
}

void RowWriter::end_row() {
    line_ += json_ ? ']' : '\n';
    if (sink_) {
        sink_(line_);
    } else {
        output_.write(line_);
    }
    line_.clear();
    cells_ = 0;
    ++rows_;
}

void RowWriter::row(std::span<const double> values) {
    for (const double value : values) {
        cell(value);
    }
    end_row();
}

void RowWriter::finish() {
    if (started_ && !sink_) {
        output_.write(json_ ? "\n ]}\n" : "");
        output_.commit();
    }
}

} // namespace odewire::io
