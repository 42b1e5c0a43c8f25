// The compiled derivatives of a problem, by its variables and by some of its inputs.
#pragma once

#include "solve/compiled/problem.hpp"
#include "solve/tangents/linear_map.hpp"

namespace odewire::solve {

/// Derivatives to evaluate. Where the chain rule meets zero times infinity, as for 1/exp(x) once
/// exp has overflowed, that term is taken for zero, so that it cannot spoil the others in its sum.
class SlopeRoutine {
public:
    /// The first few expressions may be plain values, which stay as they are.
    SlopeRoutine(Workshop& workshop, std::vector<Id> ids, std::size_t values = 0)
        : workshop_(&workshop), ids_(std::move(ids)), values_(values), plain_(workshop, ids_) {}

    std::size_t size() const { return ids_.size(); }
    /// True if all the results are sure to be finite.
    bool operator()(const graph::Memory& memory, codegen::Scratch& scratch) const;

private:
    Workshop* workshop_;
    std::vector<Id> ids_;
    std::size_t values_;
    Routine plain_;
    Lazy<Routine> careful_;
};

/// Some expressions, with their partial derivatives by the variables, time and the varied inputs.
class Partials {
public:
    /// The caller holds the workshop's lock. `varied` has a place for each of the model's inputs.
    Partials(const Problem& problem, std::span<const Id> roots, const std::vector<bool>& varied);

    /// Their numbers at one point.
    class Values {
    public:
        void evaluate(const Partials& partials, double t, const double* y, const double* inputs,
                      codegen::Scratch& scratch);

        double value(std::size_t root) const { return numbers_[root]; }
        /// Adds the links that make `scale` times a root's derivative.
        void add_links(std::size_t root, double scale, std::vector<Link>& links) const;

    private:
        const Partials* partials_ = nullptr;
        std::vector<double> numbers_;
    };

    /// The registers that each root reads.
    const graph::Pattern& pattern() const { return pattern_; }

private:
    graph::Pattern pattern_;
    std::optional<SlopeRoutine> routine_; // The roots, then the entries.
};

/// Linear equations x' = A x + b, whose coefficients follow a solution of the problem.
struct LinearEquations {
    LinearEquations(Workshop& workshop, std::size_t unknowns, graph::Pattern entries,
                    linear::Plan elimination, std::span<const Id> values, bool transposed,
                    std::span<const Id> massless = {});

    std::size_t size;
    /// Any further rows are a border, as in `Linearisation`. Each reads the rows before it, or in a
    /// transpose those after it.
    graph::Pattern pattern;
    linear::Plan plan;
    bool is_transpose;
    std::span<const Id> algebraic; ///< Their rows have 0 in place of x'.
    SlopeRoutine coefficients;     ///< The entries of A, then any numbers that b is made of.
    SlopeRoutine slopes; ///< Their rates of change, given the variables' in the work bank.
};

/// The variational equations of a mode. A source is a varied input that the rates read, or a
/// formula of such inputs alone.
class Variation {
public:
    Variation(const Problem& problem, const Mode& mode, const std::vector<bool>& varied);

    /// The sources, in terms of the inputs.
    const Partials& sources() const { return *sources_; }
    /// The sources that each rate reads. Its partials by them follow the Jacobian, in this order.
    const graph::Pattern& feeds() const { return feeds_; }

    /// For a tangent of the variables.
    const LinearEquations& tangent() const;
    /// For the adjoints of the variables, and then those of the sources. None may be algebraic.
    const LinearEquations& adjoint() const;

private:
    Workshop& workshop_;
    const Linearisation& linear_;
    std::span<const Id> algebraic_;
    graph::Pattern feeds_;
    std::vector<Id> feed_entries_;
    std::optional<Partials> sources_;
    Lazy<LinearEquations> tangent_;
    Lazy<LinearEquations> adjoint_;
};

/// Immutable to its users, so threads may share it.
class Derivatives {
public:
    /// The inputs that events assign count as varied too.
    Derivatives(const Problem& problem, std::vector<bool> varied);

    const Problem& problem() const { return problem_; }
    Register first_variable() const { return static_cast<Register>(varied_.size()); }
    Register time() const { return static_cast<Register>(varied_.size() + problem_.size()); }

    /// Of the solver's own expressions or, given a mode, of the user's as it reports them.
    const Partials& of(const std::vector<Id>& roots, const Mode* observer = nullptr) const;
    const Variation& in(const Mode& mode) const;
    /// The switches that a watched event's condition depends on, in increasing order.
    const std::vector<std::uint32_t>& switches_of(std::size_t event) const;

private:
    const Problem& problem_;
    std::vector<bool> varied_;
    mutable std::map<const Mode*, std::map<std::vector<Id>, Partials>> partials_;
    mutable std::map<const Mode*, Variation> variations_;
    mutable std::map<std::size_t, std::vector<std::uint32_t>> switches_;
};

} // namespace odewire::solve
