#include "sweep_job.hpp"

#include <cstdio>
#include <set>

#include <fmt/format.h>

#include "event_log.hpp"
#include "io/row_writer.hpp"
#include "present.hpp"
#include "progress.hpp"
#include "sweep/plotter.hpp"
#include "sweep/rows.hpp"
#include "sweep/tally.hpp"

namespace odewire::cli {
namespace {

/// Counts the runs that failed, and keeps the first for the summary.
class FailureSummary {
public:
    void add(const SweepResult& batch) {
        if (count_ == 0 && !batch.failures.empty()) {
            first_ = batch.failures[0];
        }
        count_ += batch.failures.size();
    }

    /// Throws SolveError if no run at all has succeeded.
    void report(const Sweep& sweep, RunRange range) const {
        if (count_ == 0) {
            return;
        }
        const std::string message =
            fmt::format("{} of {} runs failed{}. The first is {}: {}", count_, range.size(),
                        sweep.options().quantiles.empty() ? "" : ", and the bands leave them out",
                        sweep.plan().design.describe(first_.run), first_.reason);
        if (count_ == range.size()) {
            throw SolveError(message, 0);
        }
        warn(message);
    }

    std::size_t count() const { return count_; }

private:
    std::size_t count_ = 0;
    RunFailure first_;
};

class SweepJob {
public:
    SweepJob(const Arguments& arguments, const Model& model, SweepOptions options, Shard shard)
        : arguments_(arguments), sweep_(model, with_progress(std::move(options))),
          range_(sweep_.runs().part(shard.index, shard.count)),
          path_(table_destination(arguments, "-o", model)), plot_(arguments, model),
          events_(arguments, model, true) {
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
        if (plot_.wanted()) {
            plotter_.emplace(sweep_.plan(), PlotOptions{.against = arguments.text("--against"),
                                                        .log_y = arguments.has("--log-y")});
        } else if (arguments.has("--against")) {
            arguments.refuse("--against", "--against shapes a plot; add --plot");
        }
        if (!sweep_.options().quantiles.empty()) {
            bands_.emplace(sweep_);
        }
    }

    void run() {
        try {
            solve();
        } catch (const Interrupted&) {
            end_interrupted();
        }
        progress_.clear();
        show_run_warnings();
        if (bands_) {
            write_bands();
        }
        if (rows_) {
            rows_->finish();
        }
        events_.finish();
        if (plotter_) {
            plot_.draw(plotter_->figure());
        }
        failures_.report(sweep_, range_);
        if (arguments_.has("--stats")) {
            io::Json json =
                stats_json(stats_).add("runs", solved_).add("failed", failures_.count());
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

    bool is_resumable() const {
        return !bands_ && !arguments_.has("--json") && io::is_csv_file(path_);
    }

    void solve() {
        const auto receiver = [this](const SweepResult& batch) { receive(batch); };
        if (arguments_.has("--resume")) {
            if (!is_resumable()) {
                arguments_.refuse("--resume", "--resume completes a CSV file; name it with -o");
            }
            sweep_.resume(range_, path_, receiver, [this](const SweepResult& run) { note(run); });
        } else if (is_resumable()) {
            sweep_.write(range_, path_, receiver);
        } else {
            open_rows();
            sweep_.stream(range_, receiver);
        }
    }

    void open_rows() {
        if (!plot_.is_terminal() || arguments_.has("-o")) {
            rows_.emplace(path_, arguments_.has("--json"));
            if (!bands_) {
                rows_->header(sweep::header_of(sweep_));
            }
        }
    }

    void receive(const SweepResult& batch) {
        sweep::add_stats(stats_, batch.stats);
        sweep::add_run_warnings(run_warnings_, batch.run_warnings);
        solved_ += batch.runs.size();
        if (bands_) {
            bands_->add(batch);
        } else if (rows_) {
            sweep::write_rows(sweep_, batch, *rows_);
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
        if (plotter_ && !bands_) {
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

    void show_run_warnings() {
        for (const RunWarning& warning : run_warnings_) {
            show_warnings({sweep::summary_of(warning, solved_)});
        }
    }

    void write_bands() {
        const SweepResult bands = bands_->result();
        show_warnings(bands.warnings);
        if (rows_) {
            rows_->header(bands.names);
            for (std::size_t i = 0; i < bands.rows(); ++i) {
                rows_->row(
                    std::span(bands.values).subspan(i * bands.names.size(), bands.names.size()));
            }
        }
        if (plotter_) {
            plotter_->add(bands);
        }
    }

    [[noreturn]] void end_interrupted() {
        progress_.clear();
        show_run_warnings();
        if (rows_) {
            rows_->finish();
        }
        events_.finish();
        throw Interrupted(
            fmt::format("interrupted after {} of {} runs{}", done_, range_.size(),
                        is_resumable() ? "; the same command with --resume goes on" : ""),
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
    std::optional<SweepCollector> bands_;
    std::optional<io::RowWriter> rows_;

    std::size_t done_ = 0;
    std::size_t solved_ = 0; // Unlike `done_`, without the runs that a file already had.
    FailureSummary failures_;
    std::vector<RunWarning> run_warnings_;
    std::set<std::string> warned_;
    Stats stats_;
};

} // namespace

void carry_out_sweep(const Arguments& arguments, const Model& model, SweepOptions options,
                     Shard shard) {
    SweepJob(arguments, model, std::move(options), shard).run();
}

} // namespace odewire::cli
