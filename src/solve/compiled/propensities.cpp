#include "solve/compiled/propensities.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "graph/rewrite.hpp"

namespace odewire::solve {
namespace {

using graph::Op;

/// Up to here, to evaluate every channel without a branch beats following the dependencies.
constexpr std::size_t most_channels_to_cruise = 24;
/// A large network has a small routine for each species, and each must repay its own compiling.
constexpr std::uint32_t patience_of_species = 400;

bool is_state(const graph::Node& node) {
    return node.op == Op::symbol && node.bank() == Bank::state;
}

/// Marks the nodes beneath the roots that move between firings.
std::vector<bool> flowing_nodes(graph::Graph& graph, std::span<const Id> roots,
                                std::span<const Id> continuous) {
    const std::vector<Id> order = graph.reachable(roots);
    std::vector<bool> flows(graph.size());
    for (const Id id : order) {
        const graph::Node node = graph[id];
        flows[id] = graph.uses(id, bit(Bank::time)) ||
                    (is_state(node) && std::ranges::binary_search(continuous, node.index()));
        for (int k = 0; k < arity(node.op); ++k) {
            flows[id] = flows[id] || flows[node.operand(k)];
        }
    }
    return flows;
}

/// A tape with its edges turned round.
class Downstream {
public:
    Downstream(const graph::Tape& tape, std::span<const std::uint32_t> channels)
        : users_(tape.nodes.size()), channels_(tape.nodes.size()), seen_by_(tape.nodes.size()) {
        for (Id id = 0; id < tape.nodes.size(); ++id) {
            const graph::Node& node = tape.nodes[id];
            for (int k = 0; k < arity(node.op); ++k) {
                users_[node.operand(k)].push_back(id);
            }
            if (is_state(node)) {
                symbols_.emplace(node.index(), id);
            }
        }
        for (std::size_t k = 0; k < channels.size(); ++k) {
            channels_[tape.roots[k]].push_back(channels[k]);
        }
    }

    /// The nodes that follow a variable, operands first. It adds their channels to the list.
    std::vector<Id> of(std::uint32_t variable, std::vector<std::uint32_t>& channels) {
        std::vector<Id> found;
        if (const auto symbol = symbols_.find(variable); symbol != symbols_.end()) {
            found.push_back(symbol->second);
        }
        for (std::size_t k = 0; k < found.size(); ++k) {
            channels.insert(channels.end(), channels_[found[k]].begin(), channels_[found[k]].end());
            for (const Id user : users_[found[k]]) {
                if (std::exchange(seen_by_[user], variable + 1) != variable + 1) {
                    found.push_back(user);
                }
            }
        }
        std::sort(found.begin(), found.end());
        std::sort(channels.begin(), channels.end());
        return found;
    }

private:
    std::vector<std::vector<Id>> users_;
    std::vector<std::vector<std::uint32_t>> channels_;
    std::vector<std::uint32_t> seen_by_;
    std::map<std::uint32_t, Id> symbols_;
};

std::vector<Id> picked(std::span<const Id> values, std::span<const std::uint32_t> places) {
    std::vector<Id> some(places.size());
    std::ranges::transform(places, some.begin(), [&](std::uint32_t k) { return values[k]; });
    return some;
}

/// In pairs, as `SumTree` adds.
Id combined(graph::Graph& graph, Op op, std::vector<Id> terms) {
    for (std::size_t gap = 1; gap < terms.size(); gap *= 2) {
        for (std::size_t k = 0; k + gap < terms.size(); k += 2 * gap) {
            terms[k] = graph.make(op, terms[k], terms[k + gap]);
        }
    }
    return terms[0];
}

/// For each channel but the last, whether the choice falls on a later one.
std::vector<Id> passed_channels(graph::Graph& graph, std::vector<Id> sums, Id choice) {
    for (std::size_t k = 1; k < sums.size(); ++k) {
        sums[k] = graph.add(sums[k - 1], sums[k]);
    }
    const Id target = graph.mul(choice, sums.back());
    sums.pop_back();
    for (Id& sum : sums) {
        sum = graph.make(Op::less_equal, sum, target);
    }
    return sums;
}

/// Each channel that is passed moves the change on from its own amount to the next one's.
Id changed(graph::Graph& graph, Id count, std::span<const double> amounts,
           std::span<const Id> passed) {
    std::vector<Id> terms{graph.add(count, graph.constant(amounts[0]))};
    for (std::size_t k = 0; k < passed.size(); ++k) {
        if (const double rise = amounts[k + 1] - amounts[k]; rise != 0) {
            terms.push_back(graph.select(passed[k], graph.constant(rise), graph.constant(0)));
        }
    }
    return combined(graph, Op::add, terms);
}

} // namespace

Propensities::Propensities(Workshop& workshop, const Lowered& lowered,
                           std::span<const Channel> channels, std::span<const Id> continuous,
                           std::vector<Id> values)
    : workshop_(&workshop), values_(std::move(values)) {
    entries_.reserve(channels.size());
    for (const Channel& channel : channels) {
        entries_.push_back({channel.changes});
    }
    sort_channels(continuous);
    find_readers(lowered.rates.size());
    find_effects(lowered, continuous);
    const auto is_idle = [](const Entry& entry) { return entry.effect == Effect::nothing; };
    if (size() <= most_channels_to_cruise && all().varying.empty() &&
        std::ranges::all_of(entries_, is_idle)) {
        const std::size_t variables = lowered.rates.size();
        cruise_ = {record_firings(1, variables), record_firings(Cruise::stride, variables)};
    }
    graph::Graph& graph = workshop.graph;
    std::vector<Id> logarithms(batch);
    for (std::size_t k = 0; k < batch; ++k) {
        logarithms[k] = graph.neg(graph.make(Op::log, graph.symbol(Bank::work, k)));
    }
    logarithms_.emplace(workshop, logarithms);
}

void Propensities::sort_channels(std::span<const Id> continuous) {
    const std::vector<bool> flows = flowing_nodes(workshop_->graph, values_, continuous);
    Readers& every = readers_.emplace_back();
    all_ = &every;
    for (std::uint32_t k = 0; k < size(); ++k) {
        (flows[values_[k]] ? every.varying : every.steady).push_back(k);
    }
    compile(every, Routine::usual_patience);
    varying_tape_ = graph::Tape(workshop_->graph, picked(values_, every.varying));
    for (std::size_t k = 0; k < every.varying.size(); ++k) {
        Entry& entry = entries_[every.varying[k]];
        entry.root = varying_tape_.roots[k];
        entry.value =
            std::make_unique<Routine>(*workshop_, std::span(&values_[every.varying[k]], 1));
    }
    for (Id id = 0; id < varying_tape_.nodes.size(); ++id) {
        const graph::Node& node = varying_tape_.nodes[id];
        const bool is_continuous =
            is_state(node) && std::ranges::binary_search(continuous, node.index());
        if ((node.banks & bit(Bank::state)) != 0 && !is_continuous) {
            every.nodes.push_back(id);
        }
    }
}

void Propensities::compile(Readers& readers, std::uint32_t patience) {
    readers.values.emplace(*workshop_, picked(values_, readers.steady), patience);
}

/// The dependency graph goes by species, so that its size is that of the propensities.
void Propensities::find_readers(std::size_t variables) {
    Downstream steady(graph::Tape(workshop_->graph, picked(values_, all().steady)), all().steady);
    Downstream varying(varying_tape_, all().varying);
    std::vector<Readers*> of_species(variables);
    for (Entry& entry : entries_) {
        std::size_t updates = 0;
        for (const auto& [species, amount] : entry.changes) {
            Readers*& readers = of_species[species];
            if (readers == nullptr) {
                readers = &readers_.emplace_back();
                steady.of(species, readers->steady);
                readers->nodes = varying.of(species, readers->varying);
                compile(*readers, patience_of_species);
            }
            if (const std::size_t count = readers->steady.size() + readers->varying.size()) {
                entry.readers.push_back(readers);
                updates += count;
            }
        }
        if (2 * updates > size()) {
            entry.readers = {&all()};
        }
    }
}

void Propensities::find_effects(const Lowered& lowered, std::span<const Id> continuous) {
    graph::Graph& graph = workshop_->graph;
    const std::vector<Id> guards = guards_of(lowered.switches);
    const std::vector<bool> flows = flowing_nodes(graph, guards, continuous);
    std::vector<Id> course = lowered.rates;
    std::ranges::transform(lowered.noise, std::back_inserter(course), &graph::NoiseTerm::value);
    std::ranges::copy_if(guards, std::back_inserter(course), [&](Id id) { return flows[id]; });
    std::vector<Effect> effects(lowered.rates.size());
    const auto mark = [&](std::span<const Id> roots, Effect effect) {
        for (const Id id : graph.reachable(roots)) {
            if (is_state(graph[id])) {
                effects[graph[id].index()] = effect;
            }
        }
    };
    mark(guards, Effect::on_guards);
    mark(course, Effect::on_course);
    for (Entry& entry : entries_) {
        for (const Channel::Change& change : entry.changes) {
            entry.effect = std::max(entry.effect, effects[change.species]);
        }
    }
}

codegen::Kernel Propensities::record_firings(std::size_t count, std::size_t variables) const {
    graph::Graph& graph = workshop_->graph;
    std::map<Id, std::vector<double>> amounts; // By a species' symbol, for each channel.
    std::map<Id, Id> counts;
    for (std::size_t k = 0; k < size(); ++k) {
        for (const auto& [species, amount] : entries_[k].changes) {
            const Id symbol = graph.state(species);
            amounts.try_emplace(symbol, size()).first->second[k] = amount;
            counts[symbol] = symbol;
        }
    }
    std::vector<Id> totals;
    std::vector<Id> all_propensities;
    std::vector<Id> all_counts{graph.constant(0)};
    Id elapsed = graph.time();
    for (std::size_t firing = 0; firing < count; ++firing) {
        const std::vector<Id> now = graph::rewrite(graph, values_, [&](Id original, Id rebuilt) {
            const auto found = counts.find(original);
            return found != counts.end() ? found->second : rebuilt;
        });
        all_propensities.insert(all_propensities.end(), now.begin(), now.end());
        totals.push_back(graph.make(Op::abs, combined(graph, Op::add, now))); // Never -0.
        const Id wait = graph.symbol(Bank::work, batch + firing);
        elapsed = graph.add(elapsed, graph.div(wait, totals.back()));
        const std::vector<Id> passed =
            passed_channels(graph, now, graph.symbol(Bank::work, firing));
        for (auto& [symbol, value] : counts) {
            all_counts.push_back(value = changed(graph, value, amounts[symbol], passed));
        }
    }
    const std::array reports{combined(graph, Op::add, totals), elapsed,
                             combined(graph, Op::min, all_propensities),
                             combined(graph, Op::min, all_counts)};
    std::vector<codegen::Store> stores = codegen::stores_to(Bank::result, reports, variables);
    for (const auto& [symbol, value] : counts) {
        stores.push_back({Bank::result, graph[symbol].index(), value});
    }
    return {graph, stores};
}

graph::Tape Propensities::tape_of(std::size_t channel) const {
    const std::lock_guard guard(workshop_->lock);
    return {workshop_->graph, {&values_[channel], 1}};
}

} // namespace odewire::solve
