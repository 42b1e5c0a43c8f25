#include "analysis/common/wander.hpp"

#include <algorithm>
#include <cmath>

#include "model/inputs.hpp"
#include "run/collect.hpp"
#include "run/compiled.hpp"

namespace odewire::analysis {

void visit_rows(const std::shared_ptr<const run::Compiled>& compiled, const Point& from,
                std::optional<double> to, const Options& options,
                const std::function<bool(const Point&)>& visit) {
    const std::vector<bool> is_assigned = model::assigned_inputs(compiled->system());
    std::vector<Index> assigned;
    for (Index k = 0; k < is_assigned.size(); ++k) {
        if (is_assigned[k]) {
            assigned.push_back(k);
        }
    }
    struct Enough {};
    Point point = from;
    const auto row = [&](std::span<const double> values) {
        const std::size_t n = point.state.size();
        point.time = values[0];
        std::copy_n(values.begin() + 1, n, point.state.begin());
        for (std::size_t k = 0; k < assigned.size(); ++k) {
            point.inputs[assigned[k]] = values[1 + n + k];
        }
        if (!visit(point)) {
            throw Enough{};
        }
    };
    try {
        run::stream({compiled, from.inputs, from.state, from.time, to}, options, {.row = row},
                    compiled->state_columns(assigned));
    } catch (const Enough&) {
        // The visitor has its answer.
    }
}

void wander(const std::shared_ptr<const run::Compiled>& compiled, const Point& from, double pace,
            std::size_t steps, const Options& options,
            const std::function<bool(const Point&)>& visit) {
    constexpr double horizon = 1e18;
    const double unit = 1 / (std::isnormal(pace) ? pace : std::copysign(1.0, pace));
    const Options each{.each_step = true,
                       .rtol = options.rtol,
                       // The span says nothing of the time scale here.
                       .limits = {.first = 1e-4 * std::abs(unit), .count = 10 * steps},
                       .progress = options.progress};
    visit_rows(compiled, from, from.time + horizon * unit, each,
               [&](const Point& point) { return visit(point) && steps-- > 0; });
}

} // namespace odewire::analysis
