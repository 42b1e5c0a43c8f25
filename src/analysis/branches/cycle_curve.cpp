#include "analysis/branches/cycle_curve.hpp"

#include <algorithm>

#include "analysis/eigen/rounding.hpp"

namespace odewire::analysis {
namespace {

/// The error that runs may make, as a fraction of the orbit's size.
constexpr double leg_accuracy = 3e-10;

} // namespace

CycleCurve::CycleCurve(const Flow& flow, FlowMap& map, Vector units)
    : shooting(flow, map), flow_(flow), map_(map), units_(std::move(units)) {
    tolerance = 1e-6;
}

double CycleCurve::size_of(const Vector& widths) const {
    double size = 0;
    for (std::size_t i = 0; i < widths.size(); ++i) {
        size = flow_.algebraic[i] ? size : std::max(size, widths[i] / units_[i]);
    }
    return size;
}

void CycleCurve::anchor(const Vector& u, const Vector& widths) {
    widths_ = widths;
    exponents_.clear();
    origin_ = origin_.empty() ? u : origin_;
    for (std::size_t i = 0; i < widths.size(); ++i) {
        units_[i] = std::max(units_[i], widths[i]);
    }
    // A variable's scale is its width, unless it hardly takes part: the input alone may then move
    // it by many widths. At least two do take part.
    Vector shares(widths.size());
    for (std::size_t i = 0; i < widths.size(); ++i) {
        shares[i] = flow_.algebraic[i] ? 0 : widths[i] / units_[i];
    }
    std::ranges::sort(shares, std::greater());
    Vector own = units_;
    double offset = 1; // How far the orbit lies from zero, in its own size.
    for (std::size_t i = 0; i < widths.size(); ++i) {
        const double share = widths[i] / units_[i];
        const double drift = share < 0.3 * shares[1] ? std::abs(u[i] - origin_[i]) : 0;
        own[i] = std::max(drift, share > 0.03 * shares[1] ? widths[i] : shares[0] * units_[i]);
        offset = std::max(offset, std::abs(u[i]) / own[i]);
    }
    map_.rtol = std::max(leg_accuracy / offset, 1e-13);
    scales = shooting.anchor(u, std::move(own));
}

// Two orbits of very different size may share their starts and their period, as on the two sides of
// a canard. A leap from one to the other shows in the multipliers.
bool CycleCurve::is_suited() const {
    const double before = exponents_.empty() ? 0 : exponents_[0].real();
    const double now = exponents_.empty() ? 0 : shooting.exponents()[0].real();
    const bool leaps = std::isfinite(now - before) &&
                       std::abs(now - before) > 8 + 0.5 * std::max(std::abs(now), std::abs(before));
    return shooting.crosses_planes() && !leaps;
}

bool CycleCurve::adapt(Station& station) {
    if (!shooting.regrid(station.u, station.tangent)) {
        return false;
    }
    anchor(station.u, shooting.widths());
    shooting.align(station.tangent);
    exponents_ = station.exponents;
    return true;
}

Bifurcation::Point CycleCurve::point_of(const Station& station) {
    Bifurcation::Point point{station.at(), station.is_stable(),
                             flow_.column_values(shooting.start(station.u, 0)),
                             shooting.period(station.u)};
    for (std::size_t leg = 0; leg < shooting.legs(station.u); ++leg) {
        map_.widen_extremes(shooting.start(station.u, leg), 0, shooting.duration(station.u, leg),
                            point.least, point.greatest);
    }
    return point;
}

} // namespace odewire::analysis
