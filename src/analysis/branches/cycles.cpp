// Which branches of cycles there are to follow, and where each one ends.
#include <algorithm>
#include <deque>
#include <numbers>

#include <fmt/format.h>

#include "analysis/branches/cycle_curve.hpp"
#include "analysis/branches/diagram.hpp"
#include "analysis/branches/rest_curve.hpp"
#include "analysis/common/formula.hpp"
#include "analysis/eigen/rounding.hpp"
#include "analysis/orbits/search.hpp"

namespace odewire::analysis {
namespace {

using Kind = Bifurcation::Kind;
using std::numbers::pi;

/// A cascade has no end, and each doubling takes a fifth of the room of the last.
constexpr int most_doublings = 3;
/// As `FlowMap` counts it: about a minute.
constexpr double most_cycle_work = 3e8;
constexpr double same_cycle = 1e-4;
/// In a canard explosion the cycles swell while the input stands all but still, and each step gains
/// only a factor of e in a sensitivity that may pass e^1000. It is crossed by a run instead, once
/// the legs are so many and the input moves by less than this much of its range in a unit step.
constexpr std::size_t explosive_legs = 13;
constexpr double explosive_slope = 1e-5;
constexpr double explosion_width = 1e-3;
constexpr auto neutral_family = "neutral";

Kind kind_of(const Change& change) {
    const double angle = std::abs(change.exponent.value_or(0).imag());
    if (angle == 0) {
        return change.exponent && change.turns ? Kind::cycle_fold : Kind::cycle_branch;
    }
    return angle == pi ? Kind::period_doubling : Kind::torus;
}

Vector widths_of(const Hopf& hopf) {
    Vector widths;
    for (const Complex z : hopf.swing) {
        widths.push_back(2 * std::abs(z));
    }
    return widths;
}

class CycleTracer {
public:
    explicit CycleTracer(Diagram& diagram)
        : diagram_(diagram), flow_(diagram.flow), map_(flow_, diagram.options),
          reached_(diagram.births.size()) {}

    void from_births() {
        for (std::size_t k = 0; k < reached_.size(); ++k) {
            if (!reached_[k]) {
                from_birth(k);
                from_offshoots();
            }
        }
    }

    /// Where nothing known is stable, a run may find a cycle that no Hopf point leads to.
    void from_runs(const Vector& initial) {
        for (std::size_t k = 0; k < explosions_.size(); ++k) {
            for (const double side : {explosion_width, -explosion_width}) {
                const Explosion explosion = explosions_[k];
                const double at = explosion.point.at + side * diagram_.width();
                if (!explosion.is_crossed && !is_anything_stable_at(at, true) && has_room()) {
                    from_run(explosion.state, at);
                }
            }
        }
        for (const double along : {0.51, 0.26, 0.76, 0.99, 0.01}) {
            const double at = diagram_.result.vary.low + along * diagram_.width();
            if (!is_anything_stable_at(at) && has_room()) {
                from_run(initial, at);
                from_offshoots();
            }
        }
    }

private:
    /// A special point of cycles, from which another branch may start.
    struct Offshoot {
        Station station;
        Bifurcation::Special special;
        Vector widths;
        int doublings = 0;
        bool followed = false;
    };

    struct Explosion {
        Bifurcation::Point point;
        Vector state;
        bool is_crossed = false;
    };

    bool has_room() {
        const bool room =
            diagram_.result.branches.size() < 2 * most_branches && map_.work() < most_cycle_work;
        if (!room) {
            diagram_.note("There are more branches of cycles than these.");
        }
        return room;
    }

    void renew(const Vector& units) {
        curve_.emplace(flow_, map_, units);
        follower_.emplace(*curve_, diagram_.result.vary);
    }

    Bifurcation::Point point_of(const Birth& birth) const {
        const Vector values = flow_.column_values(birth.station.u);
        return {birth.station.at(), false, values, 2 * pi / birth.hopf.frequency, values, values};
    }

    /// The cycle that is `size` times as wide as a Hopf point's ellipse.
    std::optional<Station> first_cycle(const Birth& birth, double size) {
        const auto& [rest, hopf, scales] = birth;
        const double period = 2 * pi / hopf.frequency;
        // Other modes may grow already, and one leg would magnify them too much.
        const int legs = std::clamp(std::ceil(rest.exponents[0].real() * period / 4), 1.0, 100.0);
        Vector u;
        Vector outward;
        for (int leg = 0; leg < legs; ++leg) {
            for (std::size_t i = 0; i < flow_.size(); ++i) {
                outward.push_back((hopf.swing[i] * std::polar(size, 2 * pi * leg / legs)).real());
                u.push_back(rest.u[i] + outward.back());
            }
            u.push_back(period / legs);
            outward.push_back(0);
        }
        u.push_back(rest.at());
        outward.push_back(0);
        renew(scales);
        curve_->anchor(u, displaced(Vector(flow_.size()), size, widths_of(hopf)));
        return follower_->correct(u, outward);
    }

    void from_birth(std::size_t k) {
        const Birth& birth = diagram_.births[k];
        const Range& range = diagram_.result.vary;
        Bifurcation::Branch branch{.last_end = ends::stalls};
        origin_ = &birth;
        for (int attempt = 0; attempt < 5 && has_room(); ++attempt) {
            const std::optional<Station> first = first_cycle(birth, std::pow(0.2, attempt));
            if (first && std::abs(first->at() - birth.station.at()) < 2e-3 * diagram_.width()) {
                branch = first->at() < range.low || first->at() > range.high
                             ? Bifurcation::Branch{.last_end = ends::range}
                             : trace(*first, false, 0);
                break;
            }
        }
        origin_ = nullptr;
        branch.points.insert(branch.points.begin(), point_of(birth));
        add({.last_end = ends::hopf}, branch);
    }

    void from_offshoots() {
        for (; next_offshoot_ < offshoots_.size(); ++next_offshoot_) {
            const Offshoot offshoot = offshoots_[next_offshoot_];
            const bool doubles = offshoot.special.kind == Kind::period_doubling;
            if (offshoot.followed || (!doubles && offshoot.special.kind != Kind::cycle_branch)) {
                continue;
            }
            if (doubles && offshoot.station.exponents[0].real() > 1e-3) {
                continue; // Nothing there is stable, and such doublings come without end.
            }
            if (doubles && offshoot.doublings == most_doublings) {
                diagram_.note("A cascade of period doublings is followed for three of them.");
                continue;
            }
            Station start = offshoot.station;
            for (Vector* part : {&start.u, &start.tangent}) {
                const Vector lap(part->begin(), part->end() - 1);
                part->insert(part->begin(), lap.begin(), doubles ? lap.end() : lap.begin());
            }
            renew(diagram_.scales);
            curve_->anchor(start.u, offshoot.widths);
            const std::optional<Vector> direction = follower_->across(start);
            if (!direction || !has_room()) {
                continue;
            }
            start.tangent = *direction;
            if (doubles) {
                add({.last_end = ends::doubling}, trace(start, true, offshoot.doublings + 1));
            } else {
                both_ways(start, offshoot.widths, true, offshoot.doublings);
            }
        }
    }

    bool is_anything_stable_at(double at, bool cycles_only = false) const {
        return std::ranges::any_of(
            diagram_.result.branches, [&](const Bifurcation::Branch& branch) {
                return (branch.cycles || !cycles_only) &&
                       std::ranges::adjacent_find(branch.points, [&](const auto& a, const auto& b) {
                           return (a.stable || b.stable) && (a.at < at) != (b.at < at);
                       }) != branch.points.end();
            });
    }

    void from_run(const Vector& initial, double at) {
        if (at < diagram_.result.vary.low || at > diagram_.result.vary.high) {
            return;
        }
        Vector u = initial;
        u.push_back(at);
        map_.rtol = 1e-10;
        const auto refine = [&](const Orbit& guess) {
            return refined(flow_, map_, guess, 0, std::pair(at, diagram_.width()));
        };
        Orbit orbit;
        try {
            const Flow::Linearisation here = flow_.linearize(u);
            const std::vector<Index> places = flow_.places(here, diagram_.scales);
            orbit = OrbitSearch{map_.compiled(), flow_.names, 0, 2, refine, true}.from(
                map_.point_of(u, 0),
                flow_.pencil(flow_.squared(here, places), places).matrix.norm(),
                {.progress = diagram_.options.progress});
        } catch (const Interrupted&) {
            throw;
        } catch (const Error&) {
            return; // There is none to be found from here.
        }
        u = orbit.point.state;
        u.insert(u.end(), {orbit.period, at});
        Vector rising(u.size());
        rising.back() = 1;
        renew(diagram_.scales);
        curve_->anchor(u, orbit.widths);
        const auto start = orbit.is_stable() ? follower_->correct(u, rising, true) : std::nullopt;
        if (start) {
            both_ways(*start, orbit.widths, false, 0);
        }
    }

    void both_ways(Station start, const Vector& widths, bool from_branch_point, int doublings) {
        const Bifurcation::Branch forward = trace(start, from_branch_point, doublings);
        start.tangent = displaced(Vector(start.u.size()), -1, start.tangent);
        curve_->anchor(start.u, widths);
        add(forward.last_end == ends::loop || forward.last_end == neutral_family
                ? Bifurcation::Branch{.last_end = ends::loop}
                : trace(start, from_branch_point, doublings),
            forward);
    }

    void add(Bifurcation::Branch backward, Bifurcation::Branch forward) {
        if (forward.last_end == neutral_family || backward.last_end == neutral_family) {
            diagram_.note(fmt::format(
                "At {} = {} there is a whole family of neutral cycles, which is left out.",
                diagram_.result.vary.name,
                decimal(snapped(forward.points[0].at, 1e-7 * diagram_.width()))));
            return;
        }
        forward.cycles = true;
        diagram_.add_halves(std::move(backward), forward);
    }

    Bifurcation::Branch trace(const Station& start, bool from_branch_point, int doublings) {
        Bifurcation::Branch branch{.points = {curve_->point_of(start)}};
        branch.points[0].stable = branch.points[0].stable && !from_branch_point;
        follower_->start(start, from_branch_point);
        Course course{.first_widths = curve_->widths()};
        while (branch.last_end.empty()) {
            heed(diagram_.options, 0.5);
            const Follower::Outcome outcome = follower_->advance();
            // In a family of neutral cycles, any change is the error of the runs.
            const bool neutral = is_neutral(follower_->here(), start.at());
            course.neutral_steps += neutral ? 1 : 0;
            for (const Change& change : neutral ? std::vector<Change>() : follower_->changes()) {
                branch.points.push_back(curve_->point_of(change.station));
                branch.last_end = record(change, branch.points.back(), doublings);
                if (!branch.last_end.empty()) {
                    return branch;
                }
            }
            if (follower_->here().u != follower_->last().u) {
                branch.points.push_back(curve_->point_of(follower_->here()));
            }
            branch.last_end = outcome == Follower::Outcome::left_range
                                  ? ends::range
                                  : ending(branch, course, outcome == Follower::Outcome::stalled);
        }
        return branch;
    }

    bool is_neutral(const Station& cycle, double first_at) const {
        return std::abs(cycle.at() - first_at) < 1e-6 * diagram_.width() &&
               std::ranges::any_of(cycle.exponents, [](Complex z) { return std::abs(z) < 0.01; });
    }

    /// What a branch has done so far.
    struct Course {
        Vector first_widths;
        Escape escape{};
        std::size_t neutral_steps = 0;
        std::size_t explosive_steps = 0;
        double widest_gap = 0; ///< From a saddle, since the input began to settle.
    };

    /// Why the branch ends here, if it does.
    std::string ending(Bifurcation::Branch& branch, Course& course, bool stalled) {
        const Station& here = follower_->here();
        const double size = curve_->size_of(curve_->widths());
        const double growth = size / curve_->size_of(course.first_widths);
        const bool explosive = curve_->shooting.legs(here.u) >= explosive_legs &&
                               std::abs(here.tangent.back()) < explosive_slope * diagram_.width();
        course.explosive_steps = explosive ? course.explosive_steps + 1 : 0;
        const bool explodes = course.explosive_steps >= (stalled ? 1 : 4) && map_.is_smooth();
        if (is_homoclinic(branch, course, stalled || explodes)) {
            return ends::homoclinic;
        }
        if (explodes) {
            add_explosion(branch.points.back(), curve_->shooting.start(here.u, 0));
            return ends::explosion;
        }
        if (course.neutral_steps == 12) {
            return neutral_family;
        }
        const bool shrinks = size < std::exchange(last_size_, size) && branch.points.size() > 3;
        if (const auto k = birth_beside(here, stalled ? 10 : 2); k && (shrinks || stalled)) {
            reached_[*k] = true;
            branch.points.push_back(point_of(diagram_.births[*k]));
            return ends::hopf;
        }
        largest_size_ = branch.points.size() > 2 ? std::max(largest_size_, size) : size;
        if (size < (stalled ? 2e-2 : 2e-3) * largest_size_) {
            return ends::hopf;
        }
        if (course.escape.is_seen(growth, here.at() / diagram_.width()) && growth > 1e5) {
            return ends::infinite;
        }
        const bool spent =
            branch.points.size() > most_branch_steps || map_.work() > most_cycle_work;
        return stalled ? ends::stalls : (spent ? ends::limit : "");
    }

    /// Cycles that are stable on one side of an explosion and unstable on the other fold within it.
    void add_explosion(const Bifurcation::Point& point, Vector state) {
        state.pop_back();
        for (Explosion& known : explosions_) {
            if (known.is_crossed ||
                std::abs(known.point.at - point.at) > explosion_width * diagram_.width()) {
                continue;
            }
            known.is_crossed = true;
            if (known.point.stable != point.stable) {
                Bifurcation::Point fold = point.stable ? point : known.point;
                fold.stable = false;
                diagram_.result.special.push_back({Kind::cycle_fold, fold});
                diagram_.note("A fold within a canard explosion is given by the last stable cycle "
                              "that was followed.");
            }
            return;
        }
        explosions_.push_back({point, std::move(state)});
    }

    /// The input must have settled, so that it would barely move while the period doubled. And the
    /// orbit must close in on a saddle, or else have slowed vastly, as it does beside a fold.
    bool is_homoclinic(const Bifurcation::Branch& branch, Course& course, bool stalled) {
        const Station& last = follower_->last();
        const Shooting& shooting = curve_->shooting;
        const double period = shooting.period(last.u);
        const double drift = last.tangent.back() * period / shooting.period(last.tangent);
        if (shooting.period(last.tangent) <= 0 || std::abs(drift) > 0.1 * diagram_.width()) {
            return false;
        }
        const bool settled = std::abs(drift) < (stalled ? 1e-2 : 1e-6) * diagram_.width();
        if (settled &&
            period >
                100 * std::ranges::min(branch.points, {}, &Bifurcation::Point::period).period) {
            return true;
        }
        if (shooting.slowest().empty()) {
            return false;
        }
        Vector u = shooting.slowest();
        u.push_back(last.at());
        RestCurve rests(flow_, diagram_.result.vary,
                        displaced(Vector(flow_.size()), 20, curve_->widths()));
        Follower follower(rests, diagram_.result.vary);
        const std::optional<Station> rest = rests.station_at(u, follower);
        if (!rest || rest->unstable_modes() == 0 || rest->exponents.back().real() >= 0) {
            return false;
        }
        const double gap = follower.length(displaced(rest->u, -1, u));
        course.widest_gap = std::max(course.widest_gap, gap);
        return settled && gap < std::clamp(course.widest_gap / 3, 1e-4, stalled ? 0.05 : 0.01);
    }

    /// Whether the cycle is one of a Hopf point's first few, up to `factor` times as wide.
    bool is_near(const Birth& birth, const Station& cycle, double factor) const {
        const double size = curve_->size_of(curve_->widths());
        Vector offset;
        for (std::size_t i = 0; i < flow_.size(); ++i) {
            offset.push_back(std::abs(cycle.u[i] - birth.station.u[i]));
        }
        const double laps = curve_->shooting.period(cycle.u) * birth.hopf.frequency / (2 * pi);
        return size < factor * curve_->size_of(widths_of(birth.hopf)) &&
               curve_->size_of(offset) < 2 * size && std::abs(laps - 1) < 0.1 &&
               std::abs(cycle.at() - birth.station.at()) < 0.02 * diagram_.width();
    }

    /// The nearest such Hopf point. Only one branch leaves each, so none returns to its own.
    std::optional<std::size_t> birth_beside(const Station& cycle, double factor) const {
        std::optional<std::size_t> best;
        double least = infinity;
        for (std::size_t k = 0; k < diagram_.births.size(); ++k) {
            const Birth& birth = diagram_.births[k];
            const double gap = std::abs(cycle.at() - birth.station.at());
            if (&birth != origin_ && gap < least && is_near(birth, cycle, factor)) {
                least = gap;
                best = k;
            }
        }
        return best;
    }

    bool is_same(const Bifurcation::Point& a, const Bifurcation::Point& b) const {
        bool same = std::abs(a.at - b.at) < same_cycle * diagram_.width() &&
                    std::abs(b.period / a.period - 1) < 10 * same_cycle;
        double widest = 0;
        for (std::size_t k = 0; k < a.least.size(); ++k) {
            widest = std::max(widest, a.greatest[k] - a.least[k]);
        }
        for (std::size_t k = 0; k < a.least.size(); ++k) {
            same = same && std::abs(a.least[k] - b.least[k]) <= 0.01 * widest &&
                   std::abs(a.greatest[k] - b.greatest[k]) <= 0.01 * widest;
        }
        return same;
    }

    /// Whether it is one orbit, gone round twice.
    bool is_doubled(const Station& cycle) {
        const Vector start = curve_->shooting.start(cycle.u, 0);
        const auto half = map_.advance(start, 0, curve_->shooting.period(cycle.u) / 2);
        Vector gap(flow_.size(), infinity);
        for (std::size_t i = 0; half && i < gap.size(); ++i) {
            gap[i] = std::abs(half->state[i] - start[i]);
        }
        return curve_->size_of(gap) < 2e-3 * curve_->size_of(curve_->widths());
    }

    /// Returns why the branch ends there, if it does.
    std::string record(const Change& change, Bifurcation::Point& point, int doublings) {
        // A turn where no multiplier passes 1 is the tip of a pitchfork, beyond which lie the same
        // cycles, mirrored or half a period on. But if none is near 1, one has swept past unseen.
        const bool is_tip =
            !change.exponent && std::ranges::any_of(change.station.exponents,
                                                    [](Complex z) { return std::abs(z) < 0.05; });
        const Kind found = change.exponent || is_tip ? kind_of(change) : Kind::cycle_fold;
        const bool halves = found < Kind::period_doubling && is_doubled(change.station);
        const Kind kind = halves ? Kind::period_doubling : found;
        point.stable = false;
        Bifurcation::Special special{kind, point};
        special.point.period /= halves ? 2 : 1;
        for (Offshoot& known : offshoots_) {
            if (known.special.kind == kind && is_same(known.special.point, special.point)) {
                known.followed = known.followed || is_tip || halves;
                return halves ? ends::doubling
                              : (kind == Kind::cycle_branch ? ends::joins : ends::loop);
            }
        }
        diagram_.result.special.push_back(special);
        offshoots_.push_back({change.station, special, curve_->widths(), doublings, halves});
        return halves ? ends::doubling : "";
    }

    Diagram& diagram_;
    const Flow& flow_;
    FlowMap map_;
    std::optional<CycleCurve> curve_;
    std::optional<Follower> follower_;
    std::vector<bool> reached_;     // The births at which a branch has ended.
    const Birth* origin_ = nullptr; // Of the branch that is being followed, if it has one.
    std::vector<Offshoot> offshoots_;
    std::vector<Explosion> explosions_;
    std::size_t next_offshoot_ = 0;
    double last_size_ = 0;
    double largest_size_ = 0;
};

} // namespace

void follow_cycles(Diagram& diagram, const Vector& initial) {
    CycleTracer tracer(diagram);
    tracer.from_births();
    tracer.from_runs(initial);
}

} // namespace odewire::analysis
