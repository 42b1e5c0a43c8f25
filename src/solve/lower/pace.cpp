#include "solve/lower/pace.hpp"

#include "solve/base/layout.hpp"
#include "solve/base/recorded.hpp"
#include "solve/lower/activity.hpp"

namespace odewire::solve {
namespace {

using graph::Bank;
using graph::Op;

// What one step may do to an operand, in units of the range over which its function is simple.
constexpr double variance_per_step = 0.1;
constexpr double move_in_noise_terms = 0.12; // They are read once in a step.
constexpr double move_in_drift = 0.5;        // Error control does the rest.
/// The share by which noise may multiply a variance in one step.
constexpr double feedback_per_step = 0.04;
/// A step of h errs in a variance by feedback*h^3*(turning^2 + 2*feedback^2)/12 of it. This is the
/// most that such shares may add up to.
constexpr double lasting_error = 0.007;
/// Steps that follow a variable's fluctuations take this share of its time scale.
constexpr double share_of_relaxation = 0.1;
/// A factor has died away at this share of the size that it has had.
constexpr double negligible_share = 1e-12;
/// A threshold is this many deviations of a step away, squared.
constexpr double clearance = 12;
/// Of the time in which drift outruns noise, which is the scale of a layer that it confines.
constexpr double share_of_layer = 0.004;
/// Steps stop shrinking where a radicand is this share of the size that it has had.
constexpr double depth_of_root = 0.04;
/// Beyond this many e-folds an exponential is lost, or saturates whatever holds it.
constexpr double telling_folds = 20;

struct Operand {
    enum Kind : std::uint8_t { angle, exponent, front, size, radicand, base };

    Kind kind;
    Id id;
    bool in_noise;
    Id active;              ///< Zero while its function is in a branch that is not taken.
    Id power = graph::none; ///< To which it is raised.
};

/// Whether a power can hide nothing steep within a sum.
bool is_mild(double power) {
    return power > -1 && power <= 2;
}

std::vector<Operand> find_operands(graph::Graph& graph, const Lowered& lowered,
                                   std::span<const Id> drift) {
    std::vector<Id> roots;
    for (const graph::NoiseTerm& term : lowered.noise) {
        roots.push_back(term.value);
    }
    const std::vector<Id> in_noise = graph.reachable(roots);
    roots.insert(roots.end(), drift.begin(), drift.end());
    const std::vector<Id> active = activity(graph, lowered, roots);
    std::vector<Operand> found;
    for (const Id id : graph.reachable(roots)) {
        const graph::Node node = graph[id];
        const auto add = [&](Operand::Kind kind, Id operand, Id power = graph::none) {
            const bool is_in_noise = std::ranges::binary_search(in_noise, id);
            if (graph.uses(operand, graph::moving) && (is_in_noise || kind != Operand::base)) {
                found.push_back({kind, operand, is_in_noise, active[id], power});
            }
        };
        // clang-format off
        switch (node.op) {
        case Op::sin: case Op::cos: case Op::tan: case Op::sinc:
            add(Operand::angle, node.a); break;
        case Op::exp: case Op::expm1: case Op::exprel: case Op::sinh: case Op::cosh:
            add(Operand::exponent, node.a); break;
        case Op::tanh: case Op::erf: case Op::erfc: case Op::atan: case Op::asinh:
            add(Operand::front, node.a); break;
        case Op::log: case Op::log2: case Op::log10:
            add(Operand::size, node.a); break;
        case Op::div:
            add(Operand::size, node.b); break;
        case Op::pow:
            add(Operand::exponent, node.b); break;
        default: break;
        }
        // clang-format on
        if (is_root(graph, node)) {
            add(Operand::radicand, node.a);
        }
        if (node.op == Op::pow && !(graph.is_constant(node.b) && is_mild(graph[node.b].value()))) {
            add(Operand::base, node.a, node.b);
        }
    }
    return found;
}

class Surveyor {
public:
    Surveyor(graph::Graph& graph, const Lowered& lowered, const NoiseCalculus& noise,
             std::span<const Id> drift)
        : graph_(graph), lowered_(lowered), noise_(noise), drift_(drift),
          jacobian_(graph::bordered_jacobian(graph, drift)) {
        pace_.fill(graph.constant(0));
        for (const graph::NoiseTerm& term : lowered.noise) {
            if (graph.uses(term.value, graph::moving)) {
                factors_.push_back(term.value);
                driven_.push_back(term.variable);
            }
        }
    }

    std::array<Id, Pace::slots> survey() {
        heed_jacobian();
        heed_feedback();
        heed_factors();
        heed_operands();
        heed_thresholds();
        for (const Edge& edge : lowered_.edges) {
            lower(Pace::edge, of(edge.guard));
        }
        return pace_;
    }

private:
    Recorded of(Id id) const { return {&graph_, id}; }
    Recorded number(double value) const { return of(graph_.constant(value)); }
    // Both pass over a NaN, which comes from a branch that is not taken.
    void raise(Pace::Slot slot, Recorded value) {
        pace_[slot] = greater(value, of(pace_[slot])).id;
    }
    void lower(Pace::Slot slot, Recorded value) { pace_[slot] = lesser(value, of(pace_[slot])).id; }
    void raise_smooth(Recorded value) {
        raise(Pace::smooth, value);
        raise(Pace::stiff_smooth, value);
    }

    /// By the loops of one and two variables. A loop through a sum of the border is one of one.
    void heed_jacobian() {
        const auto& [pattern, entries] = jacobian_;
        for (std::size_t i = 0; i < pattern.size(); ++i) {
            Recorded direct = number(0);
            Recorded squares = number(0);
            for (std::size_t e = pattern.row_start[i]; e < pattern.row_start[i + 1]; ++e) {
                const std::size_t j = pattern.columns[e];
                if (const auto back = pattern.find(j, i); back && std::min(i, j) < drift_.size()) {
                    Recorded& sum = std::max(i, j) < drift_.size() ? squares : direct;
                    sum = sum + abs(of(entries[e]) * of(entries[*back]));
                }
            }
            squared_rates_.push_back(squares + direct * direct);
            raise(Pace::drift, squared_rates_.back());
        }
        pace_[Pace::drift] = graph_.make(Op::sqrt, pace_[Pace::drift]);
    }

    /// The square of the frequency at which the drift turns a variable and its partners.
    Recorded squared_turning(std::size_t i) const {
        const auto& [pattern, entries] = jacobian_;
        const auto diagonal = [&](std::size_t j) {
            return of(jacobian_.entries[jacobian_.pattern.find(j, j).value_or(0)]);
        };
        Recorded sum = number(0);
        for (std::size_t e = pattern.row_start[i]; e < pattern.row_start[i + 1]; ++e) {
            const std::size_t j = pattern.columns[e];
            if (const auto back = pattern.find(j, i); back && j != i && j < drift_.size()) {
                const Recorded gap = number(0.5) * (diagonal(i) - diagonal(j));
                sum = sum + greater(number(0) - of(entries[e]) * of(entries[*back]) - gap * gap,
                                    number(0));
            }
        }
        return sum;
    }

    /// The rate at which the drift surely damps each variable. A loop may give back what it takes.
    std::vector<Recorded> dampings() const {
        const auto& [pattern, entries] = jacobian_;
        std::vector<std::size_t> readers(pattern.size());
        for (const std::size_t j : pattern.columns) {
            ++readers[j];
        }
        std::vector<Recorded> found(drift_.size(), number(0));
        for (std::size_t i = 0; i < found.size(); ++i) {
            const bool is_in_no_loop =
                readers[i] == 1 || pattern.row_start[i + 1] - pattern.row_start[i] == 1;
            if (const auto own = pattern.find(i, i); own && is_in_no_loop) {
                found[i] = number(0) - of(entries[*own]);
            }
        }
        return found;
    }

    /// A root's feedback has no bound at its edge, and is left to the rule for radicands.
    void heed_feedback() {
        const Recorded all = of(noise_.feedback());
        if (graph_.is_constant(all.id, 0)) {
            return;
        }
        const Recorded feedback =
            if_less(number(0.9) * of(noise_.root_rate()), all, all, number(0));
        raise_smooth(feedback * number(1 / feedback_per_step));

        // The errors of all steps add up, for as long as the variance remembers them.
        std::vector<bool> is_read(drift_.size());
        for (const Id i : variables_in(graph_, factors_)) {
            is_read[i] = true;
        }
        const std::vector<Recorded> damping = dampings();
        const Recorded by_span = number(1) / of(graph_.symbol(Bank::time, Clock::span));
        Recorded most = number(0);
        for (const Id i : driven_) {
            if (is_read[i]) {
                const Recorded forgetting = greater(number(2) * damping[i] - feedback, by_span);
                most = greater((squared_turning(i) + number(2) * feedback * feedback) / forgetting,
                               most);
            }
        }
        raise_smooth(sqrt(most * feedback * number(1 / (12 * lasting_error))));
    }

    graph::Jacobian slopes_of(std::span<const Id> roots) const {
        return graph::gradients(graph_, roots,
                                [&](Id symbol) { return graph_[symbol].bank() == Bank::state; });
    }

    /// For each root, the rate of the fastest variable that it reads.
    std::vector<Recorded> relaxations_of(std::span<const Id> roots) const {
        const graph::Pattern pattern = slopes_of(roots).pattern;
        std::vector<Recorded> found;
        for (std::size_t k = 0; k < roots.size(); ++k) {
            Recorded most = number(0);
            for (std::size_t e = pattern.row_start[k]; e < pattern.row_start[k + 1]; ++e) {
                most = greater(squared_rates_[graph_[pattern.columns[e]].index()], most);
            }
            found.push_back(sqrt(most));
        }
        return found;
    }

    /// What is left of a speed beyond that at which fluctuations relax, to some four deviations.
    Recorded steady_part(Id speed, Id variance, Recorded relaxation) const {
        return graph_.is_constant(variance, 0)
                   ? abs(of(speed))
                   : abs(of(speed)) - number(3) * sqrt(relaxation * of(variance));
    }

    /// A step reads each factor of the noise at a few points, so it must be short beside the
    /// factor's changes, however those come about.
    void heed_factors() {
        constexpr double spreading = 4; // Noise that spreads a factor so fast hides its drift.
        const std::vector<Id> speeds = speeds_of(graph_, factors_, drift_);
        const std::vector<Id> bends = speeds_of(graph_, speeds, drift_);
        const std::vector<Id> variances = noise_.variances(factors_);
        const std::vector<Id> reaches = reaches_of(factors_);
        const std::vector<Recorded> relaxations = relaxations_of(factors_);
        for (std::size_t k = 0; k < factors_.size(); ++k) {
            const Recorded by_size =
                number(1) / (abs(of(factors_[k])) + number(negligible_share) * of(reaches[k]));
            Recorded change = steady_part(speeds[k], variances[k], relaxations[k]) * by_size;
            Recorded shaking = number(0);
            if (!graph_.is_constant(variances[k], 0)) {
                shaking = of(variances[k]) * by_size * by_size;
                change = change - number(spreading) * shaking;
            }
            // An implicit step takes a fast variable for a slow one, except near its end. So that
            // variable must hardly change the factor, or else be followed.
            raise(Pace::stiff_smooth, lesser(greater(change * number(1 / move_in_noise_terms),
                                                     shaking * number(1 / feedback_per_step)),
                                             relaxations[k] * number(1 / share_of_relaxation)));
            if (graph_.is_constant(variances[k], 0)) { // At its peak, only its bend shows.
                change = greater(sqrt(abs(of(bends[k])) * by_size), change);
            }
            raise(Pace::silent, if_less(number(0), abs(of(factors_[k])), number(0), number(1)));
            raise(Pace::onset, change * number(1 / move_in_noise_terms));
            // A straight line needs no short steps, even through zero, once it is long beside them.
            const Recorded rate =
                lesser(abs(of(bends[k]) / of(speeds[k])), change) * number(1 / move_in_noise_terms);
            raise(Pace::near, rate);
            // Only a factor that grows can outweigh all that came before.
            raise(Pace::finest,
                  if_less(number(0), of(factors_[k]) * of(speeds[k]), rate, number(0)));
        }
    }

    /// How large each operand would be, were its variables at their peaks.
    std::vector<Id> reaches_of(std::span<const Id> operands) const {
        const auto [pattern, slopes] = slopes_of(operands);
        const Recorded share = of(graph_.symbol(Bank::time, Clock::peak_share));
        std::vector<Id> reaches;
        for (std::size_t k = 0; k < operands.size(); ++k) {
            Recorded sum = number(0);
            for (std::size_t e = pattern.row_start[k]; e < pattern.row_start[k + 1]; ++e) {
                const std::size_t i = graph_[pattern.columns[e]].index();
                sum = sum +
                      abs(of(slopes[e])) * of(graph_.state(Point::tolerances * drift_.size() + i));
            }
            reaches.push_back((sum / share).id);
        }
        return reaches;
    }

    void heed_operands() {
        const std::vector<Operand> operands = find_operands(graph_, lowered_, drift_);
        std::vector<Id> ids(operands.size());
        std::ranges::transform(operands, ids.begin(), &Operand::id);
        const std::vector<Id> variances = noise_.variances(ids);
        const std::vector<Id> reaches = reaches_of(ids);
        const std::vector<Id> speeds = speeds_of(graph_, ids, drift_);
        const std::vector<Id> by_time = graph::derive(graph_, ids, graph_.time());
        const std::vector<Recorded> relaxations = relaxations_of(ids);
        for (std::size_t k = 0; k < ids.size(); ++k) {
            const auto [kind, id, in_noise, active, power] = operands[k];
            const auto heed = [&, active = active](Pace::Slot slot, Recorded rate) {
                raise(slot, of(graph_.select(active, rate.id, graph_.constant(0))));
            };
            const bool is_shaken = !graph_.is_constant(variances[k], 0);
            const Recorded size = abs(of(id));
            const Recorded steady = steady_part(speeds[k], variances[k], relaxations[k]);
            if (kind == Operand::base) {
                const Recorded rate = steady * abs(of(power)) / (size * number(move_in_drift));
                heed(Pace::near, rate);
                heed(Pace::onset, rate);
                continue;
            }
            const Recorded range = kind == Operand::angle ? number(1)
                                   : kind == Operand::exponent
                                       ? greater(size - number(telling_folds), number(1))
                                   : kind == Operand::front ? greater(size * number(0.5), number(1))
                                                            : size;
            const Recorded shaking = of(variances[k]) * number(1 / variance_per_step) / range;
            if (is_shaken && kind == Operand::radicand) {
                heed(Pace::finest, shaking / (size + number(depth_of_root) * of(reaches[k])));
                continue;
            }
            if (is_shaken && kind == Operand::angle) {
                heed(Pace::smooth, shaking);
                heed(Pace::stiff_smooth, shaking);
            } else if (is_shaken) {
                heed(Pace::near, shaking / range);
            }
            const Recorded move = range * number(in_noise ? move_in_noise_terms : move_in_drift);
            // An implicit step leaves the drift's variables to its error, but no error reads noise.
            const Recorded course =
                in_noise ? greater(steady, abs(of(by_time[k]))) : abs(of(by_time[k]));
            if (kind >= Operand::size) {
                heed(Pace::near, abs(of(speeds[k])) / move);
                heed(Pace::finest, course / move);
            } else {
                heed(Pace::smooth, abs(of(speeds[k])) / move);
                heed(Pace::stiff_smooth, course / move);
            }
        }
    }

    // Steps shrink with the square of the distance, as in Neuenkirch, Szolgyenyi and Szpruch, SIAM
    // J. Numer. Anal. 57 (2019).
    void heed_thresholds() {
        std::vector<Switch> noisy;
        std::ranges::copy_if(lowered_.switches, std::back_inserter(noisy), &Switch::noisy);
        const std::vector<Id> guards = guards_of(noisy);
        const std::vector<Id> variances = noise_.variances(guards);
        const std::vector<Id> speeds = speeds_of(graph_, guards, drift_);
        for (std::size_t j = 0; j < noisy.size(); ++j) {
            const auto slot = [&](Switch::Slot which) {
                return of(graph_.input(noisy[j].first_slot + which));
            };
            const Recorded room =
                lesser(of(guards[j]) - slot(Switch::low), slot(Switch::high) - of(guards[j]));
            const Recorded variance = of(variances[j]);
            const Recorded speed = abs(of(speeds[j]));
            const Recorded rate = greater(number(clearance) * variance / room / room,
                                          greater(number(2) * speed / abs(room), number(0)));
            lower(Pace::room, room);
            raise(noisy[j].in_event ? Pace::event : Pace::near, rate);
            const Recorded layer = speed * speed / variance;
            if (noisy[j].in_event) {
                raise(Pace::layer, lesser(rate, layer));
            }
            if (noisy[j].jumps) {
                raise(Pace::finest, lesser(rate, layer * number(1 / share_of_layer)));
            }
        }
    }

    graph::Graph& graph_;
    const Lowered& lowered_;
    const NoiseCalculus& noise_;
    std::span<const Id> drift_;
    graph::Jacobian jacobian_;
    std::vector<Recorded> squared_rates_; // Of each row of that.
    std::vector<Id> factors_;             // The noise terms that may change.
    std::vector<Id> driven_;              // The variable of each.
    std::array<Id, Pace::slots> pace_{};
};

} // namespace

std::vector<Id> speeds_of(graph::Graph& graph, std::span<const Id> roots,
                          std::span<const Id> drift) {
    return graph::derive_along(graph, roots, [&](Id symbol) {
        const graph::Node node = graph[symbol];
        if (node.bank() == Bank::state) {
            return drift[node.index()];
        }
        return node.bank() == Bank::time ? graph.constant(1) : graph::none;
    });
}

std::array<Id, Pace::slots> pace_of(graph::Graph& graph, const Lowered& lowered,
                                    const NoiseCalculus& noise, std::span<const Id> drift) {
    return Surveyor(graph, lowered, noise, drift).survey();
}

} // namespace odewire::solve
