#include "show/reactions.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_set>
#include <utility>

#include <fmt/format.h>

#include "io/format.hpp"
#include "model/reactions.hpp"
#include "odewire/error.hpp"
#include "show/views.hpp"

namespace odewire::show {
namespace {

using graph::Id;
using graph::none;
using model::Participant;
using model::Reaction;

/// A rate of firings, as a rate of the species' own state.
Id in_units_of(const Participant& species, graph::Graph& graph, Id rate) {
    rate = species.factor != none ? graph.mul(species.factor, rate) : rate;
    return species.size != none ? graph.div(rate, species.size) : rate;
}

/// The language has whole counts, and one rate for all the species of a reaction.
bool is_sayable(const graph::Graph& graph, const Reaction& reaction, const Participant*& unit) {
    bool sayable = true;
    model::for_each_participant(reaction, [&](const Participant& species, double /*sign*/) {
        const double count = graph.is_constant(species.count) ? graph[species.count].value() : -1;
        unit = unit == nullptr && !species.held ? &species : unit;
        sayable = sayable && count >= 0 && count <= model::most_of_a_species &&
                  count == std::floor(count) &&
                  (species.held || (species.factor == unit->factor && species.size == unit->size));
    });
    return sayable;
}

void add_as_terms(model::System& system, const Reaction& reaction) {
    graph::Graph& graph = system.graph;
    model::for_each_participant(reaction, [&](const Participant& species, double sign) {
        if (!species.held) {
            Id& sum = system.variables[graph[species.value].index()].rate;
            const Id term = in_units_of(species, graph, graph.mul(species.count, reaction.forward));
            sum = graph.make(sign < 0 ? graph::Op::sub : graph::Op::add,
                             sum != none ? sum : graph.constant(0), term);
        }
    });
}

/// Whether a unit of the species' state is one molecule, with the model's own inputs.
bool is_counted(const model::System& system, const Participant& species) {
    const auto is_one = [&](Id unit) {
        if (unit == none) {
            return true;
        }
        const graph::Node node = system.graph[unit];
        const bool is_input = node.op == graph::Op::symbol && node.bank() == graph::Bank::input;
        const Id value = is_input ? system.inputs[node.index()].value : unit;
        return value != none && system.graph.is_constant(value, 1);
    };
    return is_one(species.size) && is_one(species.factor);
}

/// A stochastic run refuses a species with a rate term, so this gives it one that is 0.
std::string bar_from_firing(model::System& system, const Participant& species) {
    graph::Graph& graph = system.graph;
    model::Variable& variable = system.variables[graph[species.value].index()];
    const Id nought = graph.mul(graph.constant(0), species.value);
    variable.rate = variable.rate != none ? variable.rate : nought;
    return fmt::format("These reactions change concentrations, not counts. The term 0*{} makes a "
                       "stochastic run refuse them; give it the original file.",
                       variable.name);
}

/// A species is held by being defined, so one that a port holds needs a definition of its own.
void define_held_species(model::System& system) {
    std::unordered_set<std::string> defined;
    for (const model::Input& input : system.inputs) {
        defined.insert(input.name);
    }
    for (const model::Output& output : system.outputs) {
        defined.insert(output.name);
    }
    std::size_t count = 0;
    for (Reaction& reaction : system.reactions) {
        for (auto* side : {&reaction.reactants, &reaction.products}) {
            std::erase_if(*side, [&](const Participant& species) {
                return species.held && !reaction.mass_action && !defined.contains(species.name);
            });
            for (Participant& species : *side) {
                if (species.held && !defined.contains(species.name)) {
                    do {
                        species.name = fmt::format("_held{}", ++count);
                    } while (!defined.insert(species.name).second);
                    system.outputs.push_back({species.name, species.value});
                }
            }
        }
    }
}

std::string side_of(const std::vector<Participant>& side, const Printer& printer, bool latex) {
    std::string text;
    for (const Participant& species : side) {
        const std::string count = printer.text(species.count, Level::product);
        text += fmt::format("{}{}{}", text.empty() ? "" : " + ",
                            count == "1" ? "" : count + (latex ? "\\," : "*"), species.name);
    }
    return !text.empty() ? text : (latex ? "\\emptyset" : "0");
}

} // namespace

std::vector<std::string> separate_reactions(model::System& system) {
    if (system.implicit) { // Its equations hold the terms.
        system.reactions.clear();
    }
    graph::Graph& graph = system.graph;
    for (const Reaction& reaction : system.reactions) {
        model::for_each_participant(reaction, [&](const Participant& species, double /*sign*/) {
            if (!species.held) {
                model::Variable& variable = system.variables[graph[species.value].index()];
                variable.rate = variable.other_terms;
            }
        });
    }
    std::vector<std::string> remarks;
    bool barred = false;
    for (Reaction& reaction : std::exchange(system.reactions, {})) {
        const Participant* unit = nullptr;
        if (!is_sayable(graph, reaction, unit)) {
            add_as_terms(system, reaction);
            remarks.push_back(fmt::format("The reaction {} is written as terms, since its species "
                                          "differ in their units or have no whole counts.",
                                          reaction.name));
            continue;
        }
        if (unit != nullptr) {
            reaction.forward = in_units_of(*unit, graph, reaction.forward);
            if (!is_counted(system, *unit) && !std::exchange(barred, true)) {
                remarks.push_back(bar_from_firing(system, *unit));
            }
        }
        system.reactions.push_back(std::move(reaction));
    }
    define_held_species(system);
    return remarks;
}

std::string scheme_of(const Reaction& reaction, const Printer& printer, Notation notation) {
    const bool latex = notation == Notation::latex;
    const char* arrow = latex ? "&\\Rightarrow" : "=>";
    if (reaction.backward != none) {
        arrow = latex ? "&\\rightleftharpoons" : "<->";
    } else if (reaction.mass_action) {
        arrow = latex ? "&\\rightarrow" : "->";
    }
    return fmt::format("{} {} {}", side_of(reaction.reactants, printer, latex), arrow,
                       side_of(reaction.products, printer, latex));
}

bool reactions_keep_order(const model::System& system) {
    std::size_t next = 0;
    bool kept = true;
    for (const Reaction& reaction : system.reactions) {
        model::for_each_participant(reaction, [&](const Participant& species, double /*sign*/) {
            if (!species.held) {
                const std::size_t i = system.graph[species.value].index();
                kept = kept && i <= next;
                next = std::max(next, i + 1);
            }
        });
    }
    return kept;
}

std::string as_stoichiometry(model::System system) {
    constexpr std::size_t most_cells = 100'000'000;
    if (system.reactions.empty()) {
        throw ModelError("the model has no reactions, so it has no stoichiometry");
    }
    graph::Graph& graph = system.graph;
    std::string text = "species";
    std::map<std::size_t, std::map<std::size_t, Id>> rows;
    for (std::size_t k = 0; k < system.reactions.size(); ++k) {
        io::append_csv_text(text += ',', system.reactions[k].name);
        for (const auto& [variable, change] : model::net_changes(graph, system.reactions[k])) {
            rows[variable][k] = change;
        }
    }
    if (rows.size() * system.reactions.size() > most_cells) {
        throw ModelError(Advice{
            fmt::format("the matrix would have more than the limit of {} cells; ", most_cells),
            Remedy{"json"}, " lists each reaction's species"});
    }
    const Printer printer(system, Notation::language);
    for (const auto& [variable, changes] : rows) {
        std::string_view name = system.variables[variable].name;
        name = name.starts_with('[') ? name.substr(1, name.size() - 2) : name; // It counts amounts.
        io::append_csv_text(text += '\n', name);
        for (std::size_t k = 0; k < system.reactions.size(); ++k) {
            const auto change = changes.find(k);
            io::append_csv_text(text += ',',
                                change != changes.end() ? printer.text(change->second) : "0");
        }
    }
    return text + '\n';
}

} // namespace odewire::show
