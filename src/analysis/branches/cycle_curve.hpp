// The periodic orbits of a flow with one free input, as a curve to follow.
#pragma once

#include "analysis/branches/follower.hpp"
#include "analysis/orbits/shooting.hpp"

namespace odewire::analysis {

/// The unknowns are those of `Shooting`. Their scales shrink with the orbit, so that no step
/// passes through an equilibrium.
class CycleCurve final : public Curve {
public:
    /// `units` are a large change of each variable, and then of the input.
    CycleCurve(const Flow& flow, FlowMap& map, Vector units);

    std::optional<Flow::Linearisation> linearize(const Vector& u) override {
        return shooting.linearize(u);
    }
    ComplexVector exponents() override { return shooting.exponents(); }
    bool is_suited() const override;
    bool adapt(Station& station) override;

    /// Suits the scales to an orbit of these widths, and keeps its legs.
    void anchor(const Vector& u, const Vector& widths);
    /// The largest of the widths, each in its unit.
    double size_of(const Vector& widths) const;
    const Vector& widths() const { return widths_; } ///< Of the orbit last adapted to.

    Bifurcation::Point point_of(const Station& station);

    Shooting shooting;

private:
    const Flow& flow_;
    FlowMap& map_;
    Vector units_;
    Vector widths_;
    ComplexVector exponents_; // Of the orbit last adapted to.
    Vector origin_;           // The first orbit.
};

} // namespace odewire::analysis
