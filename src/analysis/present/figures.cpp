// The same results as pictures.
#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "odewire/answers.hpp"

namespace odewire {
namespace {

Figure eigenvalue_plane(const std::vector<Mode>& modes) {
    Figure::Curve points{.style = Figure::Style::points};
    double reach = 0;
    for (const Mode& mode : modes) {
        points.x.push_back(mode.eigenvalue.real());
        points.y.push_back(mode.eigenvalue.imag());
        reach = std::max(reach, mode.eigenvalue.imag());
    }
    // Modes decay to the left of this line, and grow to its right.
    const double height = reach > 0 ? 1.2 * reach : 1;
    const Figure::Curve edge{"edge of stability", {0, 0}, {-height, height}, Figure::Style::dashed};
    return {.title = "Eigenvalues",
            .x = {"real part"},
            .panels = {{.y = {"imaginary part"}, .curves = {edge, points}}}};
}

} // namespace

Figure Analysis::figure() const {
    if (along.empty()) {
        return eigenvalue_plane(modes);
    }
    const auto curve = [&](const char* name, double Sample::*part) {
        Figure::Curve result{.name = name};
        for (const Sample& sample : along) {
            result.x.push_back(sample.time);
            result.y.push_back(sample.*part);
        }
        return result;
    };
    // Rows that crowd towards the start were spaced in log(time).
    const bool log = along.size() > 2 && along[1].time > 0 &&
                     along[along.size() / 2].time < 0.2 * along.back().time;
    return {.x = {time_name, log},
            .panels = {{.y = {"stiffness ratio", true},
                        .curves = {curve("stiffness ratio", &Sample::stiffness_ratio)}},
                       {.y = {"time constant", true},
                        .curves = {curve("slowest mode", &Sample::slowest_time_constant),
                                   curve("fastest mode", &Sample::fastest_time_constant)}}}};
}

Figure Convergence::figure() const {
    Figure::Curve errors{.name = std::string(to_string(method)),
                         .style = Figure::Style::line_and_points};
    const Row* anchor = nullptr;
    for (const Row& row : rows) {
        errors.x.push_back(row.step);
        errors.y.push_back(row.error);
        anchor = row.order > 0.5 && row.error > 1e-12 ? &row : anchor;
    }
    Figure::Panel panel{.y = {"error", true}, .curves = {errors}};
    if (anchor != nullptr) {
        const double order = std::round(anchor->order);
        Figure::Curve slope{.name = fmt::format("slope of order {}", order),
                            .style = Figure::Style::dashed};
        for (const double step : {rows.front().step, anchor->step}) {
            slope.x.push_back(step);
            slope.y.push_back(0.5 * anchor->error * std::pow(step / anchor->step, order));
        }
        panel.curves.push_back(slope);
    }
    return {.x = {"step", true}, .panels = {panel}};
}

} // namespace odewire
