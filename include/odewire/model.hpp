/// \file
/// Loading a model, running it, and asking questions of it.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "odewire/error.hpp"
#include "odewire/options.hpp"
#include "odewire/result.hpp"

namespace odewire {

class Component;
class Page;
class Sweep;
struct ExploreOptions;
struct Measurements;
struct Start;
struct Fit;
struct FitData;
struct FitOptions;
struct SweepOptions;
struct SweepResult;
struct Verification;
struct Analysis;
struct ClosedForm;
struct Comparison;
struct Convergence;
struct SteadyState;
struct Bifurcation;
struct BifurcationOptions;
struct Cycle;
struct Equilibria;
struct LinearizeOptions;
struct Portrait;
struct Range;
struct StateSpace;

namespace run {
class Family;
}

/// The forms in which `Model::show` writes a model.
enum class View { equations, ports, jacobian, latex, json, diagram, stoichiometry };

/// Gives the bytes of a file that a model names: an import, a table or an SBML submodel.
using FileReader = std::function<std::string(const std::string& path)>;

/// A system of equations, ready to run. It is immutable: copy it, and share it between threads.
/// The `set` of a constructor holds for every run that does not set the same name. Without a
/// `read`, files come from the disk.
class Model {
public:
    /// The flat system of a component and all its parts. Throws ModelError.
    explicit Model(const Component& component, const Settings& set = {},
                   const FileReader& read = {});
    /// Reads a `.odw` or SBML file.
    static Model load(const std::string& path, const Settings& set = {});
    /// Reads the text of such a file. `origin` names it in messages and anchors relative paths.
    static Model parse(std::string_view text, const Settings& set = {},
                       const std::string& origin = "<text>", const FileReader& read = {});

    /// The same model with more settings.
    Model with(const Settings& set) const;
    /// The same model, starting at its equilibrium under `before.set` at `before.from`. Initial
    /// values among its own settings have no part in the search, and then disturb the rest. The
    /// observer is warned if that rest is not stable. Throws as `steady` does.
    Model from_steady(const Options& before = {}, const Observer& observer = {}) const;

    /// The names of the variables, in the order of the state.
    std::vector<std::string> variables() const;
    /// The names of the inputs, which a run can set.
    std::vector<std::string> inputs() const;
    /// The names of the outputs, which follow their formulas.
    std::vector<std::string> outputs() const;
    /// Each table's and array's path by its name. The path is empty for data in memory.
    std::map<std::string, std::string> tables() const;
    /// Each event's instance, as in `EventRecord`.
    std::vector<std::string> event_instances() const;
    /// The flat first-order system. `View::equations` is a model that runs to the same result.
    std::string show(View view = View::equations) const;

    /// Solves the model. Throws ModelError before the run starts, or SolveError with the rows so
    /// far.
    Result simulate(const Options& options = {}) const;
    /// As `simulate`, but hands over each row as it is found.
    Stats stream(const Options& options, const Observer& observer) const;
    /// Many runs, as odewire/sweep.hpp describes them. One that fails does not end the others.
    SweepResult sweep(const SweepOptions& options) const;
    /// Estimates inputs and initial values, as odewire/fit.hpp describes it.
    Fit fit(const FitData& data, const FitOptions& options) const;
    /// As `stream`, then solves again in other ways to estimate the error. See verify.hpp.
    Verification verify(const Options& options = {}, const Observer& observer = {}) const;

    // These need "odewire/page.hpp".
    /// Serves a live page with a slider for each input. `Page::follow` also heeds edits of a file.
    Page explore(const ExploreOptions& options) const;
    /// The numbers that a run would start from, even if some are missing.
    Start start(const Options& options = {}) const;
    /// Reads data as `fit` does. Throws ModelError, with the file, the row and the cell.
    Measurements measurements(const FitData& data) const;

    // These need "odewire/analysis.hpp".
    /// Time scales and stiffness at the start, or at the one time in `options.at`.
    Analysis analyze(const Options& options = {}) const;
    /// The same at each row of a run.
    Analysis analyze_along(const Options& options = {}) const;
    /// The closed form of a linear model. Throws ModelError, with the term that has none.
    ClosedForm exact(const Options& options = {}) const;
    /// The closed form of any model's linear part about `steady(options)`.
    ClosedForm exact_linearized(const Options& options = {}) const;
    /// An equilibrium, sought from the initial values. Rates that follow time are frozen at the
    /// one time in `options.at`. Throws SolveError if none is found.
    SteadyState steady(const Options& options = {}) const;
    /// Every equilibrium in a box. A variable that has no range may have any value.
    Equilibria steady_all(const std::vector<Range>& within, const Options& options = {}) const;
    /// The branches of equilibria and of cycles as an input varies, for `options.columns`.
    Bifurcation bifurcation(const BifurcationOptions& how, const Options& options = {}) const;
    /// The periodic orbit near where a run leads. `forcing_period` is needed only if it cannot be
    /// read from the rates. Throws SolveError if none is found.
    Cycle cycle(const Options& options = {}, std::optional<double> forcing_period = {}) const;
    /// The linear model at the start, or at the one time in `options.at`.
    StateSpace linearize(const LinearizeOptions& how, const Options& options = {}) const;
    /// The portrait on two variables, by default the first. `within` may fix its window.
    Portrait phase(const std::vector<std::string>& axes, const std::vector<Range>& within,
                   const Options& options = {}) const;
    /// Runs `options.method` at `options.step`, and again after each halving of the step.
    Convergence converge(const Options& options = {}, std::size_t halvings = 5) const;
    /// Runs each method under the same options. No methods means all that suit them.
    Comparison compare(const std::vector<Method>& methods = {}, const Options& options = {}) const;

    /// \cond
    // For the library's own use.
    explicit Model(std::shared_ptr<const run::Family> family);
    const run::Family& family() const { return *family_; }
    /// \endcond

private:
    friend class Sweep;

    std::shared_ptr<const run::Family> family_;
};

} // namespace odewire
