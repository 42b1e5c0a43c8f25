#include "sweep/fan.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "plot/plotter.hpp"
#include "text/number.hpp"

namespace odewire::sweep {
namespace {

constexpr std::size_t most_series = 40;
/// More bands than this would hide each other.
constexpr std::size_t most_series_with_bands = 5;

} // namespace

Fan::Fan(const Sweep::Plan& plan, const Measures& measures, const SweepResult& table)
    : plan_(plan), measures_(measures), table_(table),
      time_place_(plan.options.runs > 0 ? plan.design.names().size() : 0),
      first_measure_(table.names.size() - measures.columns * measures.count()),
      quantiles_(measures.quantiles.size()) {
    if ((first_measure_ != time_place_ + 1 && first_measure_ != time_place_ + 2) ||
        table.names[time_place_] != plan.names[plan.time_column]) {
        throw ModelError("a fan chart needs the sweep's bands, not its runs");
    }
    const std::size_t first = measures.count() - quantiles_.size();
    std::iota(quantiles_.begin(), quantiles_.end(), first);
    std::ranges::sort(quantiles_, {}, [&](std::size_t k) { return measures.quantiles[k - first]; });
    middle_ = quantiles_.size() % 2 == 1 ? quantiles_[quantiles_.size() / 2] : 0;
}

std::size_t Fan::band_count() const {
    return quantiles_.empty() ? 1 : quantiles_.size() / 2;
}

std::pair<double, double> Fan::band(std::size_t row, std::size_t column, std::size_t depth) const {
    if (quantiles_.empty()) {
        const double mean = measure(row, column, 0);
        return {mean - measure(row, column, 1), mean + measure(row, column, 1)};
    }
    return {measure(row, column, quantiles_[depth]),
            measure(row, column, quantiles_[quantiles_.size() - 1 - depth])};
}

std::string Fan::title() const {
    std::string text = "Mean and standard deviation";
    if (!quantiles_.empty()) {
        std::vector<double> fractions = measures_.quantiles;
        std::ranges::sort(fractions);
        text = measures_.summary && fractions.size() % 2 == 0 ? "Mean and quantiles" : "Quantiles";
        for (const double fraction : fractions) {
            text += (fraction == fractions[0] ? " " : ", ") + text::shortest(fraction);
        }
    }
    const std::size_t runs = std::min(plan_.options.runs, table_.runs.size());
    return runs > 0 ? fmt::format("{} of {} runs", text, runs) : text;
}

/// Rows that agree in all the varied names but the axis belong together.
std::vector<Fan::Series> Fan::series_along(std::size_t axis) const {
    std::vector<Series> all;
    std::map<std::vector<double>, std::size_t> places;
    for (std::size_t row = 0; row < table_.rows(); ++row) {
        std::vector<double> values;
        std::string name;
        for (std::size_t j = 0; j < time_place_; ++j) {
            if (j != axis) {
                values.push_back(cell(row, j));
                name += fmt::format("{}{}={}", name.empty() ? "" : ", ", table_.names[j],
                                    text::rounded(cell(row, j)));
            }
        }
        const auto [place, is_new] = places.emplace(std::move(values), all.size());
        if (is_new) {
            all.push_back({std::move(name), {}});
        }
        all[place->second].rows.push_back(row);
    }
    for (Series& series : all) {
        std::stable_sort(series.rows.begin(), series.rows.end(), [&](std::size_t a, std::size_t b) {
            return cell(a, axis) < cell(b, axis);
        });
    }
    return all;
}

void Fan::draw(Figure& figure, std::optional<std::size_t> against) const {
    const std::size_t axis = against.value_or(time_place_);
    const std::vector<Series> all = series_along(axis);
    // With no middle, the bands are all that there is to see.
    const bool has_bands = all.size() <= most_series_with_bands || !measures_.has_middle();
    const std::size_t bands = std::min<std::size_t>(band_count(), has_bands ? 1 : 0);
    for (std::size_t column = 0; column < figure.panels.size(); ++column) {
        Figure::Panel& panel = figure.panels[column];
        draw_paths(panel, column);
        // So many series are samples, which lie on no curves.
        if (against && all.size() > most_series && measures_.has_middle()) {
            Figure::Curve cloud{.style = Figure::Style::points};
            for (std::size_t row = 0; row < table_.rows(); ++row) {
                cloud.x.push_back(cell(row, axis));
                cloud.y.push_back(middle(row, column));
            }
            panel.curves.push_back(std::move(cloud));
            continue;
        }
        for (std::size_t k = 0; k < all.size(); k += 1 + (all.size() - 1) / most_series) {
            draw_series(panel, column, all[k], axis, all.size() == 1 ? band_count() : bands);
        }
    }
}

void Fan::draw_series(Figure::Panel& panel, std::size_t column, const Series& series,
                      std::size_t axis, std::size_t bands) const {
    const std::string& name = series.name.empty() ? panel.y.label : series.name;
    const auto along = [&](const auto& value_in) {
        std::vector<double> values(series.rows.size());
        std::ranges::transform(series.rows, values.begin(), value_in);
        return values;
    };
    const std::vector<double> x = along([&](std::size_t row) { return cell(row, axis); });
    const auto style = x.size() == 1 ? Figure::Style::points : Figure::Style::line;
    for (std::size_t depth = 0; depth < bands; ++depth) {
        const Figure::Band& added = panel.bands.emplace_back(Figure::Band{
            name, x, along([&](std::size_t row) { return band(row, column, depth).first; }),
            along([&](std::size_t row) { return band(row, column, depth).second; })});
        if (x.size() == 1) { // It has no width.
            panel.curves.push_back({name, x, added.low, style});
            panel.curves.push_back({name, x, added.high, style});
        }
    }
    if (measures_.has_middle()) {
        const auto value_in = [&](std::size_t row) { return middle(row, column); };
        panel.curves.push_back({name, x, along(value_in), style});
    }
}

void Fan::draw_paths(Figure::Panel& panel, std::size_t column) const {
    const std::size_t width = plan_.names.size();
    for (std::size_t start = 0; start + width <= table_.paths.size(); start += width) {
        const double* row = &table_.paths[start];
        if (start == 0 || row[0] != table_.paths[start - width]) {
            panel.curves.push_back(
                {.name = "single runs", .colour = Figure::Colour::grey, .faint = true});
        }
        drawing::extend(panel.curves.back(), row[plan_.time_column],
                        row[plan_.time_column + 1 + column], plan_.run.stochastic);
    }
}

} // namespace odewire::sweep
