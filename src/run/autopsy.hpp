// Finding the operation that leaves an expression without a value.
#pragma once

#include "graph/tape.hpp"
#include "model/system.hpp"

namespace odewire::run {

/// The values of some expressions and of all their parts, at one point.
class Autopsy {
public:
    Autopsy(const model::System& system, std::span<const graph::Id> roots)
        : system_(system), ids_(system.graph.reachable(roots)), tape_(system.graph, roots) {}

    void evaluate(const graph::Memory& memory);
    bool is_faulty(std::size_t root) const { return source_[tape_.roots[root]] != graph::none; }
    /// As in "sqrt(3 - t) is sqrt of -0.5". Empty if no operation is to blame.
    std::string cause(std::size_t root) const;
    /// The same, or else the input, variable or number that brings the fault in. Never empty.
    std::string cause_or_carrier(std::size_t root, const graph::Memory& memory) const;

private:
    std::string outside_table(graph::Id lookup) const;

    const model::System& system_;
    std::vector<graph::Id> ids_;
    graph::Tape tape_;
    std::vector<double> values_;
    std::vector<graph::Id> source_; // Of each node's fault.
};

/// `Autopsy::cause` for one expression.
std::string undefined_operation(const model::System& system, graph::Id root,
                                const graph::Memory& memory);

} // namespace odewire::run
