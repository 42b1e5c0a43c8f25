#include "solve/tangents/probe.hpp"

#include <utility>

#include "solve/base/failure.hpp"
#include "solve/jumps/switches.hpp"
#include "solve/lower/levels.hpp"

namespace odewire::solve {

Probe::Probe(const Problem& problem, std::size_t model_inputs, const Workspace& run)
    : problem_(problem), model_inputs_(model_inputs), run_(run),
      w_(problem.plain().dynamics(), {}, run.rtol()), mode_(&problem.plain()),
      guards_(problem.lowered().switches.size()) {}

void Probe::rejoin(const Mode& mode) {
    mode_ = &mode;
    w_.clock[Clock::time] = run_.time();
    std::copy_n(run_.now.y, w_.size, w_.now.y);
    std::copy_n(run_.now.atol, w_.size, w_.now.atol);
    w_.inputs = run_.inputs;
    note_guards();
}

void Probe::go_to(const Point& point) {
    std::copy(point.state.begin(), point.state.end(), w_.now.y);
    w_.inputs = point.inputs;
    note_guards();
}

/// After a move that changes no level.
void Probe::note_guards() {
    w_.evaluate(problem_.switches().values(), w_.time(), w_.now.y, guards_.data());
    knows_rates_ = false;
}

std::vector<double> Probe::rates_in(const Mode& mode) {
    std::vector<double> rates(w_.size);
    enter_mode(mode, w_);
    w_.rates(w_.time(), w_.now.y, rates.data());
    return rates;
}

const std::vector<double>& Probe::rates() {
    if (!std::exchange(knows_rates_, true)) {
        rates_ = rates_in(*mode_);
    }
    return rates_;
}

void Probe::assign(std::size_t event, std::span<const double> values,
                   std::span<const double> scales) {
    for (std::size_t k = 0; k < values.size(); ++k) {
        const graph::Node target = problem_.targets(event)[k];
        w_.step_memory()[target.bank()][target.index()] = values[k] * scales[k];
    }
}

/// Returns whether any had jumped.
bool Probe::follow_guards() {
    const std::vector<Switch>& switches = problem_.lowered().switches;
    earlier_guards_ = guards_;
    note_guards();
    bool jumped = false;
    for (std::size_t j = 0; j < switches.size(); ++j) {
        if (guards_[j] != earlier_guards_[j] && !std::isnan(guards_[j])) {
            w_.inputs[switches[j].first_slot] = level_at(switches[j], guards_[j]);
            jumped = true;
        }
    }
    return jumped;
}

void Probe::settle() {
    constexpr double most_error = 100; // In tolerances. A longer move is a jump.
    for (std::size_t turn = 0; turn <= guards_.size(); ++turn) {
        while (follow_guards()) {
        }
        try {
            if (w_.dynamics().algebraic().empty()) {
                return;
            }
            const bool was_near = w_.consistency().is_near_root(w_.time(), w_.now.y, most_error);
            w_.consistency().solve(w_.time(), w_.now.y);
            if (was_near) {
                break;
            }
        } catch (const Failure&) { // Halfway through a stop the equations need have no root.
            break;
        }
    }
    note_guards();
}

void Probe::apply(std::span<const Cause> causes) {
    for (const Cause& cause : causes) {
        if (!cause.event) {
            w_.inputs[cause.slot] = cause.level;
            continue;
        }
        const EventRoutines& routines = problem_.routines(*cause.event);
        std::vector<double> values(routines.values.size());
        std::vector<double> scales(values.size());
        w_.evaluate(routines.values, w_.time(), w_.now.y, values.data());
        w_.evaluate(routines.scales, w_.time(), w_.now.y, scales.data());
        assign(*cause.event, values, scales);
    }
    settle();
}

/// Adds the length of each variable's way to its size.
void Probe::drift(double time, std::vector<double>& sizes) {
    const std::vector<double>& speeds = rates();
    for (std::size_t i = 0; i < w_.size; ++i) {
        w_.now.y[i] += time * speeds[i];
        sizes[i] += std::abs(time * speeds[i]);
    }
    note_guards();
}

/// The second difference of the variables and the model's inputs, as the last cause comes late, on
/// time and early. It is 0 where it may be rounding.
std::vector<double> Probe::asymmetry(const Point& start, std::span<const Cause> causes,
                                     double gap) {
    constexpr double roundings = 1e3;
    const std::span<const Cause> others = causes.first(causes.size() - 1);
    std::vector<double> sum(w_.size + model_inputs_);
    std::vector<double> sizes(sum.size());
    for (const double lag : {gap, 0.0, -gap}) {
        go_to(start);
        drift(std::min(lag, 0.0), sizes);
        apply(lag < 0 ? causes.last(1) : others);
        drift(std::abs(lag), sizes);
        apply(lag < 0 ? others : causes.last(1));
        drift(-std::max(lag, 0.0), sizes);
        for (std::size_t k = 0; k < sum.size(); ++k) {
            const double value = k < w_.size ? w_.now.y[k] : w_.inputs[k - w_.size];
            sum[k] += lag == 0 ? -2 * value : value;
            sizes[k] += std::abs(value);
        }
    }
    for (std::size_t k = 0; k < sum.size(); ++k) {
        sum[k] = std::abs(sum[k]) > roundings * epsilon * sizes[k] ? std::abs(sum[k]) : 0;
    }
    return sum;
}

bool Probe::order_matters(const Point& start, std::span<const Cause> causes, double gap) {
    const Point here = point();
    const std::vector<double> wide = asymmetry(start, causes, gap);
    const std::vector<double> narrow = asymmetry(start, causes, gap / 4);
    go_to(here);
    for (std::size_t k = 0; k < wide.size(); ++k) {
        if (wide[k] > 0 && narrow[k] > wide[k] / 8) { // A smooth one would be a sixteenth.
            return true;
        }
    }
    return false;
}

} // namespace odewire::solve
