// The answers of odewire/dynamics.hpp, as the data classes of `odewire._records`.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include "answers.hpp"

namespace odewire::python {

template <> nb::object Plain<Range>::of(const Range& item) {
    return Record().add("name", item.name).add("low", item.low).add("high", item.high).as("Range");
}

template <> nb::object Plain<Equilibria>::of(const Equilibria& item) {
    return with_report(item)
        .add("equilibria", item.equilibria)
        .add("complete", item.complete)
        .add("reason", item.reason)
        .add("notes", item.notes)
        .as("Equilibria");
}

namespace {

nb::object special_record(const Bifurcation::Special& item,
                          const std::vector<std::string>& columns) {
    return Record()
        .add("kind", std::string(to_string(item.kind)))
        .add("at", item.point.at)
        .add("values", by_name(columns, item.point.values))
        .add("period", item.point.period)
        .add("least", by_name(columns, item.point.least))
        .add("greatest", by_name(columns, item.point.greatest))
        .add("supercritical", item.supercritical)
        .as("SpecialPoint");
}

/// With an array along the branch for each figure of its points.
nb::object branch_record(const Bifurcation::Branch& item, const std::vector<std::string>& columns) {
    using Point = Bifurcation::Point;
    const auto along = [&](auto figure) {
        std::vector<double> values;
        values.reserve(item.points.size());
        for (const Point& point : item.points) {
            values.push_back(std::invoke(figure, point));
        }
        return values;
    };
    const auto each_column = [&](std::vector<double> Point::*part) {
        std::vector<std::vector<double>> arrays;
        for (std::size_t k = 0; k < (item.points[0].*part).size(); ++k) {
            arrays.push_back(along([&](const Point& point) { return (point.*part)[k]; }));
        }
        return by_name(columns, arrays);
    };
    return Record()
        .add("cycles", item.cycles)
        .add("at", along(&Point::at))
        .add("stable", plain(along(&Point::stable)).attr("astype")("bool"))
        .add("values", each_column(&Point::values))
        .add("period", along(&Point::period))
        .add("least", each_column(&Point::least))
        .add("greatest", each_column(&Point::greatest))
        .add("ends", nb::object(nb::make_tuple(item.first_end, item.last_end)))
        .as("Branch");
}

nb::object matrix_array(const StateSpace::Matrix& rows, std::size_t columns) {
    std::vector<double> values;
    for (const std::vector<double>& row : rows) {
        values.insert(values.end(), row.begin(), row.end());
    }
    return plain(values).attr("reshape")(rows.size(), columns);
}

nb::object complex_array(const std::vector<std::complex<double>>& values) {
    return nb::module_::import_("numpy").attr("array")(plain(values), "complex");
}

} // namespace

template <> nb::object Plain<Bifurcation>::of(const Bifurcation& item) {
    nb::list special;
    nb::list branches;
    for (const Bifurcation::Special& point : item.special) {
        special.append(special_record(point, item.columns));
    }
    for (const Bifurcation::Branch& branch : item.branches) {
        branches.append(branch_record(branch, item.columns));
    }
    return with_report(item)
        .add("_figure", item.figure())
        .add("vary", item.vary)
        .add("special", nb::object(special))
        .add("branches", nb::object(branches))
        .add("notes", item.notes)
        .as("Bifurcation");
}

template <> nb::object Plain<Cycle>::of(const Cycle& item) {
    return with_report(item)
        .add("_figure", item.picture)
        .add("period", item.period)
        .add("multipliers", complex_array(item.multipliers))
        .add("stable", item.stable)
        .add("verdict", item.verdict)
        .add("values", by_name(item.variables, item.values))
        .add("time", item.time)
        .add("forcing_period", item.forcing_period > 0 ? plain(item.forcing_period) : nb::none())
        .add("least", by_name(item.columns, item.least))
        .add("greatest", by_name(item.columns, item.greatest))
        .add("notes", item.notes)
        .as("Cycle");
}

template <> nb::object Plain<StateSpace::Transfer>::of(const StateSpace::Transfer& item) {
    return Record()
        .add("input", item.input)
        .add("output", item.output)
        .add("zeros", item.zeros ? complex_array(*item.zeros) : nb::none())
        .add("gain", item.gain)
        .add("response", complex_array(item.response))
        .as("Transfer");
}

template <> nb::object Plain<StateSpace>::of(const StateSpace& item) {
    return with_report(item)
        .add("_figure", item.figure())
        .add("variables", item.variables)
        .add("inputs", item.inputs)
        .add("outputs", item.outputs)
        .add("A", matrix_array(item.a, item.variables.size()))
        .add("B", matrix_array(item.b, item.inputs.size()))
        .add("C", matrix_array(item.c, item.variables.size()))
        .add("D", matrix_array(item.d, item.inputs.size()))
        .add("time", item.time)
        .add("state", item.state)
        .add("input_values", item.input_values)
        .add("output_values", item.output_values)
        .add("modes", item.poles)
        .add("transfers", item.transfers)
        .add("frequencies", item.frequencies)
        .add("notes", item.notes)
        .as("StateSpace");
}

template <> nb::object Plain<Portrait>::of(const Portrait& item) {
    return with_report(item)
        .add("_figure", item.picture)
        .add("x", item.x)
        .add("y", item.y)
        .add("equilibria", item.equilibria)
        .add("notes", item.notes)
        .as("Portrait");
}

void bind_dynamics(nb::module_& module) {
    module.def("steady_all", [](nb::handle box, const Model& model, const nb::dict& given) {
        const std::vector<Range> within = to_ranges(box);
        return plain(with_options(
            given, [&](const Options& options) { return model.steady_all(within, options); }));
    });
    module.def("bifurcation", [](nb::handle vary, nb::handle box, bool cycles, const Model& model,
                                 const nb::dict& given) {
        const BifurcationOptions how{to_ranges(vary).at(0), to_ranges(box), cycles};
        return plain(with_options(
            given, [&](const Options& options) { return model.bifurcation(how, options); }));
    });
    module.def(
        "cycle",
        [](std::optional<double> period, const Model& model, const nb::dict& given) {
            return plain(with_options(
                given, [&](const Options& options) { return model.cycle(options, period); }));
        },
        nb::arg().none(), nb::arg(), nb::arg());
    module.def("linearize", [](nb::handle inputs, nb::handle outputs, bool steady,
                               const Model& model, const nb::dict& given) {
        const LinearizeOptions how{to_strings(inputs), to_strings(outputs), steady};
        return plain(with_options(
            given, [&](const Options& options) { return model.linearize(how, options); }));
    });
    module.def("phase",
               [](nb::handle names, nb::handle box, const Model& model, const nb::dict& given) {
                   const std::vector<std::string> axes = to_strings(names);
                   const std::vector<Range> within = to_ranges(box);
                   return plain(with_options(given, [&](const Options& options) {
                       return model.phase(axes, within, options);
                   }));
               });
}

} // namespace odewire::python
