// A model's source, and the systems that different settings make of it.
#pragma once

#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "model/source.hpp"
#include "run/stopwatch.hpp"
#include "solve/tangents/seed.hpp"

namespace odewire::run {

class Compiled;

/// For a start that was computed beforehand: how it moves with the options' sensitivities.
using StartSeeds = std::function<std::vector<solve::Seed>(const Compiled&, const Options&)>;

/// A compiled system with a number for everything: all that a run or an analysis starts from.
struct Instance {
    std::shared_ptr<const Compiled> compiled;
    std::vector<double> inputs;
    std::vector<double> state;
    double from = 0;
    std::optional<double> to;
    std::vector<double> given{}; ///< As `Compiled::complete` took it.
    std::shared_ptr<const StartSeeds> start_seeds{};

    const model::System& system() const;
};

/// From a list as `Compiled::complete` takes it. Throws as `Family::instantiate` does.
Instance instance_of(std::shared_ptr<const Compiled> compiled, std::span<const double> given,
                     bool needs_state = true);

class Family {
public:
    /// `stopwatch` was started when the source began to be read.
    Family(std::shared_ptr<const model::Source> source, Settings settings,
           const Stopwatch& stopwatch = {});

    const std::shared_ptr<const model::Source>& source() const { return source_; }
    const Settings& settings() const { return settings_; }
    /// False if the model leaves data to the run.
    bool is_built() const { return base_ != nullptr; }
    /// The system under the model's own settings. Throws ModelError if it takes a run's data.
    const model::System& system() const;

    /// The same source with more settings.
    std::shared_ptr<const Family> with(const Settings& set) const;
    /// The same, where the settings hold a start that depends on the inputs.
    std::shared_ptr<const Family> with(const Settings& set, StartSeeds start_seeds) const;

    /// Whether it has such a start.
    bool starts_at_rest() const { return start_seeds_ != nullptr; }

    /// The same without its noise.
    std::shared_ptr<const Family> drift() const;

    /// The build that the options' settings need.
    std::shared_ptr<const Compiled> compiled_for(const Options& options) const;
    /// Applies the options' settings and span. Plain numbers never cause a build. Throws
    /// ModelError for whatever is still unset, unless `needs_state` forgives initial values,
    /// which are then NaN. With `Options::stochastic`, its system is the jump process.
    Instance instantiate(const Options& options, bool needs_state = true) const;
    /// Its first half, without chance or checks: the build, and the list for `Compiled::complete`.
    std::pair<std::shared_ptr<const Compiled>, std::vector<double>>
    place(const Options& options) const;

private:
    std::shared_ptr<const Compiled> rebuilt(const Settings& changes) const;
    const Family& twin_for(const Options& options) const;

    std::shared_ptr<const model::Source> source_;
    Settings settings_;
    std::shared_ptr<const Compiled> base_; // Null if the model leaves data to the run.
    std::exception_ptr missing_data_;
    std::shared_ptr<const StartSeeds> start_seeds_;
    mutable std::mutex mutex_;
    mutable std::unique_ptr<const Family> stochastic_; // Made on first use.
    mutable std::vector<std::pair<Settings, std::shared_ptr<const Compiled>>> recent_;
};

} // namespace odewire::run
