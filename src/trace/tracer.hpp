// Records what a function does with its numbers, along every path through its branches.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "graph/graph.hpp"
#include "odewire/error.hpp"
#include "odewire/traced.hpp"
#include "trace/postpone.hpp"

namespace odewire::trace {

/// The function cannot be recorded. The message completes "it runs uncompiled because ...".
class Untraceable : public Error {
public:
    using Error::Error;
};

/// One path through the function gives no result, as where it checks its arguments and throws.
class DeadEnd : public Untraceable {
public:
    using Untraceable::Untraceable;
};

/// One call of a function on traced numbers. It may throw either of the above.
using Recorder = std::function<void(std::span<const Traced> arguments, std::span<Traced> results)>;

struct Trace {
    std::vector<graph::Id> results{};
    /// Not zero where the function meets a dead end, and the results mean nothing.
    graph::Id dead_end = graph::none;
    std::string dead_end_reason{};
};

class Tracer : public std::enable_shared_from_this<Tracer> {
public:
    static constexpr std::size_t most_paths = 64;

    /// Calls `record` once for each path, and joins the paths' results. Throws Untraceable.
    /// Given `skipped`, the trace is only a sketch if anything has been added to that.
    static Trace follow(graph::Graph& graph, std::span<const graph::Id> arguments,
                        std::size_t results, const Recorder& record, Skipped* skipped = nullptr);

    // What traced numbers are made of. On plain numbers these just compute.
    static Traced apply(graph::Op op, const Traced& a, const Traced& b = {}, const Traced& c = {});
    /// Whether the condition holds on the current path.
    static bool decide(const Traced& condition);
    static std::optional<double> number(const Traced& x);
    /// For a number that is not plain: gives up its trace, even if the exception is swallowed.
    [[noreturn]] static void refuse(const Traced& x, const std::string& reason);

    // The rest too is for numbers that are not plain.
    static graph::Graph& graph_of(const Traced& x);
    static graph::Id node_of(const Traced& x) { return x.node_; }
    /// `Op::search` or `Op::lookup` of `x` in some values.
    static Traced in_series(graph::Op op, const Traced& x, const std::vector<double>& values);

    /// Whether an operation on large arrays that hold `x` is to be sketched. If so it is counted.
    static bool skips(const Traced& x, double arithmetic, double functions);

    Tracer(graph::Graph& graph, std::size_t most_nodes, Skipped* skipped)
        : graph_(&graph), most_nodes_(most_nodes), skipped_(skipped) {}

private:
    /// A branch on the current path. Its true side is followed first.
    struct Fork {
        graph::Id condition;
        std::optional<Trace> true_side{};
    };

    Trace follow_all(std::span<const graph::Id> arguments, std::size_t results,
                     const Recorder& record);
    Trace follow_one(std::span<const Traced> arguments, std::size_t results,
                     const Recorder& record);
    Trace join(graph::Id condition, Trace true_side, Trace false_side);
    bool branch(graph::Id condition);
    void count_knots(std::size_t knots);
    Traced wrap(graph::Id node);
    graph::Id node(const Traced& x);
    [[noreturn]] void give_up(const std::string& reason);

    graph::Graph* graph_; // Null once the trace is over, for numbers that outlive it.
    std::size_t most_nodes_;
    Skipped* skipped_;
    std::vector<Fork> forks_;
    std::size_t depth_ = 0; // How many of the forks this call has passed.
    std::size_t paths_ = 1;
    std::string refusal_;
    std::vector<graph::Id> series_;
    std::size_t state_searches_ = 0;
    std::size_t state_knots_ = 0;
};

} // namespace odewire::trace
