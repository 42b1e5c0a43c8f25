#include "session/panels.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "odewire/analysis.hpp"
#include "odewire/running_plot.hpp"
#include "session/command.hpp"
#include "session/spikes.hpp"

namespace odewire::page {
namespace {

constexpr std::size_t rows_against_time = 401;
constexpr std::size_t rows_of_a_trajectory = 1601;
constexpr std::size_t rows_of_a_fast_output = 6401;
constexpr std::size_t stiffness_samples = 21;

/// Steps crowd where the solution is quick, so with them no spike is lost between even rows.
Options with_rows_to_draw(Options options, std::size_t even_rows) {
    options.each_step = true;
    if (!options.step) {
        options.points = even_rows;
    }
    options.log = options.log && !options.step;
    return options;
}

/// A run that fails is drawn as far as it came.
Figure drawn_rows(const Model& model, const Options& options, const PlotOptions& style,
                  Spikes& spikes, Json& reply) {
    const RunningPlot plot(style);
    Observer observer = spikes.watching(plot.observer());
    observer.warning = [&](const std::string& warning) { reply["notes"].push_back(warning); };
    try {
        const Stats stats = model.stream(options, observer);
        std::vector<std::string_view> methods;
        for (const Method method : stats.methods) {
            methods.push_back(to_string(method));
        }
        const std::string work = options.stochastic ? fmt::format("{} firings", stats.firings)
                                                    : fmt::format("{} steps{}{}", stats.steps,
                                                                  methods.empty() ? "" : " of ",
                                                                  fmt::join(methods, " and "));
        reply["work"] = fmt::format("{} in {:.2f} ms", work, 1e3 * stats.solve_seconds);
    } catch (const Interrupted&) {
        throw;
    } catch (const SolveError& error) {
        reply["error"] = message_of(error);
    }
    return plot.figure();
}

/// The steps resolve the variables, but an output may be quicker than any of them. Then it gets
/// more rows, and a note if those are still too few.
Figure drawn_run(const Setup& setup, const Options& options, const PlotOptions& style,
                 Json& reply) {
    std::vector<std::string> unresolved;
    const auto draw = [&](std::size_t even_rows) {
        Spikes spikes;
        Figure figure =
            drawn_rows(setup.model(), with_rows_to_draw(options, even_rows), style, spikes, reply);
        unresolved = spikes.columns();
        std::erase_if(unresolved, [&](const std::string& name) {
            return options.stochastic || setup.entry(name + "(0)") != nullptr;
        });
        return figure;
    };
    Figure figure = draw(style.against.empty() ? rows_against_time : rows_of_a_trajectory);
    if (!unresolved.empty() && !options.step) {
        figure = draw(rows_of_a_fast_output);
    }
    if (!unresolved.empty()) {
        reply["notes"].push_back(fmt::format(
            "The rows are too far apart to follow {}{}, so the plot may mislead. Try a {}.",
            unresolved[0], unresolved.size() > 1 ? " and others" : "",
            options.step ? "smaller --step" : "shorter span"));
    }
    return figure;
}

void add_measurements(const Measurements& data, Figure& figure, Json& reply) {
    const Table& table = data.table;
    for (std::size_t k = 1; k < table.names.size(); ++k) {
        for (Figure::Panel& panel : figure.panels) {
            if (std::ranges::count(panel.curves, table.names[k], &Figure::Curve::name) > 0) {
                panel.curves.push_back(
                    {table.names[k], table.columns[0], table.columns[k], Figure::Style::rings});
            }
        }
    }
    for (const std::string& warning : data.warnings) {
        reply["notes"].push_back(warning);
    }
    if (!data.settings.empty()) {
        reply["notes"].push_back(fmt::format(
            "The data set {} for each experiment. The curves follow the sliders instead; a fit "
            "runs each experiment as it was made.",
            fmt::join(data.settings, ", ")));
    }
}

/// The options of an analysis of the rates, which has no rows and no chance.
Options for_rates(const Options& options) {
    return {
        .from = options.from, .to = options.to, .set = options.set, .progress = options.progress};
}

/// The directions, nullclines and equilibria, or bare axes and the reason.
Figure phase_backdrop(const Setup& setup, const std::vector<std::string>& axes, Json& reply) {
    if (std::ranges::is_permutation(setup.model().variables(), axes)) {
        try {
            Portrait portrait = setup.model().phase(axes, {}, for_rates(setup.options));
            for (const std::string& note : portrait.notes) {
                reply["notes"].push_back("About the field: " + note);
            }
            std::erase_if(portrait.picture.panels.at(0).curves, [](const Figure::Curve& curve) {
                return curve.name == "run" || curve.faint;
            });
            return portrait.picture;
        } catch (const Interrupted&) {
            throw;
        } catch (const Error& error) {
            reply["notes"].push_back("No field is drawn: " + message_of(error, "phase"));
        }
    } else {
        reply["notes"].push_back("No field is drawn, as these two are not the whole state.");
    }
    return {.x = {axes[0]}, .panels = {{.y = {axes[1]}}}};
}

/// With room around the curves, for a click to start one there.
void frame_axis(Figure::Axis& axis, const Figure::Panel& panel,
                std::vector<double> Figure::Curve::*values) {
    double low = std::numeric_limits<double>::infinity();
    double high = -low;
    for (const Figure::Curve& curve : panel.curves) {
        for (const double value : curve.*values) {
            low = std::fmin(low, value);
            high = std::fmax(high, value);
        }
    }
    const double room = 0.12 * (high - low);
    if (!axis.range && room > 0 && std::isfinite(room)) {
        axis.range = {low - room, high + room};
    }
}

void append_csv_name(std::string& csv, const std::string& name) {
    if (name.find_first_of(",\"\r\n") == std::string::npos) {
        csv += name;
        return;
    }
    csv += '"';
    for (const char c : name) {
        csv.append(c == '"' ? 2 : 1, c);
    }
    csv += '"';
}

} // namespace

void show_run(const Setup& setup, const Request& request, Json& reply) {
    reply["notes"] = setup.notes;
    Figure figure = drawn_run(
        setup, setup.options,
        {.log_x = setup.options.log, .log_y = request.log_y, .steps = setup.options.stochastic},
        reply);
    if (setup.version->measurements) {
        add_measurements(*setup.version->measurements, figure, reply);
    }
    if (!figure.panels.empty()) {
        reply["figure"] = figure_json(figure);
    }
}

void show_phase(const Setup& setup, const Request& request, Json& reply) {
    const std::vector<std::string>& axes = setup.options.columns;
    const auto is_pattern = [](const std::string& name) { return name.find('*') != name.npos; };
    if (axes.size() != 2 || std::ranges::any_of(axes, is_pattern)) {
        throw ModelError("a phase view needs two different columns");
    }
    Figure figure = phase_backdrop(setup, axes, reply);
    Options options = setup.options;
    options.log = false;
    const auto add_trajectory = [&](const char* name, Figure::Colour colour) {
        const Figure run = drawn_run(setup, options, {.against = axes[0]}, reply);
        if (run.panels.empty() || run.panels[0].curves.at(0).x.empty()) {
            return;
        }
        const Figure::Curve& path = run.panels[0].curves[0];
        auto& curves = figure.panels[0].curves;
        curves.push_back({name, path.x, path.y, Figure::Style::directed, colour});
        curves.push_back({name, {path.x[0]}, {path.y[0]}, Figure::Style::points, colour});
    };
    add_trajectory("run", Figure::Colour::blue);

    const auto fixed = std::ranges::find_if(
        axes, [&](const std::string& name) { return setup.entry(name + "(0)") == nullptr; });
    reply["startable"] = fixed == axes.end();
    if (fixed != axes.end()) {
        reply["notes"].push_back(fmt::format(
            "A click starts no trajectory, as {} has no initial value of its own.", *fixed));
    } else {
        for (const auto& [x, y] : request.starts) {
            options.set[axes[0] + "(0)"] = x;
            options.set[axes[1] + "(0)"] = y;
            try {
                add_trajectory("other starts", Figure::Colour::purple);
            } catch (const ModelError& error) {
                reply["error"] = message_of(error);
            }
        }
    }
    frame_axis(figure.x, figure.panels[0], &Figure::Curve::x);
    frame_axis(figure.panels[0].y, figure.panels[0], &Figure::Curve::y);
    reply["figure"] = figure_json(figure);
}

void show_stability(const Setup& setup, const Request& request, Json& reply) {
    Options options = for_rates(setup.options);
    if (request.along) {
        options.points = stiffness_samples;
        options.log = setup.options.log;
    }
    Analysis analysis =
        request.along ? setup.model().analyze_along(options) : setup.model().analyze(options);
    analysis.along.clear();
    reply["verdict"] = analysis.verdict;
    reply["time"] = analysis.time;
    reply["notes"] = analysis.notes;
    if (setup.options.stochastic) {
        reply["notes"].push_back("These are of the rate equations, without chance.");
    }
    reply["modes"] = Json::array();
    for (const Mode& mode : analysis.modes) {
        reply["modes"].push_back({{"re", mode.eigenvalue.real()},
                                  {"im", mode.eigenvalue.imag()},
                                  {"kind", to_string(mode.kind)}});
    }
    reply["figure"] = figure_json(analysis.figure());
}

void show_fit(const Setup& setup, const Request& request, const FitData& data, Json& reply) {
    FitOptions options{.run = setup.options};
    options.run.to = options.run.step = std::nullopt;
    options.run.columns.clear();
    options.run.log = false;
    for (const std::string& name : request.estimate) {
        options.estimate.push_back({name});
    }
    const Fit fit = setup.model().fit(data, options);
    reply["estimates"] = Json::object();
    for (const Estimate& estimate : fit.estimates) {
        reply["estimates"][estimate.name] = estimate.value;
    }
    reply["text"] = fit.report();
    reply["notes"] = fit.warnings;
    reply["figure"] = figure_json(fit.figure());
}

void show_rows(const Setup& setup, Json& reply) {
    std::string csv;
    std::size_t cells = 0;
    const auto header = [&](std::span<const std::string> names) {
        for (const std::string& name : names) {
            append_csv_name(csv, name);
            csv += &name == &names.back() ? '\n' : ',';
        }
    };
    const auto row = [&](std::span<const double> values) {
        cells += values.size();
        if (cells > most_cells) {
            throw ModelError(fmt::format(
                "the page gives at most {} numbers; its command writes any amount", most_cells));
        }
        csv += fmt::format("{}\n", fmt::join(values, ","));
    };
    try {
        setup.model().stream(setup.options, {.header = header, .row = row});
    } catch (const SolveError&) {
        reply["text"] = csv;
        throw;
    }
    reply["text"] = csv;
}

} // namespace odewire::page
