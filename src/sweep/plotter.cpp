#include "sweep/plotter.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

#include <fmt/format.h>

#include "plot/plotter.hpp"
#include "sweep/fan.hpp"
#include "text/number.hpp"
#include "text/suggest.hpp"

namespace odewire {
namespace sweep {
namespace {

constexpr std::size_t most_panels = 6;
constexpr std::size_t most_points = 4000;
constexpr std::size_t most_cells_across = 160;
constexpr std::size_t most_paths = 40;
constexpr std::size_t most_named_paths = 8;
constexpr std::size_t most_marked_points = 25;
constexpr std::size_t most_times_in_fan = 5000;

/// Keeps about `wanted` of `total` runs. They are spread evenly, yet with no period that could
/// fall in step with a grid's.
bool is_shown(double run, std::size_t wanted, std::size_t total) {
    const double turns = run * std::numbers::phi;
    return turns - std::floor(turns) < static_cast<double>(wanted) / static_cast<double>(total);
}

/// Positions in increasing order of their values.
std::vector<std::size_t> increasing_order(const std::vector<double>& values) {
    std::vector<std::size_t> order(values.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](std::size_t a, std::size_t b) { return values[a] < values[b]; });
    return order;
}

std::vector<double> in_order(const std::vector<double>& values,
                             std::span<const std::size_t> order) {
    std::vector<double> result;
    result.reserve(order.size());
    for (const std::size_t i : order) {
        result.push_back(values[i]);
    }
    return result;
}

/// The levels of a list or grid that a heat map has room for.
std::vector<double> heat_levels(const Vary& vary) {
    std::vector<double> levels;
    const std::size_t count = level_count(vary);
    for (std::size_t i = 0; i < count; i += 1 + (count - 1) / most_cells_across) {
        levels.push_back(level(vary, i));
    }
    std::sort(levels.begin(), levels.end());
    levels.erase(std::unique(levels.begin(), levels.end()), levels.end());
    return levels;
}

std::optional<std::size_t> position_among(const std::vector<double>& levels, double value) {
    const auto found = std::lower_bound(levels.begin(), levels.end(), value);
    return found != levels.end() && *found == value ? std::optional(found - levels.begin())
                                                    : std::nullopt;
}

} // namespace

Plotter::Plotter(const Sweep::Plan& plan, const PlotOptions& options)
    : plan_(plan), measures_(Measures::asked_for(plan)) {
    const std::size_t columns = plan.columns();
    figure_.title = options.title;
    if (columns > most_panels && figure_.title.empty()) {
        figure_.title = fmt::format("The first {} of {} columns", most_panels, columns);
    }
    for (std::size_t j = 0; j < std::min(columns, most_panels); ++j) {
        figure_.panels.push_back({.y = {plan.names[plan.time_column + 1 + j], options.log_y}});
    }

    if (!plan.options.has_statistics() && plan.design.names().empty() &&
        plan.design.runs() > most_named_paths && !plan.times.empty() &&
        plan.times.size() <= most_times_in_fan) {
        measures_ = {.quantiles = {0.05, 0.25, 0.5, 0.75, 0.95}, .columns = figure_.panels.size()};
        own_statistics_.emplace(plan, measures_);
    }

    const bool has_statistics = measures_.count() > 0;
    const bool is_pooled = has_statistics && plan.options.runs == 0;
    if (is_pooled || plan.design.names().empty() || plan.rows_per_run > 1) {
        if (!options.against.empty()) {
            throw ModelError(fmt::format("a sweep with several times is drawn against time; ask "
                                         "for one time to draw it against '{}'",
                                         options.against));
        }
        kind_ = has_statistics ? Kind::fan : Kind::paths;
        figure_.x = {plan.names[plan.time_column], options.log_x || plan.options.run.log};
    } else if (options.against.empty() && plan.design.names().size() == 2 &&
               plan.options.vary.size() == 2 && plan.options.samples == 0 &&
               (has_statistics ? measures_.has_middle() : plan.options.runs <= 1)) {
        begin_heat(options);
    } else {
        begin_response(options);
    }
}

/// Along a grid, the runs that agree in all else make a curve, if there are few such curves.
void Plotter::begin_response(const PlotOptions& options) {
    const std::vector<std::string>& varied = plan_.design.names();
    const std::string& name = options.against.empty() ? varied[0] : options.against;
    const auto found = std::find(varied.begin(), varied.end(), name);
    if (found == varied.end()) {
        throw ModelError(fmt::format("cannot draw against '{}', which this sweep does not vary{}",
                                     name, text::did_you_mean(name, varied)));
    }
    against_ = 1 + (found - varied.begin());
    figure_.x = {name, options.log_x};
    std::size_t length = varied.size() == 1 ? plan_.design.runs() : 0;
    for (const Vary& vary : plan_.options.vary) {
        if (vary.name == name) {
            figure_.x.log = figure_.x.log || vary.log;
            length = plan_.options.samples == 0 ? level_count(vary) : length;
        }
    }
    if (plan_.options.runs <= 1 && plan_.design.runs() <= most_paths * length) {
        style_ =
            length <= most_marked_points ? Figure::Style::line_and_points : Figure::Style::line;
    }
}

void Plotter::begin_heat(const PlotOptions& options) {
    const std::vector<Vary>& vary = plan_.options.vary;
    kind_ = Kind::heat;
    levels_ = {heat_levels(vary[0]), heat_levels(vary[1])};
    figure_.x = {vary[0].name, options.log_x || vary[0].log};
    for (Figure::Panel& panel : figure_.panels) {
        panel.heat = {panel.y, levels_[0], levels_[1],
                      std::vector(levels_[0].size() * levels_[1].size(), std::nan(""))};
        panel.y = {vary[1].name, vary[1].log};
    }
}

std::string Plotter::label(Row row) const {
    std::string text;
    for (std::size_t i = 1; i < plan_.time_column; ++i) {
        if (i != against_) {
            text += fmt::format("{}{}={}", text.empty() ? "" : ", ", plan_.names[i],
                                text::rounded(row[i]));
        }
    }
    return text;
}

void Plotter::add_point(Row row) {
    if (!is_shown(row[0], most_points, plan_.design.runs())) {
        return;
    }
    const std::string name = style_ == Figure::Style::points ? "" : label(row);
    for (std::size_t j = 0; j < figure_.panels.size(); ++j) {
        std::vector<Figure::Curve>& curves = figure_.panels[j].curves;
        auto curve = std::find_if(curves.begin(), curves.end(),
                                  [&](const Figure::Curve& old) { return old.name == name; });
        if (curve == curves.end()) {
            curve = curves.insert(curve, {.name = name, .style = style_});
        }
        curve->x.push_back(row[against_]);
        curve->y.push_back(column(row, j));
    }
}

template <class Value> void Plotter::add_cell(Row varied, Value value_of_panel) {
    const auto x = position_among(levels_[0], varied[0]);
    const auto y = position_among(levels_[1], varied[1]);
    for (std::size_t j = 0; j < figure_.panels.size() && x && y; ++j) {
        figure_.panels[j].heat->values[*y * levels_[0].size() + *x] = value_of_panel(j);
    }
}

void Plotter::add_to_path(Row row) {
    if (!is_shown(row[0], most_paths, plan_.design.runs())) {
        return;
    }
    if (std::exchange(last_run_, row[0]) != row[0]) {
        // A ramp of colours means something only along one grid.
        const bool named = plan_.design.runs() <= most_named_paths ||
                           (plan_.design.names().size() == 1 && plan_.options.samples == 0);
        for (Figure::Panel& panel : figure_.panels) {
            panel.curves.push_back({named ? label(row) : ""});
        }
    }
    for (std::size_t j = 0; j < figure_.panels.size(); ++j) {
        drawing::extend(figure_.panels[j].curves.back(), row[plan_.time_column], column(row, j),
                        plan_.run.stochastic);
    }
}

void Plotter::add_statistics(const SweepResult& table) {
    const Fan fan(plan_, measures_, table);
    if (kind_ != Kind::heat) {
        fan.draw(figure_, against_ > 0 ? std::optional(against_ - 1) : std::nullopt);
        figure_.title = figure_.title.empty() ? fan.title() : figure_.title;
        return;
    }
    for (std::size_t r = 0; r < table.rows(); ++r) {
        add_cell(std::span(table.values).subspan(r * table.names.size()),
                 [&](std::size_t panel) { return fan.middle(r, panel); });
    }
    for (std::size_t j = 0; j < figure_.panels.size(); ++j) {
        figure_.panels[j].heat->scale.label = fan.name_of_middle(j);
    }
}

void Plotter::add(const SweepResult& rows) {
    if (plan_.options.has_statistics()) {
        add_statistics(rows);
        return;
    }
    if (rows.names != plan_.names) {
        throw ModelError("these rows belong to another sweep");
    }
    if (own_statistics_) {
        own_statistics_->add(rows);
        return;
    }
    for (std::size_t r = 0; r < rows.rows(); ++r) {
        const auto row = std::span(rows.values).subspan(r * rows.names.size(), rows.names.size());
        if (kind_ == Kind::response) {
            add_point(row);
        } else if (kind_ == Kind::heat) {
            add_cell(row.subspan(1), [&](std::size_t panel) { return column(row, panel); });
        } else {
            add_to_path(row);
        }
    }
}

Figure Plotter::figure() {
    if (own_statistics_) {
        SweepResult table{.runs = {0, own_statistics_->runs()}};
        own_statistics_->write(table);
        own_statistics_.reset();
        add_statistics(table);
    }
    Figure figure = figure_;
    if (kind_ == Kind::response) {
        for (Figure::Panel& panel : figure.panels) {
            for (Figure::Curve& curve : panel.curves) {
                const std::vector<std::size_t> order = increasing_order(curve.x);
                curve.x = in_order(curve.x, order);
                curve.y = in_order(curve.y, order);
            }
        }
    }
    return figure;
}

} // namespace sweep

Figure plot(const Sweep& sweep, const SweepResult& result, const PlotOptions& options) {
    sweep::Plotter plotter(sweep.plan(), options);
    plotter.add(result);
    return plotter.figure();
}

} // namespace odewire
