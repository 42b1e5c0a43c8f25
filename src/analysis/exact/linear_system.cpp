#include "analysis/exact/linear_system.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "analysis/eigen/rounding.hpp"
#include "graph/polynomial.hpp"
#include "odewire/error.hpp"
#include "show/expression.hpp"

namespace odewire::analysis {
namespace {

using graph::Op;

constexpr int highest_forcing_power = 30;
constexpr std::size_t most_forcing_terms = 1000;

Signal times(const Signal& a, const Signal& b) {
    Signal result;
    for (const Exponential& left : a) {
        for (const Exponential& right : b) {
            result.push_back({left.exponent + right.exponent, left.power + right.power,
                              left.coefficient * right.coefficient});
        }
    }
    collect_terms(result, 4 * epsilon);
    return result;
}

/// Reads functions of time as sums of exponentials. Each method gives nothing for any other.
class ForcingReader {
public:
    explicit ForcingReader(const VectorField& field)
        : graph(field.graph()), start_(field.start()) {}

    std::optional<Signal> read(const graph::Term& term) {
        Signal result{{0, 0, term.coefficient}};
        for (const graph::Factor& factor : term.factors) {
            std::optional<Signal> base = read(factor.base);
            if (base && factor.power < 0) {
                const Exponential first = base->empty() ? Exponential{} : base->front();
                base = base->size() == 1 && first.power == 0
                           ? std::optional(Signal{{-first.exponent, 0, 1.0 / first.coefficient}})
                           : std::nullopt;
            }
            if (!base || std::abs(factor.power) > highest_forcing_power) {
                return std::nullopt;
            }
            for (int k = 0; k < std::abs(factor.power) && result.size() <= most_forcing_terms;
                 ++k) {
                result = times(result, *base);
            }
        }
        return result.size() <= most_forcing_terms ? std::optional(result) : std::nullopt;
    }

    graph::Graph graph;

private:
    struct Line {
        double value = 0; ///< At the start.
        double slope = 0;
    };

    std::optional<Line> line(graph::Id id) {
        Line result;
        const std::vector<graph::Polynomial> expanded =
            expand(graph, std::span(&id, 1), {&start_.inputs});
        for (const graph::Term& term : expanded[0]) {
            const bool is_time = term.factors == std::vector{graph::Factor{graph.time(), 1}};
            if (!is_time && !term.factors.empty()) {
                return std::nullopt;
            }
            result.value += term.coefficient * (is_time ? start_.time : 1);
            result.slope += is_time ? term.coefficient : 0;
        }
        return result;
    }

    std::optional<Signal> read(graph::Id id) {
        const graph::Node node = graph[id];
        const std::optional<Line> x = line(arity(node.op) == 0 ? id : node.a);
        if (!x) {
            return std::nullopt;
        }
        // weight * exp(rate*x)
        const auto part = [](Line x, Complex rate, Complex weight) {
            return Exponential{rate * x.slope, 0, weight * std::exp(rate * x.value)};
        };
        const Complex i(0, 1);
        switch (node.op) {
        case Op::symbol:
            return Signal{{0, 0, x->value}, {0, 1, 1}};
        case Op::exp:
            return Signal{part(*x, 1, 1)};
        case Op::expm1:
            return Signal{part(*x, 1, 1), {0, 0, -1}};
        case Op::sin:
            return Signal{part(*x, i, -0.5 * i), part(*x, -i, 0.5 * i)};
        case Op::cos:
            return Signal{part(*x, i, 0.5), part(*x, -i, 0.5)};
        case Op::sinh:
            return Signal{part(*x, 1, 0.5), part(*x, -1, -0.5)};
        case Op::cosh:
            return Signal{part(*x, 1, 0.5), part(*x, -1, 0.5)};
        case Op::pow:
            if (const auto power = line(node.b); power && x->slope == 0 && x->value > 0) {
                return Signal{part(*power, std::log(x->value), 1)};
            }
            return std::nullopt;
        default:
            return std::nullopt;
        }
    }

    const Point& start_;
};

std::optional<Index> lone_variable(const graph::Graph& graph, const graph::Term& term) {
    const graph::Node only = term.factors.size() == 1 && term.factors[0].power == 1
                                 ? graph[term.factors[0].base]
                                 : graph::Node{};
    return only.op == Op::symbol && only.bank() == graph::Bank::state ? std::optional(only.index())
                                                                      : std::nullopt;
}

[[noreturn]] void refuse_term(const VectorField& field, const graph::Graph& graph, Index variable,
                              const graph::Term& term) {
    int degree = 0;
    for (const graph::Factor& factor : term.factors) {
        if (std::ranges::any_of(graph.reachable({&factor.base, 1}),
                                [&](graph::Id id) { return graph[id].op == Op::lookup; })) {
            throw ModelError(fmt::format("no closed form: {}' reads a table. Use 'run' to solve it",
                                         field.names()[variable]));
        }
        if (graph.uses(factor.base, bit(graph::Bank::state))) {
            degree += graph[factor.base].op == Op::symbol && factor.power == 1 ? 1 : 2;
        }
    }
    const std::string start =
        fmt::format("no closed form: the term {} in {}' ",
                    show::expression(field.system(), term.origin), field.names()[variable]);
    if (degree > 1) {
        throw ModelError(Advice{start, "is not linear. ", Remedy{"linearize"},
                                " gives the closed form near a steady state"});
    }
    const char* reason = degree == 1
                             ? "has a coefficient that changes with time"
                             : "is not made of polynomials, exponentials and sinusoids of time";
    throw ModelError(start + reason + ". Use 'run' to solve it");
}

} // namespace

void collect_terms(Signal& signal, double tolerance) {
    const auto rank = [](const Exponential& term) {
        return std::tuple(-term.exponent.real(), std::abs(term.exponent.imag()),
                          term.exponent.imag(), term.power);
    };
    std::sort(signal.begin(), signal.end(),
              [&](const auto& a, const auto& b) { return rank(a) < rank(b); });
    Signal collected;
    for (std::size_t first = 0, end = 0; first < signal.size(); first = end) {
        Sum<Complex> sum;
        for (end = first;
             end < signal.size() && (end == first || rank(signal[end]) == rank(signal[first]));
             ++end) {
            sum.add(signal[end].coefficient);
        }
        if (sum.net(tolerance) != 0.0) {
            collected.push_back({signal[first].exponent, signal[first].power, sum.value});
        }
    }
    signal = std::move(collected);
}

std::vector<Observed> linear_unknowns(const VectorField& field) {
    ForcingReader reader(field);
    const std::vector<graph::Polynomial> sums =
        expand(reader.graph, field.written().ids, {&field.start().inputs});
    std::vector<Observed> result;
    for (std::size_t k = 0; k < sums.size(); ++k) {
        Observed observed{field.written().names[k]};
        const auto add = [&](const graph::Term& term) {
            if (const std::optional<Index> j = lone_variable(reader.graph, term)) {
                observed.weights.emplace_back(*j, term.coefficient);
                return true;
            }
            const std::optional<Signal> signal = reader.read(term);
            std::ranges::copy(signal.value_or(Signal()), std::back_inserter(observed.offset));
            return signal.has_value();
        };
        if (std::ranges::all_of(sums[k], add)) {
            result.push_back(std::move(observed));
        }
    }
    return result;
}

LinearSystem linear_system(const VectorField& field) {
    if (!field.system().events.empty()) {
        throw ModelError(fmt::format(
            "no closed form: the event '{}' interrupts the solution. Use 'run' to solve it",
            field.system().events[0].name));
    }
    if (!field.system().algebraic.empty()) {
        throw ModelError(Advice{fmt::format("no closed form: the algebraic equation for {} could "
                                            "not be solved into a formula. ",
                                            field.names()[field.system().algebraic[0]]),
                                Remedy{"linearize"}, " gives the closed form near a steady state"});
    }
    ForcingReader reader(field);
    const std::vector<graph::Polynomial> rates =
        expand(reader.graph, field.rate_ids(), {&field.start().inputs});
    std::vector<Entry> entries;
    std::vector<Signal> forcing(rates.size());
    for (Index i = 0; i < rates.size(); ++i) {
        for (const graph::Term& term : rates[i]) {
            if (!std::isfinite(term.coefficient)) {
                throw ModelError(
                    fmt::format("{}' is not finite with these inputs", field.names()[i]));
            }
            if (const std::optional<Index> j = lone_variable(reader.graph, term)) {
                entries.push_back({i, *j, term.coefficient});
            } else if (const std::optional<Signal> signal = reader.read(term)) {
                forcing[i].insert(forcing[i].end(), signal->begin(), signal->end());
            } else {
                refuse_term(field, reader.graph, i, term);
            }
        }
        collect_terms(forcing[i], 4 * epsilon);
    }
    return {Sparse::from_entries(rates.size(), std::move(entries)), std::move(forcing),
            field.start().state};
}

} // namespace odewire::analysis
