#include "show/listing.hpp"

#include <numbers>
#include <unordered_map>
#include <utility>

#include <fmt/format.h>

#include "model/queries.hpp"
#include "show/reactions.hpp"

namespace odewire::show {
namespace {

using graph::Id;
using graph::none;
using graph::Op;

/// x(0) means the start, unless 0 lies elsewhere in the span or the number itself sets the start.
std::string start_of(const model::System& system, const Printer& printer) {
    const graph::Graph& graph = system.graph;
    for (const model::Anchor& anchor : system.anchors) {
        if (anchor.time != none) {
            return printer.definition(anchor.time);
        }
    }
    if (system.from == none || !system.anchors.empty()) {
        return "0";
    }
    const bool clear_of_zero = system.to != none && graph.is_constant(system.from) &&
                               graph.is_constant(system.to) &&
                               graph[system.from].value() * graph[system.to].value() > 0;
    return clear_of_zero ? "0" : printer.definition(system.from);
}

struct Roots {
    std::vector<Id> running;
    std::vector<Id> at_start;
};

Roots roots_of(const model::System& system) {
    Roots roots{{}, {system.from, system.to}};
    for (const model::Variable& variable : system.variables) {
        roots.running.push_back(variable.rate);
        roots.at_start.push_back(variable.initial);
    }
    for (const model::Input& input : system.inputs) {
        roots.at_start.push_back(input.value);
    }
    for (const model::Output& output : system.outputs) {
        roots.running.push_back(output.value);
    }
    for (const model::Equation& equation : system.equations) {
        roots.running.insert(roots.running.end(), {equation.left, equation.right});
    }
    for (const model::Reaction& reaction : system.reactions) {
        roots.running.insert(roots.running.end(), {reaction.forward, reaction.backward});
    }
    for (const model::Guess& guess : system.guesses) {
        roots.at_start.push_back(guess.value);
    }
    for (const model::History& history : system.histories) {
        roots.running.push_back(history.value);
    }
    for (const model::Event& event : system.events) {
        const graph::Event& action = event.action;
        if (!event.schedule.empty()) { // No definition could read its cells.
            continue;
        }
        roots.at_start.insert(roots.at_start.end(), {action.period, action.first, action.last});
        roots.at_start.insert(roots.at_start.end(), action.times.begin(), action.times.end());
        roots.running.push_back(action.condition);
        for (const graph::Assignment& assignment : action.assignments) {
            roots.running.push_back(assignment.value);
        }
    }
    std::erase(roots.running, none);
    std::erase(roots.at_start, none);
    return roots;
}

/// A left side must not read as a definition or an initial value.
Definition sides_of(const graph::Graph& graph, const model::Equation& equation,
                    const Printer& printer) {
    const graph::Node left = graph[equation.left];
    const bool is_arithmetic =
        (left.op >= Op::add && left.op <= Op::div) || left.op == Op::neg || left.op == Op::pow;
    const bool is_unknown = left.op == Op::symbol && left.bank() != graph::Bank::input &&
                            left.bank() != graph::Bank::time;
    if (is_arithmetic || is_unknown || left.op == Op::constant) {
        return {printer.definition(equation.left), printer.text(equation.right)};
    }
    return {"0", printer.text(equation.left, Level::sum) + " - " +
                     printer.text(equation.right, Level::product)};
}

} // namespace

FreshNames::FreshNames(const model::System& system, Notation notation)
    : taken_(model::all_names(system)), notation_(notation) {
    taken_.insert(system.time_name);
}

std::vector<Definition> FreshNames::abbreviate(Printer& printer, std::span<const Id> roots) {
    const auto next = [&] {
        std::string name;
        do {
            ++count_;
            name = notation_ == Notation::latex ? fmt::format("\\xi_{{{}}}", count_)
                                                : fmt::format("_{}", count_);
        } while (taken_.contains(name));
        return name;
    };
    std::vector<Definition> definitions;
    for (const Id id : printer.abbreviate(roots, next)) {
        definitions.push_back({printer.text(id), printer.definition(id)});
    }
    return definitions;
}

std::vector<Equation> equations_of(const model::System& system) {
    const auto& variables = system.variables;
    const std::size_t count = variables.size();
    std::vector<std::size_t> derivative(count, count);
    std::vector<bool> is_derivative(count);
    for (std::size_t i = 0; i < count; ++i) {
        if (const Id slope = model::derivative_variable(system, i); slope != none) {
            derivative[i] = slope;
            is_derivative[slope] = true;
        }
    }
    std::vector<Equation> equations;
    for (std::size_t i = 0; i < count; ++i) {
        if (!is_derivative[i]) {
            Equation equation{i, 1, i};
            for (; derivative[equation.highest] < count; ++equation.order) {
                equation.highest = derivative[equation.highest];
            }
            equations.push_back(equation);
        }
    }
    return equations;
}

Listing::Listing(const model::System& system, Notation notation)
    : running(system, notation), at_start(system, notation) {
    start_suffix = "(" + start_of(system, at_start) + ")";
    const std::string pi = notation == Notation::latex ? "\\pi" : "pi";
    const bool pi_is_free = system.time_name != pi && !model::all_names(system).contains(pi);
    for (Id id = 0; id < system.graph.size(); ++id) {
        const graph::Node node = system.graph[id];
        if (node.op == Op::symbol && node.bank() == graph::Bank::state &&
            node.index() < system.variables.size()) {
            at_start.name(id, system.variables[node.index()].name + start_suffix);
        } else if (pi_is_free && system.graph.is_constant(id, std::numbers::pi)) {
            at_start.name(id, pi);
            running.name(id, pi);
        }
    }
    std::vector<bool> defines;
    for (const model::Output& output : system.outputs) {
        const bool compound = graph::arity(system.graph[output.value].op) > 0;
        defines.push_back(compound && running.name(output.value, output.name));
    }
    const Roots roots = roots_of(system);
    FreshNames fresh(system, notation);
    shared = fresh.abbreviate(running, roots.running);
    shared_at_start = fresh.abbreviate(at_start, roots.at_start);

    for (const model::Variable& variable : system.variables) {
        rates.push_back(variable.rate == none ? "" : running.text(variable.rate));
        initial_values.push_back(variable.initial == none ? "" : at_start.text(variable.initial));
    }
    for (const model::Equation& equation : system.equations) {
        equations.push_back(sides_of(system.graph, equation, running));
    }
    for (const model::Reaction& reaction : system.reactions) {
        reactions.push_back(
            {scheme_of(reaction, running, notation),
             running.text(reaction.forward) +
                 (reaction.backward == none ? "" : ", " + running.text(reaction.backward))});
    }
    for (const model::Guess& guess : system.guesses) {
        guesses.push_back(
            {system.variables[guess.variable].name + start_suffix, at_start.text(guess.value)});
    }
    for (const auto& [subject, value] : system.histories) {
        histories.push_back({running.text(subject), running.text(value)});
    }
    std::unordered_map<std::string_view, std::size_t> output_named;
    for (const model::Output& output : system.outputs) {
        const std::size_t i = output_named[output.name] = outputs.size();
        outputs.push_back(defines[i] ? running.definition(output.value)
                                     : running.text(output.value));
    }
    for (const model::Input& input : system.inputs) {
        if (const auto twin = output_named.find(input.name); twin != output_named.end()) {
            inputs.push_back(std::exchange(outputs[twin->second], ""));
        } else {
            inputs.push_back(input.value == none ? "" : at_start.text(input.value));
        }
    }
}

} // namespace odewire::show
