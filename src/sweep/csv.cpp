#include "sweep/csv.hpp"

#include "io/format.hpp"
#include "sweep/rows.hpp"

namespace odewire::sweep {
namespace {

struct CsvText {
    void cell(double value) {
        io::append_number(text, value);
        text += ',';
    }
    void cell(std::string_view value) {
        io::append_csv_text(text, value);
        text += ',';
    }
    void end_row() { text.back() = '\n'; }

    std::string text;
};

} // namespace

std::string csv_header(const Sweep& sweep) {
    CsvText csv;
    for (const std::string& name : header_of(sweep)) {
        csv.cell(name);
    }
    csv.end_row();
    return csv.text;
}

std::string csv_rows(const Sweep& sweep, const SweepResult& batch) {
    CsvText csv;
    write_rows(sweep, batch, csv);
    return std::move(csv.text);
}

std::vector<std::string> csv_cells(std::string_view line) {
    std::vector<std::string> cells(1);
    bool quoted = false;
    for (std::size_t i = 0; i < line.size(); ++i) {
        if (quoted && line.substr(i).starts_with("\"\"")) {
            cells.back() += line[i++];
        } else if (line[i] == '"') {
            quoted = !quoted;
        } else if (line[i] == ',' && !quoted) {
            cells.emplace_back();
        } else {
            cells.back() += line[i];
        }
    }
    return cells;
}

} // namespace odewire::sweep
