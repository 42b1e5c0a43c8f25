#include "trace/tracer.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/format.h>

namespace odewire::trace {

using graph::Id;
using graph::Op;

namespace {

/// A condition in the form `subject < limit`, or the negation of that.
struct Threshold {
    Id subject;
    double limit;
    bool below;
};

std::optional<Threshold> as_threshold(const graph::Graph& graph, Id condition) {
    const graph::Node node = graph[condition];
    if (node.op != Op::less && node.op != Op::less_equal) {
        return std::nullopt;
    }
    const bool below = graph.is_constant(node.b);
    if (!below && !graph.is_constant(node.a)) {
        return std::nullopt;
    }
    const double limit = graph[below ? node.b : node.a].value();
    const bool takes_limit_as_below = below == (node.op == Op::less_equal);
    const double next = std::nextafter(limit, std::numeric_limits<double>::infinity());
    return Threshold{below ? node.a : node.b, takes_limit_as_below ? next : limit, below};
}

/// What an earlier decision says of a condition. With it a schedule of n times has n + 1 paths,
/// not 2^n.
std::optional<bool> implication(const graph::Graph& graph, Id earlier, bool held, Id condition) {
    if (earlier == condition) {
        return held;
    }
    const auto known = as_threshold(graph, earlier);
    const auto asked = as_threshold(graph, condition);
    if (!known || !asked || known->subject != asked->subject) {
        return std::nullopt;
    }
    const bool is_below = held == known->below;
    if (is_below ? known->limit <= asked->limit : known->limit >= asked->limit) {
        return is_below == asked->below;
    }
    return std::nullopt;
}

} // namespace

Trace Tracer::follow(graph::Graph& graph, std::span<const Id> arguments, std::size_t results,
                     const Recorder& record, Skipped* skipped) {
    // Past this size the function is dense linear algebra or the like, and fast as it is.
    const std::size_t most_nodes = graph.size() + 500'000 + 200 * arguments.size();
    const auto tracer = std::make_shared<Tracer>(graph, most_nodes, skipped);
    const std::unique_ptr<Tracer, void (*)(Tracer*)> finish(
        tracer.get(), [](Tracer* done) { done->graph_ = nullptr; });
    return tracer->follow_all(arguments, results, record);
}

Trace Tracer::follow_all(std::span<const Id> arguments, std::size_t results,
                         const Recorder& record) {
    std::vector<Traced> traced;
    traced.reserve(arguments.size());
    for (const Id argument : arguments) {
        traced.push_back(wrap(argument));
    }
    while (true) {
        Trace trace = follow_one(traced, results, record);
        for (; !forks_.empty() && forks_.back().true_side; forks_.pop_back()) {
            Fork& fork = forks_.back();
            trace = join(fork.condition, std::move(*fork.true_side), std::move(trace));
        }
        if (!forks_.empty()) {
            forks_.back().true_side = std::move(trace);
        } else if (trace.results.size() != results) {
            throw Untraceable(trace.dead_end_reason);
        } else {
            return trace;
        }
    }
}

Trace Tracer::follow_one(std::span<const Traced> arguments, std::size_t results,
                         const Recorder& record) {
    depth_ = 0;
    Trace trace{.dead_end = graph_->constant(0)};
    try {
        std::vector<Traced> values(results);
        record(arguments, values);
        for (const Traced& value : values) {
            trace.results.push_back(node(value));
        }
    } catch (const DeadEnd& end) {
        trace = {.dead_end = graph_->constant(1), .dead_end_reason = end.what()};
    }
    if (!refusal_.empty() || depth_ != forks_.size()) {
        give_up("its branches change from call to call");
    }
    return trace;
}

Trace Tracer::join(Id condition, Trace true_side, Trace false_side) {
    true_side.dead_end = graph_->select(condition, true_side.dead_end, false_side.dead_end);
    if (true_side.dead_end_reason.empty()) {
        true_side.dead_end_reason = std::move(false_side.dead_end_reason);
    }
    if (true_side.results.empty()) {
        true_side.results = std::move(false_side.results);
        return true_side;
    }
    for (std::size_t i = 0; i < false_side.results.size(); ++i) {
        Id& result = true_side.results[i];
        result = graph_->select(condition, result, false_side.results[i]);
    }
    return true_side;
}

bool Tracer::branch(Id condition) {
    for (std::size_t i = 0; i < depth_; ++i) {
        const Fork& fork = forks_[i];
        if (const auto known = implication(*graph_, fork.condition, !fork.true_side, condition)) {
            return *known;
        }
    }
    if (depth_ == forks_.size()) {
        if (++paths_ > most_paths) {
            give_up(fmt::format("it has more than {} paths through its branches", most_paths));
        }
        forks_.push_back({condition});
    } else if (forks_[depth_].condition != condition) {
        give_up("its branches change from call to call");
    }
    return !forks_[depth_++].true_side;
}

Traced Tracer::wrap(Id node) {
    if (graph_->size() > most_nodes_) {
        give_up("it takes too many operations");
    }
    return graph_->is_constant(node) ? Traced((*graph_)[node].value())
                                     : Traced(shared_from_this(), node);
}

Id Tracer::node(const Traced& x) {
    if (x.tracer_ && x.tracer_.get() != this) {
        give_up("it keeps numbers from one call to the next");
    }
    return x.tracer_ ? x.node_ : graph_->constant(x.value_);
}

void Tracer::give_up(const std::string& reason) {
    if (refusal_.empty()) {
        refusal_ = reason;
    }
    throw Untraceable(refusal_);
}

Traced Tracer::apply(Op op, const Traced& a, const Traced& b, const Traced& c) {
    const Traced& owner = a.tracer_ ? a : (b.tracer_ ? b : c);
    if (!owner.tracer_) {
        return graph::apply(op, a.value_, b.value_, c.value_);
    }
    graph::Graph& graph = graph_of(owner);
    Tracer& tracer = *owner.tracer_;
    // A variable is finite, so this is exact. It keeps a matrix product as sparse as its matrix.
    const bool has_zero = number(a) == 0.0 || number(b) == 0.0;
    if (op == Op::mul && has_zero && graph[owner.node_].op == Op::symbol) {
        return 0;
    }
    const Id first = tracer.node(a);
    const Id second = arity(op) > 1 ? tracer.node(b) : 0;
    return tracer.wrap(graph.make(op, first, second, arity(op) > 2 ? tracer.node(c) : 0));
}

bool Tracer::decide(const Traced& condition) {
    if (!condition.tracer_) {
        return condition.value_ != 0;
    }
    return condition.tracer_->branch(graph_of(condition).truth(condition.node_));
}

std::optional<double> Tracer::number(const Traced& x) {
    return x.tracer_ ? std::nullopt : std::optional(x.value_);
}

void Tracer::refuse(const Traced& x, const std::string& reason) {
    x.tracer_->give_up(reason);
}

Traced Tracer::in_series(Op op, const Traced& x, const std::vector<double>& values) {
    graph::Graph& graph = graph_of(x);
    // Every path must find the same nodes, so equal values share a series.
    std::vector<Id>& known = x.tracer_->series_;
    const auto same = std::find_if(known.begin(), known.end(), [&](Id series) {
        return graph.series(series)->values == values;
    });
    const Id series = same != known.end() ? *same : known.emplace_back(graph.add_series(values));
    const std::size_t nodes_before = graph.size();
    const Id made = graph.make(op, x.node_, series);
    if (op == Op::search && made >= nodes_before && graph.uses(made, bit(graph::Bank::state))) {
        x.tracer_->count_knots(values.size());
    }
    return x.tracer_->wrap(made);
}

bool Tracer::skips(const Traced& x, double arithmetic, double functions) {
    graph_of(x); // The trace must not be over.
    Skipped* skipped = x.tracer_->skipped_;
    if (skipped != nullptr) {
        *skipped = {skipped->arrays + 1, skipped->arithmetic + arithmetic,
                    skipped->functions + functions};
    }
    return skipped != nullptr;
}

/// The solver stops at each knot that a variable passes, and looks at all the tables there.
void Tracer::count_knots(std::size_t knots) {
    constexpr std::size_t most_work = 1'000'000;
    if (++state_searches_ * (state_knots_ += knots) > most_work) {
        give_up("it interpolates many variables in long tables");
    }
}

graph::Graph& Tracer::graph_of(const Traced& x) {
    if (x.tracer_->graph_ == nullptr) {
        throw Untraceable("the function kept a traced number after its call, and used it later");
    }
    return *x.tracer_->graph_;
}

} // namespace odewire::trace
