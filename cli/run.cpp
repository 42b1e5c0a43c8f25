#include <algorithm>
#include <cstdio>

#include "commands.hpp"
#include "event_log.hpp"
#include "io/format.hpp"
#include "io/row_writer.hpp"
#include "odewire/verify.hpp"
#include "progress.hpp"
#include "run_plot.hpp"
#include "shared_options.hpp"
#include "sweep_job.hpp"

namespace odewire::cli {
namespace {

/// Writes a run's rows and events as they come, and shows its progress and warnings.
class RunRecorder {
public:
    RunRecorder(const Arguments& arguments, const Model& model, Options& options)
        : plot_(arguments, model, options),
          rows_(plot_.page() != nullptr ? io::RowWriter(plot_.page()->rows())
                                        : io::RowWriter(table_destination(arguments, "-o", model),
                                                        arguments.has("--json"))),
          events_(arguments, model, arguments.has("--columns")) {
        if (plot_.page() != nullptr) {
            plot_.page()->add_equations(model);
        }
    }

    Observer observer() {
        Observer recording{.header = [this](std::span<const std::string> names) { header(names); },
                           .warning =
                               [this](const std::string& message) {
                                   progress_.clear();
                                   warn(message);
                               }};
        if (!plot_.replaces_rows()) {
            recording.row = [this](std::span<const double> values) { rows_.row(values); };
        }
        if (events_.wanted()) {
            recording.event = [this](const EventRecord& record) { events_.add(record); };
        }
        return plot_.before(std::move(recording));
    }

    bool update(double fraction) {
        if (rows_.output().has_text_for_terminal()) {
            progress_.clear();
        }
        rows_.output().flush();
        return progress_.update(fraction);
    }

    /// A page repeats the failure or the verdict, which its reader sees nowhere else.
    void finish(const std::string& failure, const std::string& verdict = "") {
        progress_.clear();
        plot_.end_rows();
        rows_.finish();
        events_.finish();
        plot_.draw(progress_);
        if (ReportFile* page = plot_.page()) {
            page->add_warning(failure);
            page->add_text(verdict);
            page->write();
        }
    }

private:
    void header(std::span<const std::string> names) {
        if (!plot_.replaces_rows()) {
            rows_.header(names);
        }
        events_.header({}, names);
    }

    Progress progress_;
    RunPlot plot_;
    io::RowWriter rows_;
    EventLog events_;
};

io::Json verification_json(const Verification& verification) {
    io::Json columns = io::Json::array();
    for (const Verification::Column& column : verification.columns) {
        columns.add(
            io::Json::object()
                .add("name", column.name)
                .add("error", column.error)
                .add("digits", column.digits)
                .add("final_digits", column.final_digits)
                .add("lost_from", column.lost_from ? io::Json(*column.lost_from) : io::Json()));
    }
    return io::Json::object()
        .add("columns", columns)
        .add("chaotic", verification.chaotic)
        .add("independent", verification.independent);
}

/// The least time of some further solves. Their rows are computed, but not written.
double least_solve_seconds(const Model& model, Options options, std::size_t solves, double least) {
    Progress progress;
    const Observer discard{.row = [](std::span<const double>) {}};
    for (std::size_t k = 0; k < solves; ++k) {
        options.progress = [&](double fraction) {
            return progress.update((static_cast<double>(k) + fraction) /
                                   static_cast<double>(solves));
        };
        if (!options.progress(0)) {
            throw Interrupted("interrupted while repeating the solve; the rows are complete", 0);
        }
        least = std::min(least, model.stream(options, discard).solve_seconds);
    }
    return least;
}

/// Refuses the options that are for one run, or else those that are for many.
void check_number_of_runs(const Arguments& arguments) {
    for (const std::string option :
         {"--verify", "--repeat", "--phase", "--lines", "--run-number"}) {
        if (arguments.has(option) && arguments.has("--runs")) {
            arguments.refuse(option, option + " is for one run; leave out either it or --runs");
        }
    }
    for (const OptionGroup& group : {ensemble_options(), work_options()}) {
        for (const Option& option : group.options) {
            if (arguments.has(option.name) && !arguments.has("--runs")) {
                arguments.refuse(option.name, option.name + " is for many runs; add --runs N");
            }
        }
    }
}

void run_model(const Arguments& arguments) {
    Options options = read_options(arguments);
    if (read_methods(arguments).size() > 1) {
        arguments.refuse("--method", "run takes one method; 'odewire compare' takes several");
    }
    check_number_of_runs(arguments);
    const std::size_t solves = arguments.count("--repeat").value_or(1);
    Model model = load_model(arguments);
    if (arguments.has("--from-steady")) {
        model = model.from_steady(
            {.from = options.from, .set = read_settings(arguments, "--from-steady")},
            {.warning = warn});
    }
    if (arguments.has("--runs")) {
        carry_out_sweep(arguments, model, read_sweep_options(arguments));
        return;
    }

    RunRecorder recorder(arguments, model, options);
    options.progress = [&](double fraction) { return recorder.update(fraction); };
    std::optional<Verification> verification;
    Stats stats;
    try {
        if (arguments.has("--verify")) {
            verification = model.verify(options, recorder.observer());
            stats = verification->stats;
        } else {
            stats = model.stream(options, recorder.observer());
        }
    } catch (const SolveError& error) {
        recorder.finish(error.what());
        throw;
    }
    const std::string verdict = verification ? verification->report() : "";
    recorder.finish("", verdict);

    std::fputs(verdict.c_str(), stderr);
    if (arguments.has("--stats") || arguments.has("--repeat")) {
        stats.solve_seconds = least_solve_seconds(model, options, solves - 1, stats.solve_seconds);
        io::Json json = stats_json(stats);
        if (verification) {
            json.add("verify", verification_json(*verification));
        }
        std::fprintf(stderr, "%s\n", json.text().c_str());
    }
}

} // namespace

Command run_command() {
    const OptionGroup output{
        "Output",
        {
            {"-o,--output", "FILE", "Write the rows to a .csv or .json file, or a report to .html"},
            {"--json", "", "Write the rows as JSON"},
            {"--verify", "", "Solve again in other ways, and report each column's error"},
            {"--stats", "", "End standard error with a line of JSON on the work done"},
            {"--repeat", "N", "As --stats, with the least time of N solves"},
        }};
    const OptionGroup start{
        "Start",
        {{"--from-steady", "NAME=VALUE", "Start at the equilibrium for these inputs; repeatable",
          Option::repeatable}}};
    return {"run",
            "Solve a model and print its rows as CSV",
            {start, span_options(), row_options(), sensitivity_options(), method_options(),
             random_options(), ensemble_options(), work_options(), output, EventLog::options(),
             RunPlot::options()},
            {
                "-e \"x'' = -x; x(0) = 1; x'(0) = 0\" --to \"2*pi\" --points 5",
                "examples/spring-mass.odw --set k=4 --set \"x(0)=1\" --at 1,2,5",
                "examples/spring-mass.odw --method euler --step 0.5",
                "examples/kinetics.odw --columns y3 --verify -o kinetics.csv",
                "examples/xenon.odw --from-steady phi=1e14 --set phi=0 --plot",
            },
            run_model};
}

} // namespace odewire::cli
