// A model under one set of options, as the analyses question it.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "analysis/common/written.hpp"
#include "graph/derive.hpp"
#include "graph/tape.hpp"
#include "linear/finite.hpp"
#include "model/system.hpp"
#include "run/family.hpp"

namespace odewire::analysis {

using linear::all_finite;

class VectorField {
public:
    /// Without `needs_state`, initial values that the model lacks are NaN.
    VectorField(const run::Family& family, const Options& options, bool needs_state = true);
    explicit VectorField(run::Instance instance);

    const run::Instance& instance() const { return instance_; }

    /// Its graph holds the Jacobian too.
    const model::System& system() const { return system_; }
    const graph::Graph& graph() const { return system_.graph; }
    const std::vector<std::string>& names() const { return names_; } ///< The solver's variables.
    const Written& written() const { return written_; }
    const std::vector<graph::Id>& rate_ids() const { return rate_ids_; }
    /// Whether each variable's "rate" is the residual of an algebraic equation.
    const std::vector<bool>& algebraic() const { return algebraic_; }
    /// Expressions that are zero along every solution.
    const std::vector<graph::Id>& invariant_ids() const { return system_.invariants; }
    const graph::Jacobian& jacobian_ids() const { return jacobian_; }
    /// The inputs that events change.
    const std::vector<Index>& assigned_inputs() const { return assigned_inputs_; }
    bool jacobian_uses(graph::BankSet banks) const;
    /// Whether every point of a run has the same Jacobian.
    bool has_constant_jacobian() const;
    /// Whether any rate may jump or have a kink as the state changes.
    bool has_thresholds() const;

    const Point& start() const { return start_; }
    const std::optional<double>& end() const { return instance_.to; }

    Vector rates(Point point) const;
    /// What each rate would be if none of its terms cancelled: the measure of its rounding.
    Vector rate_sizes(Point point) const;
    Sparse jacobian(Point point) const;
    Vector invariants(Point point) const;
    /// Their gradients, as the first rows of a square matrix.
    Sparse invariant_slopes(Point point) const;
    /// Whether there is any algebraic variable or invariant.
    bool is_constrained() const { return !system_.algebraic.empty() || !invariant_ids().empty(); }

    /// Runs the model with the rows and method of `options`, and visits the point at each row.
    void follow(const Options& options, const std::function<void(const Point&)>& visit) const;
    /// Runs from a point, with no events and with the rates' time fixed. Visits the state at times
    /// that quadruple from the fastest time scale, until `visit` returns false. The last is some 26
    /// decades on; a run that blows up or keeps swinging ends sooner.
    void settle(const Point& from, const Options& options,
                const std::function<bool(const Vector&)>& visit) const;
    /// The model with no events, and with that time in its rates.
    std::shared_ptr<const run::Compiled> frozen_at(double time) const;

private:
    run::Instance instance_;
    model::System system_;
    Written written_;
    std::vector<std::string> names_;
    std::vector<graph::Id> rate_ids_;
    std::vector<bool> algebraic_;
    std::vector<Index> assigned_inputs_;
    graph::Jacobian jacobian_;
    graph::Tape rate_tape_;
    graph::Tape jacobian_tape_;
    graph::Pattern invariant_pattern_;
    graph::Tape invariant_tape_;
    graph::Tape invariant_slope_tape_;
    Point start_;
    mutable std::map<double, std::shared_ptr<const run::Compiled>> frozen_;
};

/// Throws Interrupted if the options' `progress` says so.
void heed(const Options& options, double fraction_done);

} // namespace odewire::analysis
