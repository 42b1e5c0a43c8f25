// The files of a PEtab problem, as text.
#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "fit/objective/problem.hpp"
#include "text/suggest.hpp"

namespace odewire::fit::petab {

/// One row of a table. Its members throw ModelError, naming the file, the row and the cell.
class Row {
public:
    struct Header {
        std::string origin;
        std::vector<std::string> names;
    };

    Row(std::shared_ptr<const Header> header, std::size_t line, std::vector<std::string> cells)
        : header_(std::move(header)), line_(line), cells_(std::move(cells)) {}

    const std::string& origin() const { return header_->origin; }
    const std::vector<std::string>& columns() const { return header_->names; }
    /// Empty if there is no such column, or if the cell says NaN.
    std::string_view operator[](std::string_view column) const;
    std::string required(std::string_view column) const;
    /// It may be infinite.
    double number(std::string_view column) const;
    double number(std::string_view column, double if_empty) const;
    /// The parts between semicolons.
    std::vector<std::string> list(std::string_view column) const;
    /// The position of the cell among some words. An empty one stands for the first.
    std::size_t choice(std::string_view column, const std::vector<std::string>& words) const;

    std::string place() const;
    [[noreturn]] void refuse(std::string_view column, const std::string& cause) const;

private:
    std::shared_ptr<const Header> header_;
    std::size_t line_;
    std::vector<std::string> cells_;
};

using Rows = std::vector<Row>;
/// The rows by the cell in one column, which must differ.
std::map<std::string, const Row*, std::less<>> index_by(const Rows& rows, std::string_view column);
/// "; did you mean 'x'?" for the nearest key of a map.
template <class Map> std::string hint_among(std::string_view id, const Map& map) {
    std::vector<std::string> keys;
    keys.reserve(map.size());
    for (const auto& entry : map) {
        keys.push_back(entry.first);
    }
    std::sort(keys.begin(), keys.end());
    return text::did_you_mean(id, keys);
}
/// Under all the columns that any of them has.
TextTable as_text(const Rows& rows);

/// What a row of the condition table sets, and the column that has each one's value.
std::vector<std::pair<std::string, std::string>> targets_in(const Row& condition, int version);

/// A model, and the tables that go with it.
struct Part {
    std::string model_path;
    Rows conditions{};
    Rows experiments{};
    Rows observables{};
    Rows measurements{};
    Rows mapping{};
};

struct Tables {
    int version = 1;
    Rows parameters{};
    std::vector<Part> parts{};
};

Tables read_tables(const std::string& yaml_path, const FitProblem::Reader& read);
/// Tables may have any further columns, so a slip in the name of an optional one is only a warning.
std::vector<std::string> misspelt_columns(const Tables& tables);

} // namespace odewire::fit::petab
