#include "odewire/runs.hpp"

#include <algorithm>
#include <bit>
#include <list>

#include <fmt/format.h>

#include "platform/thread.hpp"
#include "run/compiled.hpp"
#include "run/family.hpp"
#include "run/result_data.hpp"
#include "sweep/cores.hpp"
#include "sweep/resumable_file.hpp"
#include "sweep/tally.hpp"
#include "sweep/worker.hpp"

namespace odewire {
namespace sweep {
namespace {

constexpr std::size_t most_threads = 1024;
/// The numbers that each thread may have in hand or waiting for their turn: 4 MB.
constexpr std::size_t numbers_per_thread = 500'000;
constexpr std::size_t most_runs_per_batch = 256;
constexpr double seconds_between_reports = 5e-3;

/// The threads of one `Sweep::stream`. The caller's works too, and alone calls the user's code.
class Team {
public:
    using Receiver = Sweep::Receiver;

    Team(const Sweep::Plan& plan, RunRange range, const Receiver& receive)
        : plan_(plan), range_(range), receive_(receive),
          threads_(std::min({thread_count(plan.options.threads), most_threads, range.size()})),
          runs_per_thread_(std::max<std::size_t>(
              numbers_per_thread / (plan.rows_per_run * plan.names.size() + 16), 2)),
          dispatcher_(range, threads_ * runs_per_thread_, threads_) {}

    Team(const Team&) = delete;
    Team& operator=(const Team&) = delete;
    ~Team() {
        dispatcher_.stop();
        helpers_.clear();
    }

    void run() {
        try {
            while (helpers_.size() + 1 < threads_) {
                helpers_.emplace_back([this] { help(); });
            }
        } catch (const std::system_error&) { // Fewer threads give the same rows.
        }
        const auto wait = [this] {
            if (done_ < range_.size()) {
                dispatcher_.wait_for_batch();
                tend();
            }
            return done_ < range_.size();
        };
        work(
            plan_, dispatcher_, workload(), [this] { tend(); }, wait);
        dispatcher_.rethrow_cause();
    }

private:
    Workload workload() const {
        const std::size_t widest = codegen::widest_lanes();
        const std::size_t asked = plan_.options.lanes;
        const std::size_t lanes = std::bit_floor(asked > 0 ? std::min(asked, widest) : widest);
        // With twice as many runs as lanes, one of an explicit and a stiff method has a full set.
        const std::size_t even_share = (range_.size() + threads_ - 1) / threads_;
        return {lanes, std::min({lanes > 1 ? 2 * lanes : 1, even_share, runs_per_thread_ / 2}),
                std::clamp<std::size_t>(runs_per_thread_ / 4, 1, most_runs_per_batch)};
    }

    void help() {
        try {
            work(
                plan_, dispatcher_, workload(), [] {},
                [this] { return dispatcher_.wait_for_runs(); });
        } catch (...) {
            dispatcher_.stop(std::current_exception());
        }
    }

    /// Hands over what is ready, and reports progress.
    void tend() {
        for (bool more = true; more;) {
            std::optional<SweepResult> batch = dispatcher_.take();
            more = batch.has_value();
            if (more) {
                annotate(*batch);
                receive_(*batch);
                done_ += batch->runs.size();
            }
            report_progress();
        }
    }

    void annotate(SweepResult& batch) {
        batch.stats.solve_seconds = std::exchange(since_batch_, {}).seconds();
        if (done_ == 0) {
            const auto compiled = plan_.family->instantiate(plan_.run).compiled;
            batch.warnings = compiled->warnings();
            batch.warnings.insert(batch.warnings.end(), plan_.warnings.begin(),
                                  plan_.warnings.end());
            batch.stats.build_seconds = compiled->build_seconds();
            batch.stats.backend = compiled->backend();
        }
    }

    void report_progress() {
        const auto& progress = plan_.options.run.progress;
        if (!progress || done_ == range_.size() ||
            since_report_.seconds() < seconds_between_reports) {
            return;
        }
        since_report_ = {};
        if (!progress(static_cast<double>(done_) / static_cast<double>(range_.size()))) {
            throw Interrupted(fmt::format("interrupted after {} of {} runs", done_, range_.size()),
                              0);
        }
    }

    const Sweep::Plan& plan_;
    RunRange range_;
    const Receiver& receive_;
    std::size_t threads_;
    std::size_t runs_per_thread_;
    Dispatcher dispatcher_;
    std::list<platform::Thread> helpers_;
    std::size_t done_ = 0;
    run::Stopwatch since_batch_;
    run::Stopwatch since_report_;
};

void check_range(const Sweep& sweep, RunRange range) {
    if (range.first > range.last || range.last > sweep.runs().last) {
        throw ModelError(fmt::format("runs {} up to {} are not among this sweep's {}", range.first,
                                     range.last, sweep.runs().last));
    }
}

void complete(ResumableFile& file, const Sweep& sweep, RunRange left,
              const Sweep::Receiver& receive) {
    sweep.stream(left, [&](const SweepResult& batch) {
        file.add(batch);
        if (receive) {
            receive(batch);
        }
    });
    file.finish();
}

} // namespace
} // namespace sweep

RunRange RunRange::part(std::size_t index, std::size_t count) const {
    if (index >= count) {
        throw ModelError(fmt::format("there is no part {} of {}; they count from 0", index, count));
    }
    const auto start = [&](std::size_t i) {
        return first + i * (size() / count) + std::min(i, size() % count);
    };
    return {start(index), start(index + 1)};
}

std::vector<double> SweepResult::operator[](std::string_view name) const {
    return run::columns_named(name, names, values);
}

const SweepOptions& Sweep::options() const {
    return plan_->options;
}

RunRange Sweep::runs() const {
    return {0, plan_->design.runs()};
}

const std::vector<std::string>& Sweep::varied() const {
    return plan_->design.names();
}

std::vector<double> Sweep::values(std::size_t run) const {
    if (run >= runs().last) {
        throw ModelError(fmt::format("there is no run {}; the last is {}", run, runs().last - 1));
    }
    std::vector<double> result(varied().size());
    plan_->design.fill(run, result);
    return result;
}

std::vector<std::string> Sweep::labels(std::size_t run) const {
    sweep::check_range(*this, {run, run + 1});
    std::vector<std::string> cells;
    for (const Label& label : options().labels) {
        cells.push_back(label.cells[plan_->design.table_row(run)]);
    }
    return cells;
}

const std::vector<std::string>& Sweep::names() const {
    return plan_->names;
}

std::size_t Sweep::rows_per_run() const {
    return plan_->rows_per_run;
}

void Sweep::stream(RunRange range, const Receiver& receive) const {
    sweep::check_range(*this, range);
    if (range.size() > 0) {
        sweep::Team(*plan_, range, receive).run();
    }
}

void Sweep::write(RunRange range, const std::string& path, const Receiver& receive) const {
    sweep::check_range(*this, range);
    sweep::ResumableFile file(path, *this, range, false);
    file.restart();
    sweep::complete(file, *this, range, receive);
}

void Sweep::resume(RunRange range, const std::string& path, const Receiver& receive,
                   const Receiver& kept) const {
    sweep::check_range(*this, range);
    sweep::ResumableFile file(path, *this, range, true);
    sweep::complete(file, *this, file.resume(kept), receive);
}

SweepResult Sweep::run(RunRange range) const {
    SweepResult whole{.names = names(), .runs = range};
    stream(range, [&](const SweepResult& batch) { sweep::append(whole, batch); });
    sweep::summarise(whole);
    return whole;
}

} // namespace odewire
