#include "graph/graph.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "graph/differences.hpp"
#include "graph/reach.hpp"

namespace odewire::graph {
namespace {

/// Swapping the operands of these changes no bit, so both orders share a node.
Node in_standard_order(Node node) {
    if ((node.op == Op::add || node.op == Op::mul) && node.b < node.a) {
        std::swap(node.a, node.b);
    }
    return node;
}

Id hash_of(Node node) {
    // Symbols, results and the values of indices are asked for in order, so each run of them stays
    // within one cache line.
    const double number = node.op == Op::constant ? node.value() : 0;
    if (number >= 1 && number < 1e9 && number == static_cast<Id>(number)) {
        node = {Op::symbol, 0, none, static_cast<Id>(number)};
    }
    const Id within_run = node.op == Op::symbol || node.op == Op::result ? node.b % 8 : 0;
    node.b -= within_run;
    std::uint64_t hash = (std::uint64_t{node.a} << 32U | node.b) * 0x9E3779B97F4A7C15U;
    hash ^= (hash >> 32U) + (std::uint64_t{node.c} << 8U | static_cast<std::uint8_t>(node.op));
    hash *= 0xD6E8FEB86659FD93U;
    return static_cast<Id>(hash >> 32U) ^ within_run;
}

/// The place of the node that fits, or a free one. The index holds each node's hash after its id,
/// since in a large graph reading another node just to pass it over would miss the cache.
template <class Fits> Id& probe(std::vector<Id>& index, Id hash, Fits fits) {
    const std::size_t mask = index.size() - 1;
    std::size_t k = 2 * std::size_t{hash} & mask;
    while (index[k] != none && !(index[k + 1] == hash && fits(index[k]))) {
        k = (k + 2) & mask;
    }
    index[k + 1] = hash;
    return index[k];
}

Id newest_operand(const Node& node) {
    const int count = arity(node.op);
    return std::max({node.a, count > 1 ? node.b : 0, count > 2 ? node.c : 0});
}

bool is_opaque(Op op) {
    return op == Op::call || op == Op::result || op == Op::pair || op == Op::delayed ||
           op == Op::past;
}

} // namespace

double Series::search(double x) const {
    if (std::isnan(x)) {
        return x;
    }
    const auto segment =
        static_cast<double>(std::upper_bound(values.begin(), values.end(), x) - values.begin()) - 1;
    const auto last = static_cast<double>(values.size()) - 2;
    return last >= 0 && reach(*this).contains(x) ? std::clamp(segment, 0.0, last) : segment;
}

double Series::lookup(double index) const {
    return index >= 0 && index < static_cast<double>(values.size())
               ? values[static_cast<std::size_t>(index)]
               : std::numeric_limits<double>::quiet_NaN();
}

Id Graph::constant(double value) {
    const auto bits = std::bit_cast<std::uint64_t>(value);
    return intern({Op::constant, 0, static_cast<Id>(bits >> 32U), static_cast<Id>(bits)});
}

Id Graph::symbol(Bank bank, std::size_t index) {
    return intern({Op::symbol, bit(bank), static_cast<Id>(bank), static_cast<Id>(index)});
}

Id Graph::make(Op op, Id a, Id b, Id c) {
    Node node{op, 0, a, b, c};
    bool all_constant = !is_opaque(op);
    for (int k = 0; k < arity(op); ++k) {
        node.banks |= nodes_[node.operand(k)].banks;
        all_constant = all_constant && is_constant(node.operand(k));
    }
    if (!all_constant) {
        const Id simpler = simplify(op, a, b, c);
        return simpler != none ? simpler : intern(node);
    }
    const auto value = [&](int k) { return k < arity(op) ? nodes_[node.operand(k)].value() : 0; };
    if (op == Op::search || op == Op::lookup) {
        const Series& numbers = *series_[b];
        return constant(op == Op::search ? numbers.search(value(0)) : numbers.lookup(value(0)));
    }
    return constant(fold(op, value(0), value(1), value(2)));
}

Id Graph::simplify(Op op, Id a, Id b, Id c) {
    switch (op) {
    case Op::neg:
        return nodes_[a].op == Op::neg ? nodes_[a].a : none;
    case Op::add:
        if (nodes_[b].op == Op::neg) {
            return sub(a, nodes_[b].a);
        }
        return is_constant(a, 0) ? b : (is_constant(b, 0) ? a : none);
    case Op::sub:
        if (nodes_[b].op == Op::neg) {
            return add(a, nodes_[b].a);
        }
        return is_constant(b, 0) ? a : (is_constant(a, 0) ? neg(b) : none);
    case Op::mul:
        if (is_constant(a, -1) || is_constant(b, -1)) {
            return neg(is_constant(a) ? b : a);
        }
        return is_constant(a, 1) ? b : (is_constant(b, 1) ? a : none);
    case Op::div:
    case Op::pow:
        return is_constant(b, 1) ? a : none;
    case Op::fma:
        if (is_constant(a, 1) || is_constant(a, -1) || is_constant(b, 1) || is_constant(b, -1)) {
            return add(c, mul(a, b));
        }
        return none;
    case Op::select:
        if (is_constant(a)) {
            return is_constant(a, 0) ? c : b;
        }
        return b == c ? b : none;
    default:
        return none;
    }
}

Id& Graph::place_of(const Node& node) {
    const Node key = in_standard_order(node);
    const auto fits = [&](Id id) {
        const Node held = id == none ? key : in_standard_order(nodes_[id]);
        return held.op == key.op && held.a == key.a && held.b == key.b && held.c == key.c;
    };
    if (arity(node.op) > 0 && fits(first_user_[newest_operand(node)])) {
        return first_user_[newest_operand(node)];
    }
    if (4 * (indexed_ + 1) > index_.size()) {
        grow_index();
    }
    Id& place = probe(index_, hash_of(key), fits);
    indexed_ += place == none ? 1 : 0;
    return place;
}

Id Graph::intern(const Node& node) {
    Id& place = place_of(node);
    if (place != none) {
        return place;
    }
    const Id id = place = static_cast<Id>(nodes_.size());
    nodes_.push_back(node);
    first_user_.push_back(none);
    return id;
}

void Graph::grow_index() {
    const std::size_t size = std::max<std::size_t>(512, 2 * index_.size());
    const std::vector<Id> old = std::exchange(index_, std::vector<Id>(size, none));
    for (std::size_t k = 0; k < old.size(); k += 2) {
        if (old[k] != none) {
            probe(index_, old[k + 1], [](Id) { return false; }) = old[k];
        }
    }
}

Id Graph::truth(Id a) {
    return is_comparison(nodes_[a].op) ? a : make(Op::not_equal, a, constant(0));
}

Id Graph::add_series(std::vector<double> values) {
    series_.push_back(std::make_shared<const Series>(Series{std::move(values)}));
    return static_cast<Id>(series_.size() - 1);
}

Id Graph::interpolate(Id knots, Id samples, Id x) {
    const Id left = make(Op::search, x, knots);
    const Id right = add(left, constant(1));
    const Id x0 = make(Op::lookup, left, knots);
    const Id x1 = make(Op::lookup, right, knots);
    const Id y0 = make(Op::lookup, left, samples);
    const Id y1 = make(Op::lookup, right, samples);
    const Id rise = sub(y1, y0);
    const Id slope = div(rise, sub(x1, x0));
    return add(y0, mul(slope, sub(x, x0)));
}

Id Graph::add_external(External external) {
    externals_.push_back(std::make_shared<const External>(std::move(external)));
    jacobians_.push_back(none);
    return static_cast<Id>(externals_.size() - 1);
}

Id Graph::jacobian_of(Id external) {
    if (jacobians_[external] == none) {
        const auto function = externals_[external];
        const bool dense = function->pattern.size() == 0;
        const Id added = add_external(
            {function->name, function->arguments,
             dense ? function->results * function->arguments : function->pattern.entries(),
             function->jacobian ? function->jacobian : differences_of(function)});
        jacobians_[external] = added;
    }
    return jacobians_[external];
}

std::vector<Id> Graph::call(Id external, std::span<const Id> arguments) {
    Id list = constant(0);
    for (const Id argument : arguments) {
        list = make(Op::pair, list, argument);
    }
    const Id made = make(Op::call, list, external);
    std::vector<Id> results(externals_[external]->results);
    for (Id k = 0; k < results.size(); ++k) {
        results[k] = make(Op::result, made, k);
    }
    return results;
}

std::vector<Id> Graph::arguments(Id call) const {
    std::vector<Id> found;
    for (Id list = nodes_[call].a; nodes_[list].op == Op::pair; list = nodes_[list].a) {
        found.push_back(nodes_[list].b);
    }
    std::reverse(found.begin(), found.end());
    return found;
}

std::vector<Id> Graph::reachable(std::span<const Id> roots) const {
    // One sweep down a bit set: a node is marked before the sweep gets to it.
    std::vector<std::uint64_t> marks(nodes_.size() / 64 + 1);
    const auto mark = [&](Id id) { marks[id / 64] |= std::uint64_t{1} << (id % 64); };
    for (const Id root : roots) {
        if (root != none) {
            mark(root);
        }
    }
    std::vector<Id> found;
    for (std::size_t word = marks.size(); word-- > 0;) {
        while (marks[word] != 0) {
            const auto highest = static_cast<unsigned>(63 - std::countl_zero(marks[word]));
            marks[word] ^= std::uint64_t{1} << highest;
            found.push_back(static_cast<Id>(64 * word + highest));
            const Node& node = nodes_[found.back()];
            for (int k = 0; k < arity(node.op); ++k) {
                mark(node.operand(k));
            }
        }
    }
    std::reverse(found.begin(), found.end());
    return found;
}

} // namespace odewire::graph
