#include "analysis/orbits/search.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "analysis/common/formula.hpp"
#include "analysis/common/wander.hpp"
#include "analysis/eigen/eigenvalues.hpp"
#include "analysis/eigen/rounding.hpp"
#include "odewire/error.hpp"

namespace odewire::analysis {
namespace {

constexpr std::size_t first_round_steps = 2000;
constexpr std::size_t first_round_periods = 64;
constexpr std::size_t rows_in_a_period = 8;
constexpr std::size_t most_numbers_in_a_track = 20'000'000;
// These are fractions of the orbit's widths.
constexpr double near_return = 0.05;
constexpr double orbit_tolerance = 1e-8;
constexpr double same_point = 1e-5;
/// A variable that moves by less than this much of its size is at rest.
constexpr double least_swing = 1e-6;
constexpr std::size_t most_guesses = 4;
/// The first steps mend the period alone, so that of a family of orbits the run's own is found.
constexpr int timing_steps = 3;
/// A run that does not settle is searched for a near return at so many places.
constexpr std::size_t most_anchors = 40;

using Track = std::vector<Point>;

double distance(const Vector& a, const Vector& b, const Vector& widths) {
    double largest = 0;
    for (std::size_t i = 0; i < widths.size(); ++i) {
        largest = std::max(largest, std::abs(a[i] - b[i]) / widths[i]);
    }
    return largest;
}

struct Return {
    double period = 0;
    double distance = 0;
};

/// The times before the anchor at which the run last crossed its plane the same way.
std::vector<Return> returns_to(const Track& track, std::size_t step, const Orbit& guess) {
    const Vector& anchor = guess.point.state;
    Vector normal = displaced(track[step + 1].state, -1, track[step].state);
    for (std::size_t i = 0; i < normal.size(); ++i) {
        normal[i] = normal[i] / guess.widths[i] / guess.widths[i];
    }
    std::vector<Return> result;
    double after = -1;
    for (std::size_t k = step; k-- > 0;) {
        const double before = dot(normal, track[k].state) - dot(normal, anchor);
        if (before < 0 && after >= 0) {
            const double along = before / (before - after);
            const Vector crossing =
                displaced(track[k].state, along, displaced(track[k + 1].state, -1, track[k].state));
            result.push_back({guess.point.time - std::lerp(track[k].time, track[k + 1].time, along),
                              distance(crossing, anchor, guess.widths)});
        }
        after = before;
    }
    return result;
}

class Explorer {
public:
    Explorer(const OrbitSearch& search, Point start, double pace, const Options& options)
        : search_(search), options_(options), pace_(pace), track_{std::move(start)} {}

    /// Runs on from the end of the last track.
    void run(std::size_t length) {
        const Point from = track_.back();
        const std::size_t most_rows =
            most_numbers_in_a_track / (from.state.size() + from.inputs.size());
        track_.clear();
        const auto keep = [&](const Point& point) {
            track_.push_back(point);
            return true;
        };
        if (const double period = search_.forcing_period; period > 0) {
            const std::size_t periods =
                std::min(length * first_round_periods, most_rows / rows_in_a_period);
            visit_rows(search_.compiled, from, from.time + periods * period,
                       {.points = periods * rows_in_a_period + 1,
                        .rtol = options_.rtol,
                        .progress = options_.progress},
                       keep);
            has_ended_ = track_.size() <= periods * rows_in_a_period;
        } else {
            const std::size_t steps = std::min(length * first_round_steps, most_rows);
            wander(search_.compiled, from, pace_, steps, options_, keep);
            has_ended_ = track_.size() <= steps;
        }
        measure();
    }

    /// Whether the run has come to rest, or has been stopped.
    bool has_ended() const { return has_ended_ || !moves_; }

    /// A point late in the run, and the earlier times at which the run was near it, latest first.
    /// The point is in one of some equal parts of the track's later half, counted from its end.
    std::vector<Return> returns(Orbit& guess, std::size_t part = 0, std::size_t parts = 1) const {
        guess.widths = widths_;
        if (search_.forcing_period > 0) {
            guess.point = track_.back();
            std::vector<Return> result;
            for (std::size_t k = 1;
                 k <= first_round_periods && k * rows_in_a_period < track_.size(); ++k) {
                const Point& earlier = track_[track_.size() - 1 - k * rows_in_a_period];
                result.push_back({k * search_.forcing_period,
                                  distance(earlier.state, guess.point.state, widths_)});
            }
            return result;
        }
        // The middle of a long step is far from any front or jump.
        const auto length = [&](std::size_t k) { return track_[k + 1].time - track_[k].time; };
        const std::size_t count = track_.size() / 2 / parts;
        const std::size_t end = track_.size() - 1 - part * count;
        std::size_t step = end - count;
        double longest = 0;
        for (std::size_t k = step; k < end; ++k) {
            longest = std::max(longest, length(k));
            step = length(k) > 0.9 * longest ? k : step;
        }
        const double middle = track_[step].time + length(step) / 2;
        visit_rows(search_.compiled, track_[step], middle, {.at = {middle}},
                   [&](const Point& point) {
                       guess.point = point;
                       return true;
                   });
        return returns_to(track_, step, guess);
    }

    SolveError failure() const {
        const Point& last = track_.back();
        std::string what = "no return of a long run leads Newton's method to one";
        if (has_ended()) {
            what =
                fmt::format("a run from the initial values ends with {} = {}, at rest or without "
                            "turning back. Start it elsewhere, if there is a cycle",
                            search_.names[0], decimal(last.state[0]));
        }
        for (std::size_t i = 0; i < widths_.size() && !has_ended(); ++i) {
            const double change = last.state[i] - track_[track_.size() / 2].state[i];
            const double earlier = track_[track_.size() / 2].state[i] - track_[0].state[i];
            if (std::abs(change) > 0.95 * widths_[i] && change * earlier > 0) {
                what = fmt::format("{} keeps {}, and never returns", search_.names[i],
                                   change > 0 ? "rising" : "falling");
            }
        }
        return {"no cycle found: " + what, last.time};
    }

private:
    /// Over the later half of the track.
    void measure() {
        const std::span<const Point> late = std::span(track_).subspan(track_.size() / 2);
        widths_.clear();
        moves_ = search_.forcing_period > 0;
        for (std::size_t i = 0; i < late[0].state.size(); ++i) {
            const auto value = [&](const Point& point) { return point.state[i]; };
            const auto [least, greatest] = std::ranges::minmax_element(late, {}, value);
            double size = 0;
            for (const Point& point : track_) {
                size = std::max(size, std::abs(value(point)));
            }
            const double swing = value(*greatest) - value(*least);
            moves_ = moves_ || swing > least_swing * size;
            widths_.push_back(size > 1e-100 ? std::max(swing, 1e-3 * size) : 1);
        }
    }

    const OrbitSearch& search_;
    const Options& options_;
    double pace_;
    Track track_;
    Vector widths_;
    bool moves_ = false;
    bool has_ended_ = false;
};

/// A guess may go round an orbit several times. Returns how many.
int laps_of(FlowMap& map, const Vector& start, const Orbit& orbit, double forcing_period) {
    for (int laps = 8; laps > 1; --laps) {
        if (forcing_period > 0 && std::lround(orbit.period / forcing_period) % laps != 0) {
            continue;
        }
        const auto end =
            map.advance(start, forcing_period > 0 ? orbit.point.time : 0, orbit.period / laps);
        if (end && distance(end->state, start, orbit.widths) < same_point) {
            return laps;
        }
    }
    return 1;
}

/// Newton's step in scaled unknowns, with any free input held.
Vector newton_step(const Flow::Linearisation& here, const Vector& scales, bool timing_only) {
    const std::size_t size = here.values.size();
    const auto row_scale = [&](Index i) { return i + 1 < size ? scales[i] : 1; };
    std::vector<Entry> entries;
    Vector misfit;
    for (const auto& [i, j, value] : here.entries) {
        if (j < size && (!timing_only || j + 1 == size)) {
            entries.push_back(
                {i, j, i == j && i + 1 == size ? value : value * scales[j] / row_scale(i)});
        }
    }
    for (Index i = 0; i < size; ++i) {
        misfit.push_back(-here.values[i] / row_scale(i));
    }
    return shortest_solution(Sparse::from_entries(size, std::move(entries)), misfit, 1e-8);
}

} // namespace

std::optional<Orbit> refined(const Flow& flow, FlowMap& map, Orbit guess, double forcing_period,
                             std::optional<std::pair<double, double>> input) {
    const std::size_t n = flow.size();
    const bool forced = forcing_period > 0;
    Shooting shooting(flow, map, forced ? std::optional(guess.point.time) : std::nullopt);
    Vector u = guess.point.state;
    Vector widths = guess.widths;
    u.push_back(guess.period);
    if (input) {
        u.push_back(input->first);
        widths.push_back(input->second);
    }
    const Vector scales = shooting.anchor(u, widths);
    double last = infinity;
    for (int iteration = 0; iteration < 20; ++iteration) {
        const auto here = shooting.linearize(u);
        if (!here) {
            return std::nullopt;
        }
        const Vector step = newton_step(*here, scales, iteration < timing_steps && !forced);
        const double size = distance(step, Vector(n + 1), Vector(n + 1, 1));
        for (std::size_t i = 0; i <= n; ++i) {
            u[i] += std::min(1.0, 0.3 / size) * step[i] * scales[i];
        }
        const bool settled = iteration >= timing_steps &&
                             (size < orbit_tolerance || (size < same_point && size > last / 4));
        last = iteration < timing_steps ? last : size;
        if (!settled) {
            continue;
        }
        const Vector start = shooting.start(u, 0);
        guess.point.state.assign(u.begin(), u.begin() + n);
        guess.period = u[n];
        guess.exponents = shooting.exponents();
        // An equilibrium solves the equations too, and a least-squares step may solve none.
        const auto part_way = map.advance(start, 0, forced ? 0 : 0.382 * guess.period);
        if (distance(here->values, Vector(n), guess.widths) > same_point ||
            (!forced && (!part_way || distance(part_way->state, start, guess.widths) < 1e-3))) {
            return std::nullopt;
        }
        const int laps = laps_of(map, start, guess, forcing_period);
        guess.period /= laps;
        return laps == 1 ? guess : refined(flow, map, guess, forcing_period, input);
    }
    return std::nullopt;
}

Orbit OrbitSearch::from(Point start, double pace, const Options& options) const {
    Explorer explorer(*this, std::move(start), pace, options);
    for (int round = 0; round < rounds; ++round) {
        explorer.run(std::size_t{1} << 2 * round);
        if (explorer.has_ended()) {
            break;
        }
        Orbit guess;
        std::vector<Return> returns = explorer.returns(guess);
        std::size_t tried = 0;
        for (const Return& near : returns) {
            guess.period = near.period;
            auto orbit = near.distance < near_return && tried++ < most_guesses ? refine(guess)
                                                                               : std::nullopt;
            if (orbit && (orbit->is_stable() || orbit->exponents[0].real() == 0) &&
                distance(orbit->point.state, guess.point.state, guess.widths) < near_return) {
                orbit->attracts_run = true;
                return *orbit;
            }
        }
    }
    // The run is chaotic, quasiperiodic or very slow to settle. Short orbits are tried first.
    const std::size_t anchors =
        attracting_only || explorer.has_ended() ? 0 : (forcing_period > 0 ? 1 : most_anchors);
    std::vector<Orbit> guesses;
    for (std::size_t part = 0; part < anchors; ++part) {
        Orbit guess;
        const std::vector<Return> returns = explorer.returns(guess, part, anchors);
        for (std::size_t k = 0; k < std::min(returns.size(), most_guesses); ++k) {
            guess.period = returns[k].period;
            if (returns[k].distance < 2 * near_return || anchors == 1) {
                guesses.push_back(guess);
            }
        }
    }
    std::ranges::sort(guesses, {}, &Orbit::period);
    for (std::size_t k = 0; k < guesses.size(); ++k) {
        // Two tries at one period are enough.
        const bool is_tried = k > 1 && guesses[k].period < 1.05 * guesses[k - 2].period;
        if (const std::optional<Orbit> orbit = is_tried ? std::nullopt : refine(guesses[k])) {
            return *orbit;
        }
    }
    throw explorer.failure();
}

} // namespace odewire::analysis
