#include "trace/callbacks.hpp"

#include <cmath>

#include "graph/rewrite.hpp"
#include "model/expressions.hpp"
#include "trace/problem.hpp"

namespace odewire::trace {

using graph::Id;

namespace {

std::vector<Id> value_of(graph::Graph& graph, std::size_t count, const Recorder& record) {
    std::vector<Id> arguments{graph.time()};
    while (arguments.size() < count) {
        arguments.push_back(graph.state(arguments.size() - 1));
    }
    const Trace made = Tracer::follow(graph, arguments, 1, record);
    // Where the function raises, its callback gives NaN too.
    return made.dead_end_reason.empty()
               ? made.results
               : std::vector{graph.select(made.dead_end, graph.constant(NAN), made.results[0])};
}

} // namespace

Callbacks::FunctionTrace::FunctionTrace(std::size_t arguments, const Recorder& record)
    : value_(value_of(graph_, arguments, record)), check_(graph_, value_) {}

Id Callbacks::FunctionTrace::applied(graph::Graph& graph, std::span<const Id> arguments) const {
    return graph::rewrite(graph, graph::copy(graph_, value_, graph), [&](Id old, Id rebuilt) {
        const graph::Node node = graph[old];
        if (node.op != graph::Op::symbol) {
            return rebuilt;
        }
        return arguments[node.bank() == graph::Bank::time ? 0 : node.index() + 1];
    })[0];
}

bool Callbacks::FunctionTrace::agrees(std::vector<double> arguments, double real) {
    // A function that raises gives NaN, where its trace may give an infinity.
    return check_.agrees(arguments, {&real, 1}) ||
           (!std::isfinite(real) &&
            !std::isfinite(
                graph::evaluate(graph_, value_, {arguments.data(), arguments.data() + 1})[0]));
}

Callbacks::Callbacks(const run::Family& called,
                     const std::function<Recorder(const std::string&)>& recorder_of)
    : called_(called) {
    model::System system = called.system();
    for (const Id id : system.graph.reachable(model::expressions_in(system))) {
        if (system.graph[id].op != graph::Op::call) {
            continue;
        }
        calls_.push_back(id);
        const graph::External& function = function_of(id);
        if (traces_.contains(function.name) || reasons_.contains(function.name)) {
            continue;
        }
        try {
            traces_.try_emplace(function.name, function.arguments, recorder_of(function.name));
        } catch (const Untraceable& refusal) {
            reasons_[function.name] = refusal.what();
        }
    }
}

const graph::External& Callbacks::function_of(Id call) const {
    const graph::Graph& graph = called_.system().graph;
    return *graph.external(graph[call].b);
}

std::shared_ptr<const run::Family> Callbacks::family() const {
    model::System system = called_.system();
    graph::Graph& graph = system.graph;
    model::rewrite_system(system, [&](Id old, Id rebuilt) {
        const auto found = graph[old].op == graph::Op::result
                               ? traces_.find(function_of(graph[old].a).name)
                               : traces_.end();
        return found == traces_.end()
                   ? rebuilt
                   : found->second.applied(graph, graph.arguments(graph[rebuilt].a));
    });
    return to_family(std::move(system));
}

bool Callbacks::holds_at(std::span<const double> point, bool only_on_new_branches) {
    const graph::Graph& graph = called_.system().graph;
    std::vector<double> row(point.begin(), point.end());
    std::vector<double> inputs = called_.instantiate({}).inputs;
    const std::size_t before = traces_.size();
    for (const Id call : calls_) {
        const graph::External& function = function_of(call);
        const auto found = traces_.find(function.name);
        if (found == traces_.end()) {
            continue;
        }
        const std::vector<double> arguments = graph::evaluate(
            graph, graph.arguments(call), {row.data(), row.data() + 1, inputs.data()});
        if (only_on_new_branches && !found->second.is_new_branch(arguments)) {
            continue;
        }
        double real = 0;
        function.evaluate(arguments, {&real, 1});
        if (!found->second.agrees(arguments, real)) {
            traces_.erase(found);
            reasons_[function.name] = other_value_at(point[0]);
        }
    }
    return traces_.size() == before;
}

class Callbacks::Runs final : public Traces {
public:
    Runs(Callbacks& callbacks, std::span<const double> start, const std::function<Trial()>& work)
        : callbacks_(callbacks), start_(start), work_(work) {}

    bool any_traced() const override { return callbacks_.any_traced(); }
    void drop_all(const std::string& why) override {
        for (const auto& entry : std::exchange(callbacks_.traces_, {})) {
            callbacks_.reasons_[entry.first] = why;
        }
    }
    void check_start() override { callbacks_.holds_at(start_); }
    bool holds_at(std::span<const double> point, bool only_on_new_branches) override {
        return callbacks_.holds_at(point, only_on_new_branches);
    }
    Trial run() override { return work_(); }

private:
    Callbacks& callbacks_;
    std::span<const double> start_;
    const std::function<Trial()>& work_;
};

void Callbacks::run(std::span<const double> start, const std::function<Trial()>& work) {
    Runs runs(*this, start, work);
    run_until_trusted(runs);
}

} // namespace odewire::trace
