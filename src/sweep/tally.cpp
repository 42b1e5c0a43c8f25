#include "sweep/tally.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "run/run.hpp"

namespace odewire::sweep {
namespace {

constexpr std::size_t most_warnings = 5;

template <class Item> void add_if_new(std::vector<Item>& items, const Item& item) {
    if (std::find(items.begin(), items.end(), item) == items.end()) {
        items.push_back(item);
    }
}

std::string summary_of(const RunWarning& warning, std::size_t runs) {
    return fmt::format("{} of {} runs gave a warning of this kind. The first is {}", warning.count,
                       runs, warning.first);
}

} // namespace

void add_stats(Stats& total, const Stats& part) {
    total.steps += part.steps;
    total.rejected += part.rejected;
    total.rate_evaluations += part.rate_evaluations;
    total.firings += part.firings;
    total.jacobians += part.jacobians;
    total.factorizations += part.factorizations;
    total.method_switches += part.method_switches;
    for (const Method method : part.methods) {
        add_if_new(total.methods, method);
    }
    if (total.backend.empty()) {
        total.backend = part.backend;
    }
    total.build_seconds = std::max(total.build_seconds, part.build_seconds);
    total.solve_seconds += part.solve_seconds;
}

void add_run_warnings(std::vector<RunWarning>& total, const std::vector<RunWarning>& next) {
    for (const RunWarning& warning : next) {
        const auto known = std::find_if(total.begin(), total.end(), [&](const RunWarning& kind) {
            return kind.topic == warning.topic;
        });
        if (known == total.end()) {
            total.push_back(warning);
        } else {
            known->count += warning.count;
        }
    }
}

void summarise(SweepResult& result) {
    for (const RunWarning& warning : result.run_warnings) {
        result.warnings.push_back(summary_of(warning, result.runs.size()));
    }
}

std::size_t numbers_in(const std::vector<RunEvent>& events) {
    return events.empty() ? 0 : events.size() * run::numbers_in(events[0].event);
}

void append_notes(SweepResult& whole, const SweepResult& next) {
    if (numbers_in(whole.events) + numbers_in(next.events) > run::most_numbers_kept) {
        throw SolveError(
            "the sweep's events have outgrown 2 GB; ask for fewer columns, or stream them", 0);
    }
    whole.events.insert(whole.events.end(), next.events.begin(), next.events.end());
    whole.runs.last = next.runs.last;
    whole.failures.insert(whole.failures.end(), next.failures.begin(), next.failures.end());
    for (const std::string& warning : next.warnings) {
        const auto is_its_summary = [&](const RunWarning& kind) {
            return warning == summary_of(kind, next.runs.size());
        };
        if (whole.warnings.size() < most_warnings &&
            std::none_of(next.run_warnings.begin(), next.run_warnings.end(), is_its_summary)) {
            add_if_new(whole.warnings, warning);
        }
    }
    add_run_warnings(whole.run_warnings, next.run_warnings);
    add_stats(whole.stats, next.stats);
}

void append(SweepResult& whole, const SweepResult& next) {
    if (whole.values.size() + next.values.size() > run::most_numbers_kept) {
        throw SolveError("the sweep's rows have outgrown 2 GB; ask for fewer, or stream them", 0);
    }
    append_notes(whole, next);
    whole.values.insert(whole.values.end(), next.values.begin(), next.values.end());
}

} // namespace odewire::sweep
