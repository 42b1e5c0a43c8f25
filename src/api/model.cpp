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
#include "analysis/steady/start_at_rest.hpp"
#include "analysis/steady/steady.hpp"
#include "api/source_from_bytes.hpp"
#include "io/read_file.hpp"
#include "odewire/component.hpp"
#include "run/elements.hpp"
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

/// The same, for a question about the slopes of the drift.
template <class Ask>
auto of_slopes(const run::Family& family, const Options& options, const std::string& job, Ask ask) {
    run::refuse_fast_reactions(family.compiled_for(options)->system(), job);
    return of_drift(family, options, job, ask);
}

Options for_sensitivities(const run::Family& family, const Options& options) {
    return run::with_elements_freed(family, options, options.sensitivity);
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
    return Model(analysis::start_at_rest(*family_, before, observer));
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
    return options.sensitivity.empty() // A short solve would feel the copy of its options.
               ? analysis::simulate(*family_, options)
               : analysis::simulate(*family_, for_sensitivities(*family_, options));
}

Stats Model::stream(const Options& options, const Observer& observer) const {
    return analysis::stream(*family_, for_sensitivities(*family_, options), observer);
}

Verification Model::verify(const Options& options, const Observer& observer) const {
    refuse_randomness(*family_, options, "verify");
    return analysis::verify(*family_, for_sensitivities(*family_, options), observer);
}

Analysis Model::analyze(const Options& options) const {
    return of_slopes(*family_, options, "analyze",
                     [&](const run::Family& drift) { return analysis::analyze(drift, options); });
}

Analysis Model::analyze_along(const Options& options) const {
    return of_slopes(*family_, options, "analyze", [&](const run::Family& drift) {
        return analysis::analyze_along(drift, options);
    });
}

ClosedForm Model::exact(const Options& options) const {
    refuse_randomness(*family_, options, "exact");
    run::refuse_fast_reactions(family_->compiled_for(options)->system(), "exact");
    return analysis::exact(*family_, options);
}

ClosedForm Model::exact_linearized(const Options& options) const {
    refuse_randomness(*family_, options, "exact");
    run::refuse_fast_reactions(family_->compiled_for(options)->system(), "exact");
    return analysis::exact_linearized(*family_, options);
}

SteadyState Model::steady(const Options& options) const {
    if (!options.sensitivity.empty()) {
        run::refuse_fast_reactions(family_->compiled_for(options)->system(),
                                   "the sensitivity of a steady state");
    }
    const Options freed = for_sensitivities(*family_, options);
    return of_drift(*family_, freed, "steady", [&](const run::Family& drift) {
        SteadyState state = analysis::steady(drift, freed);
        analysis::add_sensitivities(drift, freed, state);
        if (drift.compiled_for(freed)->system().has_fast_reactions) {
            state.notes.emplace_back("Fast reactions drown the slow modes, so the modes and the "
                                     "verdict on stability say nothing about those.");
        }
        return state;
    });
}

Equilibria Model::steady_all(const std::vector<Range>& within, const Options& options) const {
    run::refuse_fast_reactions(family_->compiled_for(options)->system(),
                               "a search for all equilibria");
    return of_drift(*family_, options, "steady", [&](const run::Family& drift) {
        return analysis::steady_all(drift, within, options);
    });
}

Bifurcation Model::bifurcation(const BifurcationOptions& how, const Options& options) const {
    const Options freed = run::with_elements_freed(*family_, options, {&how.vary.name, 1});
    return of_slopes(*family_, freed, "bifurcation", [&](const run::Family& drift) {
        return analysis::bifurcation(drift, how, freed);
    });
}

Cycle Model::cycle(const Options& options, std::optional<double> forcing_period) const {
    return of_slopes(*family_, options, "cycle", [&](const run::Family& drift) {
        return analysis::cycle(drift, options, forcing_period);
    });
}

StateSpace Model::linearize(const LinearizeOptions& how, const Options& options) const {
    const Options freed = run::with_elements_freed(*family_, options, how.inputs);
    return of_slopes(*family_, freed, "linearize", [&](const run::Family& drift) {
        return analysis::linearize(drift, how, freed);
    });
}

Portrait Model::phase(const std::vector<std::string>& axes, const std::vector<Range>& within,
                      const Options& options) const {
    return of_slopes(*family_, options, "phase", [&](const run::Family& drift) {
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
