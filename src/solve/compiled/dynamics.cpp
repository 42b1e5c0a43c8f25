#include "solve/compiled/dynamics.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "solve/base/layout.hpp"
#include "solve/compiled/called.hpp"
#include "solve/compiled/diffusion.hpp"
#include "solve/compiled/fuse.hpp"

namespace odewire::solve {
namespace {

using graph::Op;

/// Compiling a step costs about as much as this many steps save.
constexpr std::uint32_t attempts_before_fusing = 200;
/// A costly step spends less of its time in loops and calls, so it must be taken more often, up to
/// where compiling and saving both grow with the cost.
constexpr double attempts_per_cost = 0.5;
constexpr double most_attempts_before_fusing = 1000;
constexpr std::uint32_t interpolations_before_compiling = 50;
/// Beyond this cost straight-line code outgrows the processor's caches, and loops are as fast.
constexpr double largest_fused_step = 30'000;

double cost_of(const graph::Graph& graph, std::span<const Id> roots,
               double (*external_cost)(const graph::External&)) {
    double cost = 0;
    for (const Id id : graph.reachable(roots)) {
        const Op op = graph[id].op;
        if (op == Op::call) {
            cost += external_cost(*graph.external(graph[id].b));
        } else if ((op >= Op::sin && op <= Op::lookup) || (op >= Op::mod && op <= Op::past)) {
            cost += 40;
        } else if (op == Op::div || op == Op::sqrt) {
            cost += 6;
        } else if (graph::arity(op) > 0) {
            cost += 1;
        }
    }
    return cost;
}

} // namespace

std::vector<double> Linearisation::diagonal(std::span<const double> entries) const {
    std::vector<double> slopes(variables);
    for (std::size_t i = 0; i < variables; ++i) {
        slopes[i] = entries[pattern.diagonal(i)];
        for (std::size_t e = pattern.row_start[i + 1]; pattern.columns[--e] >= variables;) {
            if (const std::optional back = pattern.find(pattern.columns[e], i)) {
                slopes[i] += entries[e] * entries[*back];
            }
        }
    }
    return slopes;
}

Dynamics::Dynamics(Workshop& workshop, std::vector<Id> rates, Margins margins,
                   const Lowered* lowered)
    : workshop_(&workshop), rate_ids_(std::move(rates)), lowered_(lowered), margins_(margins),
      screen_(workshop, margins.all(), Routine::usual_patience, Bank::work, Outcome::edge_margin),
      external_(sole_external(workshop.graph, rate_ids_)),
      rates_(external_ != graph::none ? called_rates(workshop, external_)
                                      : Routine(workshop, rate_ids_, 0)) {
    if (lowered != nullptr && lowered->algebraic.size() + lowered->invariants.size() > 0) {
        constrained_ = lowered;
        algebraic_ = lowered->algebraic;
    }
    switched_ = screens() && !workshop.graph.is_constant(margins.switches, 0);
    has_thresholds_ = switched_ && workshop.graph.uses(margins.switches, bit(Bank::state));
    if (external_ != graph::none) {
        autonomous_ = false;
        opaque_ = true;
        rate_cost_ = call_cost(*workshop.graph.external(external_));
        return;
    }
    rate_cost_ = cost_of(workshop.graph, rate_ids_, call_cost);
    for (const Id id : workshop.graph.reachable(rate_ids_)) {
        autonomous_ = autonomous_ && !workshop.graph.uses(id, bit(Bank::time));
        opaque_ = opaque_ || workshop.graph[id].op == Op::call;
    }
}

const Constraints& Dynamics::constraints() const {
    return constraints_.get(*workshop_, [&] { return Constraints(*workshop_, *constrained_); });
}

const Diffusion& Dynamics::diffusion() const {
    return *diffusion_.get(*workshop_, [&] {
        return std::make_shared<const Diffusion>(*workshop_, *lowered_, *this);
    });
}

const graph::Tape& Dynamics::rate_tape() const {
    return rate_tape_.get(*workshop_, [&] { return graph::Tape(workshop_->graph, rate_ids_); });
}

graph::Tape Dynamics::tape_of_rate(std::size_t i) const {
    const std::lock_guard guard(workshop_->lock);
    return {workshop_->graph, {&rate_ids_[i], 1}};
}

const Linearisation& Dynamics::linearisation() const {
    return linearisation_.get(*workshop_, [&] {
        if (external_ != graph::none) {
            return called_linearisation(*workshop_, external_);
        }
        graph::Graph& graph = workshop_->graph;
        const graph::Jacobian jacobian = graph::bordered_jacobian(graph, rate_ids_);
        const std::vector<Id> slopes =
            autonomous_ ? std::vector<Id>{} : graph::derive(graph, rate_ids_, graph.time());
        std::vector<Id> values = jacobian.entries;
        values.insert(values.end(), slopes.begin(), slopes.end());
        return Linearisation{size(),
                             jacobian.pattern,
                             std::move(values),
                             Routine(*workshop_, jacobian.entries),
                             Routine(*workshop_, slopes),
                             linear::Plan(jacobian.pattern, jacobian.pattern.size() - size(),
                                          linear::Iteration::where_cheaper, algebraic_),
                             cost_of(graph, jacobian.entries, jacobian_cost)};
    });
}

double Dynamics::stiff_start_cost() const {
    return stiff_start_cost_.get(*workshop_, [&] {
        constexpr double to_derive_entry = 300;
        constexpr double to_plan_entry = 100;
        constexpr double jacobians = 2;
        constexpr double dense_factors_per_cube = 0.4; // Some ten factorisations.
        const graph::Graph& graph = workshop_->graph;
        const auto rows = static_cast<double>(size());
        const double entries = graph::forecast_entries(graph, rate_ids_);
        const double factors =
            2 * entries > rows * rows ? dense_factors_per_cube * rows * rows * rows : 0;
        if (external_ == graph::none) {
            return to_derive_entry * entries + factors;
        }
        const graph::External& external = *graph.external(external_);
        return is_too_large_to_linearise(external)
                   ? std::numeric_limits<double>::infinity()
                   : to_plan_entry * entries + jacobians * jacobian_cost(external) + factors;
    });
}

const Dynamics::FusedForms& Dynamics::forms(StepKind kind) const {
    return fused_.at(tableau_position(kind.method) + (kind.dense ? 1 : 0));
}

bool Dynamics::worth_fusing(StepKind kind) const {
    return !opaque_ && step_cost(*this, kind.method) < largest_fused_step &&
           (is_explicit(kind.method) || linearisation().plan.recordable());
}

const codegen::Kernel* Dynamics::fused(StepKind kind, std::size_t lanes) const {
    const auto& form = forms(kind).by_width.at(static_cast<std::size_t>(std::countr_zero(lanes)));
    const auto& kernel = form.get(*workshop_, [&]() -> std::optional<codegen::Kernel> {
        if (!worth_fusing(kind)) {
            return std::nullopt;
        }
        const std::vector<codegen::Store> stores = record_step(workshop_->graph, *this, kind);
        return codegen::Kernel(workshop_->graph, stores, {.lanes = lanes});
    });
    return kernel ? &*kernel : nullptr;
}

const codegen::Kernel* Dynamics::fused_if_hot(StepKind kind) const {
    const FusedForms& all = forms(kind);
    if (all.by_width[0].ready() != nullptr) {
        return fused(kind);
    }
    const std::uint32_t attempts = all.attempts.fetch_add(1, std::memory_order_relaxed);
    const bool hot = attempts >= attempts_before_fusing &&
                     attempts >= std::min(attempts_per_cost * step_cost(*this, kind.method),
                                          most_attempts_before_fusing);
    return hot ? fused(kind) : nullptr;
}

bool Dynamics::is_fused(StepKind kind) const {
    const auto& widths = forms(kind).by_width;
    return std::any_of(widths.begin(), widths.end(), [](const auto& form) {
        return form.ready() != nullptr && form.ready()->has_value();
    });
}

const codegen::Kernel* Dynamics::interpolant_if_hot(Method method) const {
    const FusedForms& all = forms({method});
    if (all.interpolant.ready() == nullptr &&
        all.interpolations.fetch_add(1, std::memory_order_relaxed) <
            interpolations_before_compiling) {
        return nullptr;
    }
    return &all.interpolant.get(*workshop_, [&] {
        return codegen::Kernel(workshop_->graph,
                               record_interpolant(workshop_->graph, *this, method), {});
    });
}

double step_cost(const Dynamics& dynamics, Method method) {
    constexpr double driver_cost = 60;
    const Tableau& tableau = tableau_of(method);
    const auto stages = static_cast<double>(tableau.b.size());
    const double sums = static_cast<double>(dynamics.size()) * (stages * stages / 2 + 10);
    const double explicit_part = driver_cost + stages * dynamics.rate_cost() + sums;
    if (tableau.is_explicit()) {
        return explicit_part;
    }
    // Solves are chains of dependent operations, so each of theirs counts double.
    const Linearisation& linear = dynamics.linearisation();
    return explicit_part + sums + linear.cost + linear.plan.factor_cost() +
           2 * stages * linear.plan.solve_cost();
}

} // namespace odewire::solve
