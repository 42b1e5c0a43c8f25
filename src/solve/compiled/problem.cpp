#include "solve/compiled/problem.hpp"

#include "graph/removable.hpp"
#include "solve/lower/noise.hpp"
#include "solve/lower/passive.hpp"

namespace odewire::solve {
namespace {

std::vector<std::size_t> find_watched(std::span<const graph::Event> events,
                                      std::span<const Timer> timers) {
    std::vector<std::size_t> watched;
    for (std::size_t k = 0; k < events.size(); ++k) {
        if (events[k].condition != graph::none && timers[k].time == graph::none) {
            watched.push_back(k);
        }
    }
    return watched;
}

std::vector<Id> conditions_of(std::span<const graph::Event> events,
                              std::span<const std::size_t> watched) {
    std::vector<Id> conditions(watched.size());
    std::transform(watched.begin(), watched.end(), conditions.begin(),
                   [&](std::size_t k) { return events[k].condition; });
    return conditions;
}

std::vector<Id> squares_of(std::span<const Cone> cones) {
    std::vector<Id> squares(cones.size());
    std::transform(cones.begin(), cones.end(), squares.begin(),
                   [](Cone cone) { return cone.square; });
    return squares;
}

std::vector<Id> rates_and_noise_terms(const Equations& equations) {
    std::vector<Id> all = equations.rates;
    for (const graph::NoiseTerm& term : equations.noise) {
        all.push_back(term.value);
    }
    return all;
}

Lowered completed(const graph::Graph& graph, Lowered lowered, const Equations& equations) {
    if (!equations.noise.empty()) {
        separate_noise_terms(graph, equations.noise, lowered);
    }
    lowered.algebraic = equations.algebraic;
    if (!lowered.lags.all.empty()) {
        find_smoothing(graph, lowered.rates, lowered.algebraic, lowered.lags);
    }
    lowered.invariants = equations.invariants;
    return lowered;
}

} // namespace

const Routine& Watched::slopes() const {
    return slopes_.get(
        *workshop_, [&] { return Routine(*workshop_, rates_of_change(workshop_->graph, ids_)); });
}

const graph::Tape& Watched::tape() const {
    return tape_.get(*workshop_, [&] {
        std::vector<Id> roots = rates_of_change(workshop_->graph, ids_);
        roots.insert(roots.begin(), ids_.begin(), ids_.end());
        return graph::Tape(workshop_->graph, roots);
    });
}

Problem::Problem(Equations equations)
    : workshop_{std::move(equations.graph), {}}, events_(std::move(equations.events)),
      allows_nan_(equations.allows_nan), written_(std::move(equations.outputs)),
      timers_(find_timers(workshop_.graph, events_)),
      watched_events_(find_watched(events_, timers_)),
      lowered_(completed(workshop_.graph,
                         lower(workshop_.graph, rates_and_noise_terms(equations),
                               conditions_of(events_, watched_events_), events_, equations.inputs,
                               equations.pasts),
                         equations)),
      plain_(workshop_, lowered_, {}), switches_(workshop_, guards_of(lowered_.switches)),
      edges_(workshop_, guards_of(lowered_.edges)), cones_(workshop_, squares_of(lowered_.cones)),
      forcing_(workshop_, lowered_.forcing), conditions_(workshop_, lowered_.conditions) {
    written_.insert(written_.end(), equations.rates.begin(), equations.rates.end());
    compile_events();
    if (equations.channels.empty()) {
        passive_ = passive_switches(workshop_.graph, lowered_, events_, watched_events_);
    } else { // A step's polynomial then knows no counts, so every crossing needs a stop.
        note_firings(equations);
    }
    gate_times_.emplace(workshop_, times_of(lowered_.gates));
    if (!equations.pasts.lookbacks.empty()) {
        recollection_ = std::make_unique<const Recollection>(workshop_, lowered_.lags,
                                                             equations.pasts, written_, events_);
    }
}

void Problem::note_firings(Equations& equations) {
    const graph::Graph& graph = workshop_.graph;
    channels_ = std::move(equations.channels);
    species_ = std::move(equations.species);
    for (const Channel& channel : channels_) {
        written_.push_back(channel.propensity);
    }
    const bool has_noise = !lowered_.noise.empty();
    if (has_noise && !channels_.empty()) {
        const std::vector<bool> reached = reached_by_noise(graph, lowered_);
        fires_by_noise_ =
            std::ranges::any_of(variables_in(graph, std::span(written_).last(channels_.size())),
                                [&](Id i) { return reached[i]; });
    }
    for (Id i = 0; i < size(); ++i) {
        if (!graph.is_constant(equations.rates[i], 0) || (has_noise && lowered_.shaken[i])) {
            continuous_.push_back(i);
        }
    }
    const auto follows_time = [&](const Switch& each) {
        return graph.uses(each.guard, bit(Bank::time));
    };
    stands_still_ = continuous_.empty() && std::ranges::none_of(lowered_.switches, follows_time);
}

Propensities Problem::compile_propensities(const Mode& mode) const {
    std::vector<Id> values(channels_.size());
    std::ranges::transform(channels_, values.begin(), &Channel::propensity);
    return {workshop_, lowered_, channels_, continuous_, mode.observed(values)};
}

const Propensities& Problem::propensities(const Mode& mode) const {
    const auto make = [&] { return compile_propensities(mode); };
    if (mode.sliding().empty()) {
        return propensities_.get(workshop_, make);
    }
    const std::lock_guard guard(workshop_.lock);
    return sliding_propensities_[&mode].get(workshop_, make);
}

void Problem::compile_events() {
    graph::Graph& graph = workshop_.graph;
    const auto or_number = [&](Id id, double number) {
        return id == graph::none ? graph.constant(number) : id;
    };
    std::vector<Id> values; // Of all events, so that finding their limits is one pass.
    for (const graph::Event& event : events_) {
        for (const graph::Assignment& assignment : event.assignments) {
            values.push_back(assignment.value);
        }
    }
    values = values.empty() ? values : graph::with_limits(graph, values);
    std::span<const Id> rest = values;
    std::vector<Id> schedules;
    for (std::size_t k = 0; k < events_.size(); ++k) {
        const graph::Event& event = events_[k];
        std::vector<Id> scales;
        targets_.emplace_back();
        for (const graph::Assignment& assignment : event.assignments) {
            scales.push_back(or_number(assignment.scale, 1));
            targets_.back().push_back(graph[assignment.target]);
        }
        if (timers_[k].time != graph::none) {
            schedules.push_back(timers_[k].time);
        } else if (event.condition == graph::none) {
            schedules.insert(
                schedules.end(),
                {or_number(event.period, 0), or_number(event.first, 0), or_number(event.last, 0)});
            schedules.insert(schedules.end(), event.times.begin(), event.times.end());
        }
        const std::array timing{
            or_number(event.delay, 0),
            or_number(event.priority, -std::numeric_limits<double>::infinity())};
        routines_.emplace_back(new EventRoutines{Routine(workshop_, rest.first(scales.size())),
                                                 Routine(workshop_, scales),
                                                 Routine(workshop_, timing)});
        rest = rest.subspan(scales.size());
    }
    schedules_.emplace(workshop_, schedules);
    schedule_ids_ = std::move(schedules);
}

const Blocks& Problem::blocks() const {
    return blocks_.get(workshop_, [&] { return Blocks(workshop_.graph, lowered_); });
}

const Proofs& Problem::proofs() const {
    return proofs_.get(workshop_, [&] {
        std::vector<graph::Event> changes = events_;
        graph::Event& firing = changes.emplace_back(); // To a proof, it sets counts above zero.
        for (const Id i : species_) {
            firing.assignments.push_back({workshop_.graph.state(i), workshop_.graph.constant(1)});
        }
        return Proofs(workshop_, lowered_, changes);
    });
}

const Problem::Amplified& Problem::amplified() const {
    return amplified_.get(workshop_, [&] {
        std::vector<Id> roots = written_;
        std::vector<Id> assigned; // An event may scale up what is tiny.
        for (const graph::Event& event : events_) {
            if (event.condition != graph::none) {
                roots.push_back(workshop_.graph.truth(event.condition));
            }
            for (const graph::Assignment& assignment : event.assignments) {
                roots.push_back(assigned.emplace_back(assignment.value));
            }
        }
        Amplifiers found(workshop_.graph, graph::with_limits(workshop_.graph, roots), assigned);
        const std::vector<Id> operands = found.operands;
        return Amplified{std::move(found), Routine(workshop_, operands)};
    });
}

const Mode& Problem::mode(const Slide& slide) const {
    if (slide.members.empty()) {
        return plain_;
    }
    const std::lock_guard guard(workshop_.lock);
    return sliding_modes_.try_emplace(slide, workshop_, lowered_, slide, &blocks()).first->second;
}

} // namespace odewire::solve
