// A model as it is seen in the plane of two of its variables.
#pragma once

#include <array>

#include "analysis/common/flow.hpp"
#include "odewire/dynamics.hpp"

namespace odewire::analysis {

using Pair = std::array<double, 2>;
using Window = std::array<Range, 2>;

/// From 0 to 1 across the window.
Pair in_window(const Window& window, Pair place);
Pair from_window(const Window& window, Pair fractions);

class Plane {
public:
    Plane(const VectorField& field, const std::vector<Law>& laws, const Point& start,
          std::array<Index, 2> axes, const Options& options); ///< Among the variables as written.

    /// Whether the two fix all the rest, so that each place has one direction.
    bool is_whole() const { return is_whole_; }
    Pair shadow(const Vector& state) const;
    /// The state at a place, by the algebraic equations and the conserved totals.
    std::optional<Vector> lifted(Pair place) const;
    /// Whether that gives this state. A curved constraint may have other sheets behind it.
    bool shows(const Vector& state) const;
    /// NaN where there is no state.
    Pair rates(Pair place) const;
    /// The direction of a real mode at an equilibrium.
    Pair mode_direction(const Vector& state, double eigenvalue) const;

    /// The places on a run from a state, closely enough to draw, until `visit` returns false.
    void trace(const Vector& state, bool backward, std::size_t steps,
               const std::function<bool(Pair, double time)>& visit) const;

private:
    /// How the place changes with a change of the state. NaN if an algebraic variable moves it.
    Pair moved_by(const Vector& state, const Vector& change) const;

    const VectorField& field_;
    Flow flow_;
    Point start_;
    std::array<Index, 2> axes_;
    bool are_states_;
    const Options& options_;
    bool is_whole_;
    mutable Factors factors_;
    mutable Vector guess_; // The last state that was lifted.
};

/// Where each of the two rates is zero, as pieces with gaps between them.
std::array<Figure::Curve, 2> nullclines(const Plane& plane, const Window& window);

/// Arrows of one length on a grid, as `Figure::Style::arrows` takes them.
Figure::Curve direction_field(const Plane& plane, const Window& window);

} // namespace odewire::analysis
