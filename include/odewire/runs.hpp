/// \file
/// Many runs of one model, across vector lanes, threads and machines.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "odewire/error.hpp"
#include "odewire/plot.hpp"

namespace odewire {

class Model;

/// The values that a sweep gives an input ("k") or an initial value ("x(0)").
struct Vary {
    /// Each is made by the function of its name.
    enum class Kind { list, grid, uniform, normal };

    /// These values, in order.
    static Vary list(std::string name, std::vector<double> values);
    /// `count` even values, both ends included.
    static Vary grid(std::string name, double low, double high, std::size_t count,
                     bool log = false);
    /// Drawn at random, once for each of `SweepOptions::samples`.
    static Vary uniform(std::string name, double low, double high, bool log = false);
    /// Drawn likewise. With `log`, `mean` is the median and `deviation` is that of the logarithm.
    static Vary normal(std::string name, double mean, double deviation, bool log = false);
    /// The command line's spelling: "k=0:1:100", "k=1,2,5", "k=normal(1,0.1)". Throws ModelError.
    static Vary parse(std::string_view text);

    std::string name{};
    Kind kind = Kind::list;
    std::vector<double> values{}; ///< The list, or the two numbers of another kind.
    std::size_t count = 0;        ///< Of a grid.
    bool log = false;
};

/// A column of a table of runs that sets nothing, such as a name or a remark for each row.
struct Label {
    std::string name{};
    std::vector<std::string> cells{};
};

/// The points are every combination of a row of `table`, a value of each list and grid, and a
/// sample. Each has one run, or `runs` in an ensemble. Runs are numbered from 0 in that order, with
/// the last changing fastest.
struct SweepOptions {
    std::vector<Vary> vary{};
    Table table{}; ///< A column for each name that it sets, in any order.
    std::size_t samples = 0;
    bool latin = false;     ///< Samples form a Latin hypercube.
    std::uint64_t seed = 0; ///< Of the samples and, unless `run` has a seed, of random paths.

    /// What the runs share. If something varies and it asks for no rows, a run gives its last one.
    /// Its `progress` is called on the calling thread, with the fraction of the runs done.
    Options run{};
    bool extremes = false;    ///< Adds NAME_min and NAME_max, over the whole run, for each column.
    bool first_event = false; ///< Adds the time of the run's first event, or NaN.
    /// Fractions from 0 to 1. They replace the runs' rows by bands, with a row for each time.
    std::vector<double> quantiles{};

    std::size_t threads = 0; ///< 0 is all cores. Results do not depend on it.
    std::size_t lanes = 0;   ///< At most this many; 0 is the processor's widest.

    std::vector<Label> labels{}; ///< Further columns of `table`, which are carried to the rows.
    bool events = false;         ///< Keeps each firing of an event.
    /// Extremes and events count only from this time on, which skips a transient.
    std::optional<double> after{};

    /// Makes an ensemble: this many random paths at each point. Nothing need then vary. Quantiles
    /// and the summary are of each point's runs, where otherwise they are of all runs.
    std::size_t runs = 0;
    /// Replaces the runs' rows by NAME_mean and NAME_sd, with a row for each time.
    bool summary = false;

    /// Whether quantiles or a summary replace the runs' rows.
    bool has_statistics() const { return summary || !quantiles.empty(); }
    /// Fills `table` and `labels` from a file. The model tells which column is which.
    void read_table(const Model& model, const std::string& path);
};

/// The runs from `first` up to but not including `last`.
struct RunRange {
    std::size_t first = 0;
    std::size_t last = 0;

    /// The number of runs.
    std::size_t size() const { return last - first; }
    /// One of `count` consecutive parts of nearly equal size, counted from 0.
    RunRange part(std::size_t index, std::size_t count) const;
};

/// A run that could not go on, and why.
struct RunFailure {
    std::size_t run = 0;
    std::string reason{};
};

/// The runs that gave one kind of warning.
struct RunWarning {
    std::string topic{}; ///< The same in all of them.
    std::size_t count = 0;
    std::string first{}; ///< The first of them, with its values and its warning.
};

/// One firing of an event, in one run.
struct RunEvent {
    std::size_t run = 0;
    EventRecord event{};
};

/// The rows of some runs, as plain data that can pass between processes.
struct SweepResult {
    /// "run", the varied names, time, then the columns. Statistics have an ensemble's varied names,
    /// time, "runs" (how many got there), then for each column NAME_mean, NAME_sd and
    /// NAME_qFRACTION. A plain summary has no "runs" if nothing varies and every run got to the
    /// end.
    std::vector<std::string> names{};
    /// All rows, one after another. A failed run has one, with the time of failure and then NaN. In
    /// an ensemble, its earlier rows come before that.
    std::vector<double> values{};
    RunRange runs{};
    std::vector<RunFailure> failures{}; ///< In run order. Statistics count only their earlier rows.
    std::vector<std::string> warnings{}; ///< The first few, without repeats.
    Stats stats{};                       ///< Summed over the runs.
    /// Each has a line in `warnings` too, except in the batches of `Sweep::stream`.
    std::vector<RunWarning> run_warnings{};
    std::vector<RunEvent> events{}; ///< In run order, under `SweepOptions::events`.
    /// With the statistics of an ensemble in which nothing varies: the rows of its first few runs,
    /// under `Sweep::names`.
    std::vector<double> paths{};

    /// The number of rows.
    std::size_t rows() const { return names.empty() ? 0 : values.size() / names.size(); }
    /// One column, or an array's elements, as in `Result`.
    std::vector<double> operator[](std::string_view name) const;
};

/// A checked sweep. It is immutable, and a run's rows depend on its number alone. So any process
/// that builds the same sweep can take any range of runs.
class Sweep {
public:
    /// Takes each batch of rows.
    using Receiver = std::function<void(const SweepResult&)>;

    /// Plans the runs. Throws ModelError for whatever would be wrong with every run.
    Sweep(const Model& model, SweepOptions options);

    /// Those that it was made with.
    const SweepOptions& options() const;
    /// All of its runs.
    RunRange runs() const;
    /// The names that vary.
    const std::vector<std::string>& varied() const;
    /// Their values in one run.
    std::vector<double> values(std::size_t run) const;
    /// One run's cell in each of `options().labels`.
    std::vector<std::string> labels(std::size_t run) const;
    /// The names of the runs' rows.
    const std::vector<std::string>& names() const;
    /// A guess, if the rows are the steps.
    std::size_t rows_per_run() const;

    /// Hands over the runs' own rows, never statistics: in batches, in order, on the calling thread
    /// and in bounded memory. Throws Interrupted if `progress` asks.
    void stream(RunRange range, const Receiver& receive) const;
    /// Those batches as one.
    SweepResult run(RunRange range) const;

    /// As `stream`, and writes the command's CSV file. It grows in place, so that whatever ends the
    /// process leaves a start from which to go on.
    void write(RunRange range, const std::string& path, const Receiver& receive = {}) const;
    /// Completes such a file, or starts one. The runs that it has go to `kept`, one by one. Throws
    /// ModelError, and leaves the file as it was, if it is from another sweep.
    void resume(RunRange range, const std::string& path, const Receiver& receive = {},
                const Receiver& kept = {}) const;

    /// \cond
    // For the library's own use.
    struct Plan;
    explicit Sweep(std::shared_ptr<const Plan> plan) : plan_(std::move(plan)) {}
    const Plan& plan() const { return *plan_; }
    /// \endcond

private:
    std::shared_ptr<const Plan> plan_;
};

/// Merges batches into what `Model::sweep` gives, whatever their sizes and order. For statistics it
/// keeps no rows, and its memory is bounded.
class SweepCollector {
public:
    /// Starts with no runs.
    explicit SweepCollector(const Sweep& sweep);
    /// Takes over the batches so far.
    SweepCollector(SweepCollector&&) noexcept;
    /// Likewise.
    SweepCollector& operator=(SweepCollector&&) noexcept;
    ~SweepCollector();

    /// Takes a batch. Throws ModelError if it has other columns, or holds a run that was added
    /// before.
    void add(const SweepResult& batch);
    /// All that was added. Throws ModelError if runs are missing between the batches.
    SweepResult result() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

/// The picture of a sweep's result: a response curve, a heat map for two grids, the runs over time
/// if they have several rows, or a fan chart of statistics or of an ensemble. `options.against`
/// picks the varied name on the horizontal axis. Throws ModelError.
Figure plot(const Sweep& sweep, const SweepResult& result, const PlotOptions& options = {});

} // namespace odewire
