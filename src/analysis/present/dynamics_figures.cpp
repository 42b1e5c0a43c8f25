// The answers of odewire/dynamics.hpp as pictures.
#include <algorithm>
#include <array>
#include <numbers>

#include "analysis/branches/ends.hpp"
#include "analysis/eigen/rounding.hpp"
#include "analysis/present/columns.hpp"

namespace odewire {
namespace analysis {
namespace {

using Branch = Bifurcation::Branch;
using Colour = Figure::Colour;
using Style = Figure::Style;

constexpr std::size_t most_diagram_panels = 3;
constexpr std::size_t most_bode_curves = 12;

/// Without the tails that run off to infinity, which would dwarf the rest.
std::span<const Bifurcation::Point> shown_points(const Branch& branch, const Range& vary) {
    std::span<const Bifurcation::Point> points(branch.points);
    const auto is_by = [&](const Bifurcation::Point& point, const Bifurcation::Point& end) {
        return std::abs(point.at - end.at) < 0.01 * (vary.high - vary.low);
    };
    while (branch.first_end == ends::infinite && points.size() > 10 &&
           is_by(points[1], branch.points.front())) {
        points = points.subspan(1);
    }
    while (branch.last_end == ends::infinite && points.size() > 10 &&
           is_by(points[points.size() - 2], branch.points.back())) {
        points = points.first(points.size() - 1);
    }
    return points;
}

/// Adds each piece of a branch to the stable curve or the unstable one, with gaps between.
void add_branch(std::span<const Bifurcation::Point> points,
                std::vector<double> Bifurcation::Point::*values, std::size_t column,
                Figure::Curve& stable, Figure::Curve& unstable) {
    const Figure::Curve* last = nullptr;
    for (std::size_t k = 1; k < points.size(); ++k) {
        Figure::Curve& curve = points[k - 1].stable || points[k].stable ? stable : unstable;
        if (&curve != std::exchange(last, &curve)) {
            curve.x.insert(curve.x.end(), {missing, points[k - 1].at});
            curve.y.insert(curve.y.end(), {missing, (points[k - 1].*values)[column]});
        }
        curve.x.push_back(points[k].at);
        curve.y.push_back((points[k].*values)[column]);
    }
}

Figure::Panel diagram_panel(const Bifurcation& diagram, std::size_t column) {
    using Point = Bifurcation::Point;
    std::vector<Figure::Curve> curves{{"stable", {}, {}, Style::line, Colour::blue},
                                      {"unstable", {}, {}, Style::dashed, Colour::blue},
                                      {"stable cycle", {}, {}, Style::line, Colour::red},
                                      {"unstable cycle", {}, {}, Style::dashed, Colour::red},
                                      {"", {}, {}, Style::rings, Colour::black}};
    Figure::Panel panel{.y = {diagram.columns[column]}};
    const auto mark = [&](const char* text, const Point& point) {
        curves[4].x.push_back(point.at);
        curves[4].y.push_back((point.greatest.empty() ? point.values : point.greatest)[column]);
        panel.labels.push_back({text, curves[4].x.back(), curves[4].y.back()});
    };
    for (const Bifurcation::Special& special : diagram.special) {
        constexpr std::array names{"fold", "branch", "Hopf", "fold", "branch", "doubling", "torus"};
        mark(names.at(static_cast<std::size_t>(special.kind)), special.point);
    }
    for (const Branch& branch : diagram.branches) {
        const std::span<const Point> points = shown_points(branch, diagram.vary);
        if (!branch.cycles) {
            add_branch(points, &Point::values, column, curves[0], curves[1]);
            continue;
        }
        add_branch(points, &Point::least, column, curves[2], curves[3]);
        add_branch(points, &Point::greatest, column, curves[2], curves[3]);
        for (const auto& [why, point] : {std::pair(branch.first_end, points.front()),
                                         std::pair(branch.last_end, points.back())}) {
            if (why == ends::homoclinic || why == ends::explosion) {
                mark(why == ends::homoclinic ? "homoclinic" : "canard", point);
            }
        }
    }
    std::erase_if(curves, [](const Figure::Curve& curve) { return curve.x.empty(); });
    panel.curves = std::move(curves);
    return panel;
}

/// In degrees, without jumps of a whole turn. A negative gain starts at -180.
std::vector<double> unwrapped_phase(const std::vector<std::complex<double>>& response) {
    std::vector<double> phases;
    double last = -60;
    for (const std::complex<double> value : response) {
        const double angle = value == 0.0 ? missing : std::arg(value) * 180 / std::numbers::pi;
        // An undamped resonance turns by half a turn at once, which counts as a lag.
        phases.push_back(angle + 360 * std::round((last - 1 - angle) / 360));
        last = std::isnan(angle) ? last : phases.back();
    }
    return phases;
}

} // namespace

std::vector<std::size_t> telling_columns(const Bifurcation& diagram) {
    const std::size_t count = diagram.columns.size();
    if (count <= most_diagram_panels) {
        constexpr std::array<std::size_t, most_diagram_panels> all{0, 1, 2};
        return {all.begin(), all.begin() + count};
    }
    std::vector<double> least(count, infinity);
    std::vector<double> spread(count);
    for (const bool finds_least : {true, false}) {
        for (const Branch& branch : diagram.branches) {
            for (const Bifurcation::Point& point : branch.points) {
                for (std::size_t k = 0; k < count; ++k) {
                    least[k] = std::min(least[k], point.values[k]);
                    spread[k] = finds_least ? 0 : std::max(spread[k], point.values[k] - least[k]);
                }
            }
        }
    }
    return {static_cast<std::size_t>(std::ranges::max_element(spread) - spread.begin())};
}

} // namespace analysis

using namespace analysis;

Figure Bifurcation::figure() const {
    Figure result{.x = {vary.name}};
    for (const std::size_t column : telling_columns(*this)) {
        result.panels.push_back(diagram_panel(*this, column));
    }
    return result;
}

Figure StateSpace::figure() const {
    if (transfers.empty()) {
        return Analysis{.modes = poles}.figure();
    }
    Figure result{.x = {"frequency (radians per unit of " + time_name + ")", true},
                  .panels = {{.y = {"gain (dB)"}}, {.y = {"phase (degrees)"}}}};
    for (std::size_t k = 0; k < std::min(transfers.size(), most_bode_curves); ++k) {
        const Transfer& transfer = transfers[k];
        Figure::Curve gain{transfer.input + " to " + transfer.output, frequencies};
        for (const std::complex<double> value : transfer.response) {
            gain.y.push_back(20 * std::log10(std::abs(value)));
        }
        result.panels[1].curves.push_back(
            {gain.name, frequencies, unwrapped_phase(transfer.response)});
        result.panels[0].curves.push_back(std::move(gain));
    }
    return result;
}

} // namespace odewire
