// A law is a set of weights under which each distinct term of the rates sums to zero. That is one
// linear equation for each term, and the laws are their null space.
#include "analysis/common/conservation.hpp"

#include <algorithm>
#include <queue>

#include "analysis/common/formula.hpp"
#include "analysis/eigen/pencil.hpp"
#include "analysis/eigen/rounding.hpp"
#include "graph/polynomial.hpp"
#include "graph/rewrite.hpp"

namespace odewire::analysis {
namespace {

using Row = std::vector<std::pair<Index, double>>;
using Weights = std::map<Index, double>;

constexpr Index no_pivot = ~Index{0};
constexpr double cancelled = 1e-11;
/// Elimination fills in on a large grid. After this many operations the search is given up.
constexpr std::size_t elimination_budget = 400'000'000;
constexpr std::size_t most_tidied_laws = 40;

std::vector<Row> equations_of(const std::vector<graph::Polynomial>& rates) {
    std::map<std::vector<graph::Factor>, std::size_t> numbers;
    std::vector<Row> rows;
    for (Index i = 0; i < rates.size(); ++i) {
        for (const graph::Term& term : rates[i]) {
            const std::size_t number = numbers.try_emplace(term.factors, rows.size()).first->second;
            rows.resize(numbers.size());
            rows[number].emplace_back(i, term.coefficient);
        }
    }
    std::stable_sort(rows.begin(), rows.end(),
                     [](const Row& a, const Row& b) { return a.size() < b.size(); });
    return rows;
}

/// Sparse Gaussian elimination, one equation at a time.
class Echelon {
public:
    /// A pivot is the largest entry of its row, once each is multiplied by its unknown's scale.
    explicit Echelon(Vector scales)
        : scales_(std::move(scales)), row_of_(scales_.size(), no_pivot), sums_(scales_.size()) {}

    /// False once no law can be found any more.
    bool add(const Row& equation) {
        Row rest = reduced(equation);
        const auto smaller = [&](const auto& a, const auto& b) {
            return std::abs(a.second) * scales_[a.first] < std::abs(b.second) * scales_[b.first];
        };
        if (const auto largest = std::max_element(rest.begin(), rest.end(), smaller);
            largest != rest.end()) {
            const auto [pivot, size] = *largest;
            rest.erase(largest);
            for (auto& entry : rest) {
                entry.second /= -size;
            }
            row_of_[pivot] = rows_.size();
            rows_.emplace_back(pivot, std::move(rest));
        }
        return rows_.size() < row_of_.size() && work_ < elimination_budget;
    }

    std::vector<Index> pivots() const {
        std::vector<Index> result;
        for (const auto& row : rows_) {
            result.push_back(row.first);
        }
        return result;
    }

    /// One law for each unknown that no equation fixes.
    std::vector<Law> null_space() const {
        std::vector<Law> laws;
        std::vector<Weights> in_laws(row_of_.size());
        for (Index i = 0; i < row_of_.size(); ++i) {
            if (row_of_[i] == no_pivot) {
                in_laws[i][laws.size()] = 1;
                laws.push_back({{{i, 1}}});
            }
        }
        for (auto row = rows_.rbegin(); row != rows_.rend(); ++row) {
            std::map<Index, Sum<double>> sums;
            for (const auto& [other, factor] : row->second) {
                for (const auto& [law, weight] : in_laws[other]) {
                    sums[law].add(factor * weight);
                }
            }
            for (const auto& [law, sum] : sums) {
                if (sum.net(cancelled) != 0) {
                    in_laws[row->first][law] = laws[law].weights[row->first] = sum.value;
                }
            }
        }
        return laws;
    }

private:
    Row reduced(const Row& equation) {
        std::priority_queue<Index, std::vector<Index>, std::greater<>> pending;
        std::vector<Index> touched;
        const auto accumulate = [&](const Row& row, Sum<double> factor) {
            work_ += row.size();
            for (const auto& [i, value] : row) {
                if (sums_[i].size == 0 && row_of_[i] != no_pivot) {
                    pending.push(row_of_[i]);
                } else if (sums_[i].size == 0) {
                    touched.push_back(i);
                }
                // A factor that has nearly cancelled carries the rounding of its terms.
                sums_[i].add(factor.value * value);
                sums_[i].size =
                    std::max(sums_[i].size, std::min(std::abs(value), 1.0) * factor.size);
            }
        };
        accumulate(equation, {1, 0});
        while (!pending.empty()) {
            const auto& [pivot, row] = rows_[pending.top()];
            pending.pop();
            if (const Sum<double> factor = std::exchange(sums_[pivot], {});
                factor.net(cancelled) != 0) {
                accumulate(row, factor);
            }
        }
        Row rest;
        for (const Index i : touched) {
            if (const double value = std::exchange(sums_[i], {}).net(cancelled); value != 0) {
                rest.emplace_back(i, value);
            }
        }
        return rest;
    }

    Vector scales_;
    /// Each pivot in terms of unknowns that are later or free.
    std::vector<std::pair<Index, Row>> rows_;
    std::vector<Index> row_of_;
    std::vector<Sum<double>> sums_;
    std::size_t work_ = 0;
};

/// Elimination forgives more than rounding, so a slow leak beside a fast exchange is caught here.
bool holds(const Law& law, const std::vector<graph::Polynomial>& rates) {
    std::map<std::vector<graph::Factor>, Sum<double>> change;
    for (const auto& [i, weight] : law.weights) {
        for (const graph::Term& term : rates[i]) {
            change[term.factors].add(weight * term.coefficient);
        }
    }
    const double tolerance = epsilon * static_cast<double>(4 + 2 * law.weights.size());
    return std::all_of(change.begin(), change.end(),
                       [&](const auto& term) { return term.second.net(tolerance) == 0; });
}

std::vector<Law> laws_of(const std::vector<graph::Polynomial>& rates) {
    Echelon echelon(Vector(rates.size(), 1));
    for (const Row& equation : equations_of(rates)) {
        if (!echelon.add(equation)) {
            return {};
        }
    }
    std::vector<Law> laws = echelon.null_space();
    std::erase_if(laws, [&](const Law& law) { return !holds(law, rates); });
    return laws;
}

/// With numbers for the inputs, but for those that events assign: a law must outlast those.
std::vector<graph::Polynomial> rates_in_numbers(graph::Graph& graph, const VectorField& field) {
    const Vector& inputs = field.start().inputs;
    if (field.assigned_inputs().empty()) {
        return expand(graph, field.rate_ids(), {&inputs});
    }
    return expand(graph,
                  graph::rewrite(graph, field.rate_ids(), [&](graph::Id id, graph::Id rebuilt) {
                      const graph::Node node = graph[id];
                      const bool is_fixed =
                          node.op == graph::Op::symbol && node.bank() == graph::Bank::input &&
                          !std::ranges::binary_search(field.assigned_inputs(), node.index());
                      return is_fixed ? graph.constant(inputs[node.index()]) : rebuilt;
                  }));
}

/// Fewer negative weights are better, and then fewer weights.
std::pair<long, std::size_t> untidiness(const Weights& weights) {
    return {
        std::count_if(weights.begin(), weights.end(), [](const auto& w) { return w.second < 0; }),
        weights.size()};
}

/// Adds the multiple of `other` that removes one variable, if that makes the law tidier.
bool improve(Weights& law, const Weights& other) {
    double tried = 0;
    for (const auto& [variable, weight] : other) {
        const auto shared = law.find(variable);
        if (shared == law.end() || -shared->second / weight == tried) {
            continue;
        }
        tried = -shared->second / weight;
        Weights candidate = law;
        for (const auto& [i, value] : other) {
            if (std::abs(candidate[i] += tried * value) <= cancelled * std::abs(tried * value)) {
                candidate.erase(i);
            }
        }
        if (untidiness(candidate) < untidiness(law)) {
            law = std::move(candidate);
            return true;
        }
    }
    return false;
}

void tidy(std::vector<Law>& laws) {
    for (bool changed = laws.size() <= most_tidied_laws; std::exchange(changed, false);) {
        for (Law& law : laws) {
            for (const Law& other : laws) {
                changed = (&law != &other && improve(law.weights, other.weights)) || changed;
            }
        }
    }
    for (Law& law : laws) {
        double smallest = infinity;
        for (const auto& entry : law.weights) {
            smallest = std::min(smallest, std::abs(entry.second));
        }
        const double unit = std::copysign(smallest, law.weights.begin()->second);
        for (auto& entry : law.weights) {
            entry.second = snapped(entry.second / unit, 1e-14 * std::abs(entry.second / unit));
        }
    }
}

} // namespace

double Law::total(const Vector& state) const {
    Sum<double> sum;
    for (const auto& [i, weight] : weights) {
        sum.add(weight * state[i]);
    }
    return sum.net(epsilon);
}

std::vector<Law> conservation_laws(const VectorField& field) {
    // With rate constants as symbols the equations hold small whole numbers, however the constants
    // vary. Their values are needed too, for laws whose weights they are, such as volumes.
    graph::Graph graph = field.graph();
    std::vector<Law> laws = laws_of(expand(graph, field.rate_ids(), {.whole = true}));
    if (std::vector<Law> more = laws_of(rates_in_numbers(graph, field));
        more.size() > laws.size()) {
        laws = std::move(more);
    }
    // An algebraic equation adds only zero, so any multiple of it may take part.
    for (Law& law : laws) {
        std::erase_if(law.weights,
                      [&](const auto& weight) { return field.algebraic()[weight.first]; });
    }
    if (field.is_constrained()) {
        Echelon known(Vector(field.names().size(), 1));
        const auto is_known = [&](const Law& law) {
            const std::size_t rank = known.pivots().size();
            known.add({law.weights.begin(), law.weights.end()});
            return known.pivots().size() == rank;
        };
        std::ranges::for_each(local_laws(field, field.start()), is_known);
        std::erase_if(laws, is_known);
    }
    tidy(laws);
    return laws;
}

std::vector<Law> local_laws(const VectorField& field, const Point& point) {
    std::vector<Law> laws(field.invariant_ids().size());
    field.invariant_slopes(point).for_each(
        [&](Index i, Index j, double value) { laws[i].weights[j] = value; });
    return laws;
}

Block free_jacobian(const VectorField& field, const Point& point) {
    Pencil pencil{field.jacobian(point), field.algebraic()};
    if (const std::vector<Law> laws = local_laws(field, point); !laws.empty()) {
        const std::vector<Index> rows = redundant_variables(laws, Vector(point.state.size(), 1));
        pencil.matrix = with_rows_replaced(pencil.matrix, rows, laws);
        for (const Index row : rows) {
            pencil.algebraic[row] = true;
        }
    }
    return eliminated(pencil);
}

Sparse with_rows_replaced(const Sparse& a, const std::vector<Index>& rows,
                          const std::vector<Law>& laws) {
    std::vector<Entry> entries;
    std::vector<bool> replaced(a.size());
    for (std::size_t k = 0; k < rows.size(); ++k) {
        replaced[rows[k]] = true;
        for (const auto& [i, weight] : laws[k].weights) {
            entries.push_back({rows[k], i, weight});
        }
    }
    const graph::Pattern& pattern = a.pattern;
    for (Index i = 0; i < a.size(); ++i) {
        for (Index k = pattern.row_start[i]; k < pattern.row_start[i + 1] && !replaced[i]; ++k) {
            entries.push_back({i, pattern.columns[k], a.values[k]});
        }
    }
    return Sparse::from_entries(a.size(), std::move(entries));
}

std::vector<Index> redundant_variables(const std::vector<Law>& laws, const Vector& sizes) {
    Vector scales;
    for (const double size : sizes) {
        scales.push_back(std::isnormal(size) ? size : 1e-200);
    }
    Echelon echelon(std::move(scales));
    for (const Law& law : laws) {
        echelon.add({law.weights.begin(), law.weights.end()});
    }
    return echelon.pivots();
}

std::vector<ConservationLaw> named_laws(const std::vector<Law>& laws, const VectorField& field,
                                        const Vector& state) {
    std::vector<ConservationLaw> result;
    for (const Law& law : laws) {
        ConservationLaw& named = result.emplace_back();
        for (const auto& [i, weight] : law.weights) {
            named.weights.push_back({field.names()[i], weight});
            append_term(named.formula, weight, field.names()[i], 10);
        }
        named.total = law.total(state);
    }
    return result;
}

} // namespace odewire::analysis
