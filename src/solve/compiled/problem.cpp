#include "solve/compiled/problem.hpp"

namespace odewire::solve {
namespace {

std::vector<Id> conditions_of(graph::Graph& graph, std::span<const graph::Event> events) {
    std::vector<Id> conditions;
    for (const graph::Event& event : events) {
        conditions.push_back(event.condition == graph::none ? graph.constant(0) : event.condition);
    }
    return conditions;
}

std::vector<Id> depths_of(graph::Graph& graph, std::span<const Peak> peaks) {
    std::vector<Id> depths;
    for (const Peak& peak : peaks) {
        depths.push_back(peak.depth == graph::none ? graph.constant(0) : peak.depth);
    }
    return depths;
}

} // namespace

std::vector<Id> Watched::slope_ids() const {
    graph::Graph& graph = workshop_->graph;
    return graph::derive_along(graph, ids_, [&](Id symbol) {
        const graph::Node node = graph[symbol];
        if (node.bank() == Bank::state) {
            return graph.symbol(Bank::work, node.index());
        }
        return node.bank() == Bank::time ? graph.constant(1) : graph::none;
    });
}

const Routine& Watched::slopes() const {
    return slopes_.get(*workshop_, [&] { return Routine(*workshop_, slope_ids()); });
}

const graph::Tape& Watched::tape() const {
    return tape_.get(*workshop_, [&] {
        std::vector<Id> roots = slope_ids();
        roots.insert(roots.begin(), ids_.begin(), ids_.end());
        return graph::Tape(workshop_->graph, roots);
    });
}

Problem::Problem(Equations equations)
    : workshop_{std::move(equations.graph), {}}, events_(std::move(equations.events)),
      allows_nan_(equations.allows_nan),
      lowered_(lower(workshop_.graph, equations.rates, conditions_of(workshop_.graph, events_),
                     equations.inputs)),
      plain_(workshop_, lowered_, {}), switches_(workshop_, guards_of(lowered_.switches)),
      edges_(workshop_, guards_of(lowered_.edges)), peaks_(workshop_, guards_of(lowered_.peaks)),
      peak_depths_(workshop_, depths_of(workshop_.graph, lowered_.peaks)),
      forcing_(workshop_, lowered_.forcing), conditions_(workshop_, lowered_.conditions) {
    compile_events();
}

void Problem::compile_events() {
    graph::Graph& graph = workshop_.graph;
    const auto or_number = [&](Id id, double number) {
        return id == graph::none ? graph.constant(number) : id;
    };
    for (const graph::Event& event : events_) {
        std::vector<Id> values;
        std::vector<Id> scales;
        targets_.emplace_back();
        for (const graph::Assignment& assignment : event.assignments) {
            values.push_back(assignment.value);
            scales.push_back(or_number(assignment.scale, 1));
            targets_.back().push_back(graph[assignment.target]);
        }
        std::vector<Id> schedule{or_number(event.period, 0), or_number(event.first, 0),
                                 or_number(event.last, 0)};
        schedule.insert(schedule.end(), event.times.begin(), event.times.end());
        const std::array timing{
            or_number(event.delay, 0),
            or_number(event.priority, -std::numeric_limits<double>::infinity())};
        routines_.emplace_back(
            new EventRoutines{Routine(workshop_, values), Routine(workshop_, scales),
                              Routine(workshop_, timing), Routine(workshop_, schedule)});
    }
}

const SelfDriven& Problem::self_driven() const {
    return self_driven_.get(workshop_, [&] {
        return solve::self_driven(workshop_.graph, lowered_.rates,
                                  !lowered_.switches.empty() || !events_.empty());
    });
}

const Mode& Problem::mode(const std::vector<std::uint32_t>& sliding) const {
    if (sliding.empty()) {
        return plain_;
    }
    const std::lock_guard guard(workshop_.lock);
    return sliding_modes_.try_emplace(sliding, workshop_, lowered_, sliding).first->second;
}

} // namespace odewire::solve
