#include "sweep_job.hpp"

#include <cstdio>
#include <set>

#include <fmt/format.h>

#include "event_log.hpp"
#include "io/row_writer.hpp"
#include "platform/paths.hpp"
#include "present.hpp"
#include "progress.hpp"
#include "sweep/plotter.hpp"
#include "sweep/rows.hpp"

namespace odewire::cli {
namespace {

/// The runs of --shard. Statistics keep the runs of a point together.
RunRange read_shard(const Arguments& arguments, const Sweep& sweep) {
    const std::string text = arguments.has("--shard") ? arguments.text("--shard") : "1/1";
    const std::size_t slash = std::min(text.find('/'), text.size());
    const auto index = whole_number(text.substr(0, slash));
    const auto count = whole_number(text.substr(std::min(slash + 1, text.size())));
    if (!index || !count || *index < 1 || *index > *count) {
        arguments.refuse("--shard", "--shard needs I/N, with I from 1 to N, as in --shard 3/10",
                         text);
    }
    const SweepOptions& options = sweep.options();
    if (options.has_statistics() && options.runs > 0 && !sweep.varied().empty()) {
        const RunRange points =
            RunRange{0, sweep.runs().size() / options.runs}.part(*index - 1, *count);
        return {points.first * options.runs, points.last * options.runs};
    }
    if (arguments.has("--shard") && !options.quantiles.empty()) {
        arguments.refuse("--shard", "quantiles need all runs at once; write the runs' rows with "
                                    "--points in place of --quantiles");
    }
    return sweep.runs().part(*index - 1, *count);
}

/// Counts the runs that failed, and keeps the first for the summary.
class FailureSummary {
public:
    void add(const SweepResult& batch) {
        if (count_ == 0 && !batch.failures.empty()) {
            first_ = batch.failures[0];
        }
        count_ += batch.failures.size();
    }

    /// Empty if none failed.
    std::string message(const Sweep& sweep, RunRange range) const {
        if (count_ == 0) {
            return "";
        }
        const SweepOptions& options = sweep.options();
        const bool is_left_out = options.runs == 0 && !options.quantiles.empty();
        std::string text =
            fmt::format("{} of {} runs failed{}. The first is {}: {}", count_, range.size(),
                        is_left_out ? ", and the bands leave them out" : "",
                        sweep.plan().design.describe(first_.run), first_.reason);
        if (sweep.varied().empty()) {
            text +=
                fmt::format("\n--run-number {} in place of --runs repeats it alone", first_.run);
        }
        return text;
    }

    /// Throws SolveError if no run at all has succeeded, or if they differ only by chance. Then
    /// the fault is the model's, and not that of some values.
    void report(const Sweep& sweep, RunRange range) const {
        if (count_ == 0) {
            return;
        }
        if (count_ == range.size() || sweep.varied().empty()) {
            throw SolveError(message(sweep, range), 0);
        }
        warn(message(sweep, range));
    }

    std::size_t count() const { return count_; }

private:
    std::size_t count_ = 0;
    RunFailure first_;
};

class SweepJob {
public:
    SweepJob(const Arguments& arguments, const Model& model, SweepOptions options)
        : arguments_(arguments), sweep_(model, with_progress(std::move(options))),
          range_(read_shard(arguments, sweep_)),
          path_(ReportFile::is_asked_for(arguments) ? ""
                                                    : table_destination(arguments, "-o", model)),
          plot_(arguments, model), events_(arguments, model, true), collector_(sweep_) {
        for (const char* option : {"-o", "--events"}) {
            if (arguments.has(option) &&
                io::same_file(arguments.text(option), arguments.text("--table"))) {
                arguments.refuse(option,
                                 "this would replace the table of runs; choose another name",
                                 arguments.text(option));
            }
        }
        std::vector<std::string> leading = sweep::header_of(sweep_);
        leading.resize(sweep::text_position(sweep_) + sweep_.options().labels.size());
        events_.header(std::move(leading), sweep_.plan().run_names);
        if (plot_.page() != nullptr) {
            plot_.page()->add_equations(model);
        }
        if (plot_.wanted()) {
            plotter_.emplace(sweep_.plan(), PlotOptions{.against = arguments.text("--against"),
                                                        .log_y = arguments.has("--log-y")});
        } else if (arguments.has("--against")) {
            arguments.refuse("--against", "--against shapes a plot; add --plot");
        }
    }

    void run() {
        try {
            solve();
        } catch (const Interrupted&) {
            end_interrupted();
        }
        progress_.clear();
        const SweepResult whole = collector_.result();
        show_warnings(whole.warnings);
        if (has_statistics()) {
            write_statistics(whole);
        }
        if (rows_) {
            rows_->finish();
        }
        if (has_statistics() && arguments_.has("--resume")) {
            platform::remove_file(path_of_runs());
        }
        events_.finish();
        if (plotter_) {
            plot_.draw(plotter_->figure());
        }
        if (ReportFile* page = plot_.page()) {
            page->add_warning(failures_.message(sweep_, range_));
            page->write();
        }
        failures_.report(sweep_, range_);
        if (arguments_.has("--stats")) {
            io::Json json =
                stats_json(whole.stats).add("runs", solved_).add("failed", failures_.count());
            std::fprintf(stderr, "%s\n", json.text().c_str());
        }
    }

private:
    SweepOptions with_progress(SweepOptions options) {
        options.run.progress = [this](double fraction) {
            if (rows_) {
                if (rows_->output().has_text_for_terminal()) {
                    progress_.clear();
                }
                rows_->output().flush();
            }
            return progress_.update(fraction);
        };
        return options;
    }

    bool has_statistics() const { return sweep_.options().has_statistics(); }

    bool grows_in_place() const {
        return !has_statistics() && !arguments_.has("--json") && io::is_csv_file(path_);
    }

    /// Statistics that are to be resumed keep the runs' rows here until they are complete.
    std::string path_of_runs() const { return path_ + ".unfinished.runs.csv"; }

    void solve() {
        const bool resumes = arguments_.has("--resume");
        if (resumes && !(has_statistics() ? io::is_csv_file(path_) : grows_in_place())) {
            arguments_.refuse("--resume", "--resume completes a CSV file; name it with -o");
        }
        if (!grows_in_place()) {
            open_rows();
        }
        const auto receiver = [this](const SweepResult& batch) { receive(batch); };
        if (resumes) {
            sweep_.resume(range_, has_statistics() ? path_of_runs() : path_, receiver,
                          [this](const SweepResult& run) { note(run); });
        } else if (grows_in_place()) {
            sweep_.write(range_, path_, receiver);
        } else {
            sweep_.stream(range_, receiver);
        }
    }

    void open_rows() {
        if (plot_.page() != nullptr) {
            rows_.emplace(plot_.page()->rows());
        } else if (!plot_.is_terminal() || arguments_.has("-o")) {
            rows_.emplace(path_, arguments_.has("--json"));
        }
        if (rows_ && !has_statistics()) {
            rows_->header(sweep::header_of(sweep_));
        }
    }

    void receive(const SweepResult& batch) {
        solved_ += batch.runs.size();
        if (!has_statistics()) { // The collector is then only for totals.
            collector_.add({.names = batch.names,
                            .runs = batch.runs,
                            .stats = batch.stats,
                            .run_warnings = batch.run_warnings});
            if (rows_) {
                sweep::write_rows(sweep_, batch, *rows_);
            }
        }
        for (const RunEvent& firing : batch.events) {
            events_.add(firing.event, [&](io::RowWriter& writer) { describe(firing.run, writer); });
        }
        note(batch);
    }

    void describe(std::size_t run, io::RowWriter& writer) const {
        writer.cell(static_cast<double>(run));
        for (const double value : sweep_.values(run)) {
            writer.cell(value);
        }
        for (const std::string& label : sweep_.labels(run)) {
            writer.cell(label);
        }
    }

    void note(const SweepResult& batch) {
        show_warnings(batch.warnings);
        done_ += batch.runs.size();
        failures_.add(batch);
        if (has_statistics()) {
            collector_.add({.names = batch.names,
                            .values = batch.values,
                            .runs = batch.runs,
                            .failures = batch.failures,
                            .stats = batch.stats,
                            .run_warnings = batch.run_warnings});
        } else if (plotter_) {
            plotter_->add(batch);
        }
    }

    void show_warnings(const std::vector<std::string>& warnings) {
        for (const std::string& warning : warnings) {
            if (warned_.insert(warning).second) {
                progress_.clear();
                warn(warning);
            }
        }
    }

    void write_statistics(const SweepResult& table) {
        if (rows_) {
            sweep::write_statistics(sweep_, table, *rows_);
        }
        if (plotter_) {
            plotter_->add(table);
        }
    }

    [[noreturn]] void end_interrupted() {
        progress_.clear();
        show_warnings(collector_.result().warnings);
        if (rows_) {
            rows_->finish();
        }
        events_.finish();
        throw Interrupted(fmt::format("interrupted after {} of {} runs{}", done_, range_.size(),
                                      grows_in_place() || arguments_.has("--resume")
                                          ? "; the same command with --resume goes on"
                                          : ""),
                          0);
    }

    const Arguments& arguments_;
    Progress progress_;
    Sweep sweep_;
    RunRange range_;
    std::string path_;
    PlotTarget plot_;
    EventLog events_;
    std::optional<sweep::Plotter> plotter_;
    SweepCollector collector_;
    std::optional<io::RowWriter> rows_;

    std::size_t done_ = 0;
    std::size_t solved_ = 0; // Unlike `done_`, without the runs that a file already had.
    FailureSummary failures_;
    std::set<std::string> warned_;
};

} // namespace

OptionGroup ensemble_options() {
    return {"Ensembles",
            {{"--runs", "N", "Take N random paths; in a sweep, at each point"},
             {"--summary", "", "Give each column's mean and standard deviation over the runs"},
             {"--quantiles", "Q,Q,...", "Give bands over the runs, as in 0.05,0.5,0.95",
              Option::repeatable}}};
}

OptionGroup work_options() {
    return {"Work on many runs",
            {{"--threads", "N", "Threads (default: all cores)"},
             {"--lanes", "N", "Runs per vector instruction at most; 1 turns lanes off"},
             {"--shard", "I/N", "Do only the I-th of N parts, counted from 1"},
             {"--resume", "", "Complete the CSV file that -o names"}}};
}

SweepOptions read_sweep_options(const Arguments& arguments) {
    SweepOptions options{.samples = arguments.count("--samples").value_or(0),
                         .latin = arguments.has("--latin"),
                         .run = read_options(arguments),
                         .extremes = arguments.has("--extremes"),
                         .first_event = arguments.has("--first-event"),
                         .threads = arguments.count("--threads").value_or(0),
                         .lanes = arguments.count("--lanes").value_or(0),
                         .events = arguments.has("--events"),
                         .after = arguments.number("--after"),
                         .runs = arguments.count("--runs").value_or(0),
                         .summary = arguments.has("--summary")};
    const Settings set = read_settings(arguments, "--set");
    for (const std::string& text : arguments.all("--vary")) {
        try {
            options.vary.push_back(Vary::parse(text));
        } catch (const ModelError& error) {
            arguments.refuse("--vary", error.what(), text);
        }
        if (set.contains(options.vary.back().name)) {
            arguments.refuse("--vary", "this is both set and varied; keep one of the two", text);
        }
    }
    options.seed = read_seed(arguments);
    for (const std::string& fraction : arguments.list("--quantiles")) {
        options.quantiles.push_back(arguments.evaluate("--quantiles", fraction));
    }
    if (options.events && arguments.has("--resume")) {
        arguments.refuse(
            "--events",
            "--resume keeps earlier runs' rows, but not their events; leave out one of the two");
    }
    return options;
}

void carry_out_sweep(const Arguments& arguments, const Model& model, SweepOptions options) {
    SweepJob(arguments, model, std::move(options)).run();
}

} // namespace odewire::cli
