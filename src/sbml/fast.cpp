// A fast reaction is the limit of one that is sped up without bound (Tikhonov), and is solved as
// that. Where "its rate is zero" has one regular root, the two agree to rounding. The limit also
// tells which of several roots is meant, and what happens while a rate constant is zero.
//
// The totals that the fast reactions conserve become variables of their own, the pools. So the slow
// motion never has to be recovered from a difference of huge terms.
#include "sbml/fast.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/format.h>

#include "graph/rewrite.hpp"
#include "odewire/error.hpp"
#include "run/collect.hpp"
#include "run/compiled.hpp"
#include "text/number.hpp"

namespace odewire::sbml {

namespace {

/// How much faster than written the fast reactions go, and pools are shared out faster than that.
constexpr double speed_up = 1e20;
/// A fast system that still moves after this much of its own time is not fast enough for the limit.
constexpr double settling_time = 1e-6 * speed_up;
constexpr double settled_change = 1e-6;
constexpr std::size_t most_steps_to_settle = 200'000;
constexpr double negligible_stoichiometry = 1e-10;

using Combination = std::map<std::size_t, double>;

void add_multiple(Combination& sum, double factor, const Combination& terms) {
    for (const auto& [key, value] : terms) {
        const double term = factor * value;
        if (std::abs(sum[key] += term) <= negligible_stoichiometry * std::abs(term)) {
            sum.erase(key);
        }
    }
}

/// What the fast reactions conserve, by Gaussian elimination. The last species of each total is in
/// no other, and has the coefficient 1.
std::vector<Combination> conserved_totals(const std::vector<FastSpecies>& species) {
    struct Row {
        Combination change; // By reaction.
        Combination total;  // By species.
    };
    std::map<std::size_t, Row> pivots; // By the first reaction that changes them.
    std::vector<Combination> totals;
    for (std::size_t i = 0; i < species.size(); ++i) {
        Row row{species[i].stoichiometries, {{i, 1}}};
        std::erase_if(row.change, [](const auto& entry) { return entry.second == 0; });
        while (!row.change.empty() && pivots.contains(row.change.begin()->first)) {
            const Row& pivot = pivots.at(row.change.begin()->first);
            const double factor = -row.change.begin()->second / pivot.change.begin()->second;
            add_multiple(row.change, factor, pivot.change);
            add_multiple(row.total, factor, pivot.total);
        }
        if (row.change.empty()) {
            totals.push_back(std::move(row.total));
        } else {
            const std::size_t reaction = row.change.begin()->first;
            pivots.emplace(reaction, std::move(row));
        }
    }
    return totals;
}

/// Runs a fast system until it rests. The arguments are its state, then its inputs, of which the
/// first is the model's time.
class Settler {
public:
    explicit Settler(model::System fast)
        : compiled_(std::make_shared<const run::Compiled>(std::move(fast), run::Stopwatch())) {}

    void operator()(std::span<const double> arguments, std::span<double> rest) const {
        const std::span state = arguments.first(rest.size());
        const std::span inputs = arguments.subspan(rest.size());
        const auto failure = [&](const std::string& cause) {
            return SolveError(fmt::format("the fast reactions reach no equilibrium at time {}: {}",
                                          text::rounded(inputs[0]), cause),
                              inputs[0]);
        };
        std::optional<Result> rows;
        try {
            rows = run::collect({compiled_,
                                 {inputs.begin(), inputs.end()},
                                 {state.begin(), state.end()},
                                 0,
                                 speed_up},
                                {.at = {settling_time, speed_up},
                                 .method = Method::rodas5p,
                                 .rtol = 1e-10,
                                 .limits = {.count = most_steps_to_settle}});
        } catch (const SolveError& error) {
            throw failure(std::string("on their own, ") + error.what());
        }
        const double scale =
            std::abs(std::ranges::max(state, {}, [](double x) { return std::abs(x); }));
        for (std::size_t i = 0; i < rest.size(); ++i) {
            rest[i] = rows->row(1)[i + 1];
            const double change = std::abs(rest[i] - rows->row(0)[i + 1]);
            if (change > settled_change * std::max(scale, std::abs(rest[i]))) {
                throw failure(compiled_->system().columns[i] + " keeps changing");
            }
        }
    }

private:
    std::shared_ptr<const run::Compiled> compiled_;
};

/// Where the species come to rest under these rates, with all else held still. `pools` gives the
/// value at which to hold each pool.
std::vector<Id> at_rest(model::System& system, const std::vector<FastSpecies>& species,
                        std::vector<Id> rates, const std::map<Id, Id>& pools) {
    model::System fast;
    fast.graph = system.graph;
    fast.time_name = "their own time";
    std::vector<Id> arguments;
    std::map<Id, Id> stand_ins;
    for (const FastSpecies& each : species) {
        arguments.push_back(system.graph.state(each.variable));
        stand_ins[arguments.back()] = fast.graph.state(fast.columns.size());
        fast.columns.push_back(system.variables[each.variable].name);
    }
    const auto hold = [&](Id id) {
        const auto [entry, fresh] = stand_ins.try_emplace(id);
        if (fresh) {
            arguments.push_back(pools.contains(id) ? pools.at(id) : id);
            entry->second = fast.graph.input(fast.inputs.size());
            fast.inputs.push_back({"a held value"});
        }
        return entry->second;
    };
    hold(system.graph.time());
    rates = graph::rewrite(fast.graph, rates, [&](Id original, Id rebuilt) {
        const graph::Op op = fast.graph[original].op;
        return op == graph::Op::symbol || op == graph::Op::delayed ? hold(original) : rebuilt;
    });
    for (std::size_t i = 0; i < species.size(); ++i) {
        fast.variables.push_back({fast.columns[i], rates[i]});
    }
    const Id settler = system.graph.add_external({.name = "equilibrium of the fast reactions",
                                                  .arguments = arguments.size(),
                                                  .results = species.size(),
                                                  .evaluate = Settler(std::move(fast))});
    return system.graph.call(settler, arguments);
}

/// The equilibrium is reached at once, at the start and after each event, by one more event.
void settle_at_jumps(model::System& system, std::vector<graph::Assignment> assignments) {
    graph::Graph& graph = system.graph;
    const Id unsettled = graph.input(system.inputs.size());
    system.inputs.push_back({"fast.unsettled", graph.constant(1)});
    for (model::Event& event : system.events) {
        event.action.assignments.push_back({unsettled, graph.constant(1)});
    }
    assignments.push_back({unsettled, graph.constant(0)});
    system.events.push_back({"fast reactions",
                             {.condition = graph.truth(unsettled),
                              .assignments = std::move(assignments),
                              .priority = graph.constant(std::numeric_limits<double>::max()),
                              .fires_at_start = true}});
}

} // namespace

void add_fast_reactions(model::System& system, const std::vector<FastSpecies>& species) {
    graph::Graph& graph = system.graph;
    system.has_fast_reactions = true;
    const Id faster = graph.constant(speed_up);
    std::vector<Id> rates; // In the fast system's own time.
    std::vector<Id> slow_rates;
    for (const FastSpecies& each : species) {
        rates.push_back(each.rate);
        slow_rates.push_back(system.variables[each.variable].rate);
    }
    std::map<Id, Id> pools;
    for (const Combination& total : conserved_totals(species)) {
        const std::size_t last = total.rbegin()->first;
        Id value = graph.constant(0);
        Id rate = value;
        for (const auto& [i, count] : total) {
            const Id units = species[i].weight == species[last].weight
                                 ? graph.constant(1)
                                 : graph.div(species[i].weight, species[last].weight);
            const Id share = graph.mul(graph.constant(count), units);
            value = graph.add(value, graph.mul(share, graph.state(species[i].variable)));
            rate = graph.add(rate, graph.mul(share, slow_rates[i]));
        }
        const Id pool = graph.state(system.variables.size());
        pools[pool] = value;
        system.variables.push_back({fmt::format("{}{}", pool_prefix, pools.size()), rate, value});
        rates[last] = graph.mul(faster, graph.sub(pool, value));
    }
    const std::vector<Id> rest = at_rest(system, species, rates, pools);
    std::vector<graph::Assignment> assignments;
    for (std::size_t i = 0; i < species.size(); ++i) {
        system.variables[species[i].variable].rate =
            graph.add(slow_rates[i], graph.mul(faster, rates[i]));
        assignments.push_back({graph.state(species[i].variable), rest[i]});
    }
    for (const auto& [pool, value] : pools) {
        assignments.push_back({pool, value});
    }
    settle_at_jumps(system, std::move(assignments));
}

} // namespace odewire::sbml
