#include "model/delays.hpp"

#include <unordered_map>

#include <fmt/format.h>

#include "graph/activity.hpp"
#include "graph/derive.hpp"
#include "graph/rewrite.hpp"
#include "model/inputs.hpp"
#include "odewire/error.hpp"

namespace odewire::model {
namespace {

using graph::Bank;
using graph::Id;
using graph::none;
using graph::Op;

/// Formulas that each read the last one at two delays grow exponentially.
constexpr std::size_t most_shifted_nodes = 4'000'000;

/// Rebuilds expressions as they were at another time.
class Shifter {
public:
    /// What is read at the start has no run behind it, so there all is history or starting value.
    Shifter(System& system, bool at_start)
        : system_(system), graph_(system.graph), assigned_(assigned_inputs(system)),
          at_start_(at_start), start_(at_start ? graph_.time() : none) {
        for (const History& history : system.histories) {
            histories_.emplace(history.subject, history.value);
        }
        for (const Delay& delay : system.delays) {
            values_.push_back(delay.value);
        }
    }

    /// The expression now, with no `Op::delayed` left in it.
    Id resolve(Id root) {
        for (path_.assign(1, {root, none}); !path_.empty();) {
            const Task task = path_.back();
            if (const Id done = advance(task); done != none) {
                known_.emplace(key_of(task), done);
                path_.pop_back();
            }
        }
        return known_.at(key_of({root, none}));
    }

private:
    struct Task {
        Id id;
        Id time; ///< `none` for the present.
    };

    static std::uint64_t key_of(Task task) { return std::uint64_t{task.id} << 32U | task.time; }

    /// A result that is known. Any other is put on the path, and is `none` for now.
    Id need(Id id, Id time) {
        if (const auto found = known_.find(key_of({id, time})); found != known_.end()) {
            return found->second;
        }
        if (graph_[id].op == Op::delayed && time != none) {
            refuse_endless(id);
        }
        path_.push_back({id, time});
        return none;
    }

    void refuse_endless(Id delayed) const {
        const Delay& delay = system_.delays[graph_[delayed].b];
        if (std::any_of(path_.begin(), path_.end(),
                        [&](Task task) { return task.id == delayed; })) {
            throw ModelError(
                fmt::format("{}: '{}' is defined in terms of its own past, through {}; "
                            "give it a rate equation, or make it an unknown",
                            delay.position, delay.name, delay.use));
        }
        if (graph_.size() > first_size_ + most_shifted_nodes) {
            throw ModelError(fmt::format("{}: with {}, delays of delays expand the model beyond "
                                         "the limit of {} operations",
                                         delay.position, delay.use, most_shifted_nodes));
        }
    }

    Id advance(Task task) {
        const graph::Node node = graph_[task.id];
        std::array operands{node.a, node.b, node.c};
        for (int k = 0; k < arity(node.op); ++k) {
            if (operands[k] = need(operands[k], task.time); operands[k] == none) {
                return none;
            }
        }
        if (node.op == Op::delayed) {
            return earlier(values_[node.b], operands[0], node.c);
        }
        if (arity(node.op) == 0) {
            return node.op == Op::symbol && task.time != none ? symbol_at(task) : task.id;
        }
        if ((node.op == Op::less || node.op == Op::less_equal) && task.time != none) {
            if (node.a == graph_.time()) {
                return compare(node.op, task.time, operands[1], false);
            }
            if (node.b == graph_.time()) {
                return compare(node.op, task.time, operands[0], true);
            }
        }
        return graph_.make(node.op, operands[0], operands[1], operands[2]);
    }

    Id earlier(Id value, Id time, Id derivative) {
        Id found = need(value, derivative == 0 ? time : graph_.time());
        if (found == none || derivative == 0) {
            return found;
        }
        for (; derivative > 0; --derivative) {
            found = graph::derive(graph_, {&found, 1}, graph_.time())[0];
        }
        return graph::rewrite(graph_, {&found, 1}, [&](Id original, Id rebuilt) {
            return original == graph_.time() ? time : rebuilt;
        })[0];
    }

    /// Under a fixed delay it compares time itself, so that the solver can schedule its turn.
    Id compare(Op op, Id time, Id other, bool time_is_second) {
        if (!at_start_ && !graph_.uses(other, graph::moving)) {
            const auto [entry, fresh] = delays_.try_emplace(time);
            entry->second = fresh ? graph::fixed_delay(graph_, time, assigned_) : entry->second;
            if (entry->second != none) {
                other = graph_.add(other, entry->second);
                time = graph_.time();
            }
        }
        return time_is_second ? graph_.make(op, other, time) : graph_.make(op, time, other);
    }

    Id symbol_at(Task task) {
        const graph::Node node = graph_[task.id];
        if (node.bank() == Bank::time) {
            return task.time;
        }
        const auto history = histories_.find(task.id);
        const Id before = history == histories_.end() ? task.id : need(history->second, task.time);
        if (before == none) {
            return none;
        }
        const bool changes = node.bank() == Bank::state || assigned_[node.index()];
        const Id since =
            changes && !at_start_ ? graph_.make(Op::past, task.time, handle_of(task.id)) : task.id;
        if (history == histories_.end()) {
            return since;
        }
        start_ = start_ == none ? add_input("the start", graph_.time()) : start_;
        return graph_.select(compare(Op::less, task.time, start_, false), before, since);
    }

    Id handle_of(Id symbol) {
        const auto [entry, fresh] = handles_.try_emplace(symbol);
        if (fresh) {
            system_.pasts.recorded.push_back({symbol, system_.inputs.size()});
            entry->second = add_input("a past", graph_.constant(0));
        }
        return entry->second;
    }

    Id add_input(std::string name, Id value) {
        system_.inputs.push_back({std::move(name), value, true});
        return graph_.input(system_.inputs.size() - 1);
    }

    System& system_;
    graph::Graph& graph_;
    std::vector<bool> assigned_;
    bool at_start_;
    Id start_;
    std::size_t first_size_ = graph_.size();
    std::vector<Id> values_; // Of the delays. These and the histories are as the model wrote them.
    std::unordered_map<Id, Id> histories_;
    std::unordered_map<Id, Id> handles_;
    std::unordered_map<Id, Id> delays_; // Of each time, or `none` if it varies.
    std::unordered_map<std::uint64_t, Id> known_;
    std::vector<Task> path_;
};

/// Each delayed value beneath the roots, with the condition under which its branch is taken.
std::vector<graph::Pasts::Lookback> find_lookbacks(graph::Graph& graph, std::span<const Id> roots) {
    const std::vector<Id> active =
        graph::activity(graph, roots, [&](Id) { return graph.constant(0); });
    std::vector<graph::Pasts::Lookback> found;
    for (Id id = 0; id < active.size(); ++id) {
        if (const graph::Node node = graph[id]; node.op == Op::delayed && active[id] != none) {
            found.push_back({node.a, active[id], node.b});
        }
    }
    return found;
}

class StillPast final : public Source {
public:
    StillPast(std::shared_ptr<const Source> source, std::map<std::string, double> values)
        : source_(std::move(source)), values_(std::move(values)) {}

    System build(const Settings& settings) const override {
        System system = source_->build(settings);
        system.histories.clear();
        std::vector<Id> recalled;
        std::ranges::transform(system.delays, std::back_inserter(recalled), &Delay::value);
        for (const Id id : system.graph.reachable(recalled)) {
            const graph::Node node = system.graph[id];
            if (node.op != Op::symbol ||
                (node.bank() != Bank::state && node.bank() != Bank::input)) {
                continue;
            }
            const auto found =
                values_.find(node.bank() == Bank::state ? system.variables[node.index()].name
                                                        : system.inputs[node.index()].name);
            if (found != values_.end()) {
                system.histories.push_back({id, system.graph.constant(found->second)});
            }
        }
        return system;
    }
    std::vector<Species> species() const override { return source_->species(); }
    Diagram diagram(const Settings& settings) const override { return source_->diagram(settings); }

private:
    std::shared_ptr<const Source> source_;
    std::map<std::string, double> values_;
};

} // namespace

std::shared_ptr<const Source> with_still_past(std::shared_ptr<const Source> source,
                                              std::map<std::string, double> values) {
    return std::make_shared<const StillPast>(std::move(source), std::move(values));
}

System resolve_delays(System system) {
    if (system.delays.empty()) {
        return system;
    }
    system.pasts.lookbacks = find_lookbacks(system.graph, expressions_in(system));
    Shifter at_start(system, true);
    Shifter running(system, false);
    for_each_expression(system, true, [&](Id& id) { id = at_start.resolve(id); });
    for_each_expression(system, false, [&](Id& id) { id = running.resolve(id); });
    for (graph::Pasts::Lookback& each : system.pasts.lookbacks) {
        each = {running.resolve(each.time), running.resolve(each.active), each.delay};
    }
    return system;
}

void resolve_at_start(System& system, std::span<Id* const> expressions) {
    if (!system.delays.empty()) {
        Shifter at_start(system, true);
        for (Id* id : expressions) {
            *id = at_start.resolve(*id);
        }
    }
}

void refuse_delays(const System& system, std::string_view what, std::string_view instead) {
    if (!system.delays.empty()) {
        throw ModelError(fmt::format("{}: {} cannot handle delays, such as '{}'; {}",
                                     system.delays[0].position, what, system.delays[0].use,
                                     instead));
    }
}

System without_delays(System system) {
    graph::Graph& graph = system.graph;
    graph::Definitions present(graph);
    for (Id id = 0; id < graph.size(); ++id) {
        if (const graph::Node node = graph[id]; node.op == Op::delayed) {
            present.define(id, node.c == 0 ? system.delays[node.b].value : graph.constant(0));
        }
    }
    for_each_expression(system, [&](Id& id) { id = present.expand(id); });
    system.delays.clear();
    system.histories.clear();
    return system;
}

} // namespace odewire::model
