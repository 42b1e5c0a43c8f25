#include "run/diagnosis.hpp"

#include <fmt/format.h>

#include "run/autopsy.hpp"
#include "run/delay_check.hpp"
#include "run/firing_check.hpp"
#include "show/expression.hpp"
#include "solve/jumps/events.hpp"
#include "text/arrange.hpp"
#include "text/number.hpp"

namespace odewire::run {
namespace {

using graph::Id;
using solve::Failure;

std::string piling_up(const model::Event& event) {
    return fmt::format("the event '{}' fires ever faster, and piles up at this time; add an event "
                       "that stops the run or ends the motion",
                       event.name);
}

/// The first event whose condition has a switch in it, or null.
const model::Event* event_of(const model::System& system, const solve::Switch& each) {
    for (const model::Event& event : system.events) {
        for (const Id part : system.graph.reachable(std::array{event.action.condition})) {
            const auto is_part = [&](const auto& use) { return use.first == part; };
            if (std::any_of(each.decides.begin(), each.decides.end(), is_part)) {
                return &event;
            }
        }
    }
    return nullptr;
}

/// A switch as the user wrote it, in quotes.
std::string written(const model::System& system, const solve::Switch& each) {
    const Id decided = each.decides.front().first;
    return decided < system.graph.size() ? "'" + show::expression(system, decided, 100) + "'"
                                         : "a condition";
}

std::string assigned_by(const model::System& system, const model::Event& event) {
    std::vector<std::string> names;
    for (const graph::Assignment& assignment : event.action.assignments) {
        if (const graph::Node target = system.graph[assignment.target];
            target.bank() == graph::Bank::state) {
            names.push_back(system.variables[target.index()].name);
        }
    }
    return text::listed(names);
}

class Inquiry {
public:
    Inquiry(const model::System& system, const solve::Integrator& integrator)
        : system_(system), integrator_(integrator), w_(integrator.workspace()), t_(w_.time()),
          y_(w_.now.y, w_.now.y + w_.size), inputs_(w_.inputs) {
        for (const model::Variable& variable : system.variables) {
            roots_.push_back(variable.rate);
        }
        rates_ = graph::evaluate(system.graph, roots_, memory());
        if (!system.algebraic.empty()) {
            const_cast<solve::Workspace&>(w_).rates(t_, y_.data(), rates_.data());
        }
    }

    graph::Memory memory() { return {&t_, y_.data(), inputs_.data()}; }

    /// Looks at the present, and then ever further along the tangent, for what has no value.
    std::string undefined_within(double reach) {
        std::vector<Id> roots = roots_;
        std::vector<std::string> subjects;
        for (const model::Variable& variable : system_.variables) {
            const bool is_algebraic = w_.dynamics().is_algebraic(subjects.size());
            subjects.push_back((is_algebraic ? "the equation for " : "the rate of ") +
                               variable.name);
        }
        for (const graph::NoiseTerm& term : system_.noise_terms) {
            roots.push_back(term.value);
            subjects.push_back("the noise in the rate of " + system_.variables[term.variable].name);
        }
        for (const model::Event& event : system_.events) {
            if (event.action.condition != graph::none && !system_.allows_nan) {
                roots.push_back(event.action.condition);
                subjects.push_back("the condition of '" + event.name + "'");
            }
        }
        Autopsy autopsy(system_, roots);
        for (const double share : {0.0, 1e-6, 1e-4, 1e-2, 0.1, 0.5, 1.0}) {
            const double ahead = integrator_.direction() * share * reach;
            double t = t_ + ahead;
            std::vector<double> y = y_;
            for (std::size_t i = 0; i < y.size() && share > 0; ++i) {
                y[i] += std::isfinite(rates_[i]) ? ahead * rates_[i] : 0;
            }
            autopsy.evaluate({&t, y.data(), inputs_.data()});
            for (std::size_t k = 0; k < roots.size(); ++k) {
                if (autopsy.is_faulty(k)) {
                    return subjects[k] + " is undefined: " +
                           autopsy.cause_or_carrier(k, {&t, y.data(), inputs_.data()});
                }
            }
        }
        return {};
    }

    /// The variable that changes fastest for its size.
    std::size_t fastest() const {
        std::size_t found = 0;
        for (std::size_t i = 1; i < y_.size(); ++i) {
            found = speed(i) > speed(found) ? i : found;
        }
        return found;
    }
    const std::string& name(std::size_t i) const { return system_.variables[i].name; }

    std::string blow_up(std::size_t i) const {
        return fmt::format("{} blows up: it has reached {} and is growing without bound", name(i),
                           text::rounded(y_[i]));
    }

    std::string stall() {
        const double elapsed = std::abs(t_ - integrator_.settings().from);
        const std::size_t i = fastest();

        if (std::abs(y_[i]) > 1e290 ||
            w_.is_running_away(i, integrator_.direction() * rates_[i] * elapsed, 1e9)) {
            return blow_up(i);
        }
        const double reach =
            std::max(1e-10 * elapsed + 8 * solve::epsilon * std::abs(t_), 4 * std::abs(w_.step()));
        if (std::string undefined = undefined_within(reach); !undefined.empty()) {
            return undefined;
        }
        if (w_.dynamics().is_algebraic(i)) {
            return lost_root(i);
        }
        constexpr double far_origin = 100;
        const bool has_noise = !system_.noise_terms.empty();
        const double span = integrator_.settings().to - integrator_.settings().from;
        if (has_noise && std::abs(t_) > far_origin * span) {
            return "time has too few digits here for the noise to follow the model's fastest "
                   "changes; shift the origin of time, so that the run starts near 0";
        }
        const double smallest = integrator_.settings().limits.smallest;
        return fmt::format(
            "{} changes too fast to follow{}: it is {} and its rate {}; look for a "
            "division by something that reaches zero{}",
            name(i), smallest > 0 ? " with the smallest step allowed" : "", text::rounded(y_[i]),
            text::rounded(rates_[i]),
            has_noise
                ? ", or for a time scale too short for the digits of time, of which noise has 14"
                : "");
    }

    /// Names the variable, and the others that race with it.
    std::string lost_root(std::size_t first) const {
        constexpr double racing = 1e-3;
        std::vector<std::string> names{name(first)};
        for (const Id i : system_.algebraic) {
            if (i != first && speed(i) > racing * speed(first)) {
                names.push_back(name(i));
            }
        }
        return fmt::format(
            "the equations lose the root that was being followed for {}, near {} = {}",
            text::listed(names), name(first), text::rounded(y_[first]));
    }

    std::string fixed_step() {
        const std::size_t i = fastest();
        std::string cause = std::abs(y_[i]) > 1e100 ? "" : undefined_within(std::abs(w_.step()));
        if (cause.empty() && integrator_.settings().method == Method::backward_euler) {
            cause = fmt::format("Newton's method finds no next value of {}", name(i));
        } else if (cause.empty()) {
            cause = fmt::format("{} blows up from {}", name(i), text::rounded(y_[i]));
        }
        return cause + "; take a smaller step, or leave the step to the solver";
    }

    std::string pile_up(const solve::Switch& crossing) const {
        const model::Event* event = event_of(system_, crossing);
        return event != nullptr ? piling_up(*event)
                                : written(system_, crossing) +
                                      " switches ever faster, and piles up at this time";
    }

    std::string bad_assignment(const model::Event& event) {
        std::string cause;
        for (const graph::Assignment& assignment : event.action.assignments) {
            cause =
                cause.empty() ? undefined_operation(system_, assignment.value, memory()) : cause;
        }
        return fmt::format("the event '{}' assigns an undefined value{}{}", event.name,
                           cause.empty() ? "" : ": ", cause);
    }

    std::string too_many_steps() const {
        const bool is_explicit = solve::is_explicit(integrator_.settings().method);
        return fmt::format(
            "the run would take more than {} steps, since {} needs steps near {}; {}",
            integrator_.settings().limits.count, y_.empty() ? "the model" : name(fastest()),
            text::rounded(std::abs(w_.step()), 2),
            is_explicit ? "if the model is stiff, use the method auto"
                        : "shorten the span or loosen the tolerances");
    }

private:
    double speed(std::size_t i) const {
        return std::isfinite(rates_[i] + y_[i]) ? std::abs(rates_[i]) / w_.tolerance(i) * w_.rtol()
                                                : std::numeric_limits<double>::infinity();
    }

    const model::System& system_;
    const solve::Integrator& integrator_;
    const solve::Workspace& w_;
    double t_;
    std::vector<double> y_;
    std::vector<double> inputs_;
    std::vector<Id> roots_;
    std::vector<double> rates_;
};

std::string reason(const model::System& system, const solve::Integrator& integrator,
                   const Failure& failure) {
    Inquiry inquiry(system, integrator);
    const auto event = [&]() -> const model::Event& { return system.events[failure.index]; };
    switch (failure.cause) {
    case Failure::fixed_step:
        return inquiry.fixed_step();
    case Failure::too_many_steps:
        return inquiry.too_many_steps();
    case Failure::pile_up:
        return inquiry.pile_up(integrator.problem().lowered().switches[failure.index]);
    case Failure::event_pile_up:
        return piling_up(event());
    case Failure::blow_up:
        return inquiry.blow_up(failure.index);
    case Failure::diverges:
        return fmt::format("the rate of {} is too large just after this time to be integrated",
                           inquiry.name(failure.index));
    case Failure::cascade:
        return fmt::format(
            "events keep setting each other off at this instant, the last being '{}'",
            event().name);
    case Failure::too_many_events:
        return fmt::format("the run needs more than {} events, with '{}' among them",
                           solve::most_events, event().name);
    case Failure::bad_schedule:
        return fmt::format("the event '{}' needs finite times, a period above 0 and no negative "
                           "delay",
                           event().name);
    case Failure::bad_assignment:
        return inquiry.bad_assignment(event());
    case Failure::no_root:
        return fmt::format("the equations have no root here for {}", inquiry.name(failure.index));
    case Failure::no_restart:
        return fmt::format("the event '{}' leaves the equations no root for {}", event().name,
                           assigned_by(system, event()));
    case Failure::impulse:
        return "a constraint jumps here, and following it would take an infinite force or flow; "
               "smooth the jump, or make it an event that assigns the values";
    case Failure::algebraic_slide:
        return written(system, integrator.problem().lowered().switches[failure.index]) +
               " chatters, and a slide along its threshold cannot be combined with algebraic "
               "variables; smooth the switch, as with tanh, or give it hysteresis with events";
    case Failure::no_derivative:
        return "the sensitivities have no finite value from here on, so the solution has no "
               "derivative by one of the names; a run without them may go on";
    case Failure::bad_propensity:
    case Failure::negative_count:
    case Failure::bad_count:
    case Failure::hasty_firing:
    case Failure::too_many_firings:
        return firing_failure(system, integrator, failure);
    case Failure::negative_delay:
        return negative_delay(system, failure.index, integrator.workspace());
    case Failure::stuck_delay:
        return "a delay that depends on the state is caught at a jump in the past, which sends it "
               "back from either side, so the solution ends here";
    case Failure::long_past:
        return "the past that the delays may read has outgrown 2 GB; bound a varying delay, as in "
               "x(t - min(lag, 10)), and ask for rows in place of a dense solution";
    default:
        break;
    }
    const std::string undefined =
        failure.cause == Failure::undefined ? inquiry.undefined_within(0) : "";
    if (!undefined.empty() || system.variables.empty()) {
        return undefined.empty() ? "a condition is undefined" : undefined;
    }
    const auto stops = [](const model::Event& any) { return any.action.stops; };
    return inquiry.stall() +
           (std::any_of(system.events.begin(), system.events.end(), stops)
                ? "; a stop that is meant for this point must come a little before it"
                : "");
}

} // namespace

std::string explain(const model::System& system, const solve::Integrator& integrator,
                    const Failure& failure) {
    const std::string when =
        system.time_name + " = " + text::rounded(integrator.workspace().time(), 12);
    return failure.cause == Failure::interrupted
               ? "interrupted at " + when
               : "cannot go on at " + when + ": " + reason(system, integrator, failure);
}

std::string explain(const model::System& system, const solve::Integrator& integrator,
                    const solve::Doubt& doubt) {
    const std::string when = system.time_name + " = " + text::rounded(doubt.time);
    if (doubt.kind == solve::Doubt::coincidence) {
        return fmt::format("at {}, jumps coincide whose order matters, and a parameter moves them "
                           "apart; later sensitivities are one-sided at best",
                           when);
    }
    if (doubt.kind == solve::Doubt::perch) {
        return fmt::format("at {}, the solution rests just on a threshold, a kink or the edge of a "
                           "root, and a parameter moves it off; later sensitivities are one-sided "
                           "at best",
                           when);
    }
    if (doubt.kind == solve::Doubt::graze) {
        const solve::Switch& each = integrator.problem().lowered().switches[doubt.index];
        const model::Event* event = event_of(system, each);
        return fmt::format(
            "at {}, {} comes so near its threshold that the error decides whether it "
            "crosses; a tighter rtol may settle it",
            when, event != nullptr ? "'" + event->name + "'" : written(system, each));
    }
    const solve::Workspace& w = integrator.workspace();
    const std::string& name = system.variables[doubt.index].name;
    if (doubt.kind == solve::Doubt::reflection) {
        return fmt::format("at {}, the model pushes {} out of the domain of a root, so the path is "
                           "reflected at that edge",
                           when, name);
    }
    if (doubt.kind == solve::Doubt::rounding) {
        return fmt::format("the rate of {} has been mostly rounding, as its terms cancel, so the "
                           "rows may be wrong; "
                           "write it in a form that does not cancel, or as a series there",
                           name);
    }
    const bool under_atol =
        w.peak_share() == 0 && std::abs(w.now.y[doubt.index]) < 100 * w.now.atol[doubt.index];
    return fmt::format(
        "by {}, {} is within its tolerance of a rest that is unstable, so error decides "
        "when it grows away, and later rows may be wrong; {}",
        when, name,
        under_atol ? "use a far smaller atol, or the default"
                   : "solve for its distance from that rest, or for the logarithm of that");
}

} // namespace odewire::run
