// The analyses, whose answers become the data classes of `odewire._records`.
#include <nanobind/stl/string.h>

#include "answers.hpp"
#include "arrays.hpp"
#include "odewire/verify.hpp"

namespace odewire::python {
namespace {

nb::object by_variable(const std::vector<Weight>& weights) {
    nb::dict named;
    for (const Weight& weight : weights) {
        named[plain(weight.variable)] = weight.value;
    }
    return named;
}

} // namespace

template <> nb::object Plain<Mode>::of(const Mode& item) {
    return Record()
        .add("eigenvalue", item.eigenvalue)
        .add("kind", std::string(to_string(item.kind)))
        .add("time_constant", item.time_constant)
        .as("Mode");
}

template <> nb::object Plain<ConservationLaw>::of(const ConservationLaw& item) {
    Record record;
    record.add("weights", by_variable(item.weights)).add("formula", item.formula);
    return record.add("total", item.total).as("ConservationLaw");
}

template <> nb::object Plain<Analysis::Derivative>::of(const Analysis::Derivative& item) {
    Record record;
    record.add("row", item.row).add("column", item.column).add("value", item.value);
    return record.add("formula", item.formula).as("Derivative");
}

template <> nb::object Plain<Analysis::Sample>::of(const Analysis::Sample& item) {
    return Record()
        .add("time", item.time)
        .add("stiffness_ratio", item.stiffness_ratio)
        .add("euler_step_limit", item.euler_step_limit)
        .add("fastest_time_constant", item.fastest_time_constant)
        .add("slowest_time_constant", item.slowest_time_constant)
        .as("Sample");
}

template <> nb::object Plain<Analysis>::of(const Analysis& item) {
    return with_report(item)
        .add("_figure", item.figure())
        .add("variables", item.variables)
        .add("time", item.time)
        .add("state", item.state)
        .add("derivatives", item.jacobian)
        .add("modes", item.modes)
        .add("estimated", item.estimated)
        .add("conserved", item.conserved)
        .add("fastest", by_variable(item.fastest))
        .add("slowest", by_variable(item.slowest))
        .add("stiffness_ratio", item.stiffness_ratio)
        .add("euler_step_limit", item.euler_step_limit)
        .add("stiff", item.stiff)
        .add("recommended", item.recommended)
        .add("verdict", item.verdict)
        .add("notes", item.notes)
        .add("along", item.along)
        .as("Analysis");
}

template <> nb::object Plain<ClosedForm::Term>::of(const ClosedForm::Term& item) {
    Record record;
    record.add("power", item.power).add("rate", item.rate).add("frequency", item.frequency);
    return record.add("cosine", item.cosine).add("sine", item.sine).as("Term");
}

template <> nb::object Plain<ClosedForm::Eigenpair>::of(const ClosedForm::Eigenpair& item) {
    return Record()
        .add("eigenvalue", item.eigenvalue)
        .add("vector", item.vector)
        .add("coefficient", item.coefficient)
        .add("generalized", item.generalized)
        .as("Eigenpair");
}

template <> nb::object Plain<ClosedForm>::of(const ClosedForm& item) {
    return with_report(item)
        .add("variables", item.variables)
        .add("start", item.start)
        .add("eigenpairs", item.eigenpairs)
        .add("terms", by_name(item.variables, item.terms))
        .add("solution", by_name(item.variables, item.solution))
        .add("cancellation", item.cancellation)
        .add("linearized_about", by_name(item.variables, item.linearized_about))
        .as("ClosedForm");
}

template <> nb::object Plain<SteadyState>::of(const SteadyState& item) {
    return with_report(item)
        .add("values", by_name(item.variables, item.values))
        .add("stable", item.stable)
        .add("kind", item.kind())
        .add("constrained", item.constrained)
        .add("verdict", item.verdict)
        .add("modes", item.modes)
        .add("estimated", item.estimated)
        .add("conserved", item.conserved)
        .add("integrated", item.integrated)
        .add("outputs", by_name(item.outputs, item.output_values))
        .add("sensitivities", by_name(item.sensitivities, item.sensitivity_values))
        .add("settles_at", by_name(item.variables, item.settles_at))
        .add("notes", item.notes)
        .as("SteadyState");
}

template <> nb::object Plain<Convergence::Row>::of(const Convergence::Row& item) {
    Record record;
    record.add("step", item.step).add("error", item.error).add("order", item.order);
    return record.add("stats", item.stats).as("StepError");
}

template <> nb::object Plain<Convergence>::of(const Convergence& item) {
    return with_report(item)
        .add("_figure", item.figure())
        .add("method", item.method)
        .add("closed_form", item.closed_form)
        .add("rows", item.rows)
        .add("notes", item.notes)
        .as("Convergence");
}

template <> nb::object Plain<Comparison::Row>::of(const Comparison::Row& item) {
    Record record;
    record.add("method", item.method).add("error", item.error).add("stats", item.stats);
    return record.add("failure", item.failure).as("MethodError");
}

template <> nb::object Plain<Comparison>::of(const Comparison& item) {
    return with_report(item)
        .add("_figure", item.picture)
        .add("closed_form", item.closed_form)
        .add("rows", item.rows)
        .add("notes", item.notes)
        .as("Comparison");
}

template <> nb::object Plain<Verification::Column>::of(const Verification::Column& item) {
    return Record()
        .add("name", item.name)
        .add("error", item.error)
        .add("digits", item.digits)
        .add("final_digits", item.final_digits)
        .add("lost_from", item.lost_from)
        .as("ColumnError");
}

template <> nb::object Plain<Verification>::of(const Verification& item) {
    return Record()
        .add("report", item.report())
        .add("columns", item.columns)
        .add("reference_rtol", item.reference_rtol)
        .add("chaotic", item.chaotic)
        .add("notes", item.notes)
        .add("stats", item.stats)
        .add("reference_method", item.reference_method)
        .add("independent", item.independent)
        .as("Verification");
}

namespace {

template <class Answer>
void def_question(nb::module_& module, const char* name,
                  Answer (Model::*ask)(const Options&) const) {
    module.def(name, [ask](const Model& model, const nb::dict& given) {
        return plain(
            with_options(given, [&](const Options& options) { return (model.*ask)(options); }));
    });
}

/// A row for each time, from the terms of each variable.
nb::object closed_form_at(nb::handle terms, double start, const Numbers& times) {
    ClosedForm form{.start = start};
    for (const nb::handle sum : terms) {
        form.variables.emplace_back();
        form.terms.emplace_back();
        for (const nb::handle term : sum) {
            const auto field = [&](const char* name) { return nb::cast<double>(term.attr(name)); };
            form.terms.back().push_back({nb::cast<int>(term.attr("power")), field("rate"),
                                         field("frequency"), field("cosine"), field("sine")});
        }
    }
    std::vector<double> values;
    for (const double time : to_vector(times)) {
        const std::vector<double> row = form(time);
        values.insert(values.end(), row.begin(), row.end());
    }
    return to_array(std::move(values), {times.size(), form.terms.size()});
}

} // namespace

void bind_analysis(nb::module_& module) {
    def_question(module, "analyze", &Model::analyze);
    def_question(module, "analyze_along", &Model::analyze_along);
    def_question(module, "exact", &Model::exact);
    def_question(module, "exact_linearized", &Model::exact_linearized);
    def_question(module, "steady", &Model::steady);
    module.def("verify", [](const Model& model, const nb::dict& given) {
        return plain(
            with_options(given, [&](const Options& options) { return model.verify(options); }));
    });
    module.def("converge", [](std::size_t halvings, const Model& model, const nb::dict& given) {
        return plain(with_options(
            given, [&](const Options& options) { return model.converge(options, halvings); }));
    });
    module.def("compare", [](nb::handle names, const Model& model, const nb::dict& given) {
        std::vector<Method> methods;
        for (const std::string& name : to_strings(names)) {
            methods.push_back(parse_method(name));
        }
        return plain(with_options(
            given, [&](const Options& options) { return model.compare(methods, options); }));
    });
    module.def("closed_form_at", &closed_form_at);
}

} // namespace odewire::python
