// The equations of a periodic orbit, by multiple shooting. Each leg starts on a plane across the
// flow and has a duration of its own, so that the legs keep their places when the timing changes,
// as it does without limit near a homoclinic orbit.
#pragma once

#include "analysis/orbits/flow_map.hpp"

namespace odewire::analysis {

/// The unknowns are each leg's starting state and duration, and then any free input. Each leg has
/// an equation for each variable, and one for its plane.
class Shooting {
public:
    /// Under forcing there is one leg, which starts at that time and keeps its duration.
    Shooting(const Flow& flow, FlowMap& map, std::optional<double> forced_from = {})
        : flow_(flow), map_(map), forced_from_(forced_from), stride_(flow.size() + 1) {}

    std::size_t legs(const Vector& u) const { return u.size() / stride_; }
    /// A leg's starting state, and then any free input.
    Vector start(const Vector& u, std::size_t leg) const;
    double duration(const Vector& u, std::size_t leg) const { return u[(leg + 1) * stride_ - 1]; }
    double period(const Vector& u) const;

    /// Lays the planes through these starts. `scales` has the orbit's size in each variable, and
    /// then a typical change of any free input. Returns a scale for each unknown.
    Vector anchor(const Vector& u, Vector scales);
    /// Shifts a tangent at the anchor in time, leg by leg, so that it lies in the planes.
    void align(Vector& tangent) const;
    /// None if a run fails.
    std::optional<Flow::Linearisation> linearize(const Vector& u);
    /// The logarithms of the Floquet multipliers of the last linearisation, by falling real part.
    /// There is none for the shift along the orbit, or for a constraint.
    ComplexVector exponents() const;

    /// Whether it crosses every plane steeply. One that it only grazes would look like a fold.
    bool crosses_planes() const { return crosses_planes_; }

    /// Cuts a smooth orbit into legs afresh, so that none magnifies a disturbance much, and
    /// carries a tangent over. False if that would take too many, or a run fails.
    bool regrid(Vector& u, Vector& tangent);
    // Of the orbit last regridded: its size in each variable, and the state where it is slowest.
    const Vector& widths() const { return widths_; }
    const Vector& slowest() const { return slowest_; }

private:
    Vector velocity(const Vector& state, const Vector& u) const;
    Vector normal_to(Vector velocity) const;
    void project(FlowMap::Image& end, const Vector& u, const std::vector<Vector>& directions) const;

    struct Sample;
    std::vector<Sample> survey(const Vector& u, const Vector& tangent);
    std::size_t steadiest(const std::vector<Sample>& samples, const Vector& u) const;
    std::vector<std::size_t> cuts(const std::vector<Sample>& samples) const;

    const Flow& flow_;
    FlowMap& map_;
    std::optional<double> forced_from_;
    std::size_t stride_;
    Vector scales_;
    Vector anchor_;
    std::vector<Vector> normals_;
    /// For each leg, the columns of its map from plane to plane, in scaled variables.
    std::vector<std::vector<Vector>> maps_;
    double dilation_ = 0;
    bool crosses_planes_ = false;
    Vector widths_;
    Vector slowest_;
};

} // namespace odewire::analysis
