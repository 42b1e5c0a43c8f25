#include "run/slopes.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "graph/removable.hpp"
#include "model/delays.hpp"
#include "odewire/error.hpp"
#include "run/compiled.hpp"
#include "text/elements.hpp"
#include "text/suggest.hpp"

namespace odewire::run {
namespace {

solve::Partials partials_of_defaults(const Compiled& compiled) {
    model::refuse_delays(compiled.written(), "sensitivities",
                         "compare runs at nearby values instead, as a sweep does");
    const model::System& system = compiled.system();
    graph::Graph& graph = compiled.problem().workshop().graph;
    std::vector<graph::Id> defaults;
    defaults.reserve(compiled.slots());
    for (const model::Input& input : system.inputs) {
        defaults.push_back(input.value);
    }
    for (const model::Variable& variable : system.variables) {
        defaults.push_back(variable.initial);
    }
    defaults.push_back(system.from);
    std::replace(defaults.begin(), defaults.end(), graph::none, graph.constant(0));
    return {compiled.problem(), graph::with_limits(graph, defaults),
            std::vector(system.inputs.size(), true)};
}

/// The rows of a pattern without cycles, each after those that it reads.
std::vector<std::uint32_t> reading_order(const graph::Pattern& pattern) {
    std::vector<std::uint32_t> order;
    std::vector<std::size_t> waits_for(pattern.size());
    std::vector<std::vector<std::uint32_t>> readers(pattern.size());
    for (std::uint32_t row = 0; row < pattern.size(); ++row) {
        waits_for[row] = pattern.row(row).size();
        for (const std::uint32_t read : pattern.row(row)) {
            readers[read].push_back(row);
        }
        if (waits_for[row] == 0) {
            order.push_back(row);
        }
    }
    for (std::size_t k = 0; k < order.size(); ++k) {
        for (const std::uint32_t reader : readers[order[k]]) {
            if (--waits_for[reader] == 0) {
                order.push_back(reader);
            }
        }
    }
    return order;
}

[[noreturn]] void refuse_to_vary(const model::System& system, const std::string& name) {
    std::vector<std::string> known;
    std::string reason;
    for (const model::Input& input : system.inputs) {
        if (input.name == name) {
            reason = ": it shapes the model, or is set to a formula, so it is no plain number";
        } else if (!input.structural) {
            known.push_back(input.name);
        }
    }
    for (const model::Variable& variable : system.variables) {
        if (variable.name + "(0)" == name) {
            reason = ": the equations decide that value";
        }
        known.push_back(variable.name + "(0)");
        if (variable.name == name) {
            reason = fmt::format(": it is a variable; for its initial value write {}(0)", name);
        }
    }
    if (std::ranges::count(system.outputs, name, &model::Output::name) > 0 && reason.empty()) {
        reason = ": it is computed from other names; ask for those, or declare it an input";
    }
    if (reason.empty()) {
        reason = ": it is no input or initial value" + text::did_you_mean(name, known);
    }
    throw ModelError(fmt::format("there is no sensitivity to '{}'{}", name, reason));
}

} // namespace

Slopes::Slopes(const Compiled& compiled)
    : compiled_(compiled), defaults_(partials_of_defaults(compiled)),
      order_(reading_order(defaults_.pattern())) {}

std::vector<solve::Seed> Slopes::at_start(const Instance& instance,
                                          std::vector<solve::Seed> seeds) const {
    solve::Partials::Values defaults;
    codegen::Scratch scratch;
    defaults.evaluate(defaults_, instance.from, instance.state.data(), instance.inputs.data(),
                      scratch);
    const auto by_slot = [](const solve::Seed& a, const solve::Seed& b) { return a.slot < b.slot; };
    std::sort(seeds.begin(), seeds.end(), by_slot);
    std::vector<solve::Seed> all;
    std::vector<std::pair<std::size_t, std::size_t>> ranges(order_.size()); // Of each slot, in all.
    std::vector<solve::Seed> terms;
    std::vector<solve::Link> links;
    for (const std::size_t slot : order_) {
        const auto own = std::equal_range(seeds.begin(), seeds.end(), solve::Seed{slot}, by_slot);
        terms.assign(own.first, own.second);
        links.clear();
        if (std::isnan(instance.given[slot])) {
            defaults.add_links(slot, 1, links);
        }
        for (const auto& [from, partial] : links) {
            for (std::size_t k = ranges[from].first; k < ranges[from].second; ++k) {
                const bool moves = partial != 0 && all[k].weight != 0;
                terms.push_back({slot, all[k].direction, moves ? partial * all[k].weight : 0});
            }
        }
        std::ranges::sort(terms, {}, &solve::Seed::direction);
        const std::size_t first = all.size();
        for (const solve::Seed& term : terms) {
            if (all.size() > first && all.back().direction == term.direction) {
                all.back().weight += term.weight;
            } else {
                all.push_back(term);
            }
        }
        ranges[slot] = {first, all.size()};
    }
    return all;
}

const solve::Derivatives& Slopes::derivatives(std::span<const solve::Seed> seeds) const {
    std::vector<bool> varied(compiled_.state_slot());
    for (const solve::Seed& seed : seeds) {
        if (seed.slot < varied.size()) {
            varied[seed.slot] = true;
        }
    }
    const std::lock_guard guard(compiled_.problem().workshop().lock);
    return derivatives_.try_emplace(varied, compiled_.problem(), varied).first->second;
}

std::vector<std::string> names_to_vary(const Compiled& compiled,
                                       const std::vector<std::string>& wanted) {
    std::vector<std::string> names;
    for (const std::string& name : wanted) {
        const std::string suffix = name.ends_with("(0)") ? "(0)" : "";
        std::vector<std::string> known;
        const auto add_all = [&](const auto& items) {
            for (const auto& item : items) {
                known.push_back(item.name);
            }
        };
        if (!compiled.slot_of(name)) {
            suffix.empty() ? add_all(compiled.written().inputs)
                           : add_all(compiled.written().variables);
        }
        const std::vector<std::size_t> elements =
            text::find_elements(name.substr(0, name.size() - suffix.size()), known);
        for (const std::size_t k : elements) {
            names.push_back(known[k] + suffix);
        }
        if (elements.empty()) {
            names.push_back(name);
        }
    }
    return names;
}

std::vector<std::size_t> slots_to_vary(const Compiled& compiled,
                                       const std::vector<std::string>& names) {
    std::vector<std::size_t> slots;
    std::vector<bool> taken(compiled.slots());
    for (const std::string& name : names) {
        const std::optional<std::size_t> slot = compiled.slot_of(name);
        if (!slot) {
            refuse_to_vary(compiled.written(), name);
        }
        if (taken[*slot]) {
            throw ModelError(fmt::format("the sensitivity to '{}' is asked for twice", name));
        }
        taken[*slot] = true;
        slots.push_back(*slot);
    }
    return slots;
}

} // namespace odewire::run
