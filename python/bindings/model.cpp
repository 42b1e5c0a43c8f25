// Components, models and results, which `odewire._component`, `_model` and `_result` wrap.
#include <nanobind/stl/string.h>

#include "arrays.hpp"
#include "convert.hpp"
#include "files.hpp"
#include "io/read_file.hpp"
#include "odewire/component.hpp"
#include "plot/plotter.hpp"

namespace odewire::python {
namespace {

/// The Python objects that wrap a component, or anything made of it, keep `function` alive.
auto calling(nb::handle function) {
    return [function](std::span<const double> arguments) {
        const WithGil gil;
        nb::list numbers;
        for (const double argument : arguments) {
            numbers.append(argument);
        }
        return nb::cast<double>(call_python(function, numbers));
    };
}

void bind_component(nb::module_& module) {
    using Text = const std::string&;
    nb::class_<Component> type(module, "Component");
    const auto def_text = [&](const char* name, Component& (Component::*add)(std::string_view)) {
        type.def(name, [add](Component& self, Text text) { (self.*add)(text); });
    };
    const auto def_value = [&](const char* name,
                               Component& (Component::*add)(std::string_view, const Value&)) {
        type.def(name, [add](Component& self, Text text, nb::handle value) {
            (self.*add)(text, to_value(value));
        });
    };
    def_value("rate", &Component::rate);
    def_value("add_rate", &Component::add_rate);
    def_value("initial", &Component::initial);
    def_value("history", &Component::history);
    def_value("guess", &Component::guess);
    def_text("noise", &Component::noise);
    def_text("unknown", &Component::unknown);
    def_value("define", &Component::define);
    def_value("input", &Component::input);
    def_value("output", &Component::output);
    def_value("global_", &Component::global);
    def_text("input", &Component::input);
    def_text("output", &Component::output);
    def_text("variable", &Component::variable);
    def_text("time", &Component::time);
    def_text("event", &Component::event);
    def_text("reaction", &Component::reaction);
    type.def(nb::init<std::string>())
        .def(nb::init<const Component&>())
        .def("component", [](const Component& self, Text name) { return self.component(name); })
        .def("table", [](Component& self, Text name, Text path) { self.table(name, path); })
        .def("table",
             [](Component& self, Text name, Text path, int interpolation) {
                 self.table(name, path, static_cast<Interpolation>(interpolation));
             })
        .def("array", [](Component& self, Text name, Text path) { self.array(name, path); })
        .def("tables", [](const Component& self) { return plain(self.tables()); })
        .def("port", [](Component& self, Text name, Text connector) { self.port(name, connector); })
        .def("connect", [](Component& self, nb::handle ports) { self.connect(to_strings(ports)); })
        .def("equation", [](Component& self, nb::handle left,
                            nb::handle right) { self.equation(to_value(left), to_value(right)); })
        .def("span", [](Component& self, nb::handle from,
                        nb::handle to) { self.span(to_value(from), to_value(to)); })
        .def("instance",
             [](Component& self, Text name, const Component& child, const nb::dict& ports) {
                 Component::Bindings bindings;
                 for (const auto [port, value] : ports) {
                     bindings.emplace_back(nb::cast<std::string>(port), to_value(value));
                 }
                 self.instance(name, child, bindings);
             })
        .def("function",
             [](Component& self, Text name, nb::handle arguments, nb::handle value) {
                 self.function(name, to_strings(arguments), to_value(value));
             })
        .def("callback", [](Component& self, Text name, std::size_t count,
                            nb::handle function) { self.function(name, count, calling(function)); })
        .def("statements", [](Component& self, nb::handle text, Text origin, const Files& files) {
            self.statements(to_bytes(text), origin, files);
        });
}

/// If the run ends early, its rows so far are added to `partial`.
Result simulate(const Model& model, const nb::dict& given, nb::list& partial) {
    try {
        return with_options(given, [&](const Options& options) { return model.simulate(options); });
    } catch (const SolveError& error) {
        if (error.partial()) {
            partial.append(Result(*error.partial()));
        }
        throw;
    }
}

/// With its warnings.
nb::tuple from_steady(const Model& model, const nb::dict& before) {
    std::vector<std::string> warnings;
    const Observer observer{.warning = [&](const std::string& text) { warnings.push_back(text); }};
    Model rested = with_options(
        before, [&](const Options& options) { return model.from_steady(options, observer); });
    return nb::make_tuple(std::move(rested), plain(warnings));
}

/// A row for each time.
nb::object result_at(const Result& result, const Numbers& times) {
    std::vector<double> values;
    for (const double time : to_vector(times)) {
        const std::vector<double> row = result(time);
        values.insert(values.end(), row.begin(), row.end());
    }
    return to_array(std::move(values), {times.size(), result.names().size() - 1});
}

void bind_result(nb::module_& module) {
    nb::class_<Result>(module, "Result")
        .def("names", [](const Result& self) { return plain(self.names()); })
        .def("events", [](const Result& self) { return plain(self.events()); })
        .def("warnings", [](const Result& self) { return plain(self.warnings()); })
        .def("stats", [](const Result& self) { return plain(self.stats()); })
        .def("at", &result_at)
        .def("values", [](const Result& self) {
            // Nothing in the library reads the rows again, so the array may be written to.
            return nb::ndarray<nb::numpy, double>(const_cast<double*>(self.values().data()),
                                                  {self.rows(), self.names().size()},
                                                  nb::find(self))
                .cast();
        });
    module.def("find_columns", [](const std::string& name, nb::handle names) {
        nb::list positions;
        for (const std::size_t position : find_columns(name, to_strings(names))) {
            positions.append(position);
        }
        return positions;
    });
    module.def("plot_rows",
               [](nb::handle names, const Numbers& values, nb::handle events, nb::handle options) {
                   const std::vector<std::string> header = to_strings(names);
                   drawing::Plotter plotter(header, to_plot_options(options));
                   for (std::size_t first = 0; first < values.size(); first += header.size()) {
                       plotter.add_row({values.data() + first, header.size()});
                   }
                   for (const nb::handle event : events) {
                       plotter.add_event(nb::cast<double>(event.attr("time")),
                                         nb::cast<std::string>(event.attr("trigger")),
                                         nb::cast<std::string>(event.attr("instance")));
                   }
                   return plain(plotter.figure());
               });
}

} // namespace

void bind_model(nb::module_& module) {
    nb::class_<Files>(module, "Files")
        .def(nb::init<const nb::dict&>())
        .def("contents", &Files::contents);
    module.def("read_file", [](const std::string& path) {
        const std::string bytes = io::read_file(path);
        return nb::bytes(bytes.data(), bytes.size());
    });
    bind_component(module);
    bind_result(module);
    nb::class_<Model>(module, "Model")
        .def_static(
            "parse",
            [](nb::handle text, const std::string& origin, nb::handle set, const Files& files) {
                const std::string bytes = to_bytes(text);
                const Settings settings = to_settings(set);
                const WithoutGil released;
                return Model::parse(bytes, settings, origin, files);
            })
        .def_static("of",
                    [](const Component& component, nb::handle set, const Files& files) {
                        const Settings settings = to_settings(set);
                        const WithoutGil released;
                        return Model(component, settings, files);
                    })
        .def("with_",
             [](const Model& self, nb::handle set) {
                 const Settings settings = to_settings(set);
                 const WithoutGil released;
                 return self.with(settings);
             })
        .def("from_steady", &from_steady)
        .def("variables", [](const Model& self) { return plain(self.variables()); })
        .def("inputs", [](const Model& self) { return plain(self.inputs()); })
        .def("outputs", [](const Model& self) { return plain(self.outputs()); })
        .def("show",
             [](const Model& self, int view) { return plain(self.show(static_cast<View>(view))); })
        .def("simulate", &simulate);
}

} // namespace odewire::python
