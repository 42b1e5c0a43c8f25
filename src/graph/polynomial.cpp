#include "graph/polynomial.hpp"

#include <algorithm>

#include "graph/sum.hpp"
#include "graph/tape.hpp"

namespace odewire::graph {
namespace {

// Beyond these an expression stays whole, which keeps the work in proportion to the model.
constexpr std::size_t most_cross_terms = 256;
constexpr std::size_t most_factors = 24;
constexpr int highest_power = 200;
/// Up to this, a number is more likely a stoichiometry than a rate constant.
constexpr double largest_whole_number = 100;

void collect(Polynomial& terms) {
    std::stable_sort(terms.begin(), terms.end(),
                     [](const Term& a, const Term& b) { return a.factors < b.factors; });
    Polynomial collected;
    for (std::size_t first = 0, end = 0; first < terms.size(); first = end) {
        Sum<double> sum;
        for (end = first; end < terms.size() && terms[end].factors == terms[first].factors; ++end) {
            sum.add(terms[end].coefficient);
        }
        if (sum.net(2 * std::numeric_limits<double>::epsilon()) != 0) {
            collected.push_back({sum.value, std::move(terms[first].factors), terms[first].origin});
        }
    }
    terms = std::move(collected);
}

Term times(const Term& a, const Term& b, Id origin) {
    Term result{a.coefficient * b.coefficient, a.factors,
                a.factors.empty() ? b.origin : (b.factors.empty() ? a.origin : origin)};
    for (const Factor& factor : b.factors) {
        const auto place = std::find_if(result.factors.begin(), result.factors.end(),
                                        [&](const Factor& old) { return old.base >= factor.base; });
        if (place == result.factors.end() || place->base != factor.base) {
            result.factors.insert(place, factor);
        } else if (place->power += factor.power; place->power == 0) {
            result.factors.erase(place);
        }
    }
    return result;
}

bool is_unwieldy(const Term& term) {
    const auto high = [](const Factor& factor) { return std::abs(factor.power) > highest_power; };
    return term.factors.size() > most_factors ||
           std::any_of(term.factors.begin(), term.factors.end(), high);
}

Polynomial whole(Id id) {
    return {{1, {{id, 1}}, id}};
}

Polynomial multiplied(Polynomial a, Polynomial b, Id origin) {
    collect(a);
    collect(b);
    if (std::min(a.size(), b.size()) > 1 && a.size() * b.size() > most_cross_terms) {
        return whole(origin);
    }
    Polynomial result;
    for (const Term& left : a) {
        for (const Term& right : b) {
            result.push_back(times(left, right, origin));
        }
    }
    return std::any_of(result.begin(), result.end(), is_unwieldy) ? whole(origin) : result;
}

/// Moves the shorter list, so that a long sum costs its length.
Polynomial added(Polynomial a, Polynomial b) {
    if (a.size() < b.size()) {
        std::swap(a, b);
    }
    a.insert(a.end(), std::make_move_iterator(b.begin()), std::make_move_iterator(b.end()));
    return a;
}

Polynomial negated(Polynomial terms) {
    for (Term& term : terms) {
        term.coefficient = -term.coefficient;
    }
    return terms;
}

Polynomial raised(Polynomial base, Id base_id, int power, Id origin) {
    collect(base);
    if (base.size() != 1 && power >= 0 && power <= 8) {
        Polynomial result{{1, {}, origin}};
        for (int k = 0; k < power; ++k) {
            result = multiplied(std::move(result), base, origin);
        }
        return result;
    }
    Term term = base.size() == 1 ? base[0] : whole(base_id)[0];
    term.coefficient = std::pow(term.coefficient, power);
    term.origin = origin;
    for (Factor& factor : term.factors) {
        factor.power *= power;
    }
    std::erase_if(term.factors, [](const Factor& factor) { return factor.power == 0; });
    return is_unwieldy(term) ? whole(origin) : Polynomial{term};
}

class Expansion {
public:
    Expansion(Graph& graph, std::span<const Id> roots, Numbers kind)
        : graph_(graph), numeric_(kind.inputs != nullptr), whole_(kind.whole),
          values_(graph.size()), uses_(graph.size()), expanded_(graph.size()) {
        const std::vector<Id> order = graph.reachable(roots);
        std::vector<Id> numbers;
        std::copy_if(order.begin(), order.end(), std::back_inserter(numbers),
                     [&](Id id) { return is_number(id); });
        std::vector<double> memory = numeric_ ? *kind.inputs : std::vector<double>();
        const std::vector<double> values = evaluate(graph, numbers, {.input = memory.data()});
        for (std::size_t k = 0; k < numbers.size(); ++k) {
            values_[numbers[k]] = values[k];
        }

        for (const Id root : roots) {
            ++uses_[root];
        }
        for (auto id = order.rbegin(); id != order.rend(); ++id) {
            for (const Id operand : uses_[*id] > 0 ? expanded_operands(*id) : std::vector<Id>()) {
                ++uses_[operand];
            }
        }
        for (const Id id : order) {
            if (uses_[id] > 0) {
                expanded_[id] = expand_node(id);
            }
            if (uses_[id] > 1) {
                collect(expanded_[id]);
            }
        }
    }

    /// The last user takes the terms without a copy.
    Polynomial take(Id id) { return --uses_[id] == 0 ? std::move(expanded_[id]) : expanded_[id]; }

private:
    bool is_number(Id id) const {
        return numeric_ ? !graph_.uses(id, moving) : graph_.is_constant(id);
    }

    std::vector<Id> expanded_operands(Id id) const {
        const Node node = graph_[id];
        switch (is_number(id) ? Op::constant : node.op) {
        case Op::neg:
            return {node.a};
        case Op::add:
        case Op::sub:
        case Op::mul:
        case Op::div:
            return {node.a, node.b};
        case Op::fma:
            return {node.a, node.b, node.c};
        case Op::pow: {
            const double power = is_number(node.b) ? values_[node.b] : std::nan("");
            const bool whole_power = power == std::floor(power) && std::abs(power) <= highest_power;
            return whole_power ? std::vector{node.a} : std::vector<Id>();
        }
        case Op::select:
            if (is_number(node.a)) {
                return {values_[node.a] != 0 ? node.b : node.c};
            }
            return {node.b, node.c};
        default:
            return {};
        }
    }

    Polynomial expand_node(Id id) {
        if (is_number(id)) {
            const double size = std::abs(values_[id]);
            if (whole_ && (size != std::floor(size) || size > largest_whole_number)) {
                return {{std::copysign(1.0, values_[id]), {{graph_.constant(size), 1}}, id}};
            }
            return {{values_[id], {}, id}};
        }
        std::vector<Polynomial> p;
        for (const Id operand : expanded_operands(id)) {
            p.push_back(take(operand));
        }
        const Node node = graph_[id];
        switch (p.empty() ? Op::symbol : node.op) {
        case Op::neg:
            return negated(std::move(p[0]));
        case Op::add:
            return added(std::move(p[0]), std::move(p[1]));
        case Op::sub:
            return added(std::move(p[0]), negated(std::move(p[1])));
        case Op::mul:
            return multiplied(std::move(p[0]), std::move(p[1]), id);
        case Op::div:
            return multiplied(std::move(p[0]), raised(std::move(p[1]), node.b, -1, id), id);
        case Op::fma:
            return added(multiplied(std::move(p[0]), std::move(p[1]), id), std::move(p[2]));
        case Op::pow:
            return raised(std::move(p[0]), node.a, static_cast<int>(values_[node.b]), id);
        case Op::select:
            if (p.size() == 1) {
                return std::move(p[0]);
            }
            return added(
                multiplied({{1, {{graph_.truth(node.a), 1}}, id}}, std::move(p[0]), id),
                multiplied({{1, {{graph_.logical_not(node.a), 1}}, id}}, std::move(p[1]), id));
        default:
            return whole(id);
        }
    }

    Graph& graph_;
    bool numeric_;
    bool whole_;
    std::vector<double> values_;
    std::vector<std::uint32_t> uses_;
    std::vector<Polynomial> expanded_;
};

Polynomial expand_within(const Graph& graph, Id id, int& budget) {
    constexpr std::size_t most_terms = 32;
    const Node node = graph[id];
    const double power =
        node.op == Op::pow && graph.is_constant(node.b) ? graph[node.b].value() : 0;
    const bool raises =
        power != 0 && power == std::floor(power) && std::abs(power) <= highest_power;
    const bool arithmetic = node.op == Op::neg || (node.op >= Op::add && node.op <= Op::div);
    if (node.op == Op::constant) {
        return {{node.value(), {}, id}};
    }
    if (!(raises || arithmetic) || --budget < 0) {
        return whole(id);
    }
    Polynomial a = expand_within(graph, node.a, budget);
    if (node.op == Op::neg || raises) {
        a = raises ? raised(std::move(a), node.a, static_cast<int>(power), id)
                   : negated(std::move(a));
    } else if (Polynomial b = expand_within(graph, node.b, budget); node.op <= Op::sub) {
        a = added(std::move(a), node.op == Op::add ? std::move(b) : negated(std::move(b)));
    } else {
        a = multiplied(std::move(a),
                       node.op == Op::mul ? std::move(b) : raised(std::move(b), node.b, -1, id),
                       id);
    }
    return a.size() > most_terms ? whole(id) : a;
}

} // namespace

Polynomial expand_top(const Graph& graph, Id root) {
    int budget = 48;
    Polynomial terms = expand_within(graph, root, budget);
    collect(terms);
    return terms;
}

Polynomial scaled(Polynomial terms, const Term& factor) {
    for (Term& term : terms) {
        term = times(term, factor, term.origin);
    }
    collect(terms);
    return terms;
}

Term inverse(Term term) {
    term.coefficient = 1 / term.coefficient;
    for (Factor& factor : term.factors) {
        factor.power = -factor.power;
    }
    return term;
}

Id build(Graph& graph, const Term& term) {
    Id product = graph.constant(term.coefficient);
    for (const Factor& factor : term.factors) {
        const Id power = graph.make(Op::pow, factor.base, graph.constant(std::abs(factor.power)));
        product = graph.make(factor.power > 0 ? Op::mul : Op::div, product, power);
    }
    return product;
}

std::vector<Polynomial> expand(Graph& graph, std::span<const Id> roots, Numbers numbers) {
    Expansion expansion(graph, roots, numbers);
    std::vector<Polynomial> result;
    for (const Id root : roots) {
        collect(result.emplace_back(expansion.take(root)));
    }
    return result;
}

} // namespace odewire::graph
