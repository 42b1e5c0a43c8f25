#include "analysis/common/vector_field.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "graph/rewrite.hpp"
#include "model/delays.hpp"
#include "odewire/error.hpp"
#include "run/collect.hpp"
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
    : instance_(family.instantiate(options, needs_state)),
      system_(instance_.system()), start_{instance_.from, instance_.state, instance_.inputs} {
    if (system_.variables.empty()) {
        throw ModelError("the model has no rate equations to analyse; add one, such as x' = -x");
    }
    model::refuse_delays(system_, "this analysis", "'steady', 'run' and 'sweep' can");
    for (const model::Variable& variable : system_.variables) {
        names_.push_back(variable.name);
        rate_ids_.push_back(variable.rate);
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
    return !jacobian_uses(graph::moving) &&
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

void VectorField::follow(const Options& options,
                         const std::function<void(const Point&)>& visit) const {
    Point point = start_;
    const auto row = [&](std::span<const double> values) {
        point.time = values[0];
        std::copy_n(values.begin() + 1, names_.size(), point.state.begin());
        for (std::size_t k = 0; k < assigned_inputs_.size(); ++k) {
            point.inputs[assigned_inputs_[k]] = values[1 + names_.size() + k];
        }
        visit(point);
    };
    run::stream(instance_, options, {.row = row},
                instance_.compiled->state_columns(assigned_inputs_));
}

/// The model with no events, and with that time in its rates. Most are so already.
std::shared_ptr<const run::Compiled> VectorField::frozen_at(double time) const {
    const auto follows_time = [&](graph::Id rate) {
        return graph().uses(rate, bit(graph::Bank::time));
    };
    if (system_.events.empty() && std::none_of(rate_ids_.begin(), rate_ids_.end(), follows_time)) {
        return instance_.compiled;
    }
    std::shared_ptr<const run::Compiled>& compiled = frozen_[time];
    if (!compiled) {
        model::System frozen = instance_.system();
        const graph::Id running = frozen.graph.time();
        const graph::Id fixed = frozen.graph.constant(time);
        const std::vector<graph::Id> rates =
            graph::rewrite(frozen.graph, rate_ids_, [&](graph::Id original, graph::Id rebuilt) {
                return original == running ? fixed : rebuilt;
            });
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
    const run::Instance frozen{frozen_at(from.time), from.inputs, from.state, 0,
                               long_run.at.back()};
    struct Enough {};
    const auto row = [&](std::span<const double> values) {
        if (!visit({values.begin() + 1, values.end()})) {
            throw Enough{};
        }
    };
    try {
        run::stream(frozen, long_run, {.row = row}, frozen.compiled->state_columns({}));
    } catch (const Enough&) {
        // The visitor has its answer.
    } catch (const Interrupted&) {
        throw;
    } catch (const SolveError&) {
        // The states until then still count.
    }
}

bool all_finite(std::span<const double> values) {
    return std::all_of(values.begin(), values.end(),
                       [](double value) { return std::isfinite(value); });
}

} // namespace odewire::analysis
