#include "plot/layout.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>

#include "odewire/error.hpp"

namespace odewire::drawing {
namespace {

/// Okabe and Ito's colours for readers with any colour vision. Grey replaces their yellow, which
/// is faint on white, and their black is kept for dashed reference curves.
constexpr std::array<Colour, 7> palette{{{0, 114, 178},
                                         {213, 94, 0},
                                         {0, 158, 115},
                                         {204, 121, 167},
                                         {230, 159, 0},
                                         {86, 180, 233},
                                         {120, 120, 120}}};
constexpr std::size_t longest_legend = 12;
constexpr std::size_t sampled_legend = 6;

void require_length(std::size_t length, std::size_t expected, const std::string& name) {
    if (length != expected) {
        throw ModelError(fmt::format("cannot draw '{}': it has {} values for {} positions", name,
                                     length, expected));
    }
}

void choose_colours(std::span<Pen> pens) {
    const auto dashed = [](const Pen& pen) { return pen.style == Figure::Style::dashed; };
    const bool one_reference = std::count_if(pens.begin(), pens.end(), dashed) == 1;
    const std::size_t count = pens.size() - (one_reference ? 1 : 0);
    for (std::size_t k = 0, next = 0; k < pens.size(); ++k) {
        pens[k].index = k;
        if (!(one_reference && dashed(pens[k]))) {
            pens[k].colour =
                count <= palette.size() ? palette[next] : ramp(0.9 * next / (count - 1));
            ++next;
        }
        if (const auto place = static_cast<std::size_t>(pens[k].chosen); place > 0) {
            pens[k].colour = place <= palette.size() ? palette[place - 1] : Colour{};
        }
    }
}

/// A long family of curves is keyed by a few of its members, and a lone one by the axis.
std::vector<Pen> legend_of(std::span<const Pen> pens, const std::string& axis_label) {
    std::vector<Pen> legend;
    const std::size_t shown = pens.size() <= longest_legend ? pens.size() : sampled_legend;
    for (std::size_t k = 0; k < shown; ++k) {
        const Pen& pen = pens[k == 0 ? 0 : k * (pens.size() - 1) / (shown - 1)];
        if (!pen.name.empty() && (shown > 1 || pen.name != axis_label)) {
            legend.push_back(pen);
        }
    }
    return legend;
}

void finish(Scale& scale, const Figure::Axis& axis, double margin) {
    if (axis.range) {
        scale = Scale(axis.log);
        scale.include(axis.range->first);
        scale.include(axis.range->second);
    }
    scale.pad(axis.range ? 0.015 : margin); // A line along an end would hide in the frame.
}

/// Narrows a part of the way from a to b to where it is within an axis's range.
void clip_to(const Figure::Axis& axis, double a, double b, double& from, double& to) {
    if (!axis.range) {
        return;
    }
    const double slack = 1e-4 * (axis.range->second - axis.range->first);
    const double first = (axis.range->first - slack - a) / (b - a);
    const double second = (axis.range->second + slack - a) / (b - a);
    from = std::max(from, std::min(first, second));
    to = std::min(to, std::max(first, second));
}

} // namespace

bool has_line(Figure::Style style) {
    return !has_marks(style) || style == Figure::Style::line_and_points;
}

bool has_marks(Figure::Style style) {
    return style >= Figure::Style::points && style <= Figure::Style::diamonds &&
           style != Figure::Style::ticks;
}

Figure::Curve clipped(const Figure::Curve& curve, const Figure::Axis& x, const Figure::Axis& y) {
    if ((!x.range && !y.range) || curve.style == Figure::Style::arrows) {
        return curve;
    }
    Figure::Curve kept{curve.name, {}, {}, curve.style, curve.colour, curve.faint};
    bool joined = false;
    for (std::size_t i = 0; i < curve.x.size(); ++i) {
        const std::size_t last = has_marks(curve.style) || i == 0 ? i : i - 1;
        double from = 0;
        double to = 1;
        clip_to(x, curve.x[last], curve.x[i], from, to);
        clip_to(y, curve.y[last], curve.y[i], from, to);
        const auto add = [&](double along) {
            kept.x.push_back(curve.x[last] + along * (curve.x[i] - curve.x[last]));
            kept.y.push_back(curve.y[last] + along * (curve.y[i] - curve.y[last]));
        };
        const bool shown =
            from <= to && !std::isnan(curve.x[last] + curve.x[i] + curve.y[last] + curve.y[i]);
        if (shown && !joined && last != i) {
            add(std::nan(""));
            add(from);
        }
        if (shown) {
            add(to);
        }
        joined = shown && to == 1;
    }
    return kept;
}

Colour ramp(double place) {
    // Samples of viridis (van der Walt and Smith, CC0).
    constexpr std::array<Colour, 9> stops{{{68, 1, 84},
                                           {71, 45, 123},
                                           {59, 82, 139},
                                           {44, 114, 142},
                                           {33, 145, 140},
                                           {40, 174, 128},
                                           {94, 201, 98},
                                           {173, 220, 48},
                                           {253, 231, 37}}};
    const double at = std::clamp(place, 0.0, 1.0) * (stops.size() - 1);
    const std::size_t k = std::min(static_cast<std::size_t>(at), stops.size() - 2);
    const auto mix = [&](int Colour::*part) {
        return static_cast<int>(std::lround(std::lerp(stops[k].*part, stops[k + 1].*part, at - k)));
    };
    return {mix(&Colour::red), mix(&Colour::green), mix(&Colour::blue)};
}

Layout::Layout(const Figure& figure) : x(figure.x.log) {
    double x_margin = 0;
    for (const Figure::Panel& panel : figure.panels) {
        Scale& vertical = y.emplace_back(panel.y.log);
        Scale& colours = heat.emplace_back(panel.heat && panel.heat->scale.log);
        for (const Figure::Curve& curve : panel.curves) {
            require_length(curve.y.size(), curve.x.size(), curve.name);
            for (std::size_t i = 0; i < curve.x.size(); ++i) {
                x.include(curve.x[i]);
                if (x.can_show(curve.x[i])) {
                    vertical.include(curve.y[i]);
                }
            }
            Pen& pen = add_pen(curve.name);
            pen.style = pen.has_curve ? pen.style : curve.style;
            pen.chosen = curve.colour;
            pen.faint = curve.faint;
            pen.has_curve = true;
            const bool series = std::is_sorted(curve.x.begin(), curve.x.end()) ||
                                std::is_sorted(curve.x.rbegin(), curve.x.rend());
            if (has_marks(curve.style) || (!series && curve.style != Figure::Style::ticks)) {
                x_margin = 0.03;
            }
        }
        for (const Figure::Band& band : panel.bands) {
            require_length(band.low.size(), band.x.size(), band.name);
            require_length(band.high.size(), band.x.size(), band.name);
            x.include(band.x);
            vertical.include(band.low);
            vertical.include(band.high);
            add_pen(band.name).has_band = true;
        }
        if (const auto& map = panel.heat) {
            require_length(map->values.size(), map->x.size() * map->y.size(), map->scale.label);
            x.include(cell_edges(map->x, figure.x.log));
            vertical.include(cell_edges(map->y, panel.y.log));
            colours.include(map->values);
        }
        finish(vertical, panel.y, panel.heat ? 0 : 0.05);
        colours.pad(0);
    }
    finish(x, figure.x, x_margin);

    // A few pens differ across the whole figure, and many only within their panel.
    for (auto first = pens_.begin(); legends.size() < figure.panels.size();) {
        const std::size_t p = legends.size();
        const auto end =
            std::find_if(first, pens_.end(), [&](const Pen& pen) { return pen.panel > p; });
        choose_colours(pens_.size() <= palette.size() ? std::span(pens_) : std::span(first, end));
        legends.push_back(legend_of({first, end}, figure.panels[p].y.label));
        first = end;
    }
}

Pen& Layout::add_pen(const std::string& name) {
    const auto [found, added] = index_.try_emplace(name, pens_.size());
    if (added) {
        pens_.push_back({.name = name, .panel = y.size() - 1});
    }
    return pens_[found->second];
}

std::vector<double> cell_edges(const std::vector<double>& centres, bool log) {
    if (centres.empty()) {
        return {};
    }
    if (centres.size() == 1) {
        const double half = centres[0] == 0 ? 0.5 : 0.1 * std::abs(centres[0]);
        return {centres[0] - half, centres[0] + half};
    }
    std::vector<double> edges;
    for (std::size_t k = 0; k <= centres.size(); ++k) {
        const std::size_t left = std::clamp<std::size_t>(k, 1, centres.size() - 1) - 1;
        const double along = static_cast<double>(k - left) - 0.5;
        const double a = centres[left];
        const double b = centres[left + 1];
        edges.push_back(log ? a * std::pow(b / a, along) : a + along * (b - a));
    }
    return edges;
}

} // namespace odewire::drawing
