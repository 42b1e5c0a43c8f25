// The functions that a model's equations call, replaced by their traces where they have any.
#pragma once

#include <functional>
#include <map>

#include "run/family.hpp"
#include "trace/check.hpp"
#include "trace/tracer.hpp"
#include "trace/trust.hpp"

namespace odewire::trace {

/// Each function has one result, and is dropped alone if its trace differs.
class Callbacks {
public:
    /// Keeps a reference to the family. `recorder_of` is asked once for each function, by name.
    Callbacks(const run::Family& called,
              const std::function<Recorder(const std::string& name)>& recorder_of);

    /// Why each function that is still called is not compiled.
    const std::map<std::string, std::string>& reasons() const { return reasons_; }
    bool any_traced() const { return !traces_.empty(); }
    /// The model, with the traces that stand now.
    std::shared_ptr<const run::Family> family() const;

    /// Calls each traced function as the model would at a point of time and the variables, and
    /// drops those that differ. False if there are any.
    bool holds_at(std::span<const double> point, bool only_on_new_branches = false);
    /// Has `work` run `family()` from that point, as often as `run_until_trusted` needs.
    void run(std::span<const double> start, const std::function<Trial()>& work);

private:
    /// Its arguments are time and then states, as `Check` has them.
    class FunctionTrace {
    public:
        /// Throws Untraceable.
        FunctionTrace(std::size_t arguments, const Recorder& record);

        graph::Id applied(graph::Graph& graph, std::span<const graph::Id> arguments) const;
        bool is_new_branch(std::span<const double> arguments) {
            return check_.is_new_branch(arguments);
        }
        bool agrees(std::vector<double> arguments, double real);

    private:
        graph::Graph graph_;
        std::vector<graph::Id> value_;
        Check check_;
    };
    class Runs;

    const graph::External& function_of(graph::Id call) const;

    const run::Family& called_;
    std::vector<graph::Id> calls_;
    std::map<std::string, FunctionTrace> traces_;
    std::map<std::string, std::string> reasons_;
};

} // namespace odewire::trace
