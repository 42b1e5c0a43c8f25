/// \file
/// Estimating a model's inputs and initial values from measurements.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "odewire/error.hpp"
#include "odewire/plot.hpp"
#include "odewire/result.hpp"

namespace odewire {

class Model;
struct Fit;

/// An input ("k") or an initial value ("x(0)") to estimate, with its bounds.
struct Unknown {
    /// The command line's spelling: "k", "k=0.1:10", "k=0:". Throws ModelError.
    static Unknown parse(std::string_view text);

    std::string name{};
    double low = -std::numeric_limits<double>::infinity();
    double high = std::numeric_limits<double>::infinity();
};

/// How the noise of a measurement depends on the predicted value.
enum class ErrorModel { additive, proportional, lognormal };
/// The model of that name. Throws ModelError, with the nearest name.
ErrorModel parse_error_model(std::string_view name);

/// A file of measurements, or its columns in memory, where NaN is an empty cell.
struct FitData {
    std::string path{};
    Table table{};
    std::map<std::string, std::vector<std::string>> labels{}; ///< Columns of text, for `by`.
};

/// What to estimate, and how to search. A PEtab problem states the first four itself.
struct FitOptions {
    std::vector<Unknown> estimate{};
    std::vector<std::string> by{};              ///< More columns that split the experiments.
    std::vector<Unknown> each{};                ///< Estimated separately for each experiment.
    std::map<std::string, ErrorModel> errors{}; ///< By column. The default is additive.

    bool profile = false;   ///< Takes the intervals from the profile likelihood.
    std::size_t starts = 0; ///< With the model's own. 0 adds as many as are cheap.
    std::uint64_t seed = 0;
    std::size_t threads = 0; ///< 0 is all cores. Results do not depend on it.
    /// The settings, start, method and tolerances of the runs, and the fit's `progress`.
    Options run{};
};

/// The likelihood at one point. Priors are kept apart from it.
struct Likelihood {
    std::vector<std::string> names{};
    double nllh = 0;                ///< The negative logarithm of the likelihood.
    double chi2 = 0;                ///< The sum of squared residuals, each over its deviation.
    std::vector<double> gradient{}; ///< Of `nllh`, on each parameter's scale.
    Stats stats{};
    double log_prior = 0;
    std::vector<double> prior_gradient{}; ///< Of `log_prior`.
    std::vector<std::string> warnings{};  ///< Of the runs.

    /// What the command prints for a person.
    std::string report() const;
    /// What the command prints under `--json`.
    std::string json() const;
};

/// Where one start has led. Plain data, so that it can pass between processes.
struct FitAttempt {
    std::vector<double> values{};
    double objective = std::numeric_limits<double>::infinity(); ///< Infinite if nothing solved.
    std::size_t evaluations = 0;
    std::size_t failures = 0; ///< Evaluations in which a run failed.
};

/// A 95% interval from the profile likelihood. An open end is as far as the search could go.
struct Profile {
    double low = 0;
    double high = 0;
    bool open_below = false;
    bool open_above = false;
    std::vector<double> values{}; ///< In increasing order.
    std::vector<double> rises{};  ///< Of the objective at each, with the others fitted again.
};

/// Checked data and unknowns. It is immutable: copy it, and share it between threads.
class FitProblem {
public:
    /// As `Options::progress`. An empty one stands for that of the problem's options.
    using Progress = std::function<bool(double)>;
    /// Gives a file's bytes. Without one, files come from the disk.
    using Reader = std::function<std::string(const std::string& path)>;

    /// Reads the data. Throws ModelError, with the file, the row and the cell.
    FitProblem(const Model& model, const FitData& data, const FitOptions& options,
               const Reader& read = {});
    /// Reads the YAML file of a PEtab problem, and throws likewise.
    static FitProblem petab(const std::string& path, const FitOptions& options = {},
                            const Reader& read = {});

    /// What was doubtful in the data, such as a column that is left out.
    const std::vector<std::string>& warnings() const;
    /// The files that it was read from, apart from a `Model`'s.
    const std::vector<std::string>& files() const;

    /// What is estimated. A point has a number for each name, on its scale: linear, unless a PEtab
    /// table gives another.
    std::vector<std::string> names() const;
    /// The point that the model's own values make.
    std::vector<double> start() const;
    /// The least value of each name, which may be infinite.
    std::vector<double> lower_bounds() const;
    /// The greatest value of each name, which may be infinite.
    std::vector<double> upper_bounds() const;
    /// The likelihood at a point. Throws SolveError if a run fails. Where the data give no
    /// deviations, the likeliest are used.
    Likelihood evaluate(std::span<const double> point, bool gradient = true,
                        const Progress& progress = {}) const;
    /// The standard errors and all else that a fit would report if it ended at this point.
    Fit assess(std::span<const double> point, const Progress& progress = {}) const;

    /// Searches from every start. Throws ModelError for a start outside its bounds or too few data,
    /// SolveError if the start cannot be solved, and FitInterrupted if `progress` asks.
    Fit fit(const Progress& progress = {}) const;

    // The parts of `fit`. Each gives the same in any process that builds the same problem.
    /// How many starts to make.
    std::size_t starts(const Progress& progress = {}) const;
    /// Descends from one of them, counted from 0.
    FitAttempt search(std::size_t start, const Progress& progress = {}) const;
    /// Refines the best of the attempts, which are in the order of their starts.
    Fit conclude(const std::vector<FitAttempt>& attempts, const Progress& progress = {}) const;
    /// The best of them as it stands, with no more runs. At least one must have been solved.
    Fit best_so_far(const std::vector<FitAttempt>& attempts) const;
    /// One parameter's interval. `best` is a fit's `point`.
    Profile profile(std::span<const double> best, std::size_t parameter,
                    const Progress& progress = {}) const;

    /// \cond
    // For the library's own use.
    struct State;
    explicit FitProblem(std::shared_ptr<const State> state) : state_(std::move(state)) {}
    const State& state() const { return *state_; }
    /// \endcond

private:
    std::shared_ptr<const State> state_;
};

/// One estimated name, on the linear scale. A figure that does not exist is NaN.
struct Estimate {
    std::string name{};
    double value = 0;
    double standard_error = std::numeric_limits<double>::quiet_NaN();
    double low = std::numeric_limits<double>::quiet_NaN(); ///< Its 95% interval, from that error.
    double high = std::numeric_limits<double>::quiet_NaN();
    bool identifiable = true;
    bool at_bound = false;
};

/// The estimates, how sure they are, and how the search went.
struct Fit {
    FitProblem problem;
    std::vector<Estimate> estimates{};
    std::vector<double> point{};        ///< The estimates, each on its scale.
    std::vector<double> correlations{}; ///< By rows.
    std::vector<Profile> profiles{};    ///< One for each estimate, if asked for.
    std::vector<double> predictions{};  ///< For each measurement, in the order of the data.
    /// Weighted, if there are deviations.
    double rss = std::numeric_limits<double>::quiet_NaN();
    double nllh = std::numeric_limits<double>::quiet_NaN();
    double log_prior = 0;
    std::size_t starts = 0;
    std::size_t starts_agreeing = 0;
    std::size_t evaluations = 0;
    std::size_t failures = 0;
    bool converged = false;
    std::vector<std::string> notes{};    ///< What is free, at a bound or strongly correlated.
    std::vector<std::string> warnings{}; ///< Of the runs at the estimates.

    /// The estimate of one name. Throws ModelError, with the nearest name.
    const Estimate& operator[](std::string_view name) const;

    /// What the command prints for a person.
    std::string report() const;
    /// What the command prints under `--json`.
    std::string json() const;

    // These read only `problem` and `point`.
    /// The data, the fit with its 95% band, and the residuals.
    Figure figure() const;
    /// A model with the estimates in place.
    std::string model_text() const;
    /// The fitted value of each measurement, as PEtab's table, separated by tabs.
    std::string simulation_table() const;
    /// PEtab's table of parameters, with the estimates as its nominal values.
    std::string parameter_table() const;
};

/// `progress` has stopped a fit.
class FitInterrupted : public Interrupted {
public:
    /// Keeps `best` for whoever catches it.
    explicit FitInterrupted(Fit best)
        : Interrupted("the fit was interrupted", std::numeric_limits<double>::quiet_NaN()),
          best_(std::make_shared<const Fit>(std::move(best))) {}

    /// The best point so far, which has standard errors only if the search had ended.
    const Fit& best() const { return *best_; }

private:
    std::shared_ptr<const Fit> best_;
};

} // namespace odewire
