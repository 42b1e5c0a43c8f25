// Lowers the index to 1. Each round takes the first of these steps that gets anywhere.
#include <algorithm>

#include "graph/chain_rule.hpp"
#include "linear/matching.hpp"
#include "model/expressions.hpp"
#include "structure/elimination.hpp"
#include "structure/faults.hpp"

namespace odewire::structure {
namespace {

using graph::Op;

class IndexReduction {
public:
    explicit IndexReduction(Dae& dae) : dae_(dae), graph_(dae.graph), rows_(dae.system) {}

    void run() {
        // Each derivative of a nonlinear constraint is a few times the size of the last.
        const std::size_t most_nodes = 100 * graph_.size() + 2'000'000;
        const std::size_t most_rounds = 4 * dae_.quantities.size();
        for (std::size_t round = 0; round < most_rounds && graph_.size() < most_nodes; ++round) {
            // A chain of nonlinear definitions gives way one at a time, and is left to the blocks.
            while (8 * eliminate_highest(dae_, rows_) > dae_.residuals.size()) {
            }
            if (!solve_constraints(false) && !combine_states() && !solve_constraints(true) &&
                !differentiate_surplus()) {
                return rows_.mark_inputs();
            }
        }
        refuse_equations(*dae_.written);
    }

private:
    /// Differentiating a constraint that may jump would lose the impulse. So that waits until the
    /// states that the impulse would move have been combined, and is done only if none is left.
    bool solve_constraints(bool may_jump) {
        std::vector<bool> holds_highest(graph_.size());
        std::vector<bool> jumps(graph_.size());
        for (const Id id : graph_.reachable(dae_.residual_values())) {
            const graph::Node node = graph_[id];
            const Id q = dae_.quantity_at(id);
            holds_highest[id] = q != none && dae_.is_highest(q);
            jumps[id] = (graph::is_flat(node.op) || node.op == Op::select || node.op == Op::delayed)
                            ? graph_.uses(node.op == Op::select ? node.a : id, graph::moving)
                            : (node.op == Op::mod || node.op == Op::atan2) &&
                                  graph_.uses(id, graph::moving);
            for (int k = 0; k < arity(node.op); ++k) {
                holds_highest[id] = holds_highest[id] || holds_highest[node.operand(k)];
                jumps[id] = jumps[id] || jumps[node.operand(k)];
            }
        }
        std::vector<Id> constraints;
        for (Id k = 0; k < dae_.residuals.size(); ++k) {
            const Id value = dae_.residuals[k].value;
            if (!graph_.uses(value, bit(graph::Bank::state))) {
                refuse_equations(*dae_.written);
            }
            if (!holds_highest[value] && (may_jump || !jumps[value])) {
                constraints.push_back(k);
            }
        }
        if (constraints.empty()) {
            return false;
        }
        const std::vector<bool> drives = may_jump ? dae_.held_by(driving()) : std::vector<bool>();
        std::vector<bool> eligible(dae_.quantities.size());
        for (Id q = 0; q < eligible.size(); ++q) {
            const Id slope = dae_.quantities[q].derivative;
            eligible[q] =
                dae_.is_state(q) && (!may_jump || (dae_.is_highest(slope) && !drives[slope]));
        }
        return eliminate_states(dae_, rows_, constraints, eligible) > 0;
    }

    /// The residuals, and the rates that have been solved for.
    std::vector<Id> driving() const {
        std::vector<Id> roots = dae_.residual_values();
        for (Id q = 0; q < dae_.quantities.size(); ++q) {
            if (dae_.is_state(q)) {
                roots.push_back(dae_.quantities[dae_.quantities[q].derivative].value);
            }
        }
        return roots;
    }

    /// If y' = c*p' + f and no residual holds p', the state is y - c*p: the charge of a node, or
    /// the momentum of a train. Then p is a state only if something else reads its derivative.
    bool combine_states() {
        const std::vector<bool> in_residual = dae_.held_by(dae_.residual_values());
        const auto is_loose = [&](Id slope) {
            const Id p = slope < in_residual.size() ? dae_.quantities[slope].integral : none;
            return p != none && dae_.is_highest(slope) && !in_residual[slope] && dae_.is_state(p) &&
                   dae_.quantities[p].derivative == slope;
        };
        const auto count = static_cast<Id>(in_residual.size());
        bool any = false;
        for (Id q = 0; q < count; ++q) {
            any = any || is_loose(q);
        }
        if (!any) {
            return false;
        }
        rows_.survey(driving());
        for (Id y = 0; y < count; ++y) {
            const Id rate =
                dae_.is_state(y) ? dae_.quantities[dae_.quantities[y].derivative].value : none;
            if (rate != none && !dae_.quantities[y].pinned) {
                combine(y, rows_.row_of(rate), is_loose);
            }
        }
        dae_.substitute();
        const std::vector<bool> read = dae_.held_by(observed());
        bool changed = dae_.quantities.size() > count;
        for (Id slope = 0; slope < count; ++slope) {
            if (is_loose(slope) && !read[slope]) {
                dae_.quantities[dae_.quantities[slope].integral].derivative = none;
                dae_.quantities[slope].value = graph_.constant(0); // Nothing reads it.
                changed = true;
            }
        }
        return changed;
    }

    template <class IsLoose> void combine(Id y, Row rate, IsLoose is_loose) {
        Row moved;
        std::erase_if(rate, [&](const auto& entry) {
            const Id slope = dae_.quantity_at(entry.first);
            return is_loose(slope) &&
                   moved.emplace(graph_.state(dae_.quantities[slope].integral), entry.second)
                       .second;
        });
        if (!moved.empty()) {
            const auto w = static_cast<Id>(dae_.quantities.size());
            dae_.quantities.push_back(
                {dae_.quantities[y].name + " (combined)", Quantity::Standing::combined});
            const Id slope = dae_.derivative_of(w);
            dae_.quantities[slope].value = rows_.expression_of(rate);
            dae_.quantities[y].value = graph_.add(graph_.state(w), rows_.expression_of(moved));
        }
    }

    /// All that a run computes.
    std::vector<Id> observed() {
        std::vector<Id> roots;
        model::for_each_expression(dae_.system, false, [&](Id id) { roots.push_back(id); });
        for (const Id i : dae_.read_at_start) {
            roots.push_back(graph_.state(dae_.slopes[i]));
        }
        const std::vector<bool> used = dae_.held_by(roots);
        roots = driving();
        for (Id q = 0; q < used.size(); ++q) {
            if (used[q] || q < dae_.system.variables.size()) {
                roots.push_back(dae_.value_of(q));
            }
        }
        return roots;
    }

    /// Differentiates the residuals that outnumber the highest quantities in them, and keeps them
    /// as invariants (Pantelides, SIAM J. Sci. Stat. Comput. 9, 1988). No state is given up for
    /// them, so there is no choice of coordinates that could turn singular.
    bool differentiate_surplus() {
        const std::vector<Id> values = dae_.residual_values();
        const graph::Pattern pattern =
            incidence(dae_.graph, dae_.walker, values, [&](Id q) { return dae_.is_highest(q); });
        const std::vector<Id> surplus =
            linear::Matching(pattern, dae_.quantities.size()).surplus_rows();
        if (surplus.empty()) {
            return false;
        }
        if (dae_.invariants.empty()) {
            check_matching(*dae_.written);
        }
        std::vector<Id> roots;
        for (const Id k : surplus) {
            dae_.invariants.push_back(dae_.residuals[k]);
            roots.push_back(values[k]);
        }
        roots = dae_.differentiate(roots);
        for (std::size_t k = 0; k < surplus.size(); ++k) {
            dae_.residuals[surplus[k]].value = roots[k];
        }
        dae_.substitute();
        return true;
    }

    Dae& dae_;
    graph::Graph& graph_;
    Rows rows_;
};

} // namespace

void reduce_index(Dae& dae) {
    IndexReduction(dae).run();
}

} // namespace odewire::structure
