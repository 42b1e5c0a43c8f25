// Pseudo-arclength continuation (Keller, 1977) of any curve of solutions, and the places on it
// where their stability changes.
#pragma once

#include "analysis/common/flow.hpp"
#include "odewire/dynamics.hpp"

namespace odewire::analysis {

/// A solution on a curve.
struct Station {
    Vector u{}; ///< The unknowns. The varied input is the last.
    Vector tangent{};
    /// By falling real part, which is above 0 for a disturbance that grows.
    ComplexVector exponents{};

    double at() const { return u.back(); }
    std::size_t unstable_modes() const;
    bool is_stable() const { return exponents.empty() || exponents[0].real() < 0; }
};

/// Equations with one unknown to spare.
class Curve {
public:
    virtual ~Curve() = default;

    /// None where they have no value.
    virtual std::optional<Flow::Linearisation> linearize(const Vector& u) = 0;
    /// At the last linearisation.
    virtual ComplexVector exponents() = 0;
    /// The sign of the Jacobian's determinant at a solution, or 0 if the exponents tell it.
    virtual int determinant_sign(const Vector& /*u*/) { return 0; }
    /// Whether the equations still suit the solution at the last linearisation.
    virtual bool is_suited() const { return true; }
    /// Suits the equations and the scales to a station, which may then have other unknowns.
    /// False if that cannot be done.
    virtual bool adapt(Station& station) = 0;

    Vector scales;        ///< A large change of each unknown. All lengths are in these units.
    double tolerance = 0; ///< What Newton's method can reach.
};

/// A place where an exponent's real part passes zero, or where the curve turns back.
struct Change {
    Station station;
    std::optional<Complex> exponent{}; ///< The one that passes.
    bool turns = false;                ///< Or runs so straight across that it cannot be told.
    double place = 0;                  ///< Its fraction of the step.
};

class Follower {
public:
    enum class Outcome { moved, left_range, stalled };

    /// The curve must be adapted to a station before any member is called on it.
    Follower(Curve& curve, const Range& range) : curve_(curve), range_(range) {}

    /// The solution in the plane across `tangent`, or else at the guess's own input.
    std::optional<Station> correct(Vector guess, const Vector& tangent, bool holds_input = false);
    /// At a branch point, a direction across this curve and towards the other.
    std::optional<Vector> across(const Station& station);

    /// Sets out from a station. From a branch point the first step may go in any direction.
    void start(Station station, bool from_branch_point = false);
    /// Takes a step, unless it stalls.
    Outcome advance();

    const Station& last() const { return last_; } ///< In the unknowns of the step.
    const Station& here() const { return here_; }
    const std::vector<Change>& changes() const { return changes_; }
    /// Whether the step went through a solution.
    bool passed(const Vector& u) const;

    double length(const Vector& v) const;
    double cosine(const Vector& a, const Vector& b) const;

private:
    double inner(const Vector& a, const Vector& b) const;
    Vector unit(const Vector& v) const { return displaced(Vector(v.size()), 1 / length(v), v); }
    bool factor(Flow::Linearisation& here, const Vector& tangent, bool holds_input);
    Vector solved(Vector right_side, double pinned);

    std::optional<Station> attempt(bool& lands);
    std::optional<Station> round_corner();
    void choose_step(double bend);

    Station between(const Station& a, const Station& b, double along) const;
    int heading(const Station& station) const;
    /// False if the two are not on one curve.
    bool scan(const Station& a, const Station& b, double from, double to);
    bool resolve(const Station& a, const Station& b, double place);
    bool is_on_curve(const Station& a, const Station& b, const std::vector<Vector>& points);
    std::optional<Change> crossing(const Station& a, const Station& b, std::size_t k);
    void join_changes();

    Curve& curve_;
    const Range& range_;
    Factors factors_;
    std::size_t pinned_ = 0; // The unknown that the last row of the factors fixes.
    Station last_;
    Station here_;
    std::vector<Change> changes_;
    double step_ = 0;
    bool from_branch_point_ = false;
};

/// Tells a branch that runs off to infinity: the input has all but stopped, and it still grows.
class Escape {
public:
    /// `size` is the solution's, in any fixed unit; `at` is the input's, in widths of its range.
    bool is_seen(double size, double at);

private:
    double size_ = 0;
    double at_ = 0;
    double change_ = 0;
    int times_ = 0;
};

} // namespace odewire::analysis
