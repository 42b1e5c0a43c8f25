#include "model/tables.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include <fmt/format.h>

#include "io/schedule.hpp"
#include "model/source.hpp"
#include "model/splines.hpp"
#include "text/number.hpp"
#include "text/suggest.hpp"

namespace odewire::model {
namespace {

using io::TableUse;
using language::fail;
using language::quote;

constexpr double no_end = std::numeric_limits<double>::infinity();

void check_table(const Table& data, TableUse use, std::string_view name, language::Span at) {
    const auto refuse = [&](const std::string& cause) {
        fail(at, fmt::format("the table {} {}", quote(name), cause));
    };
    if (data.columns.size() < (use == TableUse::schedule ? 1 : 2) ||
        data.names.size() != data.columns.size()) {
        refuse("needs a column for its argument and at least one of values, each with a name");
    }
    const std::vector<double>& knots = data.columns.front();
    for (std::size_t k = 1; k < data.columns.size(); ++k) {
        const std::vector<double>& column = data.columns[k];
        if (column.size() != knots.size()) {
            refuse(fmt::format("has {} rows in {} but {} in {}", knots.size(), quote(data.names[0]),
                               column.size(), quote(data.names[k])));
        }
        if (std::any_of(column.begin(), column.end(), [](double x) { return std::isinf(x); })) {
            refuse("has an infinite value in " + quote(data.names[k]));
        }
    }
    for (std::size_t row = 0; row < knots.size(); ++row) {
        if (!std::isfinite(knots[row]) ||
            (use == TableUse::functions && row > 0 && knots[row] <= knots[row - 1])) {
            refuse(
                fmt::format("needs a finite first column that increases, but its row {} holds {}",
                            row + 1, text::shortest(knots[row])));
        }
    }
}

std::size_t find_column(const io::Dataset& dataset, std::string_view table, language::Span name) {
    const Table& data = dataset.table;
    const bool sole = name.text() == table && data.names.size() == 2;
    const std::string_view wanted =
        sole ? data.names[1] : name.text().substr(std::min(table.size() + 1, name.text().size()));
    if (const auto fault = dataset.faults.find(wanted);
        fault != dataset.faults.end() && !wanted.empty()) {
        fail(name, fault->second);
    }
    if (sole) {
        return 1;
    }
    std::vector<std::string> spellings;
    std::string all;
    for (std::size_t k = 0; k < data.names.size(); ++k) {
        spellings.push_back(fmt::format("{}.{}", table, data.names[k]));
        all += k < 12 ? (k > 0 ? ", " : "") + data.names[k] : (k == 12 ? ", ..." : "");
    }
    const auto found = std::find(spellings.begin(), spellings.end(), name.text());
    if (found == spellings.end()) {
        fail(name,
             fmt::format("{} is no column of the table {}, which has {}{}", quote(name.text()),
                         quote(table), all, text::did_you_mean(name.text(), spellings)));
    }
    if (std::find(found + 1, spellings.end(), name.text()) != spellings.end()) {
        fail(name, fmt::format("the table has two columns called {}", quote(name.text())));
    }
    return found - spellings.begin();
}

} // namespace

void fail_missing_data(language::Span name, std::string_view kind) {
    throw MissingData(Advice{fmt::format("{}: the {} {} has no data; set it to a file, as in ",
                                         language::position(name), kind, quote(name.text())),
                             Remedy{"set", "data.csv", std::string(name.text())},
                             language::excerpt(name)});
}

std::string_view Tables::table_in(std::string_view name) const {
    for (const std::string_view table : {name, name.substr(0, name.rfind('.'))}) {
        if (const auto found = declared_.find(table);
            found != declared_.end() && found->second.kind != language::TableFile::Kind::array) {
            return found->first;
        }
    }
    return "";
}

const Tables::Loaded& Tables::load(std::string_view table, TableUse use) {
    const std::pair key(std::string(table), use);
    if (const auto found = loaded_.find(key); found != loaded_.end()) {
        return found->second;
    }
    const language::TableFile& declared = declared_.find(table)->second;
    const auto setting = settings_.find(table);
    const Value source = setting != settings_.end() ? setting->second : Value(declared.path);
    Loaded loaded;
    if (const auto* data = std::get_if<Table>(&source.content)) {
        loaded.data.table = *data;
    } else if (!std::holds_alternative<std::string>(source.content)) {
        fail(declared.at,
             fmt::format("{} is a table, so a run sets it to a file or to named columns",
                         quote(table)));
    } else if (const auto* path = std::get_if<std::string>(&source.content);
               path != nullptr && !path->empty()) {
        loaded.path = *path;
        try {
            loaded.data = io::parse_table(read_(*path), *path, use);
        } catch (const ModelError& error) {
            fail(declared.at, error.what());
        }
    } else {
        fail_missing_data(declared.at, "table");
    }
    check_table(loaded.data.table, use, table, declared.at);
    if (use == TableUse::schedule && loaded.path.empty()) {
        try {
            loaded.data.warning = io::find_times(loaded.data.table, "the table " + quote(table));
        } catch (const ModelError& error) {
            fail(declared.at, error.what());
        }
        check_table(loaded.data.table, use, table, declared.at); // Its first column may be new.
        io::sort_rows(loaded.data.table);
    }
    const auto warn = [&](const std::string& warning) {
        if (!warning.empty() && std::ranges::count(system_.warnings, warning) == 0) {
            system_.warnings.push_back(warning);
        }
    };
    warn(loaded.data.warning);
    const auto other = std::ranges::find_if(loaded_, [&](const auto& entry) {
        const std::string& date = entry.second.data.first_date;
        return !date.empty() && date != loaded.data.first_date;
    });
    if (!loaded.data.first_date.empty() && other != loaded_.end()) {
        const auto [early, late] =
            std::minmax(loaded, other->second, [](const Loaded& a, const Loaded& b) {
                return a.data.first_date < b.data.first_date;
            });
        warn(fmt::format(
            "{0} counts its days from {1}, but {2} from {3}, so their dates do not line up; "
            "give {2} a row for {1}, or write both in days from one date",
            early.path, early.data.first_date, late.path, late.data.first_date));
    }
    return loaded_.emplace(key, std::move(loaded)).first->second;
}

Tables::Column Tables::add_column(std::string_view table, language::Span name) {
    const auto& [dataset, path] = load(table, TableUse::functions);
    const Table& data = dataset.table;
    const std::size_t column = find_column(dataset, table, name);
    const auto kind = static_cast<TableColumn::Kind>(declared_.find(table)->second.kind);
    const bool steps = kind == TableColumn::Kind::steps;
    std::vector<double> knots;
    std::vector<double> samples;
    std::vector<double> gaps;
    for (std::size_t row = 0; row < data.columns[0].size(); ++row) {
        const double sample = data.columns[column][row];
        (std::isnan(sample) ? gaps : knots).push_back(data.columns[0][row]);
        if (!std::isnan(sample)) {
            samples.push_back(sample);
        }
    }
    const std::string subject = fmt::format("the column {} of {}", quote(data.names[column]),
                                            path.empty() ? "the table " + quote(table) : path);
    if (samples.size() < (steps ? 1 : 2)) {
        fail(name, subject + (steps ? " has no samples"
                                    : " needs at least two samples to interpolate between"));
    }
    if (steps) {
        knots.push_back(no_end);
    }
    if (!gaps.empty()) {
        const bool shrunk = gaps.front() < knots.front() || gaps.back() > knots.back();
        system_.warnings.push_back(fmt::format(
            "{} has {} missing {} {} = {}; {}{}", subject, gaps.size(),
            gaps.size() == 1 ? "sample, at" : "samples, the first at", data.names[0],
            text::shortest(gaps.front()),
            steps ? "the value before a gap holds" : "gaps are bridged by their neighbours",
            shrunk ? fmt::format(", and it covers only {} to {}", text::shortest(knots.front()),
                                 text::shortest(knots.back()))
                   : ""));
    }
    Column added{system_.tables.size()};
    if (kind == TableColumn::Kind::smooth) {
        for (std::vector<double>& coefficients : monotone_cubic(knots, samples)) {
            added.cubic_terms.push_back(system_.graph.add_series(std::move(coefficients)));
        }
    }
    system_.tables.push_back({std::string(table), data.names[column], path,
                              system_.graph.add_series(std::move(knots)),
                              system_.graph.add_series(std::move(samples)), kind});
    return added;
}

graph::Id Tables::read(language::Span name, graph::Id argument, bool guarded) {
    using graph::Op;
    const std::string_view table = table_in(name.text());
    auto found = columns_.find(name.text());
    if (found == columns_.end()) {
        found = columns_.emplace(name.text(), add_column(table, name)).first;
    }
    const TableColumn& column = system_.tables[found->second.position];
    graph::Graph& graph = system_.graph;
    const std::vector<double>& knots = graph.series(column.knots)->values;
    if (!guarded && graph.is_constant(argument)) {
        if (const double x = graph[argument].value(); !(x >= knots.front() && x <= knots.back())) {
            const std::string& doubt = load(table, TableUse::functions).data.warning;
            fail(name, fmt::format("{} is read at {}, but {} covers only {} to {}{}{}",
                                   quote(name.text()), text::shortest(x),
                                   column.path.empty() ? "its data" : column.path,
                                   text::shortest(knots.front()), text::shortest(knots.back()),
                                   doubt.empty() ? "" : "; in ", doubt));
        }
    }
    if (column.kind == TableColumn::Kind::linear) {
        return graph.interpolate(column.knots, column.samples, argument);
    }
    const graph::Id segment = graph.make(Op::search, argument, column.knots);
    const graph::Id sample = graph.make(Op::lookup, segment, column.samples);
    if (column.kind == TableColumn::Kind::steps) {
        return sample;
    }
    const graph::Id along = graph.sub(argument, graph.make(Op::lookup, segment, column.knots));
    graph::Id rise = graph.constant(0);
    for (const graph::Id series : found->second.cubic_terms) {
        rise = graph.mul(along, graph.add(graph.make(Op::lookup, segment, series), rise));
    }
    return graph.add(sample, rise);
}

const std::vector<Firings>& Tables::schedule(std::string_view table) {
    // Far more than the rounding by which an event may fire early, so that none is mistaken.
    constexpr double one_instant = 32 * std::numeric_limits<double>::epsilon();
    if (const auto found = schedules_.find(table); found != schedules_.end()) {
        return found->second;
    }
    const std::vector<double>& times = load(table, TableUse::schedule).data.table.columns[0];
    std::vector<std::vector<std::size_t>> turns;
    for (std::size_t row = 0, turn = 0; row < times.size(); ++row) {
        const bool ties =
            row > 0 && times[row] - times[row - 1] <= one_instant * std::abs(times[row]);
        turn = ties ? turn + 1 : 0;
        turns.resize(std::max(turns.size(), turn + 1));
        turns[turn].push_back(row);
    }
    graph::Graph& graph = system_.graph;
    std::vector<Firings> all;
    for (const std::vector<std::size_t>& rows : turns) {
        Firings& firings = all.emplace_back();
        std::vector<double> halfway{std::numeric_limits<double>::lowest()};
        for (std::size_t k = 0; k < rows.size(); ++k) {
            firings.times.push_back(graph.constant(times[rows[k]]));
            halfway.push_back(
                k + 1 < rows.size() ? std::midpoint(times[rows[k]], times[rows[k + 1]]) : no_end);
        }
        const graph::Id nearest =
            graph.make(graph::Op::search, graph.time(), graph.add_series(std::move(halfway)));
        firings.row =
            graph.make(graph::Op::lookup, nearest, graph.add_series({rows.begin(), rows.end()}));
    }
    series_of_cells(table, 0); // So the system lists the table, even if no cell is read.
    return schedules_.emplace(table, std::move(all)).first->second;
}

graph::Id Tables::series_of_cells(std::string_view table, std::size_t column) {
    const auto& [dataset, path] = load(table, TableUse::schedule);
    const std::string& name = dataset.table.names[column];
    const auto [entry, added] = cells_.try_emplace(fmt::format("{}.{}", table, name));
    if (added) {
        entry->second = system_.graph.add_series(dataset.table.columns[column]);
        system_.tables.push_back(
            {std::string(table), name, path, graph::none, entry->second, TableColumn::Kind::cells});
    }
    return entry->second;
}

graph::Id Tables::cell(language::Span name, graph::Id row) {
    if (const auto known = cells_.find(name.text()); known != cells_.end()) {
        return system_.graph.make(graph::Op::lookup, row, known->second);
    }
    const std::string_view table = table_in(name.text());
    const auto& [dataset, path] = load(table, TableUse::schedule);
    const Table& data = dataset.table;
    const std::size_t column = find_column(dataset, table, name);
    const std::vector<double>& cells = data.columns[column];
    if (const auto gap = std::ranges::find_if(cells, [](double x) { return std::isnan(x); });
        gap != cells.end()) {
        fail(name,
             fmt::format("the column {} of {} is empty in the row with {} = {}; fill it in, "
                         "or remove the row",
                         quote(data.names[column]), path.empty() ? quote(table) : path,
                         data.names[0], text::shortest(data.columns[0][gap - cells.begin()])));
    }
    cells_.emplace(name.text(), series_of_cells(table, column));
    return cell(name, row);
}

} // namespace odewire::model
