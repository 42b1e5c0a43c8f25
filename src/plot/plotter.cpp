#include "plot/plotter.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include <fmt/format.h>

#include "odewire/error.hpp"
#include "plot/thin.hpp"
#include "text/elements.hpp"
#include "text/suggest.hpp"

namespace odewire {
namespace drawing {
namespace {

constexpr std::size_t most_curves = 120;
constexpr std::size_t most_panels = 4;
constexpr std::size_t fewest_elements_mapped = 20;
constexpr std::size_t kept_resolution = 1000;
constexpr std::size_t points_before_thinning = 10'000;
/// A curve this many times smaller than the largest of a panel would lie flat in it.
constexpr double panel_range = 25;

double largest_size(const Figure::Curve& curve) {
    double size = 0;
    for (const double value : curve.y) {
        size = std::isfinite(value) ? std::max(size, std::abs(value)) : size;
    }
    return size;
}

/// A panel number for each size, 0 for the largest.
std::vector<std::size_t> group_by_size(const std::vector<double>& sizes) {
    std::vector<std::size_t> order(sizes.size());
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(), [&](auto a, auto b) { return sizes[a] > sizes[b]; });
    // A family such as the points of a rod is split only where there is a clear gap.
    const double least_gap = sizes.size() > 8 ? 4 : 1;
    std::vector<std::size_t> group(sizes.size());
    for (double range = panel_range;; range *= 4) {
        std::size_t current = 0;
        for (std::size_t k = 1, top = 0; k < order.size() && sizes[order[k]] > 0; ++k) {
            const double size = sizes[order[k]];
            if (size * range < sizes[order[top]] && size * least_gap < sizes[order[k - 1]]) {
                ++current;
                top = k;
            }
            group[order[k]] = current;
        }
        if (current < most_panels) {
            return group;
        }
    }
}

/// What "tank.level" and "level[3]" have in common.
std::string stem(const std::string& name) {
    const std::string last = name.substr(name.rfind('.') + 1);
    return last.substr(0, last.find('[', 1));
}

std::string axis_label(const std::vector<Figure::Curve>& curves) {
    std::string all;
    for (const Figure::Curve& curve : curves) {
        all += (all.empty() ? "" : ", ") + curve.name;
    }
    if (curves.size() <= 2 || all.size() <= 24) {
        return all;
    }
    const std::string shared = stem(curves[0].name);
    const auto in_family = [&](const Figure::Curve& curve) { return stem(curve.name) == shared; };
    return std::all_of(curves.begin(), curves.end(), in_family) ? shared : "value";
}

} // namespace

void extend(Figure::Curve& curve, double x, double y, bool in_steps) {
    if (in_steps && !curve.y.empty()) {
        const double last = curve.y.back();
        if (last != y && last == std::floor(last) && y == std::floor(y)) {
            curve.x.push_back(x);
            curve.y.push_back(last);
        }
    }
    curve.x.push_back(x);
    curve.y.push_back(y);
}

Plotter::Plotter(std::span<const std::string> names, const PlotOptions& options)
    : options_(options) {
    const auto x = options.against.empty() ? names.begin()
                                           : std::find(names.begin(), names.end(), options.against);
    if (x == names.end()) {
        throw ModelError(fmt::format("cannot plot against '{}', which is not among the columns{}",
                                     options.against, text::did_you_mean(options.against, names)));
    }
    x_name_ = *x;
    x_column_ = x - names.begin();

    std::vector<std::size_t> others;
    for (std::size_t column = 1; column < names.size(); ++column) {
        if (column != x_column_) {
            others.push_back(column);
        }
    }
    if (others.empty()) {
        throw ModelError(fmt::format("there is no column to plot against '{}'", x_name_));
    }
    total_ = others.size();
    if (x_column_ == 0 && !options.lines) {
        map_arrays(names, others);
    }
    const std::size_t count = std::min(others.size(), most_curves);
    for (std::size_t k = 0; k < count; ++k) {
        columns_.push_back(others[k == 0 ? 0 : k * (others.size() - 1) / (count - 1)]);
        curves_.push_back({.name = names[columns_.back()]});
    }
    left_out_ += others.size() - count;
}

/// Takes the elements of large arrays out of `columns`.
void Plotter::map_arrays(std::span<const std::string> names, std::vector<std::size_t>& columns) {
    std::map<std::string, std::vector<std::size_t>> families;
    for (const std::size_t column : columns) {
        families[text::split_indices(names[column]).family].push_back(column);
    }
    for (const std::size_t column : std::exchange(columns, {})) {
        const auto& family = families[text::split_indices(names[column]).family];
        if (family.size() < fewest_elements_mapped) {
            columns.push_back(column);
        } else if (column == family[0] && maps_.size() < most_panels) {
            maps_.emplace_back(names, family, options_);
        } else if (column == family[0]) {
            left_out_ += family.size();
        }
    }
}

void Plotter::add_row(std::span<const double> row) {
    for (std::size_t k = 0; k < curves_.size(); ++k) {
        extend(curves_[k], row[x_column_], row[columns_[k]], options_.steps && x_column_ == 0);
    }
    for (ArrayMap& map : maps_) {
        map.add_row(row);
    }
    // Waiting until half of the points are new keeps the cost per row constant.
    if (!curves_.empty() &&
        ++unthinned_ >= std::max(points_before_thinning, curves_[0].x.size() / 2)) {
        for (Figure::Curve& curve : curves_) {
            thin(curve, options_.log_x, options_.log_y, kept_resolution);
        }
        unthinned_ = 0;
    }
}

void Plotter::add_event(double time, const std::string& trigger, const std::string& instance) {
    if (x_column_ != 0) {
        return;
    }
    if (!instance.empty() && !options_.lines) {
        raster_.add(time, trigger, instance);
        return;
    }
    events_.push_back(time);
    if (events_.size() >= points_before_thinning) {
        Figure::Curve marks{.x = events_, .y = events_};
        thin(marks, options_.log_x, false, kept_resolution);
        events_ = std::move(marks.x);
    }
}

Figure Plotter::figure() const {
    Figure figure{.title = options_.title, .x = {x_name_, options_.log_x}, .events = events_};
    if (left_out_ > 0) {
        figure.title += fmt::format("{}{} of {} columns", figure.title.empty() ? "" : ": ",
                                    total_ - left_out_, total_);
    }
    std::vector<double> sizes;
    sizes.reserve(curves_.size());
    for (const Figure::Curve& curve : curves_) {
        sizes.push_back(options_.log_y ? 1 : largest_size(curve));
    }
    const std::vector<std::size_t> group = group_by_size(sizes);
    std::vector<std::size_t> groups_in_order;
    for (std::size_t k = 0; k < curves_.size(); ++k) {
        const std::size_t panel =
            std::find(groups_in_order.begin(), groups_in_order.end(), group[k]) -
            groups_in_order.begin();
        if (panel == groups_in_order.size()) {
            groups_in_order.push_back(group[k]);
            figure.panels.emplace_back();
        }
        figure.panels[panel].curves.push_back(curves_[k]);
    }
    for (Figure::Panel& panel : figure.panels) {
        panel.y = {axis_label(panel.curves), options_.log_y};
    }
    for (const ArrayMap& map : maps_) {
        figure.panels.push_back(map.panel());
    }
    if (raster_.is_crowded()) {
        figure.panels.push_back(raster_.panel());
    } else if (const std::vector<double> times = raster_.times(); !times.empty()) {
        figure.events.insert(figure.events.end(), times.begin(), times.end());
        std::ranges::sort(figure.events);
    }
    return figure;
}

} // namespace drawing

Figure plot(const Result& result, const PlotOptions& options) {
    PlotOptions style = options;
    style.steps = style.steps || result.stats().firings > 0;
    drawing::Plotter plotter(result.names(), style);
    for (std::size_t row = 0; row < result.rows(); ++row) {
        plotter.add_row(result.row(row));
    }
    for (const EventRecord& event : result.events()) {
        plotter.add_event(event.time, event.trigger, event.instance);
    }
    return plotter.figure();
}

} // namespace odewire
