#include "fit/data/readings.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include <fmt/format.h>

#include "io/cell.hpp"
#include "io/columns.hpp"
#include "run/elements.hpp"
#include "text/number.hpp"
#include "text/suggest.hpp"

namespace odewire::fit {
namespace {

enum class Role { none, time, measured, deviation, setting };

struct Heading {
    std::string text; ///< As it is written.
    std::string name{};
    Role role = Role::none;
    bool splits = false; ///< `by` names it.
    bool has_percent_cells = false;
};

/// The names that a model gives a meaning in a header.
class Vocabulary {
public:
    explicit Vocabulary(const model::System& system) {
        for (const model::Output& output : system.outputs) {
            roles_.emplace(output.name, Role::measured);
        }
        for (const model::Variable& variable : system.variables) {
            roles_.emplace(variable.name, Role::measured);
        }
        for (const auto& [name, role] : Roles(roles_)) {
            for (const char* suffix : {"_sd", "_SD", "_Sd"}) {
                roles_.emplace(name + suffix, Role::deviation);
            }
            roles_.emplace(name + "(0)", Role::setting);
        }
        for (const model::Input& input : system.inputs) {
            roles_.emplace(input.name, Role::setting);
        }
        for (const model::BuiltInArray& array : system.arrays) {
            for (std::string& name : run::element_names(array)) {
                roles_.emplace(std::move(name), Role::setting);
            }
        }
        roles_[system.time_name] = Role::time;
    }

    /// A header may add units, and spaces for underscores.
    Heading read(std::string_view text) const {
        std::string tight(text);
        std::erase(tight, ' ');
        // The brackets of x(1) and u[7] hold no units.
        const std::size_t open = std::min(text.find_last_of("([{"), text.size());
        const bool has_index = text.find_first_not_of("()[]0123456789,. ", open) == text.npos;
        const std::string unitless(io::trimmed(text.substr(0, has_index ? text.size() : open)));
        const std::string plain =
            has_index && open < text.size() ? tight : io::to_name(io::without_units(text));
        for (const std::string& name : {std::string(text), tight, unitless, plain}) {
            if (const auto found = roles_.find(name); found != roles_.end()) {
                const bool is_deviation = found->second == Role::deviation;
                return {std::string(text),
                        is_deviation ? name.substr(0, name.rfind('_')) + "_sd" : name,
                        found->second};
            }
        }
        return {std::string(text), plain};
    }

    std::string hint_for(const Heading& heading) const {
        std::vector<std::string> names;
        for (const auto& [name, role] : roles_) {
            names.push_back(name);
        }
        return text::did_you_mean(heading.name, names);
    }

private:
    using Roles = std::map<std::string, Role, std::less<>>;

    Roles roles_;
};

bool names_time_or_date(std::string_view header) {
    static const std::set<std::string> words{"date",  "datetime", "day",    "days", "week",
                                             "weeks", "month",    "months", "year", "years",
                                             "hours", "minutes",  "seconds"};
    return io::names_a_time(header) ||
           words.contains(io::lower_case(io::to_name(io::without_units(header))));
}

/// The model's name for time, or else the one column that is called a time, or else the first,
/// unless that is plainly something else.
void choose_time(std::vector<Heading>& headings, const io::Record& first_row,
                 const Readings& readings, const std::string& time_name) {
    if (std::ranges::count(headings, Role::time, &Heading::role) > 0) {
        return;
    }
    const auto is_spare = [](const Heading& one) { return one.role == Role::none && !one.splits; };
    const auto is_date_and_clock = [&](std::size_t date, std::size_t clock) {
        return io::is_date(first_row[date]) && io::read_clock(first_row[clock]);
    };
    Heading* time = nullptr;
    for (std::size_t c = 0; c < headings.size(); ++c) {
        if (!is_spare(headings[c]) || !names_time_or_date(headings[c].text)) {
            continue;
        }
        // A date and a time of day beside it are one time, which is read from the left of the two.
        const bool completes = c > 0 && is_spare(headings[c - 1]) &&
                               (is_date_and_clock(c - 1, c) || is_date_and_clock(c, c - 1));
        Heading* const found = &headings[completes ? c - 1 : c];
        if (time != nullptr && time != found) {
            throw ModelError(fmt::format("either {} or {} could be the time in {}; call the right "
                                         "one '{}'",
                                         io::quote_cell(time->text), io::quote_cell(found->text),
                                         readings.origin, time_name));
        }
        time = found;
    }
    if (time == nullptr && (!is_spare(headings[0]) || io::names_an_identifier(headings[0].text))) {
        throw ModelError(fmt::format("{} has no column of times; call it '{}', or put it first",
                                     readings.origin, time_name));
    }
    (time != nullptr ? *time : headings[0]).role = Role::time;
}

/// Whether the header adds one of these words to its name. Digits may follow, as in log10.
bool adds_word(const Heading& heading, std::initializer_list<std::string_view> words) {
    std::string added = io::lower_case(io::to_name(heading.text)) + "_";
    added.erase(0, io::to_name(heading.name).size());
    std::ranges::replace_if(added, io::is_digit, '_');
    return std::ranges::any_of(words, [&](std::string_view word) {
        return added.find(fmt::format("_{}_", word)) != std::string::npos;
    });
}

void warn_of_logarithm(const Heading& heading, Readings& readings) {
    if (heading.role != Role::none && adds_word(heading, {"log", "ln", "lg"}) &&
        io::lower_case(heading.name).find("log") == std::string::npos) {
        readings.warnings.push_back(
            fmt::format("the column {} of {} is taken as '{}' itself, not as its logarithm; to fit "
                        "a logarithm, give the model an output for it, and the column that name",
                        io::quote_cell(heading.text), readings.origin, heading.name));
    }
}

/// A deviation in percent is absolute only beside measurements that are in percent in the same way.
void refuse_relative_deviations(const std::vector<Heading>& headings, const Readings& readings) {
    const auto says_percent = [](const Heading& one) {
        return one.text.find('%') != std::string::npos || adds_word(one, {"percent", "pct"});
    };
    for (const Heading& deviation : headings) {
        if (deviation.role != Role::deviation) {
            continue;
        }
        const std::string name = deviation.name.substr(0, deviation.name.rfind('_'));
        const auto measured = std::ranges::find(headings, name, &Heading::name);
        const auto says_relative = [](const Heading& one) {
            return adds_word(one, {"cv", "rsd", "rel", "relative"});
        };
        if (measured != headings.end() &&
            ((says_relative(deviation) && !says_relative(*measured)) ||
             (deviation.has_percent_cells
                  ? !measured->has_percent_cells
                  : says_percent(deviation) &&
                        (!says_percent(*measured) || measured->has_percent_cells)))) {
            throw ModelError(fmt::format(
                "the column {} of {} looks relative, but deviations are in the units of '{}'; "
                "convert them, or remove the column and choose proportional noise",
                io::quote_cell(deviation.text), readings.origin, name));
        }
    }
}

std::vector<Heading> read_header(const std::vector<std::string>& texts, const io::Record& first_row,
                                 const Vocabulary& vocabulary, const model::System& system,
                                 const std::vector<std::string>& by, Readings& readings) {
    std::vector<Heading> headings;
    headings.reserve(texts.size());
    for (const std::string& text : texts) {
        headings.push_back(vocabulary.read(text));
    }
    for (const std::string& name : by) {
        const auto found = std::ranges::find_if(
            headings, [&](const Heading& one) { return one.text == name || one.name == name; });
        if (found == headings.end()) {
            throw ModelError(fmt::format("{} has no column '{}' to split the experiments by{}",
                                         readings.origin, name, text::did_you_mean(name, texts)));
        }
        found->splits = true;
    }
    choose_time(headings, first_row, readings, system.time_name);

    std::set<std::string> seen;
    for (const Heading& heading : headings) {
        if (heading.role != Role::none && !seen.insert(heading.name).second) {
            throw ModelError(fmt::format("{} has two columns for '{}'; put repeated measurements "
                                         "in rows of their own",
                                         readings.origin, heading.name));
        }
        warn_of_logarithm(heading, readings);
        if (heading.role == Role::none && !heading.splits && !heading.text.empty()) {
            readings.warnings.push_back(fmt::format(
                "the column {} of {} is left out, since the model has no such name{}",
                io::quote_cell(heading.text), readings.origin, vocabulary.hint_for(heading)));
        }
    }
    if (std::ranges::count(headings, Role::measured, &Heading::role) == 0) {
        std::string message =
            readings.origin + " has no column with the name of a variable or an output";
        for (const std::string& warning : readings.warnings) {
            message += "\n  " + warning;
        }
        throw ModelError(message);
    }
    return headings;
}

void take(Readings& readings, const Heading& heading, std::vector<double> numbers) {
    const auto infinite = std::ranges::find_if(numbers, [](double x) { return std::isinf(x); });
    if (infinite != numbers.end()) {
        readings.refuse(infinite - numbers.begin(),
                        fmt::format("column {} is infinite", io::quote_cell(heading.text)));
    }
    if (heading.role == Role::time) {
        readings.times = std::move(numbers);
    } else if (heading.role == Role::deviation) {
        readings.deviations[heading.name.substr(0, heading.name.rfind('_'))] = std::move(numbers);
    } else {
        (heading.role == Role::measured ? readings.measured : readings.settings)
            .push_back({heading.name, std::move(numbers)});
    }
}

/// Dates are read from the first column.
void take_dates(Readings& readings, io::Sheet sheet, std::size_t column) {
    for (io::Record& row : sheet.rows) {
        row.cells = {row[column], row[column + 1]};
    }
    sheet.header.cells = {sheet.header[column], sheet.header[column + 1]};
    io::Argument days = io::read_argument(sheet, '.');
    if (days.kind != io::Argument::Kind::dates) {
        readings.refuse(0, io::quote_cell(sheet.rows[0][0]) +
                               " is a clock time; give numbers in the model's unit of time");
    }
    readings.times = std::move(days.values);
    readings.from_dates = true;
}

bool holds_dates(const Heading& heading, std::string_view first_cell) {
    return heading.role == Role::time && io::is_argument(first_cell) && !io::is_number(first_cell);
}

/// The columns of text under all the `names`, with empty cells in the place of numbers.
io::Sheet sheet_of(const FitData& data, const std::vector<std::string>& names,
                   const Readings& readings) {
    io::Sheet sheet;
    sheet.origin = readings.origin;
    sheet.header.cells.assign(names.begin(), names.end());
    sheet.rows.resize(readings.lines.size());
    for (std::size_t c = 0; c < names.size(); ++c) {
        const auto text = data.labels.find(names[c]);
        const bool is_text = text != data.labels.end();
        if ((is_text ? text->second.size() : data.table.columns[c].size()) != sheet.rows.size()) {
            throw ModelError(fmt::format("the columns '{}' and '{}' of the data differ in length",
                                         names[0], names[c]));
        }
        for (std::size_t row = 0; is_text && row < sheet.rows.size(); ++row) {
            sheet.rows[row].line = readings.lines[row];
            sheet.rows[row].cells.resize(names.size());
            sheet.rows[row].cells[c] = text->second[row];
        }
    }
    return sheet;
}

} // namespace

std::string Readings::place(std::size_t row) const {
    return fmt::format("{}, row {}", origin, lines[row]);
}

void Readings::refuse(std::size_t row, const std::string& cause) const {
    throw ModelError(place(row) + ": " + cause);
}

Readings readings_in_file(std::string_view bytes, const std::string& origin,
                          const model::System& system, const std::vector<std::string>& by) {
    const Vocabulary vocabulary(system);
    const std::string text = io::text_of(bytes, origin);
    const io::Sheet sheet = io::find_named_sheet(
        text, origin,
        [&](std::string_view cell) { return vocabulary.read(cell).role != Role::none; },
        "t and the model's variables, and then rows of numbers");
    Readings readings{origin};
    for (const io::Record& row : sheet.rows) {
        readings.lines.push_back(row.line);
    }
    std::vector<Heading> headings =
        read_header({sheet.header.cells.begin(), sheet.header.cells.end()}, sheet.rows[0],
                    vocabulary, system, by, readings);

    std::vector<std::size_t> numeric;
    for (std::size_t c = 0; c < headings.size(); ++c) {
        headings[c].has_percent_cells = std::ranges::any_of(
            sheet.rows, [&](const io::Record& row) { return row[c].ends_with('%'); });
        if (holds_dates(headings[c], sheet.rows[0][c])) {
            take_dates(readings, sheet, c);
        } else if (headings[c].role != Role::none) {
            numeric.push_back(c);
        }
        for (std::size_t row = 0; headings[c].splits && row < sheet.rows.size(); ++row) {
            readings.labels[headings[c].name].emplace_back(sheet.rows[row][c]);
        }
    }
    refuse_relative_deviations(headings, readings);
    const char decimal_mark = io::choose_decimal_mark(sheet, numeric);
    for (const std::size_t c : numeric) {
        take(readings, headings[c], io::read_samples(sheet, c, decimal_mark));
    }
    return readings;
}

Readings readings_in_memory(const FitData& data, const model::System& system,
                            const std::vector<std::string>& by) {
    const Table& table = data.table;
    if (table.columns.empty() || table.columns.size() != table.names.size()) {
        throw ModelError("the data need a file's path, or columns of numbers with a name for each");
    }
    Readings readings{"the data"};
    for (std::size_t row = 0; row < table.columns[0].size(); ++row) {
        readings.lines.push_back(row + 1);
    }
    std::vector<std::string> texts = table.names;
    for (const auto& [name, cells] : data.labels) {
        if (std::ranges::count(table.names, name) == 0) { // Or else it takes that column's place.
            texts.push_back(name);
        }
    }
    const io::Sheet sheet = sheet_of(data, texts, readings);
    if (sheet.rows.empty()) {
        throw ModelError("the data hold no measurements");
    }
    const std::vector<Heading> headings =
        read_header(texts, sheet.rows[0], Vocabulary(system), system, by, readings);
    refuse_relative_deviations(headings, readings);
    for (std::size_t c = 0; c < headings.size(); ++c) {
        const Heading& heading = headings[c];
        const bool is_text = data.labels.contains(heading.text);
        std::vector<std::string> cells = is_text ? data.labels.at(heading.text) : decltype(cells){};
        if (holds_dates(heading, sheet.rows[0][c])) {
            take_dates(readings, sheet, c);
        } else if (heading.role != Role::none && is_text) {
            const auto word = std::ranges::find_if(
                cells, [](const auto& cell) { return !io::is_number(cell) && !cell.empty(); });
            readings.refuse(word == cells.end() ? 0 : word - cells.begin(),
                            fmt::format("column '{}' holds text, {}, where it needs a number",
                                        heading.text,
                                        io::quote_cell(word == cells.end() ? "" : *word)));
        } else if (heading.role != Role::none) {
            take(readings, heading, table.columns[c]);
        }
        if (heading.splits) {
            for (std::size_t row = 0; !is_text && row < readings.lines.size(); ++row) {
                const double number = table.columns[c][row];
                cells.push_back(std::isnan(number) ? "" : text::shortest(number));
            }
            readings.labels[heading.name] = std::move(cells);
        }
    }
    return readings;
}

} // namespace odewire::fit
