#include "odewire/model.hpp"

#include "analysis/accuracy/compare.hpp"
#include "analysis/accuracy/verify.hpp"
#include "analysis/branches/bifurcation.hpp"
#include "analysis/exact/exact.hpp"
#include "analysis/modes/analyze.hpp"
#include "analysis/modes/warned_run.hpp"
#include "analysis/orbits/cycle.hpp"
#include "analysis/portrait/phase.hpp"
#include "analysis/response/linearize.hpp"
#include "analysis/steady/all.hpp"
#include "analysis/steady/rest_slopes.hpp"
#include "analysis/steady/steady.hpp"
#include "api/source_from_bytes.hpp"
#include "io/read_file.hpp"
#include "odewire/component.hpp"
#include "run/firing_check.hpp"
#include "run/run.hpp"
#include "run/settings.hpp"

namespace odewire {
namespace {

template <class Item> std::vector<std::string> names_of(const std::vector<Item>& items) {
    std::vector<std::string> names;
    names.reserve(items.size());
    for (const Item& item : items) {
        names.push_back(item.name);
    }
    return names;
}

void refuse_sensitivities(const Options& options, const std::string& analysis) {
    if (!options.sensitivity.empty()) {
        throw ModelError(analysis + " takes no sensitivities; verify tells how accurate they are");
    }
}

void refuse_randomness(const run::Family& family, const Options& options, const std::string& job) {
    run::refuse_stochastic(options, job);
    run::refuse_noise(family.compiled_for(options)->system(), job);
}

/// Answers a question about the drift alone, and says so if that leaves noise out.
template <class Ask>
auto of_drift(const run::Family& family, const Options& options, const std::string& job, Ask ask) {
    run::refuse_stochastic(options, job);
    if (family.compiled_for(options)->system().noise_terms.empty()) {
        return ask(family);
    }
    auto answer = ask(*family.drift());
    answer.notes.insert(answer.notes.begin(), "The noise is left out: this is of the drift alone.");
    return answer;
}

FileReader or_disk(const FileReader& read) {
    return read ? read : io::read_file;
}

} // namespace

Model::Model(std::shared_ptr<const run::Family> family) : family_(std::move(family)) {}

Model::Model(const Component& component, const Settings& set, const FileReader& read)
    : Model(std::make_shared<run::Family>(
          model::source_from_syntax(component.syntax(), or_disk(read)), set)) {}

Model Model::load(const std::string& path, const Settings& set) {
    return parse(io::read_file(path), set, path);
}

Model Model::parse(std::string_view text, const Settings& set, const std::string& origin,
                   const FileReader& read) {
    const run::Stopwatch stopwatch;
    return Model(std::make_shared<run::Family>(api::source_from_bytes(text, origin, or_disk(read)),
                                               set, stopwatch));
}

Model Model::with(const Settings& set) const {
    return Model(family_->with(set));
}

Model Model::from_steady(const Options& before, const Observer& observer) const {
    Settings inputs;
    Settings disturbances;
    for (const auto& setting : family_->settings()) {
        (setting.first.ends_with(')') || setting.first.ends_with('~') ? disturbances : inputs)
            .insert(setting);
    }
    const auto undisturbed = std::make_shared<const run::Family>(family_->source(), inputs);
    Options search = before;
    search.stochastic = false;
    search.at = {undisturbed->instantiate(search, false).from};
    const SteadyState rest =
        of_drift(*undisturbed, search, "steady",
                 [&](const run::Family& drift) { return analysis::steady(drift, search); });
    if (!rest.stable && rest.settles_at.empty() && observer.warning) {
        observer.warning("the run starts at a steady state that is " + rest.verdict);
    }
    run::StartSeeds seeds = analysis::seeds_from_rest(undisturbed, search, rest, disturbances);
    Settings at_rest = rest.initial_values();
    for (const auto& disturbance : disturbances) {
        at_rest.erase(disturbance.first + "~");
    }
    disturbances.merge(at_rest);
    return Model(undisturbed->with(disturbances, std::move(seeds)));
}

std::vector<std::string> Model::variables() const {
    return names_of(family_->system().variables);
}

std::vector<std::string> Model::inputs() const {
    return names_of(family_->system().inputs);
}

std::vector<std::string> Model::outputs() const {
    return names_of(family_->system().outputs);
}

std::map<std::string, std::string> Model::tables() const {
    std::map<std::string, std::string> paths;
    for (const model::TableColumn& column : family_->system().tables) {
        paths.emplace(column.table, column.path);
    }
    paths.insert(family_->system().array_files.begin(), family_->system().array_files.end());
    return paths;
}

std::vector<std::string> Model::event_instances() const {
    std::vector<std::string> instances;
    for (const model::Event& event : family_->system().events) {
        instances.push_back(run::instance_name(event));
    }
    return instances;
}

Result Model::simulate(const Options& options) const {
    return analysis::simulate(*family_, options);
}

Stats Model::stream(const Options& options, const Observer& observer) const {
    return analysis::stream(*family_, options, observer);
}

Verification Model::verify(const Options& options, const Observer& observer) const {
    refuse_randomness(*family_, options, "verify");
    return analysis::verify(*family_, options, observer);
}

Analysis Model::analyze(const Options& options) const {
    return of_drift(*family_, options, "analyze",
                    [&](const run::Family& drift) { return analysis::analyze(drift, options); });
}

Analysis Model::analyze_along(const Options& options) const {
    return of_drift(*family_, options, "analyze", [&](const run::Family& drift) {
        return analysis::analyze_along(drift, options);
    });
}

ClosedForm Model::exact(const Options& options) const {
    refuse_randomness(*family_, options, "exact");
    return analysis::exact(*family_, options);
}

ClosedForm Model::exact_linearized(const Options& options) const {
    refuse_randomness(*family_, options, "exact");
    return analysis::exact_linearized(*family_, options);
}

SteadyState Model::steady(const Options& options) const {
    return of_drift(*family_, options, "steady", [&](const run::Family& drift) {
        SteadyState state = analysis::steady(drift, options);
        analysis::add_sensitivities(drift, options, state);
        return state;
    });
}

Equilibria Model::steady_all(const std::vector<Range>& within, const Options& options) const {
    return of_drift(*family_, options, "steady", [&](const run::Family& drift) {
        return analysis::steady_all(drift, within, options);
    });
}

Bifurcation Model::bifurcation(const BifurcationOptions& how, const Options& options) const {
    return of_drift(*family_, options, "bifurcation", [&](const run::Family& drift) {
        return analysis::bifurcation(drift, how, options);
    });
}

Cycle Model::cycle(const Options& options, std::optional<double> forcing_period) const {
    return of_drift(*family_, options, "cycle", [&](const run::Family& drift) {
        return analysis::cycle(drift, options, forcing_period);
    });
}

StateSpace Model::linearize(const LinearizeOptions& how, const Options& options) const {
    return of_drift(*family_, options, "linearize", [&](const run::Family& drift) {
        return analysis::linearize(drift, how, options);
    });
}

Portrait Model::phase(const std::vector<std::string>& axes, const std::vector<Range>& within,
                      const Options& options) const {
    return of_drift(*family_, options, "phase", [&](const run::Family& drift) {
        return analysis::phase(drift, axes, within, options);
    });
}

Convergence Model::converge(const Options& options, std::size_t halvings) const {
    refuse_randomness(*family_, options, "converge");
    refuse_sensitivities(options, "converge");
    return analysis::converge(*family_, options, halvings);
}

Comparison Model::compare(const std::vector<Method>& methods, const Options& options) const {
    refuse_randomness(*family_, options, "compare");
    refuse_sensitivities(options, "compare");
    return analysis::compare(*family_, methods, options);
}

} // namespace odewire
