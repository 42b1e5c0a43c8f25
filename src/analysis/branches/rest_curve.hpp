// The equilibria of a flow with one free input, as a curve to follow.
#pragma once

#include "analysis/branches/follower.hpp"

namespace odewire::analysis {

/// The unknowns are the flow's arguments, and the exponents are eigenvalues.
class RestCurve final : public Curve {
public:
    /// `sizes` are typical values of the variables, where any are known.
    RestCurve(const Flow& flow, const Range& range, Vector sizes);

    std::optional<Flow::Linearisation> linearize(const Vector& u) override;
    ComplexVector exponents() override;
    int determinant_sign(const Vector& u) override;
    bool adapt(Station& station) override;

    /// The equilibrium at or very near a point, unless its Jacobian is singular.
    std::optional<Station> station_at(const Vector& u, Follower& follower);
    /// Whether the model is so large that only the eigenvalues nearest zero are found.
    bool estimates() const { return estimates_; }
    /// The scales of the whole of what has been followed, rather than of the last station.
    const Vector& spans() const { return spans_; }

private:
    double local_scale(const Station& station, std::size_t i) const;

    const Flow& flow_;
    Vector sizes_;
    Vector spans_;
    Vector least_;
    Vector greatest_;
    std::vector<Index> places_;
    Flow::Linearisation last_;
    bool estimates_ = false;
    double reach_ = 0; // The size of the largest eigenvalue that grew at the last station.
    std::size_t wanted_ = 0;
    Factors factors_;
};

} // namespace odewire::analysis
