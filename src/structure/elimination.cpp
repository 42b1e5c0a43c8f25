#include "structure/elimination.hpp"

#include <array>
#include <cmath>
#include <numeric>
#include <queue>
#include <tuple>
#include <utility>

namespace odewire::structure {
namespace {

/// A pivot is at least this share of the others of its kind in its row. A smaller one would shoot
/// along a chain, and magnify error at each link.
constexpr double least_pivot_share = 0.9;
/// How many more entries a pivot may make than it removes. The solver's sparse factors do the rest.
constexpr std::size_t most_fill = 32;

/// A quantity inside an atom may be replaced only by a row that has no such atoms. Otherwise it
/// could come to be defined by itself.
class Elimination {
public:
    Elimination(Dae& dae, Rows& rows, std::span<const Id> residuals, std::vector<bool> candidates)
        : dae_(dae), graph_(dae.graph), algebra_(rows), candidates_(std::move(candidates)),
          columns_(candidates_.size()), entangled_(graph_.size()) {
        std::vector<Id> roots;
        for (const Id k : residuals) {
            roots.push_back(dae.residuals[k].value);
        }
        algebra_.survey(roots);
        for (const Id id : graph_.reachable(roots)) {
            entangled_[id] = column_at(id) != nullptr;
            for (int k = 0; k < arity(graph_[id].op); ++k) {
                entangled_[id] = entangled_[id] || entangled_[graph_[id].operand(k)];
            }
        }
        roots.clear();
        for (const Id k : residuals) {
            rows_.push_back({algebra_.row_of(dae.residuals[k].value), k});
            for (const auto& entry : rows_.back().entries) {
                if (Column* column = column_at(entry.first)) {
                    column->rows.push_back(static_cast<Id>(rows_.size() - 1));
                    ++column->count;
                } else {
                    roots.push_back(entry.first);
                }
            }
        }
        const std::vector<bool> held = dae.held_by(roots);
        for (std::size_t q = 0; q < columns_.size(); ++q) {
            columns_[q].in_atom = held[q];
        }
    }

    /// Takes the pivots that are `offered(residual, quantity)`, from the shortest rows first.
    template <class Offered> void run(Offered offered) {
        for (Id r = 0; r < rows_.size(); ++r) {
            enqueue(r);
        }
        while (!queue_.empty()) {
            const auto [length, r] = queue_.top();
            queue_.pop();
            rows_[r].queued = false;
            if (length < rows_[r].entries.size()) {
                enqueue(r);
            } else if (const Id atom = choose_pivot(rows_[r], offered); atom != none) {
                pivot(r, atom);
            }
        }
    }

    /// A zero that other inputs would change cannot be relied on as a pivot, so it must go.
    void drop_dormant() {
        for (Line& row : rows_) {
            std::erase_if(row.entries, [&](const auto& entry) {
                if (!entry.second.is_dormant() || !is_entangled(entry.first)) {
                    return false;
                }
                algebra_.rely_on(entry.second);
                return row.changed = true;
            });
        }
    }

    /// Writes the rows back. Returns the quantities that were solved, each with its residual.
    std::vector<std::pair<Id, Id>> finish() {
        for (const Line& row : rows_) {
            if (row.changed && !row.used) {
                dae_.residuals[row.residual].value = algebra_.expression_of(row.entries);
            }
        }
        return std::move(solved_);
    }

private:
    struct Line {
        Row entries;
        Id residual;
        bool changed = false, used = false, queued = false;
    };
    struct Column {
        std::vector<Id> rows; // Some may have lost their entry.
        std::size_t count = 0;
        bool in_atom = false;
    };

    Column* column_at(Id atom) {
        const Id q = dae_.quantity_at(atom);
        return q != none && candidates_[q] ? &columns_[q] : nullptr;
    }
    bool is_entangled(Id atom) const { return atom < entangled_.size() && entangled_[atom]; }

    void enqueue(Id r) {
        if (!rows_[r].used && !std::exchange(rows_[r].queued, true)) {
            queue_.emplace(rows_[r].entries.size(), r);
        }
    }

    template <class Offered> Id choose_pivot(const Line& row, Offered offered) {
        bool is_plain = true;
        bool has_derivative = false;
        for (const auto& [atom, coefficient] : row.entries) {
            const Id q = column_at(atom) != nullptr ? dae_.quantity_at(atom) : none;
            is_plain = is_plain && (q != none || !is_entangled(atom));
            has_derivative = has_derivative || (q != none && dae_.is_highest(q) &&
                                                dae_.quantities[q].integral != none);
        }
        const auto is_derivative = [&](Id q) {
            return dae_.quantities[q].integral != none && dae_.is_highest(q);
        };
        // A nonlinear unknown is better left than swapped for a derivative.
        const auto may_pivot = [&](Id atom) {
            const Column* column = column_at(atom);
            const Id q = dae_.quantity_at(atom);
            return column != nullptr && !dae_.quantities[q].pinned &&
                   (!column->in_atom || (is_plain && (!has_derivative || is_derivative(q))));
        };
        std::array<double, 2> largest{};
        for (const auto& [atom, coefficient] : row.entries) {
            if (may_pivot(atom)) {
                double& of_kind = largest[is_derivative(dae_.quantity_at(atom)) ? 1 : 0];
                of_kind = std::max(of_kind, std::abs(coefficient.actual));
            }
        }
        const std::size_t length = row.entries.size();
        std::optional<std::tuple<Quantity::Standing, std::size_t, Id>> best;
        for (const auto& [atom, coefficient] : row.entries) {
            const Id q = dae_.quantity_at(atom);
            if (!may_pivot(atom) || !offered(row.residual, q) || coefficient.is_dormant() ||
                (std::abs(coefficient.actual) <
                     least_pivot_share * largest[is_derivative(q) ? 1 : 0] &&
                 dae_.quantities[q].standing != Quantity::Standing::tracker)) {
                continue;
            }
            const std::size_t count = columns_[q].count;
            const std::tuple score{dae_.quantities[q].standing, count, ~q};
            if ((length - 1) * (count - 1) <= length + count + most_fill &&
                (!best || score < *best)) {
                best = score;
            }
        }
        return best ? graph_.state(~std::get<2>(*best)) : none;
    }

    void pivot(Id r, Id atom) {
        const Id q = dae_.quantity_at(atom);
        Line& row = rows_[r];
        Row formula = std::exchange(row.entries, {});
        const Coefficient divisor = formula.extract(atom).mapped();
        algebra_.rely_on(divisor);
        row.used = true;
        for (auto& [other, coefficient] : formula) {
            coefficient = algebra_.negated_ratio(coefficient, divisor);
            if (Column* column = column_at(other)) {
                --column->count;
                column->in_atom = column->in_atom || columns_[q].in_atom;
            }
        }
        const Residual residual = dae_.residuals[row.residual];
        const Id as_written = row.changed ? none : solved_as_written(residual.value, atom);
        dae_.quantities[q].value =
            as_written != none ? as_written : algebra_.expression_of(formula);
        dae_.quantities[q].origin = residual.origin;
        solved_.emplace_back(q, row.residual);
        for (const Id other : std::exchange(columns_[q].rows, {})) {
            if (const auto entry = rows_[other].entries.extract(atom)) {
                substitute(other, entry.mapped(), formula);
            }
        }
    }

    /// `x = f` gives f itself, if f holds nothing else that could be solved for.
    Id solved_as_written(Id residual, Id atom) {
        const graph::Node node = graph_[residual];
        if (node.op != graph::Op::sub || node.a != atom) {
            return none;
        }
        const std::vector<Id> beneath = dae_.walker.beneath(graph_, {&node.b, 1});
        return std::ranges::none_of(beneath, [&](Id id) { return is_entangled(id); }) ? node.b
                                                                                      : none;
    }

    void substitute(Id r, Coefficient factor, const Row& formula) {
        for (const auto& [atom, coefficient] : formula) {
            const int change =
                algebra_.add(rows_[r].entries, atom, algebra_.product(factor, coefficient));
            if (Column* column = column_at(atom)) {
                column->count += change;
                column->rows.insert(column->rows.end(), change > 0 ? 1 : 0, r);
            }
        }
        rows_[r].changed = true;
        enqueue(r);
    }

    Dae& dae_;
    graph::Graph& graph_;
    Rows& algebra_;
    std::vector<bool> candidates_;
    std::vector<Column> columns_;
    std::vector<bool> entangled_; // For each node, whether it holds a candidate.
    std::vector<Line> rows_;
    std::vector<std::pair<Id, Id>> solved_;
    std::priority_queue<std::pair<std::size_t, Id>, std::vector<std::pair<std::size_t, Id>>,
                        std::greater<>>
        queue_;
};

} // namespace

std::size_t eliminate_highest(Dae& dae, Rows& rows) {
    std::vector<Id> all(dae.residuals.size());
    std::iota(all.begin(), all.end(), 0);
    std::vector<bool> highest(dae.quantities.size());
    for (Id q = 0; q < highest.size(); ++q) {
        highest[q] = dae.is_highest(q);
    }
    const auto is_derivative = [&](Id, Id q) { return dae.quantities[q].integral != none; };
    const auto is_own_rate = [&](Id residual, Id q) {
        const graph::Node node = dae.graph[dae.residuals[residual].value];
        return is_derivative(residual, q) && node.op == graph::Op::sub &&
               dae.quantity_at(node.a) == q &&
               dae.quantities[q].standing == Quantity::Standing::variable;
    };
    Elimination elimination(dae, rows, all, std::move(highest));
    elimination.run(is_own_rate);
    elimination.run(std::not_fn(is_derivative));
    elimination.run(is_derivative);
    elimination.drop_dormant();
    const auto solved = elimination.finish();
    for (const auto& [q, residual] : solved) {
        dae.residuals[residual].value = none;
    }
    std::erase_if(dae.residuals, [](const Residual& residual) { return residual.value == none; });
    dae.substitute();
    return solved.size();
}

std::size_t eliminate_states(Dae& dae, Rows& rows, std::span<const Id> constraints,
                             const std::vector<bool>& eligible) {
    Elimination elimination(dae, rows, constraints, eligible);
    elimination.run([](Id, Id) { return true; });
    const auto solved = elimination.finish();
    std::vector<Id> identities;
    identities.reserve(solved.size());
    for (const auto& [q, residual] : solved) {
        identities.push_back(dae.graph.sub(dae.graph.state(q), dae.quantities[q].value));
    }
    identities = dae.differentiate(identities);
    for (std::size_t k = 0; k < solved.size(); ++k) {
        dae.residuals[solved[k].second].value = identities[k];
    }
    dae.substitute();
    return solved.size();
}

} // namespace odewire::structure
