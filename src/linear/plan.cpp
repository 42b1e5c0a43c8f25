#include "linear/plan.hpp"

#include "linear/core.hpp"
#include "linear/plan_data.hpp"

namespace odewire::linear {
namespace {

// Straight-line code past these sizes outgrows the instruction cache, and loses to loops.
constexpr double most_recorded_factor_cost = 12'000;
constexpr double most_recorded_solve_cost = 3'000;

/// A large pattern that is this symmetric is a mesh, or like one.
constexpr double mesh_symmetry = 0.9;
constexpr std::size_t smallest_mesh = 300;
/// Up to this size, the bit matrices of a Markowitz order cost next to nothing.
constexpr std::size_t cheap_markowitz_limit = 4096;
/// With fewer updates for each entry, the factors hold no dense blocks to speak of.
constexpr double thin_factors = 6;
/// With more updates for each of the Jacobian's entries, iterating is cheaper. A cube gets there at
/// some ten thousand points, and a square only at millions.
constexpr double most_updates_per_entry = 10'000;
/// For each of the Jacobian's entries.
constexpr double incomplete_factor_cost = 10;
constexpr double usual_iterations = 8;

bool fits_in_code(const Fill& fill) {
    return fill.solve_cost() <= most_recorded_solve_cost &&
           fill.factor_cost() <= most_recorded_factor_cost;
}

/// For one solve and its share of a factorisation, as straight-line code. A processor starts two
/// multiply-adds in a cycle, and each takes four.
double recorded_cycles(const Fill& fill) {
    return (fill.solve_cost() + fill.factor_cost() / 8) / 2 +
           4 * static_cast<double>(fill.solve_depth());
}

Fill best_fill(const graph::Pattern& pattern, Order order) {
    Fill best(pattern, std::move(order));
    if (!fits_in_code(best)) {
        best.split_off_dense_block();
        return best;
    }
    for (const Index depth_weight : {1, 4}) {
        Fill shallow(pattern, markowitz_order(pattern, depth_weight));
        if (fits_in_code(shallow) && recorded_cycles(shallow) < recorded_cycles(best)) {
            best = std::move(shallow);
        }
    }
    return best;
}

Layout best_layout(const graph::Pattern& pattern, Iteration iteration) {
    if (pattern.size() < smallest_mesh) {
        return best_fill(pattern, markowitz_order(pattern, 0));
    }
    const Core core(pattern);
    const std::size_t size = core.pattern().size();
    const bool mesh = size >= smallest_mesh && symmetry(core.pattern()) >= mesh_symmetry;
    if (mesh || size > cheap_markowitz_limit) {
        const MinimumDegree symmetric(core.pattern());
        if (iteration == Iteration::where_cheaper &&
            symmetric.updates > most_updates_per_entry * static_cast<double>(pattern.entries())) {
            return NoFill{symmetric.entries, symmetric.updates};
        }
        const bool thin = symmetric.updates < thin_factors * symmetric.entries;
        const bool heavy = !thin && (mesh || size > markowitz_limit);
        // Fronts mirror the entries outside the core too, so those must be the lesser part.
        if (heavy && size > pattern.size() / 2) {
            return Fronts(pattern,
                          size == pattern.size() ? symmetric.order : MinimumDegree(pattern).order);
        }
        if (thin || heavy) {
            return best_fill(pattern, core.complete(symmetric.order));
        }
    }
    return best_fill(pattern, core.complete(markowitz_order(core.pattern(), 0)));
}

} // namespace

Plan::Data::Data(const graph::Pattern& jacobian, std::size_t border, Iteration iteration,
                 std::span<const Index> algebraic)
    : pattern(jacobian), variables(jacobian.size() - border), shifted(variables, 1),
      layout(best_layout(jacobian, algebraic.empty() ? iteration : Iteration::never)) {
    shifted.resize(pattern.size());
    for (const Index i : algebraic) {
        shifted[i] = 0;
    }
    const auto summarise = [&](const auto& chosen) {
        factor_cost = chosen.factor_cost();
        solve_cost = chosen.solve_cost();
        for (const Index i : chosen.order) {
            diagonal.push_back(static_cast<Index>(pattern.diagonal(i)));
        }
    };
    if (const Fill* rows = std::get_if<Fill>(&layout)) {
        summarise(*rows);
        recordable = rows->dense_size() == 0 && fits_in_code(*rows);
    } else if (const Fronts* fronts = std::get_if<Fronts>(&layout)) {
        summarise(*fronts);
    } else {
        factor_cost = incomplete_factor_cost * static_cast<double>(pattern.entries());
        solve_cost = usual_iterations * iteration_cost * static_cast<double>(pattern.entries());
    }
}

Plan::Plan(const graph::Pattern& pattern, std::size_t border, Iteration iteration,
           std::span<const std::uint32_t> algebraic)
    : data_(std::make_shared<const Data>(pattern, border, iteration, algebraic)) {}

bool Plan::iterates() const {
    return std::holds_alternative<NoFill>(data_->layout);
}

double Plan::factor_cost() const {
    return data_->factor_cost;
}

double Plan::solve_cost() const {
    return data_->solve_cost;
}

bool Plan::recordable() const {
    return data_->recordable;
}

} // namespace odewire::linear
