// The same results for a program.
#include "analysis/present/json.hpp"

#include "analysis/modes/spectrum.hpp"

namespace odewire {
namespace analysis {
namespace {

Json weights_json(const std::vector<Weight>& weights) {
    Json object = Json::object();
    for (const Weight& weight : weights) {
        object.add(weight.variable, weight.value);
    }
    return object;
}

Json law_json(const ConservationLaw& law) {
    return Json::object()
        .add("formula", law.formula)
        .add("weights", weights_json(law.weights))
        .add("total", law.total);
}

/// Null for a model that is too large for dense rows.
Json jacobian_rows(const Analysis& analysis) {
    const std::size_t n = analysis.variables.size();
    Json rows = n <= largest_dense_block ? Json::array() : Json();
    auto entry = analysis.jacobian.begin();
    for (std::size_t i = 0; i < n && n <= largest_dense_block; ++i) {
        Vector row(n);
        for (; entry != analysis.jacobian.end() && entry->row == i; ++entry) {
            row[entry->column] = entry->value;
        }
        rows.add(Json::array(row));
    }
    return rows;
}

Json derivative_json(const Analysis::Derivative& entry) {
    Json object =
        Json::object().add("row", entry.row).add("column", entry.column).add("value", entry.value);
    return entry.formula.empty() ? object : object.add("formula", entry.formula);
}

Json sample_json(const Analysis::Sample& sample) {
    return Json::object()
        .add("time", sample.time)
        .add("stiffness_ratio", sample.stiffness_ratio)
        .add("euler_step_limit", sample.euler_step_limit)
        .add("fastest_time_constant", sample.fastest_time_constant)
        .add("slowest_time_constant", sample.slowest_time_constant);
}

Json eigenpair_json(const ClosedForm::Eigenpair& pair) {
    return complex_json(pair.eigenvalue)
        .add("vector", array_of(pair.vector, complex_json))
        .add("coefficient", complex_json(pair.coefficient))
        .add("generalized", pair.generalized);
}

Json with_costs(Json row, const Stats& stats) {
    return row.add("steps", stats.steps)
        .add("rejected", stats.rejected)
        .add("rate_evaluations", stats.rate_evaluations)
        .add("jacobians", stats.jacobians)
        .add("factorizations", stats.factorizations)
        .add("solve_seconds", stats.solve_seconds);
}

const char* reference_name(bool closed_form) {
    return closed_form ? "closed form" : "tight solve";
}

} // namespace

Json mode_json(const Mode& mode) {
    return complex_json(mode.eigenvalue)
        .add("time_constant", mode.time_constant)
        .add("kind", to_string(mode.kind));
}

Json steady_json(const SteadyState& rest) {
    return Json::object()
        .add("values", by_name(rest.variables, rest.values))
        .add("outputs",
             rest.outputs.empty() ? Json::object() : by_name(rest.outputs, rest.output_values))
        .add("sensitivities", rest.sensitivities.empty()
                                  ? Json::object()
                                  : by_name(rest.sensitivities, rest.sensitivity_values))
        .add("stable", rest.stable)
        .add("kind", rest.kind())
        .add("verdict", rest.verdict)
        .add("eigenvalues", array_of(rest.modes, mode_json))
        .add("estimated", rest.estimated)
        .add("conserved", rest.conserved.size())
        .add("conservation_laws", array_of(rest.conserved, law_json))
        .add("integrated", rest.integrated)
        .add("settles_at", by_name(rest.variables, rest.settles_at))
        .add("notes", Json::array(rest.notes));
}

} // namespace analysis

using namespace analysis;

std::string Analysis::json() const {
    Json object = Json::object();
    object.add("variables", Json::array(variables))
        .add("time", time)
        .add("state", Json::array(state))
        .add("jacobian", jacobian_rows(*this))
        .add("jacobian_entries", array_of(jacobian, derivative_json))
        .add("eigenvalues", array_of(modes, mode_json))
        .add("estimated", estimated)
        .add("conserved", conserved.size())
        .add("conservation_laws", array_of(conserved, law_json))
        .add("fastest", weights_json(fastest))
        .add("slowest", weights_json(slowest))
        .add("stiffness_ratio", stiffness_ratio)
        .add("euler_step_limit", euler_step_limit)
        .add("stiff", stiff)
        .add("recommended", to_string(recommended))
        .add("verdict", verdict)
        .add("notes", Json::array(notes));
    if (!along.empty()) {
        object.add("along", array_of(along, sample_json));
    }
    return object.text();
}

std::string ClosedForm::json() const {
    return Json::object()
        .add("variables", Json::array(variables))
        .add("solution", by_name(variables, solution))
        .add("eigenvalues", array_of(eigenpairs, eigenpair_json))
        .add("cancellation", cancellation)
        .add("linearized_about", by_name(variables, linearized_about))
        .text();
}

std::string SteadyState::json() const {
    return steady_json(*this).text();
}

std::string Convergence::json() const {
    const auto row_json = [](const Row& row) {
        return with_costs(
            Json::object().add("step", row.step).add("error", row.error).add("order", row.order),
            row.stats);
    };
    return Json::object()
        .add("method", to_string(method))
        .add("reference", reference_name(closed_form))
        .add("rows", array_of(rows, row_json))
        .add("notes", Json::array(notes))
        .text();
}

std::string Comparison::json() const {
    const auto row_json = [](const Row& row) {
        return with_costs(Json::object().add("name", to_string(row.method)).add("error", row.error),
                          row.stats)
            .add("failure", row.failure.empty() ? Json() : Json(row.failure));
    };
    return Json::object()
        .add("reference", reference_name(closed_form))
        .add("methods", array_of(rows, row_json))
        .add("notes", Json::array(notes))
        .text();
}

} // namespace odewire
