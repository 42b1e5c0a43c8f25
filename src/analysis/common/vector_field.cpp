#include "analysis/common/vector_field.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/common/wander.hpp"
#include "graph/rewrite.hpp"
#include "model/delays.hpp"
#include "odewire/error.hpp"
#include "run/compiled.hpp"

namespace odewire::analysis {
namespace {

constexpr int checkpoints = 45;

Vector node_values(const graph::Tape& tape, Point& point) {
    Vector values;
    tape.evaluate({&point.time, point.state.data(), point.inputs.data()}, values);
    return values;
}

Vector at_roots(const graph::Tape& tape, const Vector& values) {
    Vector result;
    result.reserve(tape.roots.size());
    for (const graph::Id root : tape.roots) {
        result.push_back(values[root]);
    }
    return result;
}

} // namespace

VectorField::VectorField(const run::Family& family, const Options& options, bool needs_state)
    : VectorField(family.instantiate(options, needs_state)) {}

VectorField::VectorField(run::Instance instance)
    : instance_(std::move(instance)), system_(instance_.system()),
      written_(system_.graph, *instance_.compiled), start_{instance_.from, instance_.state,
                                                           instance_.inputs} {
    if (system_.variables.empty()) {
        throw ModelError("the model has no rate equations to analyse; add one, such as x' = -x");
    }
    model::refuse_delays(system_, "this analysis", "'steady', 'run' and 'sweep' can");
    for (const model::Variable& variable : system_.variables) {
        names_.push_back(variable.name);
        rate_ids_.push_back(variable.rate);
        algebraic_.push_back(false);
    }
    for (const Index i : system_.algebraic) {
        algebraic_[i] = true;
    }
    if (std::vector<graph::Id> padded = invariant_ids(); !padded.empty()) {
        invariant_tape_ = graph::Tape(graph(), padded);
        padded.resize(names_.size(), system_.graph.constant(0));
        const graph::Jacobian slopes = graph::jacobian(system_.graph, padded);
        invariant_pattern_ = slopes.pattern;
        invariant_slope_tape_ = graph::Tape(graph(), slopes.entries);
    }
    std::set<Index> assigned;
    for (const model::Event& event : system_.events) {
        for (const graph::Assignment& assignment : event.action.assignments) {
            if (const graph::Node target = graph()[assignment.target];
                target.bank() == graph::Bank::input) {
                assigned.insert(target.index());
            }
        }
    }
    assigned_inputs_.assign(assigned.begin(), assigned.end());
    jacobian_ = graph::jacobian(system_.graph, rate_ids_);
    rate_tape_ = graph::Tape(graph(), rate_ids_);
    jacobian_tape_ = graph::Tape(graph(), jacobian_.entries);
}

bool VectorField::jacobian_uses(graph::BankSet banks) const {
    return std::any_of(jacobian_.entries.begin(), jacobian_.entries.end(),
                       [&](graph::Id entry) { return graph().uses(entry, banks); });
}

bool VectorField::has_constant_jacobian() const {
    return !jacobian_uses(graph::moving) && invariant_ids().empty() &&
           (assigned_inputs_.empty() || !jacobian_uses(bit(graph::Bank::input)));
}

bool VectorField::has_thresholds() const {
    using graph::Op;
    return std::any_of(rate_tape_.nodes.begin(), rate_tape_.nodes.end(), [](graph::Node node) {
        const bool switches = (node.op >= Op::abs && node.op <= Op::ceil) ||
                              (node.op >= Op::min && node.op <= Op::mod) || node.op == Op::search;
        return switches && (node.banks & bit(graph::Bank::state)) != 0;
    });
}

Vector VectorField::rates(Point point) const {
    return at_roots(rate_tape_, node_values(rate_tape_, point));
}

Vector VectorField::rate_sizes(Point point) const {
    using graph::Op;
    const Vector values = node_values(rate_tape_, point);
    Vector sizes(rate_tape_.nodes.size());
    for (std::size_t k = 0; k < sizes.size(); ++k) {
        const graph::Node& node = rate_tape_.nodes[k];
        // clang-format off
        switch (node.op) {
        case Op::neg: sizes[k] = sizes[node.a]; break;
        case Op::add:
        case Op::sub: sizes[k] = sizes[node.a] + sizes[node.b]; break;
        case Op::mul: sizes[k] = std::max(sizes[node.a] * std::abs(values[node.b]),
                                          sizes[node.b] * std::abs(values[node.a])); break;
        case Op::div: sizes[k] = sizes[node.a] / std::abs(values[node.b]); break;
        case Op::select: sizes[k] = sizes[values[node.a] != 0 ? node.b : node.c]; break;
        default: sizes[k] = std::abs(values[k]);
        }
        // clang-format on
    }
    return at_roots(rate_tape_, sizes);
}

Sparse VectorField::jacobian(Point point) const {
    return {jacobian_.pattern, at_roots(jacobian_tape_, node_values(jacobian_tape_, point))};
}

Vector VectorField::invariants(Point point) const {
    return at_roots(invariant_tape_, node_values(invariant_tape_, point));
}

Sparse VectorField::invariant_slopes(Point point) const {
    return {invariant_pattern_,
            at_roots(invariant_slope_tape_, node_values(invariant_slope_tape_, point))};
}

void VectorField::follow(const Options& options,
                         const std::function<void(const Point&)>& visit) const {
    visit_rows(instance_.compiled, start_, instance_.to, options, [&](const Point& point) {
        visit(point);
        return true;
    });
}

std::shared_ptr<const run::Compiled> VectorField::frozen_at(double time) const {
    const auto follows_time = [&](graph::Id rate) {
        return graph().uses(rate, bit(graph::Bank::time));
    };
    if (system_.events.empty() && std::ranges::none_of(rate_ids_, follows_time) &&
        std::ranges::none_of(invariant_ids(), follows_time)) {
        return instance_.compiled;
    }
    std::shared_ptr<const run::Compiled>& compiled = frozen_[time];
    if (!compiled) {
        model::System frozen = instance_.system();
        const graph::Id running = frozen.graph.time();
        const graph::Id fixed = frozen.graph.constant(time);
        const graph::Rule freeze = [&](graph::Id original, graph::Id rebuilt) {
            return original == running ? fixed : rebuilt;
        };
        frozen.invariants = graph::rewrite(frozen.graph, frozen.invariants, freeze);
        const std::vector<graph::Id> rates = graph::rewrite(frozen.graph, rate_ids_, freeze);
        for (std::size_t i = 0; i < rates.size(); ++i) {
            frozen.variables[i].rate = rates[i];
        }
        frozen.events.clear();
        compiled = std::make_shared<const run::Compiled>(std::move(frozen), run::Stopwatch());
    }
    return compiled;
}

void VectorField::settle(const Point& from, const Options& options,
                         const std::function<bool(const Vector&)>& visit) const {
    const double pace = jacobian(from).norm();
    Options long_run{
        .rtol = std::min(options.rtol, 1e-8),
        .limits = {.count = std::clamp<std::size_t>(2'000'000 / names_.size(), 3000, 100'000)},
        .progress = options.progress};
    for (int k = 0; k < checkpoints; ++k) {
        long_run.at.push_back(std::pow(4.0, k) / (std::isnormal(pace) ? pace : 1));
    }
    long_run.limits.first = 1e-6 * long_run.at[0]; // The span says nothing of the time scale here.
    try {
        visit_rows(frozen_at(from.time), {0, from.state, from.inputs}, long_run.at.back(), long_run,
                   [&](const Point& point) { return visit(point.state); });
    } catch (const Interrupted&) {
        throw;
    } catch (const SolveError&) {
        // The states until then still count.
    }
}

void heed(const Options& options, double fraction_done) {
    if (options.progress && !options.progress(fraction_done)) {
        throw Interrupted("interrupted", 0);
    }
}

} // namespace odewire::analysis
