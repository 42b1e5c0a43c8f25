// A model under one set of options, as the analyses question it.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "analysis/eigen/sparse.hpp"
#include "graph/derive.hpp"
#include "graph/tape.hpp"
#include "model/system.hpp"
#include "run/family.hpp"

namespace odewire::analysis {

/// All that the rates depend on.
struct Point {
    double time = 0;
    Vector state{};
    Vector inputs{};
};

class VectorField {
public:
    /// Without `needs_state`, initial values that the model lacks are NaN.
    VectorField(const run::Family& family, const Options& options, bool needs_state = true);

    /// Its graph holds the Jacobian too.
    const model::System& system() const { return system_; }
    const graph::Graph& graph() const { return system_.graph; }
    const std::vector<std::string>& names() const { return names_; }
    const std::vector<graph::Id>& rate_ids() const { return rate_ids_; }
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

    /// Runs the model with the rows and method of `options`, and visits the point at each row.
    void follow(const Options& options, const std::function<void(const Point&)>& visit) const;
    /// Runs from a point, with no events and with the rates' time fixed. Visits the state at times
    /// that quadruple from the fastest time scale, until `visit` returns false. The last is some 26
    /// decades on; a run that blows up or keeps swinging ends sooner.
    void settle(const Point& from, const Options& options,
                const std::function<bool(const Vector&)>& visit) const;

private:
    std::shared_ptr<const run::Compiled> frozen_at(double time) const;

    run::Instance instance_;
    model::System system_;
    std::vector<std::string> names_;
    std::vector<graph::Id> rate_ids_;
    std::vector<Index> assigned_inputs_;
    graph::Jacobian jacobian_;
    graph::Tape rate_tape_;
    graph::Tape jacobian_tape_;
    Point start_;
    mutable std::map<double, std::shared_ptr<const run::Compiled>> frozen_;
};

bool all_finite(std::span<const double> values);

} // namespace odewire::analysis
