#include "run/family.hpp"

#include <cmath>

#include "model/jump_process.hpp"
#include "model/noise.hpp"
#include "odewire/error.hpp"
#include "run/compiled.hpp"
#include "run/delay_check.hpp"
#include "run/diagnosis.hpp"
#include "run/firing_check.hpp"
#include "solve/base/grid.hpp"

namespace odewire::run {
namespace {

constexpr std::size_t most_recent_builds = 4;

std::shared_ptr<const Compiled> compile(const model::Source& source, const Settings& settings,
                                        const Stopwatch& stopwatch = {}) {
    return std::make_shared<const Compiled>(source.build(settings), stopwatch);
}

/// Where a setting can go as a plain number.
std::optional<std::size_t> plain_slot(const Compiled& compiled,
                                      const Settings::value_type& setting) {
    const double* number = std::get_if<double>(&setting.second.content);
    const auto slot =
        number != nullptr && !std::isnan(*number) ? compiled.slot_of(setting.first) : std::nullopt;
    return slot && !compiled.rules_out(*slot, *number) ? slot : std::nullopt;
}

} // namespace

const model::System& Instance::system() const {
    return compiled->system();
}

Family::Family(std::shared_ptr<const model::Source> source, Settings settings,
               const Stopwatch& stopwatch)
    : source_(std::move(source)), settings_(std::move(settings)) {
    try {
        base_ = compile(*source_, settings_, stopwatch);
    } catch (const model::MissingData&) {
        missing_data_ = std::current_exception();
    }
}

const model::System& Family::system() const {
    if (!base_) {
        std::rethrow_exception(missing_data_);
    }
    return base_->written();
}

std::shared_ptr<const Family> Family::with(const Settings& set) const {
    if (!start_seeds_) {
        return with(set, nullptr);
    }
    return with(set, [earlier = start_seeds_, set](const Compiled& compiled, Options options) {
        options.set.insert(set.begin(), set.end());
        return (*earlier)(compiled, options);
    });
}

std::shared_ptr<const Family> Family::with(const Settings& set, StartSeeds start_seeds) const {
    Settings all = set;
    all.insert(settings_.begin(), settings_.end());
    const auto family = std::make_shared<Family>(source_, std::move(all));
    if (start_seeds) {
        family->start_seeds_ = std::make_shared<const StartSeeds>(std::move(start_seeds));
    }
    return family;
}

std::shared_ptr<const Family> Family::drift() const {
    return std::make_shared<const Family>(model::drift_of(source_), settings_);
}

std::shared_ptr<const Compiled> Family::rebuilt(const Settings& changes) const {
    const std::lock_guard guard(mutex_);
    for (const auto& [known, compiled] : recent_) {
        if (known == changes) {
            return compiled;
        }
    }
    Settings all = changes;
    all.insert(settings_.begin(), settings_.end());
    recent_.emplace(recent_.begin(), changes, compile(*source_, all));
    recent_.resize(std::min(recent_.size(), most_recent_builds));
    return recent_.front().second;
}

const Family& Family::twin_for(const Options& options) const {
    if (!options.stochastic) {
        return *this;
    }
    const std::lock_guard guard(mutex_);
    if (!stochastic_) {
        stochastic_ = std::make_unique<const Family>(model::as_jump_process(source_), settings_);
    }
    return *stochastic_;
}

std::shared_ptr<const Compiled> Family::compiled_for(const Options& options) const {
    // A new build can make more names structural, so this repeats until the rest are plain.
    std::shared_ptr<const Compiled> compiled = base_;
    Settings built_in;
    if (!compiled) {
        compiled = rebuilt(built_in = options.set);
    }
    for (std::size_t before = built_in.size();; before = built_in.size()) {
        std::copy_if(options.set.begin(), options.set.end(),
                     std::inserter(built_in, built_in.end()),
                     [&](const auto& setting) { return !plain_slot(*compiled, setting); });
        if (built_in.size() == before) {
            return compiled;
        }
        compiled = rebuilt(built_in);
    }
}

std::pair<std::shared_ptr<const Compiled>, std::vector<double>>
Family::place(const Options& options) const {
    std::shared_ptr<const Compiled> compiled = compiled_for(options);
    std::vector<double> given(compiled->slots(), solve::never);
    for (const auto& setting : options.set) {
        if (const auto slot = plain_slot(*compiled, setting)) {
            given[*slot] = std::get<double>(setting.second.content);
        }
    }
    if (!std::isfinite(options.from.value_or(0)) || !std::isfinite(options.to.value_or(0))) {
        throw ModelError("the span must start and end at finite times");
    }
    given[compiled->from_slot()] = options.from.value_or(solve::never);
    given[compiled->to_slot()] =
        options.to.value_or(options.at.empty() ? solve::never : options.at.back());
    return {std::move(compiled), std::move(given)};
}

Instance Family::instantiate(const Options& options, bool needs_state) const {
    auto [compiled, given] = twin_for(options).place(options);
    Instance instance = instance_of(std::move(compiled), given, needs_state);
    instance.start_seeds = options.stochastic ? nullptr : start_seeds_;
    return instance;
}

Instance instance_of(std::shared_ptr<const Compiled> compiled, std::span<const double> given,
                     bool needs_state) {
    std::vector<double> values = compiled->complete(given);
    check_start(*compiled, given, values, needs_state);
    Instance instance{std::move(compiled), {}, {}, 0, {}, {given.begin(), given.end()}};
    const Compiled& layout = *instance.compiled;
    instance.from = values[layout.from_slot()];
    if (!std::isnan(values[layout.to_slot()])) {
        instance.to = values[layout.to_slot()];
    }
    const auto state = std::span(values).subspan(layout.state_slot(), layout.problem().size());
    instance.state.assign(state.begin(), state.end());
    values.resize(layout.state_slot());
    instance.inputs = std::move(values);
    model::check_span(instance.system(), instance.inputs, instance.from, instance.to);
    check_delays(instance);
    check_counts(instance);
    return instance;
}

} // namespace odewire::run
