// The views that list a system's parts: its ports, its Jacobian, and all of it as JSON.

#include <fmt/format.h>

#include "graph/derive.hpp"
#include "io/format.hpp"
#include "model/delays.hpp"
#include "show/listing.hpp"
#include "show/views.hpp"

namespace odewire::show {
namespace {

std::string titled(const char* title, const std::string& lines) {
    return lines.empty() ? "" : fmt::format("{}:\n{}", title, lines);
}

std::string definition_lines(const std::vector<Definition>& definitions) {
    std::string lines;
    for (const Definition& definition : definitions) {
        lines += fmt::format("  {} = {}\n", definition.name, definition.text);
    }
    return lines;
}

template <class Part> io::Json names_json(const std::vector<Part>& parts) {
    io::Json names = io::Json::array();
    for (const Part& part : parts) {
        names.add(part.name);
    }
    return names;
}

template <class Part>
io::Json texts_json(const std::vector<Part>& parts, const std::vector<std::string>& texts) {
    io::Json object = io::Json::object();
    for (std::size_t i = 0; i < parts.size(); ++i) {
        object.add(parts[i].name, texts[i].empty() ? io::Json() : io::Json(texts[i]));
    }
    return object;
}

io::Json reactions_json(const model::System& system, const Listing& listing) {
    const auto side_json = [&](const std::vector<model::Participant>& side) {
        io::Json counts = io::Json::object();
        for (const model::Participant& species : side) {
            counts.add(species.name, system.graph.is_constant(species.count)
                                         ? io::Json(system.graph[species.count].value())
                                         : io::Json(listing.running.text(species.count)));
        }
        return counts;
    };
    io::Json reactions = io::Json::array();
    for (const model::Reaction& reaction : system.reactions) {
        reactions.add(io::Json::object()
                          .add("name", reaction.name)
                          .add("reactants", side_json(reaction.reactants))
                          .add("products", side_json(reaction.products))
                          .add("mass_action", reaction.mass_action)
                          .add("forward", listing.running.text(reaction.forward))
                          .add("backward", reaction.backward == graph::none
                                               ? io::Json()
                                               : listing.running.text(reaction.backward)));
    }
    return reactions;
}

} // namespace

std::string as_ports(const model::System& system) {
    const Listing listing(system, Notation::language);
    std::string inputs;
    for (std::size_t i = 0; i < system.inputs.size(); ++i) {
        const std::string& value = listing.inputs[i];
        inputs += fmt::format("  {} {}\n", system.inputs[i].name,
                              value.empty() ? "(no default)" : "= " + value);
    }
    std::string variables;
    for (std::size_t i = 0; i < system.variables.size(); ++i) {
        const std::string& value = listing.initial_values[i];
        variables += fmt::format(
            "  {} {}\n", system.variables[i].name,
            !value.empty() ? "starts at " + value
                           : (system.implicit ? "(found at the start)" : "(no initial value)"));
    }
    std::string outputs;
    for (const model::Output& output : system.outputs) {
        outputs += fmt::format("  {}\n", output.name);
    }
    std::string noises;
    for (const std::string& noise : system.noises) {
        noises += fmt::format("  {}\n", noise);
    }
    std::string tables;
    for (const model::TableColumn& column : system.tables) {
        tables += fmt::format("  {}.{} from {}\n", column.table, column.column,
                              column.path.empty() ? "memory" : column.path);
    }
    return titled("inputs", inputs) + titled("variables", variables) + titled("outputs", outputs) +
           titled("noises", noises) + titled("tables", tables) +
           titled("where", definition_lines(listing.shared_at_start));
}

std::string as_jacobian(model::System system) {
    model::refuse_delays(system, "a Jacobian of the present values",
                         "'steady' gives the equilibrium and the modes about it");
    std::vector<graph::Id> rates;
    rates.reserve(system.variables.size());
    for (const model::Variable& variable : system.variables) {
        rates.push_back(variable.rate);
    }
    const graph::Jacobian jacobian = graph::jacobian(system.graph, rates);
    Printer printer(system, Notation::language);
    for (const model::Output& output : system.outputs) {
        if (graph::arity(system.graph[output.value].op) > 0) {
            printer.name(output.value, output.name);
        }
    }
    const auto shared =
        FreshNames(system, Notation::language).abbreviate(printer, jacobian.entries);
    std::string lines;
    for (std::size_t row = 0; row < rates.size(); ++row) {
        for (auto k = jacobian.pattern.row_start[row]; k < jacobian.pattern.row_start[row + 1];
             ++k) {
            if (!system.graph.is_constant(jacobian.entries[k], 0)) {
                const std::string& name = system.variables[row].name;
                lines += fmt::format("d({})/d({}) = {}\n",
                                     std::ranges::binary_search(system.algebraic, row)
                                         ? "equation for " + name
                                         : name + "'",
                                     system.variables[jacobian.pattern.columns[k]].name,
                                     printer.text(jacobian.entries[k]));
            }
        }
    }
    return lines.empty() ? "Every entry is 0.\n"
                         : lines + titled("where", definition_lines(shared));
}

std::string as_json(const model::System& system) {
    const Listing listing(system, Notation::language);
    io::Json definitions = texts_json(system.outputs, listing.outputs);
    for (const auto* list : {&listing.shared, &listing.shared_at_start}) {
        for (const Definition& shared : *list) {
            definitions.add(shared.name, shared.text);
        }
    }
    const auto time_json = [&](graph::Id time) {
        return time == graph::none ? io::Json() : io::Json(listing.at_start.text(time));
    };
    io::Json histories = io::Json::object();
    for (const Definition& history : listing.histories) {
        histories.add(history.name, history.text);
    }
    io::Json equations = io::Json::array();
    for (const Definition& equation : listing.equations) {
        equations.add(equation.name + " = " + equation.text);
    }
    io::Json guesses = io::Json::object();
    for (std::size_t k = 0; k < system.guesses.size(); ++k) {
        guesses.add(system.variables[system.guesses[k].variable].name, listing.guesses[k].text);
    }
    return io::Json::object()
               .add("variables", names_json(system.variables))
               .add("inputs", names_json(system.inputs))
               .add("outputs", names_json(system.outputs))
               .add("noises", io::Json::array(system.noises))
               .add("events", names_json(system.events))
               .add("columns", io::Json::array(system.columns))
               .add("time", system.time_name)
               .add("from", time_json(system.from))
               .add("to", time_json(system.to))
               .add("rates", texts_json(system.variables, listing.rates))
               .add("initial_values", texts_json(system.variables, listing.initial_values))
               .add("reactions", reactions_json(system, listing))
               .add("equations", equations)
               .add("guesses", guesses)
               .add("histories", histories)
               .add("defaults", texts_json(system.inputs, listing.inputs))
               .add("definitions", definitions)
               .text() +
           '\n';
}

} // namespace odewire::show
