// A fit in words, as JSON, and as PEtab's tables.
#include <algorithm>

#include <fmt/format.h>

#include "fit/search/search.hpp"
#include "fit/search/state.hpp"
#include "io/format.hpp"
#include "text/arrange.hpp"
#include "text/number.hpp"

namespace odewire {
namespace fit {
namespace {

std::string counted(std::size_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string figure_or_dash(double value, int digits) {
    return std::isnan(value) ? "-" : text::rounded(value, digits);
}

/// With enough digits to tell its ends apart.
std::string interval(double low, double high, bool open_below = false, bool open_above = false) {
    if (std::isnan(low + high) || (open_below && open_above)) {
        return open_below ? "open on both sides" : "-";
    }
    const double ratio = std::max(std::abs(low), std::abs(high)) / (high - low);
    const int digits = ratio < 1e12 ? 3 + static_cast<int>(std::log10(2 * ratio)) : 15;
    const std::string from = text::rounded(low, digits);
    const std::string to = text::rounded(high, digits);
    return open_below   ? "up to " + to + ", open below"
           : open_above ? "from " + from + ", open above"
                        : from + " to " + to;
}

std::string estimate_lines(const Fit& fit) {
    text::Cells rows{{"", "Estimate", "Standard error",
                      fit.profiles.empty() ? "95% interval" : "95% profile interval"}};
    for (std::size_t k = 0; k < fit.estimates.size(); ++k) {
        const Estimate& one = fit.estimates[k];
        const Profile* profile = fit.profiles.empty() ? nullptr : &fit.profiles[k];
        rows.push_back({one.name, text::rounded(one.value),
                        one.identifiable ? figure_or_dash(one.standard_error, 3) : "unidentifiable",
                        profile != nullptr ? interval(profile->low, profile->high,
                                                      profile->open_below, profile->open_above)
                                           : interval(one.low, one.high)});
    }
    return text::table(rows);
}

std::string quality_line(const Fit& fit, const Problem& problem) {
    const bool is_plain = problem.noise_groups == 1 && problem.options.errors.empty() &&
                          std::ranges::all_of(problem.observables, [](auto& one) {
                              return one.noise_group.has_value();
                          });
    return fmt::format(
        "The {}sum of squares is {}, and the negative log-likelihood {}.{}",
        is_plain ? "" : "weighted ", text::rounded(fit.rss), text::rounded(fit.nllh),
        fit.log_prior == 0 ? "" : " The log-prior is " + text::rounded(fit.log_prior) + ".");
}

std::string search_line(const Fit& fit) {
    const std::string agreement =
        fit.starts == 1 ? "There was one start."
                        : fmt::format("{} of {} starts {} on this fit.", fit.starts_agreeing,
                                      fit.starts, fit.starts_agreeing == 1 ? "ended" : "agree");
    return fmt::format("{} Of {}, {} failed to solve.", agreement,
                       counted(fit.evaluations, "evaluation"),
                       fit.failures == 0 ? "none" : std::to_string(fit.failures));
}

/// The fit's own, and those that follow from its search and its profiles.
std::vector<std::string> all_notes(const Fit& fit) {
    std::vector<std::string> notes = fit.notes;
    if (fit.starts > 0 && !fit.converged) {
        notes.emplace_back("The search did not converge; this is the best point that it reached.");
    } else if (fit.starts > 1 && fit.starts_agreeing == 1) {
        notes.emplace_back("No other start confirms this fit, so more starts may find a better.");
    }
    for (std::size_t k = 0; k < fit.profiles.size(); ++k) {
        const Profile& profile = fit.profiles[k];
        const auto lowest = std::ranges::min_element(profile.rises);
        if (lowest != profile.rises.end() && *lowest < -indistinguishable) {
            notes.push_back(
                fmt::format("The profile of {} finds a better fit, at {}; start from there.",
                            fit.estimates[k].name,
                            text::rounded(profile.values[lowest - profile.rises.begin()])));
        }
    }
    return notes;
}

template <class Value> io::Json by_name(const std::vector<std::string>& names, Value value) {
    io::Json object = io::Json::object();
    for (std::size_t k = 0; k < names.size(); ++k) {
        object.add(names[k], value(k));
    }
    return object;
}

io::Json profile_json(const Profile& profile) {
    return io::Json::object()
        .add("low", profile.low)
        .add("high", profile.high)
        .add("open_below", profile.open_below)
        .add("open_above", profile.open_above)
        .add("values", io::Json::array(profile.values))
        .add("rises", io::Json::array(profile.rises));
}

std::string with_tabs(const TextTable& table) {
    std::string text;
    for (const auto& row : table) {
        for (const std::string& cell : row) {
            const bool quoted = cell.find_first_of("\t\r\n") != std::string::npos;
            text += (quoted ? '"' + cell + '"' : cell) + (&cell == &row.back() ? '\n' : '\t');
        }
    }
    return text;
}

/// It is added if the table lacks it.
std::size_t column_in(TextTable& table, const std::string& name) {
    const auto column =
        static_cast<std::size_t>(std::ranges::find(table[0], name) - table[0].begin());
    for (auto& row : table) {
        row.resize(std::max(row.size(), column + 1));
    }
    table[0][column] = name;
    return column;
}

} // namespace
} // namespace fit

std::string Likelihood::report() const {
    std::string lines =
        text::paragraph(fmt::format("The negative log-likelihood is {}, and chi-squared is {}.",
                                    text::rounded(nllh, 10), text::rounded(chi2, 10)));
    text::Cells rows{{"", "Gradient"}};
    for (std::size_t k = 0; k < gradient.size(); ++k) {
        rows.push_back({names[k], text::rounded(gradient[k])});
    }
    return gradient.empty() ? lines : lines + '\n' + text::table(rows);
}

std::string Likelihood::json() const {
    return io::Json::object()
        .add("nllh", nllh)
        .add("chi2", chi2)
        .add("gradient", fit::by_name(gradient.empty() ? decltype(names){} : names,
                                      [&](std::size_t k) { return gradient[k]; }))
        .add("log_prior", log_prior)
        .text();
}

std::string Fit::report() const {
    const fit::Problem& fitted = problem.state().problem;
    std::string lines =
        fmt::format("{} fitted to {}{}.\n\n{}\n", fit::counted(estimates.size(), "parameter"),
                    fit::counted(fitted.measurements.size(), "measurement"),
                    fitted.experiments.size() > 1
                        ? " in " + fit::counted(fitted.experiments.size(), "experiment")
                        : "",
                    fit::estimate_lines(*this));
    lines += std::isnan(rss) ? "" : text::paragraph(fit::quality_line(*this, fitted));
    lines += starts == 0 ? "" : text::paragraph(fit::search_line(*this));
    for (const std::string& note : fit::all_notes(*this)) {
        lines += text::paragraph(note);
    }
    return lines;
}

std::string Fit::json() const {
    using io::Json;
    const std::vector<std::string> names = problem.names();
    Json unidentifiable = Json::array();
    Json at_bound = Json::array();
    Json matrix = Json::array();
    for (std::size_t k = 0; k < names.size(); ++k) {
        if (!estimates[k].identifiable) {
            unidentifiable.add(names[k]);
        }
        if (estimates[k].at_bound) {
            at_bound.add(names[k]);
        }
        if (!correlations.empty()) {
            matrix.add(
                Json::array(std::span(correlations).subspan(k * names.size(), names.size())));
        }
    }
    Json all = Json::object();
    all.add("estimates", fit::by_name(names, [&](std::size_t k) { return estimates[k].value; }))
        .add("standard_errors",
             fit::by_name(names, [&](std::size_t k) { return estimates[k].standard_error; }))
        .add("intervals", fit::by_name(names, [&](std::size_t k) {
                 return Json::array(profiles.empty()
                                        ? std::array{estimates[k].low, estimates[k].high}
                                        : std::array{profiles[k].low, profiles[k].high});
             }));
    if (!profiles.empty()) {
        all.add("profiles",
                fit::by_name(names, [&](std::size_t k) { return fit::profile_json(profiles[k]); }));
    }
    return all.add("correlations", matrix)
        .add("unidentifiable", unidentifiable)
        .add("at_bound", at_bound)
        .add("rss", rss)
        .add("nllh", nllh)
        .add("log_prior", log_prior)
        .add("measurements", problem.state().problem.measurements.size())
        .add("converged", converged)
        .add("starts", starts)
        .add("starts_agreeing", starts_agreeing)
        .add("evaluations", evaluations)
        .add("failures", failures)
        .add("notes", Json::array(fit::all_notes(*this)))
        .text();
}

std::string Fit::model_text() const {
    const fit::Problem& fitted = problem.state().problem;
    return fitted.model_text(fit::values_at(fitted, point));
}

std::string Fit::simulation_table() const {
    const fit::Problem& fitted = problem.state().problem;
    fit::Watch watch(nullptr);
    const fit::Predictions made =
        fit::predict(fitted, fit::values_at(fitted, point), fit::Detail::values,
                     {fitted.options.run, fit::threads_of(fitted)}, watch);
    fit::TextTable table = fitted.measurement_table;
    if (table.empty()) {
        table = {{"observableId", "experimentId", "time"}};
        for (const fit::Measurement& one : fitted.measurements) {
            table.push_back({fitted.observables[one.observable].name,
                             fitted.experiments[one.experiment], text::shortest(one.time)});
        }
    }
    const std::size_t column = fit::column_in(table, "measurement");
    table[0][column] = "simulation";
    for (std::size_t m = 0; m < made.each.size(); ++m) {
        table[m + 1][column] = text::shortest(made.each[m].value);
    }
    return fit::with_tabs(table);
}

std::string Fit::parameter_table() const {
    const fit::Problem& fitted = problem.state().problem;
    const fit::Vector values = fit::values_at(fitted, point);
    fit::TextTable table = fitted.parameter_table;
    if (table.empty()) {
        table = {{"parameterId", "lowerBound", "upperBound", "estimate"}};
        for (const fit::Parameter& one : fitted.parameters) {
            table.push_back({one.name, text::shortest(one.low), text::shortest(one.high), "true"});
        }
    }
    const std::size_t id = fit::column_in(table, "parameterId");
    const std::size_t nominal = fit::column_in(table, "nominalValue");
    const Settings& set = fitted.options.run.set;
    std::size_t k = 0; // The estimated ones come in the table's order.
    for (auto& row : std::span(table).subspan(1)) {
        if (k < values.size() && row[id] == fitted.parameters[k].name) {
            row[nominal] = text::shortest(values[k++]);
        } else if (const auto setting = set.find(row[id]); setting != set.end()) {
            row[nominal] = text::shortest(std::get<double>(setting->second.content));
        }
    }
    return fit::with_tabs(table);
}

} // namespace odewire
