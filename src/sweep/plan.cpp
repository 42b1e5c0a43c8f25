#include "sweep/plan.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "analysis/modes/stability.hpp"
#include "run/compiled.hpp"
#include "run/rows.hpp"
#include "run/run.hpp"
#include "run/settings.hpp"
#include "sweep/rows.hpp"

namespace odewire {
namespace {

constexpr std::size_t probes = 8;
constexpr std::size_t band_points = 201;
constexpr std::size_t usual_steps = 1000;
constexpr std::size_t most_numbers_per_run = 20'000'000;
constexpr std::size_t most_band_cells = 250'000;
constexpr std::size_t most_summary_cells = 1'000'000;

void check_quantiles(const SweepOptions& options) {
    std::set<double> seen;
    for (const double fraction : options.quantiles) {
        if (!(fraction >= 0 && fraction <= 1)) {
            throw ModelError(fmt::format(
                "a quantile is a fraction from 0 to 1, such as 0.95, not {}", fraction));
        }
        if (!seen.insert(fraction).second) {
            throw ModelError(fmt::format("the quantile {} is listed twice", fraction));
        }
    }
    if (options.has_statistics() && options.run.each_step) {
        throw ModelError(
            "bands and summaries need the same times in every run, which steps are not");
    }
}

Options shared_options(const SweepOptions& options, bool varies) {
    Options run = options.run;
    run.set.clear();
    run.progress = nullptr;
    run.seed = run.seed != 0 ? run.seed : options.seed;
    if (!run.at.empty() || run.points || run.every || run.each_step) {
        return run;
    }
    if (!options.quantiles.empty() || run.log || (options.summary && !varies)) {
        run.points = band_points;
    } else if (varies) {
        run.points = 1;
    }
    return run;
}

/// For the message, if the options vary nothing.
std::string something_to_vary(const run::Family& family, const SweepOptions& options) {
    if (!options.vary.empty() || !options.table.names.empty() || options.runs > 0) {
        return {};
    }
    const auto given = family.with(options.run.set);
    const model::System& system = given->system();
    if (system.inputs.empty()) {
        return system.variables.empty() ? "k" : system.variables[0].name + "(0)";
    }
    return system.inputs[0].name;
}

Settings settings_of(const sweep::Design& design, std::size_t run) {
    std::vector<double> values(design.names().size());
    design.fill(run, values);
    Settings settings;
    for (std::size_t i = 0; i < values.size(); ++i) {
        settings[design.names()[i]] = values[i];
    }
    return settings;
}

/// Runs from the first to the last, off the round fractions where a grid has its special values.
std::size_t probed_run(std::size_t probe, std::size_t runs) {
    return probe + 1 == probes ? runs - 1 : runs * probe * probe / 53;
}

} // namespace

Sweep::Plan::Plan(const std::shared_ptr<const run::Family>& given_family,
                  SweepOptions given_options)
    : options(std::move(given_options)), design(options, something_to_vary(*given_family, options)),
      family(given_family), run(shared_options(options, !design.names().empty())),
      time_column(1 + design.names().size()) {
    check_quantiles(options);
    if (options.after && !options.extremes && !options.events && !options.first_event) {
        throw ModelError(Advice{Remedy{"after"}, " limits the search for extremes and events; add ",
                                Remedy{"extremes"}, ", or leave it out"});
    }
    if (run.dense) {
        throw ModelError("a sweep keeps no dense solutions; ask for rows instead");
    }
    if (run.run_number != 0) {
        throw ModelError(
            Advice{Remedy{"run_number"}, " repeats one run alone; many runs are numbered from 0"});
    }
    // A fault of one run's values is that run's failure. One that all share is the sweep's.
    std::exception_ptr first_fault;
    for (std::size_t k = 0; k < probes && rows_per_run == 0; ++k) {
        try {
            probe(given_family, probed_run(k, design.runs()));
        } catch (const ModelError&) {
            first_fault = first_fault ? first_fault : std::current_exception();
        }
    }
    if (rows_per_run == 0) {
        std::rethrow_exception(first_fault);
    }
    check_ensemble();
    name_columns();
    if (rows_per_run * names.size() > most_numbers_per_run) {
        throw ModelError(fmt::format("each run of a sweep may give {} numbers at most; ask for "
                                     "fewer rows or columns",
                                     most_numbers_per_run));
    }
    if (options.has_statistics()) {
        fix_band_times();
    } else if (design.names().empty() && !times.empty()) {
        list_times();
    }
    if (run.step) {
        check_stability();
    }
}

/// Sets up a run without solving it.
void Sweep::Plan::probe(const std::shared_ptr<const run::Family>& given_family,
                        std::size_t number) {
    run.set = settings_of(design, number);
    family = options.run.set.empty() ? given_family : given_family->with(options.run.set);
    if (!run.set.empty() && &family->instantiate(run).compiled->written() != &family->system()) {
        // A number in place of a formula needs one new build, and not one for each number.
        family = family->with(run.set);
    }
    const run::Instance instance = family->instantiate(run);
    const solve::Settings settings = run::solver_settings(run, instance);
    if (options.extremes) {
        run::require_segments(instance.system());
    }
    const double after = options.after.value_or(settings.from);
    if (!((settings.to < settings.from ? after >= settings.to : after <= settings.to))) {
        throw ModelError(Advice{Remedy{"after"},
                                fmt::format(" is {}, but the run ends at {}; give an earlier time",
                                            after, settings.to)});
    }
    run_names = instance.compiled->columns_for(run)->names();

    run::RowTimes row_times(run, instance);
    std::size_t rows = row_times.each_step() ? usual_steps : 0;
    for (double time = row_times.next(); !std::isnan(time) && rows <= most_numbers_per_run;
         time = row_times.next(), ++rows) {
        if ((options.has_statistics() || options.runs > 0) && !row_times.each_step()) {
            times.push_back(time);
        }
    }
    rows_per_run = rows;
}

void Sweep::Plan::check_ensemble() const {
    if (options.runs > 0 && !run::is_random(family->system(), run)) {
        throw ModelError(Advice{
            Remedy{"runs"}, " needs randomness, or all runs would be the same; add ",
            Remedy{"stochastic"}, " to fire reactions at random, or a 'noise' line to the model"});
    }
}

void Sweep::Plan::name_columns() {
    names = {"run"};
    names.insert(names.end(), design.names().begin(), design.names().end());
    names.insert(names.end(), run_names.begin(), run_names.end());
    for (std::size_t j = 1; options.extremes && j < run_names.size(); ++j) {
        names.insert(names.end(), {run_names[j] + "_min", run_names[j] + "_max"});
    }
    if ((options.first_event || options.events) && family->system().events.empty()) {
        throw ModelError("the model has no events, so no run has a first one; add one, as in "
                         "'when x > 1'");
    }
    if (options.first_event) {
        names.emplace_back("first_event");
    }
    std::set<std::string> taken;
    if (!design.names().empty()) {
        taken.insert("status");
    }
    for (std::string& name : names) {
        sweep::make_distinct(name, taken);
    }
    for (Label& label : options.labels) {
        sweep::put_on_one_line(label.name);
        std::ranges::for_each(label.cells, sweep::put_on_one_line);
        sweep::make_distinct(label.name, taken);
    }
}

void Sweep::Plan::fix_band_times() {
    const std::size_t most_cells = options.quantiles.empty() ? most_summary_cells : most_band_cells;
    const std::size_t points = options.runs > 0 ? design.runs() / options.runs : 1;
    if (times.size() * columns() > most_cells) {
        throw ModelError(
            Advice{fmt::format("{} hold {} times and columns at most",
                               options.quantiles.empty() ? "summaries" : "bands", most_cells),
                   "; ask for fewer with ", Remedy{"points"}, " or ", Remedy{"columns"}});
    }
    if (times.size() * names.size() * (2 + options.quantiles.size()) >
        run::most_numbers_kept / points) {
        throw ModelError(fmt::format(
            "the statistics of {} points would outgrow 2 GB; ask for fewer times or columns",
            points));
    }
    if (!run.at.empty()) {
        return;
    }
    const run::Instance usual = family->instantiate(run);
    for (std::size_t k = 0; k < probes; ++k) {
        Options other = run;
        other.set = settings_of(design, probed_run(k, design.runs()));
        run::Instance instance;
        try {
            instance = family->instantiate(other);
        } catch (const ModelError&) {
            continue; // That run will fail, and have no part in the bands.
        }
        if (instance.from != usual.from || instance.to != usual.to) {
            throw ModelError(Advice{
                options.quantiles.empty() ? "summaries" : "bands",
                " need the same times in every run, but the span varies; fix it with ",
                Remedy{"from"}, " and ", Remedy{"to"}, ", or list the times with ", Remedy{"at"}});
        }
    }
    list_times();
}

/// It also spares each run the rounding of its times to short decimals.
void Sweep::Plan::list_times() {
    run.at = times;
    run.points.reset();
    run.every.reset();
    run.log = false;
}

/// Looks at a few runs only, since the look costs more than a run.
void Sweep::Plan::check_stability() {
    std::optional<analysis::UnstableStep> worst;
    for (std::size_t k = 0; k < probes; ++k) {
        const std::size_t number = probed_run(k, design.runs());
        Options one = run;
        one.set = settings_of(design, number);
        const auto found = analysis::unstable_step(*family, one);
        if (found && (!worst || found->limit < worst->limit)) {
            worst = {found->limit,
                     fmt::format("in {}, {}", design.describe(number), found->warning)};
        }
    }
    if (worst) {
        warnings.push_back(worst->warning);
    }
}

} // namespace odewire
