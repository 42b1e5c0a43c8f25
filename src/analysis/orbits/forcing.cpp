#include "analysis/orbits/forcing.hpp"

#include <algorithm>
#include <numbers>

#include <fmt/format.h>

#include "analysis/common/formula.hpp"
#include "analysis/eigen/pencil.hpp"
#include "graph/interval.hpp"
#include "odewire/error.hpp"

namespace odewire::analysis {
namespace {

using graph::Id;
using graph::Op;

constexpr int most_harmonics = 1000;

bool is_whole(double ratio) {
    return ratio > 0.5 && std::abs(ratio - std::round(ratio)) <= 1e-12 * ratio;
}

/// What becomes of an expression a period later: it is multiplied by `sign`, and `rise` is added.
struct Shift {
    double sign = 1; ///< NaN if nothing is known.
    double rise = 0;

    bool operator==(const Shift&) const = default;
};

constexpr Shift unknown_shift{std::numeric_limits<double>::quiet_NaN()};

/// The whole number of turns in a rise, or NaN. A period that is typed has only so many digits.
double turns_in(Shift shift, double turn) {
    const double turns = shift.rise / turn;
    return shift.sign == 1 && std::abs(turns - std::round(turns)) <= 1e-8 * std::abs(turns)
               ? std::round(turns)
               : unknown_shift.sign;
}

Shift sum_of(Shift a, Shift b) {
    const double rise = a.rise + b.rise;
    return a.sign == b.sign ? Shift{a.sign, std::abs(rise) < 1e-8 * std::abs(a.rise) ? 0 : rise}
                            : unknown_shift;
}

/// From the shifts of the operands, and their values where those are constant, or else NaN.
Shift shift_of(Op op, Shift a, Shift b, double a_value, double b_value) {
    const bool level = a.rise == 0 && b.rise == 0;
    const auto known = [](bool holds, Shift shift) { return holds ? shift : unknown_shift; };
    const double half_turns = turns_in(a, std::numbers::pi);
    // clang-format off
    switch (op) {
    case Op::neg: return {a.sign, -a.rise};
    case Op::add: return sum_of(a, b);
    case Op::sub: return sum_of(a, {b.sign, -b.rise});
    case Op::mul: return {a.sign * b.sign, level ? 0 : (a.rise != 0 ? a.rise * b_value : b.rise * a_value)};
    case Op::div: return {a.sign * b.sign, level ? 0 : a.rise / b_value};
    case Op::abs: return known(level, {std::abs(a.sign)});
    case Op::pow: return known(level && !std::isnan(b_value), {std::pow(a.sign, b_value)});
    case Op::sin: case Op::cos: return {1 - 2 * std::abs(std::fmod(half_turns, 2))};
    case Op::tan: return known(!std::isnan(half_turns), {});
    case Op::floor: case Op::ceil: return {a.sign, turns_in(a, 1)};
    case Op::mod: return known(!std::isnan(turns_in(a, b_value)), {});
    default: return known(is_comparison(op) && sum_of(a, {b.sign, -b.rise}) == Shift{}, {});
    }
    // clang-format on
}

class TimeDependence {
public:
    explicit TimeDependence(const VectorField& field) : field_(field), graph_(field.graph()) {
        std::vector<Id> all = field.rate_ids();
        all.insert(all.end(), field.written().ids.begin(), field.written().ids.end());
        for (const model::Event& event : field.system().events) {
            all.push_back(event.action.condition);
            for (const graph::Assignment& assignment : event.action.assignments) {
                all.push_back(assignment.value);
            }
            if (event.action.period != graph::none && event.action.last == graph::none) {
                schedules_.push_back(value_of(event.action.period));
            }
        }
        std::ranges::copy_if(all, std::back_inserter(timed_), [&](Id id) {
            return id != graph::none && graph_.uses(id, bit(graph::Bank::time));
        });
    }

    bool exists() const { return !timed_.empty() || !schedules_.empty(); }

    /// The least common multiple of its parts' periods, or 0.
    double common_period() {
        Vector periods = schedules_;
        for (const Id id : graph_.reachable(timed_)) {
            periods.push_back(period_of(graph_[id]));
        }
        std::erase_if(periods, [](double period) { return !std::isnormal(period); });
        for (int k = 1; k <= most_harmonics && !periods.empty(); ++k) {
            const double period = k * std::ranges::max(periods);
            if (std::ranges::all_of(periods,
                                    [&](double part) { return is_whole(period / part); })) {
                return period;
            }
        }
        return 0;
    }

    /// By the form of the expressions, and so at every time to come.
    bool must_repeat_after(double period) const {
        const graph::Tape tape(graph_, timed_);
        const Point& start = field_.start();
        const auto leaf = [&](const graph::Node& symbol) -> graph::Interval {
            if (symbol.bank() == graph::Bank::input &&
                std::ranges::count(field_.assigned_inputs(), symbol.index()) == 0) {
                return graph::Interval::point(start.inputs[symbol.index()]);
            }
            return {symbol.bank() == graph::Bank::time ? start.time : -infinity, infinity};
        };
        std::vector<graph::Interval> ranges;
        graph::bound(tape, leaf, ranges);
        const auto constant = [&](Id k) {
            return ranges[k].width() == 0 ? ranges[k].low : std::nan("");
        };
        std::vector<Shift> shifts(tape.nodes.size());
        const auto repeats = [&](Id k) { return shifts[k] == Shift{}; };
        for (Id k = 0; k < shifts.size(); ++k) {
            const graph::Node& node = tape.nodes[k];
            const bool is_steady =
                (node.banks & bit(graph::Bank::time)) == 0 || ranges[k].width() == 0;
            if (is_steady || node.op == Op::symbol) {
                shifts[k].rise = is_steady ? 0 : period;
                continue;
            }
            const Id b = arity(node.op) > 1 ? node.b : node.a;
            if (!repeats(node.a) || !repeats(b) || (arity(node.op) > 2 && !repeats(node.c))) {
                shifts[k] =
                    shift_of(node.op, shifts[node.a], shifts[b], constant(node.a), constant(b));
            }
        }
        return std::ranges::all_of(tape.roots, repeats) && keeps_schedules(period);
    }

    /// Tried at irregular times and states.
    bool seems_to_repeat_after(double period) const {
        const graph::Tape tape(graph_, timed_);
        Point point = field_.start();
        point.state = displaced(point.state, 1e-3, irregular_vector(point.state.size()));
        const auto at = [&](double time) {
            Vector values;
            tape.evaluate({&time, point.state.data(), point.inputs.data()}, values);
            return values;
        };
        Vector misfits(tape.roots.size());
        Vector least(tape.roots.size(), std::nan(""));
        Vector greatest = least;
        for (int k = 1; k <= 200; ++k) {
            const double time = point.time + period * std::fmod(k * std::numbers::phi, 1.0);
            const Vector now = at(time);
            const Vector later = at(time + period);
            for (std::size_t i = 0; i < misfits.size(); ++i) {
                const double value = now[tape.roots[i]];
                misfits[i] = std::fmax(misfits[i], std::abs(later[tape.roots[i]] - value) -
                                                       1e-13 * std::abs(value));
                least[i] = std::fmin(least[i], value);
                greatest[i] = std::fmax(greatest[i], value);
            }
        }
        for (std::size_t i = 0; i < misfits.size(); ++i) {
            if (misfits[i] > 1e-7 * (greatest[i] - least[i])) {
                return false;
            }
        }
        return keeps_schedules(period);
    }

private:
    bool keeps_schedules(double period) const {
        return std::ranges::all_of(schedules_,
                                   [&](double part) { return is_whole(period / part); });
    }

    double value_of(Id id) const {
        Point point = field_.start();
        return graph::evaluate(graph_, std::span(&id, 1),
                               {&point.time, point.state.data(), point.inputs.data()})[0];
    }

    /// Not a normal number unless it is periodic in an argument that is linear in time.
    double period_of(const graph::Node& node) {
        const bool wave = node.op >= Op::sin && node.op <= Op::tan;
        if (!wave && node.op != Op::mod && node.op != Op::floor && node.op != Op::ceil) {
            return 0;
        }
        const Id slope = graph::derive(graph_, std::span(&node.a, 1), graph_.time())[0];
        const double turn =
            wave ? 2 * std::numbers::pi : (node.op == Op::mod ? value_of(node.b) : 1);
        return graph_.uses(slope, graph::moving) ? 0 : std::abs(turn / value_of(slope));
    }

    const VectorField& field_;
    graph::Graph graph_;
    std::vector<Id> timed_;
    Vector schedules_;
};

} // namespace

Forcing forcing_of(const VectorField& field, std::optional<double> given) {
    TimeDependence dependence(field);
    const std::string& time = field.system().time_name;
    if (given && (!(*given > 0) || std::isinf(*given))) {
        throw ModelError(fmt::format("the period must be above 0, not {}", *given));
    }
    if (!dependence.exists() && given) {
        throw ModelError(Advice{"nothing in the model follows " + time + ", so leave out ",
                                Remedy{"period"}, ": the cycle's own is found"});
    }
    if (!dependence.exists()) {
        return {};
    }
    const double common = dependence.common_period();
    const double period = given.value_or(common);
    if (period > 0 && dependence.must_repeat_after(period)) {
        // The square or the size of a sine repeats twice as often.
        return {!given && dependence.must_repeat_after(period / 2) ? period / 2 : period};
    }
    if (given && !dependence.seems_to_repeat_after(period)) {
        throw ModelError(fmt::format("the model follows {}, but does not repeat after {}", time,
                                     decimal(period, 10)));
    }
    if (given && common > 0 && dependence.must_repeat_after(common)) {
        // Samples may miss a short pulse.
        throw ModelError(Advice{
            fmt::format("the model repeats after {}, and cannot be shown to after {}; leave out ",
                        decimal(common, 10), decimal(period, 10)),
            Remedy{"period"}});
    }
    if (!given && (period == 0 || !dependence.seems_to_repeat_after(period))) {
        throw ModelError(Advice{"the model follows " + time +
                                    ", and no period after which it repeats is to be seen; if it "
                                    "has one, give it, as in ",
                                Remedy{"period", "24"}});
    }
    return {period, false};
}

} // namespace odewire::analysis
