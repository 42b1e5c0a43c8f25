#include <algorithm>
#include <map>
#include <optional>

#include <fmt/format.h>

#include "sweep/statistics.hpp"
#include "sweep/tally.hpp"

namespace odewire {

struct SweepCollector::State {
    Sweep sweep;
    std::optional<sweep::Statistics> statistics;
    std::map<std::size_t, SweepResult> stretches; // Of consecutive runs, by the first.
};

SweepCollector::SweepCollector(const Sweep& sweep) : state_(new State{sweep, {}, {}}) {
    if (sweep.options().has_statistics()) {
        state_->statistics.emplace(sweep.plan(), sweep::Measures::asked_for(sweep.plan()));
    }
}

SweepCollector::SweepCollector(SweepCollector&&) noexcept = default;
SweepCollector& SweepCollector::operator=(SweepCollector&&) noexcept = default;
SweepCollector::~SweepCollector() = default;

void SweepCollector::add(const SweepResult& batch) {
    if (batch.names != state_->sweep.names() || batch.runs.first > batch.runs.last ||
        batch.runs.last > state_->sweep.runs().last) {
        throw ModelError("this batch of runs belongs to another sweep");
    }
    if (batch.runs.size() == 0) {
        return;
    }
    auto& stretches = state_->stretches;
    const auto after = stretches.lower_bound(batch.runs.last);
    SweepResult* before = after == stretches.begin() ? nullptr : &std::prev(after)->second;
    if (before != nullptr && before->runs.last > batch.runs.first) {
        throw ModelError(
            fmt::format("run {} was added twice", std::max(batch.runs.first, before->runs.first)));
    }
    if (before == nullptr || before->runs.last < batch.runs.first) {
        before = &stretches[batch.runs.first];
        before->runs = {batch.runs.first, batch.runs.first};
    }
    if (state_->statistics) {
        state_->statistics->add(batch);
        sweep::append_notes(*before, batch);
    } else {
        sweep::append(*before, batch);
    }
}

SweepResult SweepCollector::result() const {
    SweepResult whole{.names = state_->sweep.names()};
    if (!state_->stretches.empty()) {
        whole.runs.first = whole.runs.last = state_->stretches.begin()->first;
    }
    for (const auto& [first, stretch] : state_->stretches) {
        if (first != whole.runs.last) {
            throw ModelError(fmt::format("runs {} to {} are missing", whole.runs.last, first - 1));
        }
        sweep::append(whole, stretch);
    }
    sweep::summarise(whole);
    if (state_->statistics) {
        state_->statistics->write(whole);
    }
    return whole;
}

} // namespace odewire
