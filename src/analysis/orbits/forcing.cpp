#include "analysis/orbits/forcing.hpp"

#include <algorithm>
#include <numbers>

#include <fmt/core.h>

#include "analysis/common/formula.hpp"
#include "analysis/eigen/pencil.hpp"
#include "odewire/error.hpp"

namespace odewire::analysis {
namespace {

using graph::Id;
using graph::Op;

constexpr int most_harmonics = 1000;

bool is_whole(double ratio) {
    return ratio > 0.5 && std::abs(ratio - std::round(ratio)) <= 1e-12 * ratio;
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

    /// Tried at irregular times and states.
    bool repeats_after(double period) const {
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
        return std::ranges::all_of(schedules_,
                                   [&](double part) { return is_whole(period / part); });
    }

private:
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

double forcing_period(const VectorField& field, std::optional<double> given) {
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
        return 0;
    }
    if (given && !dependence.repeats_after(*given)) {
        throw ModelError(fmt::format("the model follows {}, but does not repeat after {}", time,
                                     decimal(*given, 10)));
    }
    const double period = given ? *given : dependence.common_period();
    if (period == 0 || !dependence.repeats_after(period)) {
        throw ModelError(Advice{"the model follows " + time +
                                    ", and no period after which it repeats is to be seen; if it "
                                    "has one, give it, as in ",
                                Remedy{"period", "24"}});
    }
    // The square or the size of a sine repeats twice as often.
    return !given && dependence.repeats_after(period / 2) ? period / 2 : period;
}

} // namespace odewire::analysis
