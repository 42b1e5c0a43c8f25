// What is derived from the noise terms G of dy = f dt + G dW.
#pragma once

#include <map>

#include "graph/derive.hpp"
#include "solve/lower/lower.hpp"

namespace odewire::solve {

/// Takes the terms' held forms from the end of the rates, where they were lowered as if they were
/// rates, and marks the switches that noise moves directly.
void separate_noise_terms(const graph::Graph& graph, std::span<const graph::NoiseTerm> terms,
                          Lowered& lowered);

/// For each variable, whether noise reaches it by any way.
std::vector<bool> reached_by_noise(const graph::Graph& graph, const Lowered& lowered);
/// The variables that some expressions read, in no order.
std::vector<Id> variables_in(const graph::Graph& graph, std::span<const Id> roots);

/// Builds expressions of the terms. It keeps a view of both arguments.
class NoiseCalculus {
public:
    NoiseCalculus(graph::Graph& graph, const Lowered& lowered);

    /// Whether each term reads only variables that no other noise moves. Then the order in which
    /// the noises come within a step does not matter.
    bool commutes() const { return commutes_; }

    /// G times the vector that starts at work[first].
    std::vector<Id> times(std::size_t first) const;
    /// What noise alone does over the clock's step, to the second order in law. The increments are
    /// in the work bank, and unless it commutes, those of as many spare motions follow.
    std::vector<Id> kick() const;

    /// The variance that each expression gains in unit time. 0 if noise does not move it directly.
    std::vector<Id> variances(std::span<const Id> roots) const;
    /// The same for each variable.
    std::vector<Id> variances() const;
    /// The rate at which noise multiplies a variance: s^2 for s*x*w.
    Id feedback() const;
    /// The rate at which noise takes the nearest operand of a root or a fractional power to zero.
    Id root_rate() const;

private:
    using Sparse = std::map<std::uint32_t, Id>;

    void add_to(Sparse& sums, std::uint32_t key, Id term) const;
    std::vector<Id> along(std::span<const Id> roots, std::span<const Id> direction) const;
    std::vector<Id> bend(std::span<const Id> roots, std::span<const Id> direction) const;
    std::vector<Id> weighed(const std::function<Id(std::uint32_t noise)>& weight) const;
    std::vector<Id> ito_correction() const;

    graph::Graph& graph_;
    const Lowered& lowered_;
    std::vector<Sparse> rows_; // Of G.
    graph::Jacobian slopes_;   // Of each term.
    std::vector<Id> radicands_;
    bool commutes_ = true;
};

/// Whether a node is a root or a power that may be fractional.
bool is_root(const graph::Graph& graph, const graph::Node& node);

} // namespace odewire::solve
