#include "fit/objective/problem.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "text/number.hpp"

namespace odewire::fit {

Vector values_at(const Problem& problem, std::span<const double> point) {
    if (point.size() != problem.parameters.size()) {
        throw ModelError(fmt::format("the point has {} numbers, but there are {} parameters",
                                     point.size(), problem.parameters.size()));
    }
    Vector values;
    for (const Parameter& parameter : problem.parameters) {
        const double scaled = point[values.size()];
        if (std::isnan(scaled)) {
            throw ModelError(fmt::format("the point has no number for '{}'", parameter.name));
        }
        // A stated value must survive its logarithm, since it may sit exactly on a threshold.
        const std::array stated{parameter.start, parameter.low, parameter.high};
        const auto same = std::ranges::find_if(
            stated, [&](double value) { return to_scale(parameter.scale, value) == scaled; });
        values.push_back(same != stated.end() ? *same : from_scale(parameter.scale, scaled));
    }
    return values;
}

Vector point_of(const Problem& problem, const Vector& values) {
    Vector point;
    for (const Parameter& parameter : problem.parameters) {
        point.push_back(to_scale(parameter.scale, values[point.size()]));
    }
    return point;
}

void check_can_fit(const Problem& problem) {
    std::size_t from_data = 0;
    for (const Parameter& parameter : problem.parameters) {
        // Tables state a value at its bound to fewer digits than the bound, or to more.
        const double slack = 1e-9 * std::abs(parameter.start);
        if (parameter.start + slack < parameter.low || parameter.start - slack > parameter.high) {
            throw ModelError(fmt::format(
                "'{}' starts at {}, outside its bounds {}:{}; change its value or the bounds",
                parameter.name, text::shortest(parameter.start), text::shortest(parameter.low),
                text::shortest(parameter.high)));
        }
        from_data += parameter.prior && parameter.prior->family != Prior::Family::uniform ? 0 : 1;
    }
    if (problem.parameters.empty()) {
        throw ModelError("the problem has no parameter to estimate");
    }
    if (const std::size_t count = problem.measurements.size(); from_data > count) {
        throw ModelError(fmt::format("there are more parameters than data: {} to estimate, from {} "
                                     "measurement{}",
                                     from_data, count, count == 1 ? "" : "s"));
    }
}

void complete(Problem& problem) {
    for (Period& period : problem.periods) {
        std::stable_sort(period.measurements.begin(), period.measurements.end(),
                         [&](std::size_t a, std::size_t b) {
                             return problem.measurements[a].time < problem.measurements[b].time;
                         });
        std::set<std::uint32_t> directions;
        if (period.before) {
            const Period& before = problem.periods[*period.before];
            directions.insert(before.directions.begin(), before.directions.end());
            period.depth = before.depth + 1;
        }
        for (const Formulas::Partial& partial : period.start.partials()) {
            if (partial.by.bank == parameter_bank) {
                directions.insert(partial.by.index);
            }
        }
        period.directions.assign(directions.begin(), directions.end());
    }
}

} // namespace odewire::fit
