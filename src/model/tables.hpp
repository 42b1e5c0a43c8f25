// Measured data, from files or settings, as series in the graph.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "io/table.hpp"
#include "language/parser.hpp"
#include "model/system.hpp"
#include "odewire/options.hpp"

namespace odewire::model {

/// Rows of a schedule whose times all differ, so that the time tells which of them is firing.
struct Firings {
    std::vector<graph::Id> times;
    graph::Id row = graph::none; ///< Its number in the table, as a function of time.
};

/// Reads each table, and each of its columns, on first use.
class Tables {
public:
    Tables(System& system, const language::Body& top, const Settings& settings,
           const language::FileReader& read)
        : system_(system), declared_(top.tables), settings_(settings), read_(read) {}

    /// The table of that name, or of a column such as "weather.tmax"; or nothing.
    std::string_view table_in(std::string_view name) const;
    bool holds(std::string_view name) const { return !table_in(name).empty(); }
    /// The column that `name` spells, interpolated at `argument`. A number out of range is refused
    /// here, unless a run may never ask for it.
    graph::Id read(language::Span name, graph::Id argument, bool guarded);

    /// The first row at each time, then the second of those that have one, and so on.
    const std::vector<Firings>& schedule(std::string_view table);
    /// The cell of a schedule's column in that row.
    graph::Id cell(language::Span name, graph::Id row);

private:
    struct Loaded {
        io::Dataset data;
        std::string path;
    };
    struct Column {
        std::size_t position;                 ///< In `System::tables`.
        std::vector<graph::Id> cubic_terms{}; ///< Series of the coefficients of s^3, s^2 and s.
    };

    const Loaded& load(std::string_view table, io::TableUse use);
    Column add_column(std::string_view table, language::Span name);
    graph::Id series_of_cells(std::string_view table, std::size_t column);

    System& system_;
    const language::ByName<language::TableFile>& declared_;
    const Settings& settings_;
    const language::FileReader& read_;
    std::map<std::pair<std::string, io::TableUse>, Loaded> loaded_;
    language::ByName<Column> columns_;
    language::ByName<std::vector<Firings>> schedules_;
    language::ByName<graph::Id> cells_;
};

/// Throws MissingData for a table or an array that a run must give.
[[noreturn]] void fail_missing_data(language::Span name, std::string_view kind);

} // namespace odewire::model
