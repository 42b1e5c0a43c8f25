#include "solve/lower/noise.hpp"

#include <cmath>
#include <numbers>

#include "graph/rewrite.hpp"
#include "solve/base/layout.hpp"
#include "solve/base/recorded.hpp"

namespace odewire::solve {
namespace {

using graph::Bank;
using graph::Op;

graph::Jacobian slopes_by_state(graph::Graph& graph, std::span<const Id> roots) {
    return graph::gradients(graph, roots,
                            [&](Id symbol) { return graph[symbol].bank() == Bank::state; });
}

/// Calls `visit(variable, slope)` for each entry in a row of those.
template <class Visit>
void for_each_slope(const graph::Graph& graph, const graph::Jacobian& slopes, std::size_t row,
                    Visit visit) {
    for (std::size_t e = slopes.pattern.row_start[row]; e < slopes.pattern.row_start[row + 1];
         ++e) {
        visit(graph[slopes.pattern.columns[e]].index(), slopes.entries[e]);
    }
}

std::vector<Id> values_of(std::span<const graph::NoiseTerm> terms) {
    std::vector<Id> values(terms.size());
    std::ranges::transform(terms, values.begin(), &graph::NoiseTerm::value);
    return values;
}

} // namespace

bool is_root(const graph::Graph& graph, const graph::Node& node) {
    const bool is_whole =
        node.op == Op::pow && graph.is_constant(node.b) && std::fmod(graph[node.b].value(), 1) == 0;
    return node.op == Op::sqrt || node.op == Op::cbrt || (node.op == Op::pow && !is_whole);
}

std::vector<Id> variables_in(const graph::Graph& graph, std::span<const Id> roots) {
    std::vector<Id> variables;
    for (const Id id : graph.reachable(roots)) {
        if (graph[id].op == Op::symbol && graph[id].bank() == Bank::state) {
            variables.push_back(graph[id].index());
        }
    }
    return variables;
}

void separate_noise_terms(const graph::Graph& graph, std::span<const graph::NoiseTerm> terms,
                          Lowered& lowered) {
    const std::size_t variables = lowered.rates.size() - terms.size();
    lowered.noise.assign(terms.begin(), terms.end());
    lowered.shaken.resize(variables);
    for (std::size_t k = 0; k < terms.size(); ++k) {
        lowered.noise[k].value = lowered.rates[variables + k];
        lowered.noises = std::max<std::size_t>(lowered.noises, terms[k].noise + 1);
        lowered.shaken[terms[k].variable] = true;
    }
    for (std::vector<Id>* list : {&lowered.rates, &lowered.held_rates, &lowered.clocks}) {
        list->resize(variables);
    }

    std::vector<bool> shaken(graph.size());
    for (const Id id : graph.reachable(guards_of(lowered.switches))) {
        const graph::Node node = graph[id];
        shaken[id] =
            node.op == Op::symbol && node.bank() == Bank::state && lowered.shaken[node.index()];
        for (int k = 0; k < arity(node.op); ++k) {
            shaken[id] = shaken[id] || shaken[node.operand(k)];
        }
    }
    for (Switch& each : lowered.switches) {
        each.noisy = shaken[each.guard];
    }
}

std::vector<bool> reached_by_noise(const graph::Graph& graph, const Lowered& lowered) {
    std::vector<std::vector<Id>> readers(graph.size());
    std::vector<Id> roots = guards_of(lowered.switches);
    roots.insert(roots.end(), lowered.rates.begin(), lowered.rates.end());
    std::vector<std::vector<Id>> driven(graph.size()); // The variables whose rate a node is.
    std::vector<Id> symbols(lowered.rates.size(), graph::none);
    std::map<std::size_t, Id> guard_by_slot;
    for (const Switch& each : lowered.switches) {
        guard_by_slot[each.first_slot] = each.guard;
    }
    for (const Id id : graph.reachable(roots)) {
        const graph::Node node = graph[id];
        for (int k = 0; k < arity(node.op); ++k) {
            readers[node.operand(k)].push_back(id);
        }
        if (node.op == Op::symbol && node.bank() == Bank::state) {
            symbols[node.index()] = id;
        } else if (node.op == Op::symbol && node.bank() == Bank::input &&
                   guard_by_slot.contains(node.index())) {
            readers[guard_by_slot[node.index()]].push_back(id);
        }
    }
    std::vector<Id> work;
    for (Id i = 0; i < symbols.size(); ++i) {
        driven[lowered.rates[i]].push_back(i);
        if (symbols[i] != graph::none) {
            (lowered.shaken[i] ? work : readers[lowered.rates[i]]).push_back(symbols[i]);
        }
    }
    std::vector<bool> reached = lowered.shaken;
    while (!work.empty()) {
        const Id id = work.back();
        work.pop_back();
        for (const Id i : driven[id]) {
            reached[i] = true;
        }
        work.insert(work.end(), readers[id].begin(), readers[id].end());
        readers[id].clear();
    }
    return reached;
}

NoiseCalculus::NoiseCalculus(graph::Graph& graph, const Lowered& lowered)
    : graph_(graph), lowered_(lowered), rows_(lowered.rates.size()),
      slopes_(slopes_by_state(graph, values_of(lowered.noise))) {
    for (const graph::NoiseTerm& term : lowered.noise) {
        rows_[term.variable][term.noise] = term.value;
    }
    for (std::size_t k = 0; k < lowered.noise.size(); ++k) {
        for_each_slope(graph, slopes_, k, [&](Id variable, Id /*slope*/) {
            commutes_ = commutes_ &&
                        rows_[variable].size() == rows_[variable].count(lowered.noise[k].noise);
        });
    }
    for (const Id id : graph.reachable(values_of(lowered.noise))) {
        if (is_root(graph, graph[id]) && graph.uses(graph[id].a, bit(Bank::state))) {
            radicands_.push_back(graph[id].a);
        }
    }
}

void NoiseCalculus::add_to(Sparse& sums, std::uint32_t key, Id term) const {
    const auto [entry, fresh] = sums.try_emplace(key, term);
    entry->second = fresh ? term : graph_.add(entry->second, term);
}

std::vector<Id> NoiseCalculus::weighed(const std::function<Id(std::uint32_t)>& weight) const {
    std::vector<Id> sums(rows_.size(), graph_.constant(0));
    for (const auto& [variable, noise, value] : lowered_.noise) {
        sums[variable] = graph_.add(sums[variable], graph_.mul(value, weight(noise)));
    }
    return sums;
}

std::vector<Id> NoiseCalculus::times(std::size_t first) const {
    return weighed([&](std::uint32_t noise) { return graph_.symbol(Bank::work, first + noise); });
}

std::vector<Id> NoiseCalculus::along(std::span<const Id> roots,
                                     std::span<const Id> direction) const {
    return graph::derive_along(graph_, roots, [&](Id symbol) {
        const graph::Node node = graph_[symbol];
        return node.bank() == Bank::state && lowered_.shaken[node.index()] ? direction[node.index()]
                                                                           : graph::none;
    });
}

/// The second derivative along a direction, which is itself held still.
std::vector<Id> NoiseCalculus::bend(std::span<const Id> roots,
                                    std::span<const Id> direction) const {
    std::vector<Id> names(rows_.size());
    for (std::size_t i = 0; i < names.size(); ++i) {
        names[i] = graph_.symbol(Bank::name, i);
    }
    return graph::rewrite(graph_, along(along(roots, names), names), [&](Id original, Id rebuilt) {
        const graph::Node node = graph_[original];
        return node.op == Op::symbol && node.bank() == Bank::name ? direction[node.index()]
                                                                  : rebuilt;
    });
}

/// The sum over the noises of the slope of each one's column along itself.
std::vector<Id> NoiseCalculus::ito_correction() const {
    std::vector<Id> sums(rows_.size(), graph_.constant(0));
    for (std::size_t k = 0; k < lowered_.noise.size(); ++k) {
        const graph::NoiseTerm& term = lowered_.noise[k];
        for_each_slope(graph_, slopes_, k, [&](Id variable, Id slope) {
            if (const auto own = rows_[variable].find(term.noise); own != rows_[variable].end()) {
                sums[term.variable] =
                    graph_.add(sums[term.variable], graph_.mul(slope, own->second));
            }
        });
    }
    return sums;
}

// The Taylor scheme of Kloeden and Platen, Numerical Solution of Stochastic Differential Equations
// (1992), 14.2, without drift. Its double sums over the noises are slopes along two vectors: for
// twice the Levy area of noises i and j, (dW_i dB_j - dW_j dB_i)/sqrt(2) has the right moments.
std::vector<Id> NoiseCalculus::kick() const {
    const auto recorded = [&](Id id) { return Recorded{&graph_, id}; };
    const auto number = [&](double value) { return recorded(graph_.constant(value)); };
    const Recorded zero = number(0);
    const Recorded step = recorded(graph_.symbol(Bank::time, Clock::step));
    std::vector<Id> kicks = times(0);
    const std::vector<Id> spare = times(lowered_.noises);
    const std::vector<Id> own = along(kicks, kicks);
    const std::vector<Id> correction = ito_correction();
    // Random signs leave only the squares of the noises in the mean.
    const std::vector<Id> bends =
        bend(kicks, weighed([&](std::uint32_t noise) {
                 const Id increment = graph_.symbol(Bank::work, lowered_.noises + noise);
                 return commutes_ ? number(1).id
                                  : if_less(recorded(increment), zero, number(-1), number(1)).id;
             }));
    const std::vector<Id> ahead = along(spare, kicks);
    const std::vector<Id> behind = along(kicks, spare);
    const Recorded roughness = step * recorded(root_rate());
    for (std::size_t i = 0; i < kicks.size(); ++i) {
        if (own[i] == zero.id) {
            continue;
        }
        Recorded rest = number(0.5) * (recorded(own[i]) - step * recorded(correction[i]));
        if (bends[i] != zero.id) {
            rest = rest + number(0.25) * step * recorded(bends[i]);
        }
        if (!commutes_) {
            rest =
                rest + number(std::numbers::sqrt2 / 4) * (recorded(ahead[i]) - recorded(behind[i]));
        }
        // Within a step's reach of a root's edge the series diverges. Its first term has no bias.
        rest = radicands_.empty() ? rest : if_less(roughness, number(1), rest, zero);
        kicks[i] = graph_.add(kicks[i], rest.id);
    }
    return kicks;
}

std::vector<Id> NoiseCalculus::variances(std::span<const Id> roots) const {
    const graph::Jacobian slopes = slopes_by_state(graph_, roots);
    std::vector<Id> found(roots.size(), graph_.constant(0));
    for (std::size_t k = 0; k < roots.size(); ++k) {
        Sparse by_noise;
        for_each_slope(graph_, slopes, k, [&](Id variable, Id slope) {
            for (const auto& [noise, value] : rows_[variable]) {
                add_to(by_noise, noise, graph_.mul(slope, value));
            }
        });
        for (const auto& [noise, value] : by_noise) {
            found[k] = graph_.add(found[k], graph_.mul(value, value));
        }
    }
    return found;
}

std::vector<Id> NoiseCalculus::variances() const {
    std::vector<Id> sums(rows_.size(), graph_.constant(0));
    for (const auto& [variable, noise, value] : lowered_.noise) {
        sums[variable] = graph_.add(sums[variable], graph_.mul(value, value));
    }
    return sums;
}

// Products around a loop are free of the variables' units.
Id NoiseCalculus::feedback() const {
    std::vector<Sparse> gains(rows_.size());
    for (std::size_t k = 0; k < lowered_.noise.size(); ++k) {
        for_each_slope(graph_, slopes_, k, [&](Id variable, Id slope) {
            add_to(gains[lowered_.noise[k].variable], variable, graph_.mul(slope, slope));
        });
    }
    Recorded most{&graph_, graph_.constant(0)};
    for (std::uint32_t i = 0; i < gains.size(); ++i) {
        Id sum = graph_.constant(0);
        for (const auto& [other, gain] : gains[i]) {
            if (const auto back = gains[other].find(i); back != gains[other].end()) {
                sum = graph_.add(
                    sum, other == i ? gain : graph_.make(Op::sqrt, graph_.mul(gain, back->second)));
            }
        }
        most = greater({&graph_, sum}, most);
    }
    return most.id;
}

Id NoiseCalculus::root_rate() const {
    const std::vector<Id> gained = variances(radicands_);
    Recorded most{&graph_, graph_.constant(0)};
    for (std::size_t k = 0; k < gained.size(); ++k) {
        const Recorded u{&graph_, radicands_[k]};
        most = greater(Recorded{&graph_, gained[k]} / u / u, most);
    }
    return most.id;
}

} // namespace odewire::solve
