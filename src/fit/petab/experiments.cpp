#include "fit/petab/experiments.hpp"

#include <fmt/format.h>

#include "fit/petab/math.hpp"

namespace odewire::fit::petab {

Experiments::Experiments(const Part& part, int version) : version_(version) {
    if (version == 1) {
        for (const auto& [id, row] : index_by(part.conditions, "conditionId")) {
            conditions_[id] = {row};
        }
        return;
    }
    for (const Row& row : part.conditions) {
        conditions_[row.required("conditionId")].push_back(&row);
    }
    std::map<std::string, std::map<double, std::vector<std::string>>> timetables{{"", {}}};
    for (const Row& row : part.experiments) {
        const double time = row.number("time");
        if (time == infinity) {
            row.refuse("time", "a period starts at a finite time, or at -inf");
        }
        auto& conditions = timetables[row.required("experimentId")][time];
        if (!row["conditionId"].empty()) {
            conditions.push_back(condition_in(row, "conditionId"));
        }
    }
    for (auto& [id, timetable] : timetables) {
        if (timetable.empty() || timetable.rbegin()->first == -infinity) {
            timetable[0];
        }
        Experiment& experiment = experiments_[id] = {id, {}};
        for (auto& [time, conditions] : timetable) {
            experiment.phases.push_back({time, std::move(conditions)});
        }
    }
}

std::string Experiments::condition_in(const Row& row, std::string_view column) const {
    std::string id = row.required(column);
    if (!conditions_.contains(id)) {
        row.refuse(column, "there is no such condition" + hint_among(id, conditions_));
    }
    return id;
}

const Experiment& Experiments::of(const Row& measurement) {
    if (version_ == 2) {
        const std::string_view id = measurement["experimentId"];
        const auto found = experiments_.find(id);
        if (found == experiments_.end()) {
            measurement.refuse("experimentId",
                               "there is no such experiment" + hint_among(id, experiments_));
        }
        return found->second;
    }
    std::string name = condition_in(measurement, "simulationConditionId");
    std::vector<Phase> phases{{0, {name}}};
    if (!measurement["preequilibrationConditionId"].empty()) {
        const std::string before = condition_in(measurement, "preequilibrationConditionId");
        phases.insert(phases.begin(), {-infinity, {before}});
        name += " after " + before;
    }
    return experiments_.emplace(name, Experiment{name, std::move(phases)}).first->second;
}

Values Experiments::changes(const Phase& phase, Entities& entities) const {
    Values all;
    const auto add = [&](const Row& row, const std::string& target, std::string_view column) {
        const graph::Id value = parse_formula(
            entities.graph(), row.required(column),
            [&](const std::string& id) { return entities.value(id); }, row, column);
        if (!all.emplace(entities.symbol(target), value).second) {
            throw ModelError(fmt::format("{}: '{}' is set twice at one time", row.place(), target));
        }
    };
    for (const std::string& id : phase.conditions) {
        for (const Row* row : conditions_.find(id)->second) {
            for (const auto& [target, column] : targets_in(*row, version_)) {
                add(*row, target, column);
            }
        }
    }
    return all;
}

} // namespace odewire::fit::petab
