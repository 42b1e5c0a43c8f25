#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "platform/paths.hpp"
#include "show/listing.hpp"
#include "show/reactions.hpp"
#include "show/translate.hpp"
#include "show/views.hpp"
#include "text/arrange.hpp"

namespace odewire::show {
namespace {

using graph::none;

/// A statement, continued on further lines where it is long. It breaks after an operator or a
/// comma, and outside brackets if it can.
std::string wrapped(std::string_view rest) {
    constexpr std::size_t width = 96;
    std::string lines;
    while (rest.size() > width) {
        std::size_t cut = 0;
        int depth = 0;
        int cut_depth = 0;
        for (std::size_t i = 2; i < rest.size() && (i < width || cut == 0); ++i) {
            depth += static_cast<int>(rest[i] == '(') - static_cast<int>(rest[i] == ')');
            const std::string_view before = rest.substr(i - 2, 2);
            const bool may_break =
                rest[i] == ' ' && (before == " +" || before == " -" || before[1] == ',');
            if (may_break && (cut == 0 || depth <= cut_depth)) {
                cut = i;
                cut_depth = depth;
            }
        }
        if (cut == 0) {
            break;
        }
        lines.append(rest.substr(0, cut)).append("\n    ");
        rest.remove_prefix(cut + 1);
    }
    return lines.append(rest) + '\n';
}

std::string comment(std::string remark) {
    std::replace_if(
        remark.begin(), remark.end(), [](unsigned char c) { return c < ' '; }, ' ');
    return "# " + remark + '\n';
}

/// Paths are absolute, so that the text runs wherever it is saved.
std::string table_lines(const model::System& system) {
    constexpr std::array endings{"", " steps", " smooth", ""};
    std::map<std::string, std::pair<std::string, std::string>> tables;
    for (const model::TableColumn& column : system.tables) {
        auto& [path, ending] = tables[column.table];
        path = platform::resolved_path(column.path).value_or(column.path);
        ending = ending.empty() ? endings.at(static_cast<std::size_t>(column.kind)) : ending;
    }
    std::string lines;
    for (const auto& [table, source] : tables) {
        const auto& [path, ending] = source;
        lines += path.empty() ? comment("A run must set this table's data.") : "";
        lines +=
            fmt::format("table {}{}{}\n", table, path.empty() ? "" : " = \"" + path + '"', ending);
    }
    return lines;
}

std::string reaction_lines(const model::System& system, const Listing& listing) {
    std::string lines;
    if (!reactions_keep_order(system)) {
        for (const Equation& equation : equations_of(system)) {
            lines +=
                (lines.empty() ? "variable " : ", ") + system.variables[equation.variable].name;
        }
        lines = wrapped(lines);
    }
    for (const Definition& reaction : listing.reactions) {
        lines += wrapped(fmt::format("reaction {}: {}", reaction.name, reaction.text));
    }
    return lines;
}

std::string noise_line(const model::System& system) {
    return system.noises.empty() ? ""
                                 : wrapped(fmt::format("noise {}", fmt::join(system.noises, ", ")));
}

std::string rate_lines(const model::System& system, const Listing& listing) {
    std::string unknowns;
    std::string lines;
    for (const Equation& equation : equations_of(system)) {
        const std::string& name = system.variables[equation.variable].name;
        if (system.implicit) {
            unknowns += (unknowns.empty() ? "unknown " : ", ") + name;
        }
        if (const std::string& rate = listing.rates[equation.highest]; !rate.empty()) {
            lines +=
                wrapped(fmt::format("{}{} = {}", name, std::string(equation.order, '\''), rate));
        }
    }
    for (const Definition& equation : listing.equations) {
        lines += wrapped(equation.name + " = " + equation.text);
    }
    return (unknowns.empty() ? "" : wrapped(unknowns)) + lines;
}

/// The statements that define outputs and inputs. Those of columns lead, since their order is the
/// columns' order.
struct DefinitionLines {
    DefinitionLines(const model::System& system, const Listing& listing) {
        std::unordered_map<std::string_view, std::string> of_column;
        for (const std::string& column : system.columns) {
            of_column[column];
        }
        const auto add = [&](std::string& section, const std::string& name,
                             const std::string& line) {
            const auto column = of_column.find(name);
            (column != of_column.end() ? column->second : section) += wrapped(line);
        };
        for (std::size_t i = 0; i < system.outputs.size(); ++i) {
            if (const std::string& name = system.outputs[i].name; !listing.outputs[i].empty()) {
                add(outputs, name, name + " = " + listing.outputs[i]);
            }
        }
        for (const Definition& shared : listing.shared) {
            add(outputs, shared.name, shared.name + " = " + shared.text);
        }
        for (std::size_t i = 0; i < system.inputs.size(); ++i) {
            const std::string& name = system.inputs[i].name;
            const std::string& value = listing.inputs[i];
            add(inputs, name, fmt::format("input {}{}{}", name, value.empty() ? "" : " = ", value));
        }
        for (const Definition& shared : listing.shared_at_start) {
            add(inputs, shared.name, "input " + shared.name + " = " + shared.text);
        }
        for (const std::string& column : system.columns) {
            columns += of_column[column];
        }
    }

    std::string columns, outputs, inputs;
};

std::string initial_lines(const model::System& system, const Listing& listing) {
    std::string lines;
    for (std::size_t i = 0; i < system.variables.size(); ++i) {
        const std::string left = system.variables[i].name + listing.start_suffix;
        const std::string& value = listing.initial_values[i];
        if (!value.empty() || !system.implicit) {
            lines += value.empty() ? comment("A run must set " + left)
                                   : wrapped(fmt::format("{} = {}", left, value));
        }
    }
    for (const Definition& guess : listing.guesses) {
        lines += wrapped(guess.name + " ~ " + guess.text);
    }
    for (const Definition& history : listing.histories) {
        lines += wrapped(fmt::format("history {} = {}", history.name, history.text));
    }
    return lines;
}

std::string event_line(const model::Event& described, const Listing& listing) {
    const graph::Event& event = described.action;
    if (described.continues) {
        return "";
    }
    const auto clause = [&](const char* word, graph::Id time) {
        return time == none ? "" : word + listing.at_start.text(time, Level::sum);
    };
    std::string line = event.condition == none
                           ? ""
                           : "when " + listing.running.text(event.condition, Level::disjunction);
    line +=
        clause("every ", event.period) + clause(" from ", event.first) + clause(" to ", event.last);
    for (std::size_t k = 0; k < event.times.size() && described.schedule.empty(); ++k) {
        line += clause(k == 0 ? "at " : ", ", event.times[k]);
    }
    line += described.schedule.empty() ? "" : "at " + described.schedule;
    const char* separator = ": ";
    for (const graph::Assignment& assignment : event.assignments) {
        line += std::exchange(separator, ", ") + listing.running.text(assignment.target) + " = " +
                listing.running.text(assignment.value);
    }
    return wrapped(event.stops ? line + separator + "stop" : line);
}

std::string span_line(const model::System& system, const Listing& listing) {
    const bool renamed = system.time_name != "t";
    const std::string from =
        system.from == none ? "0" : listing.at_start.text(system.from, Level::sum);
    std::string line = renamed ? "time " + system.time_name : "time";
    if (system.to != none) {
        line += (renamed ? " from " : " ") + from + " to " +
                listing.at_start.text(system.to, Level::sum);
    } else if (from != "0") {
        line += " from " + from;
    }
    return line == "time" ? "" : wrapped(line);
}

/// Unless they are listed, whatever changes becomes a column: in a flat model that would include
/// the outputs and inputs of its former parts.
std::string columns_line(const model::System& system) {
    const std::unordered_set<std::string_view> columns(system.columns.begin(),
                                                       system.columns.end());
    const auto is_inner = [&](const model::Output& output) {
        return !columns.contains(output.name) &&
               (!system.events.empty() || system.graph.uses(output.value, graph::moving));
    };
    const auto is_dotted = [](const model::Input& input) {
        return input.name.find('.') != std::string::npos;
    };
    const auto is_hidden = [&](const model::Variable& variable) {
        return system.implicit && !columns.contains(variable.name);
    };
    if (std::none_of(system.outputs.begin(), system.outputs.end(), is_inner) &&
        std::none_of(system.variables.begin(), system.variables.end(), is_hidden) &&
        (system.events.empty() ||
         std::none_of(system.inputs.begin(), system.inputs.end(), is_dotted))) {
        return "";
    }
    std::string line;
    for (const std::string& column : system.columns) {
        if (!column.ends_with('\'')) { // A derivative comes with its variable.
            line += (line.empty() ? "output " : ", ") + column;
        }
    }
    return wrapped(line);
}

/// Their numbers stand in the flat model's indices and counts. One that follows time is an output.
std::vector<std::string> remarks_on_shape(const model::System& system) {
    std::unordered_set<std::string_view> outputs;
    for (const model::Output& output : system.outputs) {
        outputs.insert(output.name);
    }
    std::vector<std::string> names;
    for (const model::Input& input : system.inputs) {
        if (input.structural && !outputs.contains(input.name)) {
            names.push_back(input.name);
        }
    }
    if (names.empty()) {
        return {};
    }
    return {fmt::format("These equations were built for the present {}. Set that in the original "
                        "model: here it changes no index or count.",
                        text::listed(names))};
}

} // namespace

std::string as_model(model::System system) {
    std::string remarks;
    for (const auto& made :
         {remarks_on_shape(system), separate_reactions(system), fit_to_language(system)}) {
        for (const std::string& remark : made) {
            remarks += comment(remark);
        }
    }
    const Listing listing(system, Notation::language);
    const DefinitionLines definitions(system, listing);
    std::string events;
    for (const model::Event& event : system.events) {
        events += event_line(event, listing);
    }
    std::string text;
    for (const std::string& section :
         {remarks, table_lines(system), reaction_lines(system, listing),
          noise_line(system) + rate_lines(system, listing),
          definitions.columns + definitions.outputs, events, definitions.inputs,
          initial_lines(system, listing), span_line(system, listing) + columns_line(system)}) {
        text += (text.empty() || section.empty() ? "" : "\n") + section;
    }
    return text;
}

} // namespace odewire::show
