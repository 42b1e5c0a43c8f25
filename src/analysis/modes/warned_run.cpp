#include "analysis/modes/warned_run.hpp"

#include "analysis/modes/stability.hpp"
#include "run/collect.hpp"

namespace odewire::analysis {

Result simulate(const run::Family& family, const Options& options) {
    std::vector<std::string> warnings;
    if (const auto found = unstable_step(family, options)) {
        warnings.push_back(found->warning);
    }
    return run::collect(family.instantiate(options), options, std::move(warnings));
}

Stats stream(const run::Family& family, const Options& options, const Observer& observer) {
    if (const auto found = observer.warning ? unstable_step(family, options) : std::nullopt) {
        observer.warning(found->warning);
    }
    return run::stream(family.instantiate(options), options, observer);
}

} // namespace odewire::analysis
