// Where a flow takes a point in a given time, and how that changes with the point.
#pragma once

#include "analysis/common/flow.hpp"

namespace odewire::analysis {

/// A point is the variables and then any free input. The ordinary solver does the work: on the
/// variational equations, or where something jumps, on runs to either side.
class FlowMap {
public:
    /// A point on a run, and what has become of some directions by then.
    struct Image {
        double time = 0;
        Vector state{};
        std::vector<Vector> directions{};
        double dilation = 0; ///< The logarithm of the growth of areas, if `is_planar`.
    };

    FlowMap(const Flow& flow, const Options& options);
    /// For a model with events, which a flow leaves out. It has no free input.
    FlowMap(const Flow& flow, const Options& options, std::shared_ptr<const run::Compiled> compiled,
            Vector inputs);

    /// Whether the derivatives are exact.
    bool is_smooth() const { return smooth_; }
    /// Whether it is smooth, with two degrees of freedom and no algebraic variable.
    bool is_planar() const;
    /// The numbers that all runs so far have stepped.
    double work() const { return work_; }
    const std::shared_ptr<const run::Compiled>& compiled() const { return plain_; }
    Point point_of(const Vector& u, double time) const;

    /// The directions should be about as long as the orbit is wide. None if a run fails.
    std::optional<Image> advance(const Vector& u, double from, double duration,
                                 const std::vector<Vector>& directions = {});
    /// The same at every step, for up to three directions. Empty if it fails. Where something
    /// jumps, the directions are those without the jumps.
    std::vector<Image> survey(const Vector& u, double duration,
                              const std::vector<Vector>& directions);
    /// Widens the range of each of the flow's columns to what it takes on the way.
    void widen_extremes(const Vector& u, double from, double duration, Vector& least,
                        Vector& greatest);

    double rtol = 1e-10;

private:
    Options run_options() const;
    std::vector<Image> run(const Vector& u, double from, double duration,
                           std::span<const Vector> directions, bool each_step);

    const Flow& flow_;
    const Options& options_;
    bool smooth_;
    std::size_t lanes_;
    std::shared_ptr<const run::Compiled> plain_;
    std::shared_ptr<const run::Compiled> variational_;
    Vector inputs_;
    double work_ = 0;
};

} // namespace odewire::analysis
