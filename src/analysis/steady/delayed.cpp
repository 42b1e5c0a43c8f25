// The roots are eigenvalues of a matrix that carries the recent past on Chebyshev points, after
// Breda, Maset and Vermiglio, SIAM J. Sci. Comput. 27 (2005). A delay that depends on the state is
// frozen at its value in the equilibrium, as Cooke and Huang show that it may be (1996).
#include "analysis/steady/delayed.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <set>

#include <fmt/format.h>

#include "analysis/modes/spectrum.hpp"
#include "graph/derive.hpp"
#include "graph/rewrite.hpp"
#include "graph/tape.hpp"
#include "model/delays.hpp"
#include "run/compiled.hpp"

namespace odewire::analysis {
namespace {

/// With N intervals, a root is resolved if its size times the longest delay is under N less these.
constexpr std::size_t spare_intervals = 16;
constexpr std::size_t fewest_intervals = 32;
constexpr std::size_t most_intervals = 200;
constexpr std::size_t most_past_points = 1200;
constexpr std::size_t fewest_modes_shown = 6;

[[noreturn]] void refuse(const model::System& system, std::string_view cause) {
    throw ModelError(fmt::format("{}: steady cannot handle delays, such as '{}', where {}; 'run' "
                                 "shows where the model settles",
                                 system.delays[0].position, system.delays[0].use, cause));
}

/// The rates as a function of the state and of further states, one for each reading of the past.
class Readings {
public:
    explicit Readings(const run::Instance& instance) : inputs_(instance.inputs) {
        system_ = instance.compiled->written();
        system_.histories.clear();
        system_ = model::resolve_delays(std::move(system_));
        graph::Graph& graph = system_.graph;
        std::vector<graph::Id> rates;
        for (const model::Variable& variable : system_.variables) {
            rates.push_back(variable.rate);
        }
        rates = graph::rewrite(graph, rates, [&](graph::Id /*original*/, graph::Id rebuilt) {
            return graph[rebuilt].op == graph::Op::past ? stand_in(graph[rebuilt]) : rebuilt;
        });
        rates.resize(rates.size() + variables_.size(), graph.constant(0));
        jacobian_ = graph::jacobian(graph, rates);
    }

    /// The variable that each reading reads.
    const std::vector<Index>& variables() const { return variables_; }

    // Where the state has always been this one.
    Vector delays(double time, const Vector& state) const {
        Vector found = evaluate(times_, time, state);
        std::ranges::transform(found, found.begin(), [&](double then) { return time - then; });
        return found;
    }
    Sparse jacobian(double time, const Vector& state) const {
        return {jacobian_.pattern, evaluate(jacobian_.entries, time, state)};
    }

private:
    graph::Id stand_in(graph::Node past) {
        graph::Graph& graph = system_.graph;
        if (graph[past.b].op != graph::Op::symbol) {
            refuse(system_, "a rate reads the past of a rate");
        }
        const graph::Id symbol = std::ranges::find(system_.pasts.recorded, graph[past.b].index(),
                                                   &graph::Pasts::Recorded::slot)
                                     ->symbol;
        if (graph[symbol].bank() != graph::Bank::state) {
            return symbol;
        }
        variables_.push_back(graph[symbol].index());
        times_.push_back(past.a);
        return graph.state(system_.variables.size() + variables_.size() - 1);
    }

    Vector evaluate(std::span<const graph::Id> roots, double time, Vector state) const {
        for (const Index variable : variables_) {
            state.push_back(state[variable]);
        }
        Vector inputs = inputs_;
        return graph::evaluate(system_.graph, roots, {&time, state.data(), inputs.data()});
    }

    model::System system_;
    Vector inputs_;
    std::vector<Index> variables_;
    std::vector<graph::Id> times_;
    graph::Jacobian jacobian_;
};

/// Polynomials on Chebyshev points, from now (point 0) back to the longest delay.
class Collocation {
public:
    Collocation(std::size_t intervals, double longest) {
        for (std::size_t k = 0; k <= intervals; ++k) {
            const double angle =
                std::numbers::pi * static_cast<double>(k) / static_cast<double>(intervals);
            times_.push_back(longest * (std::cos(angle) - 1) / 2);
            weights_.push_back((k % 2 == 0 ? 1.0 : -1.0) * (k % intervals == 0 ? 0.5 : 1));
        }
    }

    /// The share of each point in the value at a time.
    Vector value(double time) const {
        Vector shares(times_.size());
        if (const auto point = std::ranges::find(times_, time); point != times_.end()) {
            shares[point - times_.begin()] = 1;
            return shares;
        }
        double sum = 0;
        for (std::size_t k = 0; k < shares.size(); ++k) {
            sum += shares[k] = weights_[k] / (time - times_[k]);
        }
        std::ranges::transform(shares, shares.begin(), [&](double share) { return share / sum; });
        return shares;
    }

    /// The same in the slope at a point.
    Vector slope(std::size_t point) const {
        Vector shares(times_.size());
        for (std::size_t k = 0; k < shares.size(); ++k) {
            if (k != point) {
                shares[k] = weights_[k] / weights_[point] / (times_[point] - times_[k]);
                shares[point] -= shares[k];
            }
        }
        return shares;
    }

private:
    Vector times_, weights_;
};

/// A total that holds only once the delays are taken out lacks what is in transit.
void check_laws(const model::System& system, const Readings& readings, double time,
                const SteadyState& rest) {
    constexpr double rounding = 1e-9;
    Vector state = rest.values; // Moved off it, since terms may vanish just there.
    for (std::size_t i = 0; i < state.size(); ++i) {
        state[i] += (state[i] == 0 ? 1 : state[i]) * (0.1 + 0.05 * std::sin(1.0 + 2.4 * i));
    }
    const Sparse jacobian = readings.jacobian(time, state);
    for (const ConservationLaw& law : rest.conserved) {
        std::map<std::string_view, double> weights;
        for (const Weight& weight : law.weights) {
            weights[weight.variable] = weight.value;
        }
        Vector sums(jacobian.size());
        Vector sizes(jacobian.size());
        jacobian.for_each([&](Index i, Index j, double value) {
            sums[j] += weights[rest.variables[i]] * value;
            sizes[j] += std::abs(weights[rest.variables[i]] * value);
        });
        for (std::size_t j = 0; j < sums.size(); ++j) {
            if (!(std::abs(sums[j]) <= rounding * sizes[j])) {
                refuse(system, fmt::format("the level at which {} comes to rest depends on the "
                                           "whole history",
                                           law.formula));
            }
        }
    }
}

/// The variables, then the earlier points of each one that is read.
Sparse generator(const Readings& readings, const Sparse& jacobian, const Vector& delays,
                 std::size_t intervals) {
    const auto size = static_cast<Index>(jacobian.size() - delays.size());
    const Collocation collocation(intervals, std::ranges::max(delays));
    std::map<Index, Index> first_points;
    std::vector<Entry> entries;
    const auto add_row = [&](Index row, Index variable, const Vector& shares, double factor) {
        for (Index k = 0; k <= intervals; ++k) {
            entries.push_back(
                {row, k == 0 ? variable : first_points[variable] + k - 1, factor * shares[k]});
        }
    };
    Index end = size;
    for (const Index variable : readings.variables()) {
        if (first_points.try_emplace(variable, end).second) {
            for (std::size_t k = 1; k <= intervals; ++k) {
                add_row(end++, variable, collocation.slope(k), 1);
            }
        }
    }
    jacobian.for_each([&](Index i, Index j, double value) {
        if (j < size) {
            entries.push_back({i, j, value});
        } else {
            add_row(i, readings.variables()[j - size], collocation.value(-delays[j - size]), value);
        }
    });
    return Sparse::from_entries(end, std::move(entries));
}

/// The rightmost, with both of any pair, and in the order that they had.
std::vector<Mode> leading(std::vector<Mode> modes, double resolved, std::size_t count) {
    const auto growth = [](const Mode& mode) { return mode.eigenvalue.real(); };
    const auto is_spurious = [&](const Mode& mode) {
        return std::abs(mode.eigenvalue) > resolved && mode.kind == Mode::Kind::decaying;
    };
    if (!std::ranges::all_of(modes, is_spurious)) {
        std::erase_if(modes, is_spurious);
    }
    Vector growths(modes.size());
    std::ranges::transform(modes, growths.begin(), growth);
    std::ranges::sort(growths, std::greater());
    const double least = growths[std::min(count, growths.size()) - 1];
    std::erase_if(modes, [&](const Mode& mode) {
        return mode.kind == Mode::Kind::decaying && growth(mode) < least;
    });
    return modes;
}

} // namespace

run::Family undelayed(const run::Instance& instance) {
    if (instance.compiled->written().implicit) {
        refuse(instance.system(), "there are algebraic equations too");
    }
    model::System system = model::without_delays(instance.compiled->written());
    const auto number = [&](double value) {
        return std::isnan(value) ? graph::none : system.graph.constant(value);
    };
    for (std::size_t i = 0; i < system.inputs.size(); ++i) {
        system.inputs[i].value = system.graph.constant(instance.inputs[i]);
    }
    for (std::size_t i = 0; i < system.variables.size(); ++i) {
        system.variables[i].initial = number(instance.state[i]);
    }
    return {model::source_from_system(std::move(system)), {}};
}

void take_delayed_modes(const run::Instance& instance, double time, SteadyState& rest) {
    const model::System& system = instance.system();
    const Readings readings(instance);
    const Vector delays = readings.delays(time, rest.values);
    const Vector later = readings.delays(time + std::numbers::e, rest.values);
    for (std::size_t k = 0; k < delays.size(); ++k) {
        if (!(std::abs(later[k] - delays[k]) <= 1e-12 * (1 + std::abs(time) + delays[k])) ||
            delays[k] < 0) {
            refuse(system,
                   delays[k] < 0 ? "a delay is negative at rest" : "a delay varies with time");
        }
    }
    const double longest = delays.empty() ? 0 : std::ranges::max(delays);
    if (longest == 0) {
        return;
    }
    const Sparse jacobian = readings.jacobian(time, rest.values);
    if (rest.modes.empty()) {
        refuse(system, "the rates have a jump, a kink or an infinite slope at the equilibrium");
    }
    check_laws(system, readings, time, rest);

    // No root on the right of the imaginary axis is larger than the norm.
    const std::size_t read =
        std::set(readings.variables().begin(), readings.variables().end()).size();
    const std::size_t room = std::min(most_past_points / read, most_intervals);
    if (room < fewest_intervals) {
        refuse(system, fmt::format("the past of more than {} variables is read",
                                   most_past_points / fewest_intervals));
    }
    const double wanted =
        std::max<double>(jacobian.norm() * longest + spare_intervals, fewest_intervals);
    const auto intervals =
        static_cast<std::size_t>(std::min(std::ceil(wanted), static_cast<double>(room)));
    const double resolved = static_cast<double>(intervals - spare_intervals) / longest;
    const Spectrum spectrum(generator(readings, jacobian, delays, intervals),
                            rest.conserved.size());
    rest.modes =
        leading(spectrum.modes(), resolved, std::max(fewest_modes_shown, rest.values.size()));
    rest.estimated = spectrum.estimated() || wanted > static_cast<double>(room);
    rest.settles_at.clear();
    rest.notes.emplace_back("Delays give endlessly many modes; these are the least damped.");
    if (wanted > static_cast<double>(room)) {
        rest.notes.push_back(fmt::format("Modes faster than {:.3g} are only estimated.", resolved));
    }
}

} // namespace odewire::analysis
