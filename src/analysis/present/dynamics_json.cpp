// The answers of odewire/dynamics.hpp for a program.
#include "analysis/present/json.hpp"
#include "odewire/dynamics.hpp"

namespace odewire {
namespace analysis {
namespace {

Json with_equilibria(Json object, const Equilibria& all) {
    return object.add("equilibria", array_of(all.equilibria, steady_json))
        .add("complete", all.complete)
        .add("reason", all.complete ? Json() : Json(all.reason));
}

Json with_point(Json object, const Bifurcation::Point& point,
                const std::vector<std::string>& columns) {
    object.add("at", point.at).add("values", by_name(columns, point.values));
    if (point.period > 0) {
        object.add("period", point.period);
    }
    if (!point.least.empty()) {
        object.add("min", by_name(columns, point.least))
            .add("max", by_name(columns, point.greatest));
    }
    return object;
}

Json rows_json(const StateSpace::Matrix& matrix) {
    return array_of(matrix, [](const Vector& row) { return Json::array(row); });
}

Json range_json(const Range& range) {
    return Json::array().add(range.low).add(range.high);
}

} // namespace
} // namespace analysis

using namespace analysis;

std::string Equilibria::json() const {
    return with_equilibria(Json::object(), *this).add("notes", Json::array(notes)).text();
}

std::string Bifurcation::json() const {
    const auto special_json = [&](const Special& item) {
        Json object =
            with_point(Json::object().add("kind", to_string(item.kind)), item.point, columns);
        if (item.kind == Kind::hopf) {
            object.add("supercritical", item.supercritical ? Json(*item.supercritical) : Json());
        }
        return object;
    };
    const auto point_json = [&](const Point& point) {
        return with_point(Json::object(), point, columns).add("stable", point.stable);
    };
    const auto branch_json = [&](const Branch& branch) {
        return Json::object()
            .add("kind", branch.cycles ? "cycles" : "equilibria")
            .add("ends", Json::array().add(branch.first_end).add(branch.last_end))
            .add("points", array_of(branch.points, point_json));
    };
    return Json::object()
        .add("vary", vary.name)
        .add("range", range_json(vary))
        .add("special", array_of(special, special_json))
        .add("branches", array_of(branches, branch_json))
        .add("notes", Json::array(notes))
        .text();
}

std::string Cycle::json() const {
    return Json::object()
        .add("period", period)
        .add("multipliers", array_of(multipliers, complex_json))
        .add("stable", stable)
        .add("verdict", verdict)
        .add("values", by_name(variables, values))
        .add("time", time)
        .add("forcing_period", forcing_period > 0 ? Json(forcing_period) : Json())
        .add("min", by_name(columns, least))
        .add("max", by_name(columns, greatest))
        .add("notes", Json::array(notes))
        .text();
}

std::string StateSpace::json() const {
    const auto transfer_json = [](const Transfer& transfer) {
        return Json::object()
            .add("input", transfer.input)
            .add("output", transfer.output)
            .add("zeros", transfer.zeros ? array_of(*transfer.zeros, complex_json) : Json())
            .add("gain", transfer.gain);
    };
    return Json::object()
        .add("variables", Json::array(variables))
        .add("inputs", Json::array(inputs))
        .add("outputs", Json::array(outputs))
        .add("A", rows_json(a))
        .add("B", rows_json(b))
        .add("C", rows_json(c))
        .add("D", rows_json(d))
        .add("time", time)
        .add("state", by_name(variables, state))
        .add("input_values", by_name(inputs, input_values))
        .add("output_values", by_name(outputs, output_values))
        .add("poles", array_of(poles, mode_json))
        .add("transfers", array_of(transfers, transfer_json))
        .add("notes", Json::array(notes))
        .text();
}

std::string Portrait::json() const {
    std::vector<std::string> all = equilibria.notes;
    all.insert(all.end(), notes.begin(), notes.end());
    return with_equilibria(Json::object(), equilibria)
        .add("axes", Json::array().add(x.name).add(y.name))
        .add("within", Json::object().add(x.name, range_json(x)).add(y.name, range_json(y)))
        .add("notes", Json::array(all))
        .text();
}

} // namespace odewire
