// Which branches of equilibria there are to follow, and where each one ends.
#include <algorithm>
#include <deque>
#include <numbers>

#include "analysis/branches/diagram.hpp"
#include "analysis/branches/rest_curve.hpp"
#include "analysis/eigen/rounding.hpp"

namespace odewire::analysis {
namespace {

constexpr double same_rest = 1e-5;
constexpr double same_line = 0.999; // A cosine.

class RestTracer {
public:
    RestTracer(Diagram& diagram, const Vector& sizes)
        : diagram_(diagram), curve_(diagram.flow, diagram.result.vary, sizes),
          follower_(curve_, diagram.result.vary) {}

    bool run(const std::vector<Vector>& starts) {
        for (const Vector& u : starts) {
            const std::optional<Station> station = curve_.station_at(u, follower_);
            if (!station) {
                return false;
            }
            starts_.push_back(*station);
        }
        std::size_t next = 0;
        while (!starts_.empty() || next < junctions_.size()) {
            if (diagram_.result.branches.size() == most_branches) {
                diagram_.note("There are more branches of equilibria than these.");
                break;
            }
            if (next < junctions_.size()) {
                branch_off(junctions_[next++]);
            } else {
                const Station start = std::move(starts_.front());
                starts_.pop_front();
                both_ways(start, false);
            }
        }
        if (curve_.estimates()) {
            diagram_.note("The model is large, so stability and the special points rest on the "
                          "eigenvalues nearest zero. A fast oscillation that grows may be missed.");
        }
        diagram_.scales = curve_.spans();
        return true;
    }

private:
    /// A branch point, with the tangents of the curves that have been followed through it.
    struct Junction {
        Station station;
        std::vector<Vector> lines;
        Vector scales;
    };

    Bifurcation::Point point_of(const Station& station) const {
        return {station.at(), station.is_stable(), diagram_.flow.column_values(station.u), missing};
    }

    /// Goes back to the scales that it was reached with. Those from its own values would take the
    /// error of a branch point's zero for a size.
    void return_to(Station station, const Vector& scales) {
        curve_.adapt(station);
        curve_.scales = scales;
    }

    void branch_off(Junction& junction) {
        Station start = junction.station;
        if (junction.lines.size() > 1) {
            return;
        }
        return_to(start, junction.scales);
        if (const std::optional<Vector> direction = follower_.across(start)) {
            start.tangent = *direction;
            both_ways(start, true, &junction);
        } else {
            diagram_.note("The other branch through a branch point could not be found.");
        }
    }

    void both_ways(Station start, bool from_junction, Junction* origin = nullptr) {
        const Bifurcation::Branch forward = trace(start, from_junction, origin);
        // The scales have changed by now, so only the branch's own tangent tells its two sides.
        const bool has_left = origin != nullptr && origin->lines.size() > 1;
        start.tangent =
            displaced(Vector(start.u.size()), -1, has_left ? origin->lines[1] : start.tangent);
        return_to(start, origin != nullptr ? origin->scales : curve_.spans());
        diagram_.add_halves(forward.last_end == ends::loop
                                ? Bifurcation::Branch{.last_end = ends::loop}
                                : trace(start, from_junction, origin),
                            forward);
    }

    Bifurcation::Branch trace(const Station& start, bool from_junction, Junction* origin) {
        Bifurcation::Branch branch{.points = {point_of(start)}};
        follower_.start(start, from_junction);
        const Vector units = curve_.spans();
        Escape escape;
        while (branch.last_end.empty()) {
            heed(diagram_.options, 0);
            const Follower::Outcome outcome = follower_.advance();
            const Station& here = follower_.here();
            if (origin != nullptr && branch.points.size() == 1 && here.u != start.u) {
                origin->lines.push_back(here.tangent);
            }
            std::erase_if(starts_, [&](const Station& other) { return follower_.passed(other.u); });
            const bool closes = !from_junction && follower_.passed(start.u);
            for (const Change& change : follower_.changes()) {
                branch.points.push_back(point_of(change.station));
                if (!record(change, branch.points.back())) {
                    const bool home = origin != nullptr && is_same(origin->station, change.station);
                    branch.last_end = home || closes ? ends::loop : ends::joins;
                    return branch;
                }
            }
            if (closes || here.u != follower_.last().u) {
                branch.points.push_back(point_of(closes ? start : here));
            }
            double size = 0;
            for (std::size_t i = 0; i + 1 < units.size(); ++i) {
                size = std::max(size, std::abs(here.u[i]) / units[i]);
            }
            // Growth from all but nothing is no sign of infinity.
            const bool escapes = escape.is_seen(size, here.at() / diagram_.width()) && size > 10;
            branch.last_end = closes                                     ? ends::loop
                              : outcome == Follower::Outcome::stalled    ? ends::stalls
                              : outcome == Follower::Outcome::left_range ? ends::range
                              : escapes                                  ? ends::infinite
                              : branch.points.size() > most_branch_steps ? ends::limit
                                                                         : "";
        }
        return branch;
    }

    bool is_same(const Station& a, const Station& b) const {
        return std::ranges::equal(
            displaced(a.u, -1, b.u), curve_.spans(),
            [](double gap, double span) { return std::abs(gap) < same_rest * span; });
    }

    /// False if the branch has been here before, going the same way or the opposite.
    bool record(const Change& change, Bifurcation::Point& point) {
        using Kind = Bifurcation::Kind;
        const Station& station = change.station;
        const double frequency = std::abs(change.exponent.value_or(0).imag());
        const Kind kind = frequency > 0
                              ? Kind::hopf
                              : (change.exponent && change.turns ? Kind::fold : Kind::branch);
        point.stable = false;
        Bifurcation::Special special{kind, point};
        if (kind == Kind::branch) {
            for (Junction& junction : junctions_) {
                if (is_same(junction.station, station)) {
                    const bool known = std::ranges::any_of(junction.lines, [&](const Vector& line) {
                        return std::abs(follower_.cosine(line, station.tangent)) > same_line;
                    });
                    junction.lines.push_back(station.tangent);
                    return !known;
                }
            }
            junctions_.push_back({station, {station.tangent}, curve_.scales});
        } else if (std::ranges::any_of(seen_, [&](const Change& other) {
                       return is_same(other.station, station) &&
                              std::abs(std::abs(other.exponent.value_or(0).imag()) - frequency) <=
                                  1e-4 * frequency;
                   })) {
            return false;
        }
        if (kind == Kind::hopf) {
            if (!hopf_analysis_) {
                hopf_analysis_.emplace(diagram_.flow);
            }
            const Hopf hopf = hopf_analysis_->at(station.u, frequency, curve_.spans());
            special.point.period = 2 * std::numbers::pi / frequency;
            special.supercritical = hopf.supercritical;
            diagram_.births.push_back({station, hopf, curve_.spans()});
        }
        seen_.push_back(change);
        diagram_.result.special.push_back(std::move(special));
        return true;
    }

    Diagram& diagram_;
    RestCurve curve_;
    Follower follower_;
    std::deque<Station> starts_;     // Those that no branch has passed yet.
    std::deque<Junction> junctions_; // It keeps their addresses.
    std::vector<Change> seen_;
    std::optional<HopfAnalysis> hopf_analysis_;
};

} // namespace

bool follow_equilibria(Diagram& diagram, const std::vector<Vector>& starts, const Vector& sizes) {
    return RestTracer(diagram, sizes).run(starts);
}

} // namespace odewire::analysis
