// A model's variables as the user wrote them. Where it has algebraic equations, the solver's are
// others, and these are expressions of those.
#pragma once

#include "analysis/eigen/sparse.hpp"
#include "graph/tape.hpp"
#include "model/system.hpp"

namespace odewire::run {
class Compiled;
}

namespace odewire::analysis {

/// All that the rates depend on.
struct Point {
    double time = 0;
    Vector state{};
    Vector inputs{};
};

/// Named expressions in a graph.
class Written {
public:
    /// The variables and unknowns. A port's are left out unless they have a start of their own.
    /// `graph` is that of the compiled system, or has grown from it.
    Written(graph::Graph& graph, const run::Compiled& compiled);
    /// Some of a run's columns. Throws ModelError for an unknown name.
    Written(graph::Graph& graph, const run::Compiled& compiled,
            const std::vector<std::string>& columns);

    Vector at(Point point) const;

    std::vector<std::string> names;
    std::vector<graph::Id> ids;
    bool are_states = false; ///< They are the solver's variables, in order.

private:
    graph::Tape tape_;
};

/// The variables and unknowns whose derivatives a system uses, as it was written.
std::vector<std::string> differentiated_names(const model::System& written);

} // namespace odewire::analysis
