#include "fit/base/descent.hpp"

#include <algorithm>
#include <cmath>
#include <deque>

namespace odewire::fit {
namespace {

using Point = std::vector<double>;

constexpr double first_radius = 1;
constexpr double largest_radius = 8;
constexpr double smallest_radius = 1e-10;
/// Curvature below this part of the largest is rounding.
constexpr double flat = 1e-14;
/// Gains below this may drown in the error of the runs, while the gradient still tells them.
constexpr double audible_gain = 1e-4;
/// The steps over which a crawl is judged.
constexpr std::size_t crawling_steps = 5;
constexpr int most_bound_rounds = 5;

double gain_of(const Quadratic& model, const Point& step) {
    double gain = 0;
    for (std::size_t i = 0; i < step.size(); ++i) {
        gain -= step[i] * (model.gradient[i] + dot(model.curvature.row(i), step) / 2);
    }
    return gain;
}

/// The least of a convex quadratic in a ball: Newton's method on the reciprocal of the step's
/// length, as in Moré and Sorensen, SIAM J. Sci. Stat. Comput. 4 (1983).
Point least_in_ball(const Square& curvature, const Point& gradient, double radius) {
    const std::size_t n = gradient.size();
    const Spectrum spectrum = spectrum_of(curvature);
    Point slopes(n);
    Point lengths(n);
    double shift = flat * spectrum.values.back() + std::numeric_limits<double>::min();
    for (std::size_t k = 0; k < n; ++k) {
        slopes[k] = dot(spectrum.vectors.row(k), gradient);
        shift = std::max(shift, std::abs(slopes[k]) / radius - std::abs(spectrum.values[k]));
    }
    for (double length = 2 * radius; length > 1.01 * radius;) {
        double shrinking = 0;
        for (std::size_t k = 0; k < n; ++k) {
            const double stiffness = std::abs(spectrum.values[k]) + shift;
            lengths[k] = -slopes[k] / stiffness;
            shrinking += lengths[k] * lengths[k] / stiffness;
        }
        length = std::sqrt(dot(lengths, lengths));
        shift += std::max(length * length / shrinking * (length / radius - 1), shift / 100);
    }
    Point step(n);
    for (std::size_t k = 0; k < n; ++k) {
        for (std::size_t i = 0; i < n; ++i) {
            step[i] += lengths[k] * spectrum.vectors(k, i);
        }
    }
    return step;
}

/// The best step in the free variables, with the others as `step` has them.
Point with_free_part(const Quadratic& model, const std::vector<std::size_t>& free, Point step,
                     double radius) {
    for (const std::size_t i : free) {
        step[i] = 0;
    }
    Square curvature(free.size());
    Point gradient(free.size());
    for (std::size_t a = 0; a < free.size(); ++a) {
        gradient[a] = model.gradient[free[a]] + dot(model.curvature.row(free[a]), step);
        for (std::size_t b = 0; b < free.size(); ++b) {
            curvature(a, b) = model.curvature(free[a], free[b]);
        }
    }
    const Point part = least_in_ball(curvature, gradient, radius);
    for (std::size_t a = 0; a < free.size(); ++a) {
        step[free[a]] = part[a];
    }
    return step;
}

struct Proposal {
    Point point;
    double gain = 0;
    double length = 0;
};

/// A step that leaves the box is cut off at the first bound or clipped at all, whichever gains
/// more. The variables that it brings to a bound are held there, and the rest try again.
Proposal propose(const Quadratic& model, const Box& box, const Point& from, double radius) {
    const std::size_t n = from.size();
    const auto clip = [&](std::size_t i, double change) {
        return std::clamp(change, box.low[i] - from[i], box.high[i] - from[i]);
    };
    std::vector<std::size_t> free;
    for (std::size_t i = 0; i < n; ++i) {
        if (model.gradient[i] > 0 ? from[i] > box.low[i] : from[i] < box.high[i]) {
            free.push_back(i);
        }
    }
    Point step(n);
    for (int round = 0; round < most_bound_rounds && !free.empty(); ++round) {
        const Point wanted = with_free_part(model, free, step, radius);
        Point clipped(n);
        double reach = 1;
        std::size_t first = n;
        for (std::size_t i = 0; i < n; ++i) {
            clipped[i] = clip(i, wanted[i]);
            if (const double part = (clipped[i] - step[i]) / (wanted[i] - step[i]); part < reach) {
                reach = part;
                first = i;
            }
        }
        if (first == n) {
            step = clipped;
            break;
        }
        for (std::size_t i = 0; i < n; ++i) {
            step[i] = i == first ? clipped[i] : clip(i, std::lerp(step[i], wanted[i], reach));
        }
        step = gain_of(model, clipped) > gain_of(model, step) ? clipped : step;
        std::erase_if(free,
                      [&](std::size_t i) { return step[i] == clipped[i] && step[i] != wanted[i]; });
    }
    Proposal proposal{from, gain_of(model, step), std::sqrt(dot(step, step))};
    for (std::size_t i = 0; i < n; ++i) {
        proposal.point[i] = step[i] <= box.low[i] - from[i]    ? box.low[i]
                            : step[i] >= box.high[i] - from[i] ? box.high[i]
                                                               : from[i] + step[i];
    }
    return proposal;
}

} // namespace

void descend(const Surface& surface, const Box& box, Patience patience, Descent& descent) {
    std::optional<Quadratic> here = surface(descent.point);
    descent.converged = false;
    descent.value = here ? here->value : std::numeric_limits<double>::infinity();
    std::deque<double> recent{descent.value};
    double radius = first_radius;
    for (std::size_t i = 0; here && i < patience.iterations && !descent.converged; ++i) {
        const Proposal step = propose(*here, box, descent.point, radius);
        const bool is_short = radius < first_radius && step.length > 0.9 * radius;
        if (!(step.gain > (is_short ? 0 : patience.tolerance)) || radius < smallest_radius) {
            descent.converged = true;
            break;
        }
        std::optional<Quadratic> there = surface(step.point);
        const double gain = there ? here->value - there->value : -step.gain;
        const double ratio = gain / step.gain;
        const bool by_gradient = there && !is_short && ratio < 0.25 &&
                                 std::max(step.gain, -gain) < audible_gain &&
                                 propose(*there, box, step.point, radius).gain < step.gain / 2;
        if (ratio < 0.25 && !by_gradient) {
            radius = std::min(radius, step.length) / (ratio < 0 ? 4 : 2);
            descent.converged = step.gain < patience.tolerance;
        } else if (ratio > 0.75) {
            radius = std::clamp(2 * step.length, radius, largest_radius);
        }
        if (gain > 0 || by_gradient) {
            here = std::move(there);
            descent.point = step.point;
            descent.value = here->value;
            recent.push_back(recent.back() - (by_gradient ? step.gain : gain));
            if (recent.size() > crawling_steps) {
                descent.converged |= recent.front() - recent.back() < patience.crawl;
                recent.pop_front();
            }
        }
    }
    descent.model = std::move(here);
}

} // namespace odewire::fit
