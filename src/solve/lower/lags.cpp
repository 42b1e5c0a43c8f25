#include "solve/lower/lags.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "graph/rewrite.hpp"

namespace odewire::solve {
namespace {

/// The input behind a handle, and the derivative that has been added to it.
std::pair<std::size_t, double> split_handle(const graph::Graph& graph, Id handle) {
    double derivative = 0;
    while (graph[handle].op == graph::Op::add) {
        const graph::Node sum = graph[handle];
        const bool leads = graph.is_constant(sum.a);
        derivative += graph[leads ? sum.a : sum.b].value();
        handle = leads ? sum.b : sum.a;
    }
    return {graph[handle].index(), derivative};
}

/// Calls `visit(lag, time, derivative)` for each reading beneath the roots.
template <class Visit>
void for_each_reading(const graph::Graph& graph, std::span<const Id> roots, Lags& lags,
                      Visit visit) {
    std::unordered_map<std::size_t, std::size_t> lag_at;
    for (const Reading& reading : lags.readings) {
        lag_at.emplace(reading.slot, reading.lag);
    }
    for (const Id id : graph.reachable(roots)) {
        if (const graph::Node node = graph[id]; node.op == graph::Op::past) {
            const auto [slot, derivative] = split_handle(graph, node.b);
            if (const auto lag = lag_at.find(slot); lag != lag_at.end()) {
                visit(lags.all[lag->second], node.a, static_cast<int>(derivative));
            }
        }
    }
}

} // namespace

Lags separate_lags(graph::Graph& graph, const graph::Pasts& pasts,
                   std::span<const graph::Event> events, std::vector<Id>& roots,
                   std::size_t& input_slots) {
    Lags lags;
    if (pasts.lookbacks.empty()) {
        return lags;
    }
    lags.assigned.resize(input_slots);
    for (const graph::Event& event : events) {
        for (const graph::Assignment& assignment : event.assignments) {
            if (const graph::Node target = graph[assignment.target];
                target.bank() == graph::Bank::input) {
                lags.assigned[target.index()] = true;
            }
        }
    }
    std::unordered_map<std::size_t, std::size_t> column_at;
    for (const graph::Pasts::Recorded& each : pasts.recorded) {
        column_at.emplace(each.slot, column_at.size());
    }
    std::unordered_map<Id, std::size_t> lag_at;
    std::map<std::pair<std::size_t, std::size_t>, std::size_t> slots;
    roots = graph::rewrite(graph, roots, [&](Id /*original*/, Id rebuilt) {
        const graph::Node node = graph[rebuilt];
        if (node.op != graph::Op::past) {
            return rebuilt;
        }
        const auto [lag, is_new_lag] = lag_at.try_emplace(node.a, lags.all.size());
        if (is_new_lag) {
            lags.all.push_back(
                {node.a, graph::fixed_delay(graph, node.a, lags.assigned), input_slots++});
        }
        const auto [handle, derivative] = split_handle(graph, node.b);
        const std::size_t column = column_at.at(handle);
        const auto [slot, is_new] = slots.try_emplace({lag->second, column}, input_slots);
        if (is_new) {
            lags.readings.push_back({lag->second, column, input_slots});
            input_slots += 2;
        }
        const Id then =
            graph.make(graph::Op::past, node.a,
                       graph.add(graph.input(slot->second), graph.constant(derivative)));
        if (derivative > 0) {
            return then;
        }
        const Id guessed = graph.make(graph::Op::past, graph.time(), graph.input(slot->second + 1));
        const Id actual =
            graph.mul(graph.input(lags.all[lag->second].nearness), pasts.recorded[column].symbol);
        return graph.add(graph.sub(then, guessed), actual);
    });
    for (const Reading& reading : lags.readings) {
        if (const graph::Node symbol = graph[pasts.recorded[reading.column].symbol];
            symbol.bank() == graph::Bank::state) {
            lags.read_variables.resize(roots.size());
            lags.read_variables[symbol.index()] = true;
        }
    }
    return lags;
}

void hold_lag_times(const graph::Graph& graph, std::span<const Id> roots, Lags& lags) {
    for_each_reading(graph, roots, lags, [](Lag& lag, Id time, int) { lag.time = time; });
}

void find_smoothing(const graph::Graph& graph, std::span<const Id> rates,
                    std::span<const Id> algebraic, Lags& lags) {
    std::vector<Id> residuals(algebraic.size());
    std::ranges::transform(algebraic, residuals.begin(), [&](Id i) { return rates[i]; });
    for (const int integrations : {1, 0}) {
        for_each_reading(graph, integrations == 1 ? rates : residuals, lags,
                         [&](Lag& lag, Id, int derivative) {
                             lag.smoothing = std::min(lag.smoothing, integrations - derivative);
                         });
    }
}

} // namespace odewire::solve
