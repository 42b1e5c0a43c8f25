#include "convert.hpp"

#include <nanobind/stl/string.h>

#include "arrays.hpp"
#include "odewire/dynamics.hpp"
#include "odewire/fit.hpp"
#include "odewire/plot.hpp"
#include "odewire/result.hpp"

namespace odewire::python {
namespace {

template <class Number> void read_option(nb::handle value, Number& field) {
    field = nb::cast<Number>(value);
}

template <class Number> void read_option(nb::handle value, std::optional<Number>& field) {
    field = nb::cast<Number>(value);
}

void read_option(nb::handle value, std::vector<double>& field) {
    field = to_vector(nb::cast<Numbers>(value));
}

void read_option(nb::handle value, std::vector<std::string>& field) {
    field = to_strings(value);
}

void read_option(nb::handle value, Settings& field) {
    field = to_settings(value);
}

void read_option(nb::handle value, Method& field) {
    field = parse_method(nb::cast<std::string>(value));
}

} // namespace

std::vector<std::string> to_strings(nb::handle strings) {
    std::vector<std::string> list;
    for (const nb::handle text : strings) {
        list.push_back(nb::cast<std::string>(text));
    }
    return list;
}

std::string to_bytes(nb::handle bytes) {
    const auto held = nb::cast<nb::bytes>(bytes);
    return {held.c_str(), held.size()};
}

Table to_table(nb::handle columns) {
    Table table;
    for (const auto [name, column] : nb::cast<nb::dict>(columns)) {
        table.names.push_back(nb::cast<std::string>(name));
        table.columns.push_back(to_vector(nb::cast<Numbers>(column)));
    }
    return table;
}

Value to_value(nb::handle value) {
    if (nb::isinstance<nb::str>(value)) {
        return nb::cast<std::string>(value);
    }
    if (!nb::isinstance<nb::float_>(value) && nb::hasattr(value, "shape")) {
        const bool matrix = nb::cast<int>(value.attr("ndim")) == 2;
        return Array{to_vector(nb::cast<Numbers>(value.attr("ravel")())),
                     matrix ? nb::cast<std::size_t>(value.attr("shape")[1]) : 0};
    }
    return nb::isinstance<nb::dict>(value) ? Value(to_table(value)) : nb::cast<double>(value);
}

Settings to_settings(nb::handle settings) {
    Settings converted;
    for (const auto [name, value] : nb::cast<nb::dict>(settings)) {
        converted.emplace(nb::cast<std::string>(name), to_value(value));
    }
    return converted;
}

Options to_options(nb::handle options) {
    const auto read = [&](const char* name, auto& field) {
        if (PyObject* value = PyDict_GetItemString(options.ptr(), name)) {
            read_option(value, field);
        }
    };
    Options made;
    read("from_", made.from);
    read("to", made.to);
    read("set", made.set);
    read("at", made.at);
    read("points", made.points);
    read("log", made.log);
    read("every", made.every);
    read("each_step", made.each_step);
    read("columns", made.columns);
    read("sensitivity", made.sensitivity);
    read("dense", made.dense);
    read("method", made.method);
    read("step", made.step);
    read("rtol", made.rtol);
    read("atol", made.atol);
    read("atols", made.atols);
    read("first_step", made.limits.first);
    read("min_step", made.limits.smallest);
    read("max_step", made.limits.largest);
    read("max_steps", made.limits.count);
    read("stops", made.limits.stops);
    read("max_firings", made.limits.firings);
    read("stochastic", made.stochastic);
    read("seed", made.seed);
    read("run_number", made.run_number);
    return made;
}

std::vector<Range> to_ranges(nb::handle triples) {
    std::vector<Range> ranges;
    for (const nb::handle triple : triples) {
        ranges.push_back({nb::cast<std::string>(triple[0]), nb::cast<double>(triple[1]),
                          nb::cast<double>(triple[2])});
    }
    return ranges;
}

FitData to_fit_data(const nb::dict& given) {
    FitData data{nb::cast<std::string>(given["path"]), to_table(given["numbers"])};
    for (const auto [name, cells] : nb::cast<nb::dict>(given["labels"])) {
        data.labels[nb::cast<std::string>(name)] = to_strings(cells);
    }
    return data;
}

PlotOptions to_plot_options(nb::handle options) {
    return {nb::cast<std::string>(options["against"]),
            nb::cast<bool>(options["log_x"]),
            nb::cast<bool>(options["log_y"]),
            nb::cast<std::string>(options["title"]),
            nb::cast<bool>(options.attr("get")("lines", false)),
            nb::cast<bool>(options.attr("get")("steps", false))};
}

void add_progress(Options& options, nb::handle function) {
    if (function.is_none()) {
        return;
    }
    options.progress = [function, signals = std::move(options.progress)](double done) {
        if (!signals(done)) {
            return false;
        }
        const WithGil gil;
        try {
            const nb::object answer = call_python(function, nb::float_(done));
            return answer.is_none() || static_cast<bool>(nb::bool_(answer));
        } catch (const nb::python_error& error) {
            // Python handles Ctrl-C in whatever code of its own runs next, which may be this.
            if (!error.matches(PyExc_KeyboardInterrupt)) {
                throw;
            }
            return false;
        }
    };
}

nb::object copy_to_array(const std::vector<double>& numbers) {
    return to_array(numbers);
}

Record& Record::add(const char* name, const nb::object& value) {
    fields_[name] = value;
    return *this;
}

nb::object Record::as(const char* type) const {
    return nb::module_::import_("odewire._records").attr(type)(**fields_);
}

/// The text may quote a file that is not UTF-8.
template <> nb::object Plain<std::string>::of(const std::string& item) {
    const auto size = static_cast<Py_ssize_t>(item.size());
    return nb::steal(PyUnicode_DecodeUTF8(item.data(), size, "replace"));
}

template <> nb::object Plain<std::complex<double>>::of(const std::complex<double>& item) {
    return nb::steal(PyComplex_FromDoubles(item.real(), item.imag()));
}

template <> nb::object Plain<Method>::of(const Method& item) {
    return plain(std::string(to_string(item)));
}

template <> nb::object Plain<Stats>::of(const Stats& item) {
    return Record()
        .add("steps", item.steps)
        .add("rejected", item.rejected)
        .add("rate_evaluations", item.rate_evaluations)
        .add("jacobians", item.jacobians)
        .add("factorizations", item.factorizations)
        .add("method_switches", item.method_switches)
        .add("methods", item.methods)
        .add("backend", item.backend)
        .add("build_seconds", item.build_seconds)
        .add("solve_seconds", item.solve_seconds)
        .add("firings", item.firings)
        .as("Stats");
}

template <> nb::object Plain<EventRecord>::of(const EventRecord& item) {
    Record record;
    record.add("time", item.time).add("index", item.index).add("name", item.name);
    record.add("state", item.state).add("trigger", item.trigger).add("instance", item.instance);
    return record.add("before", item.before).add("after", item.after).as("Event");
}

template <> nb::object Plain<Figure::Axis>::of(const Figure::Axis& item) {
    const nb::object range =
        item.range ? nb::object(nb::make_tuple(item.range->first, item.range->second)) : nb::none();
    return Record().add("label", item.label).add("log", item.log).add("range", range).as("Axis");
}

template <> nb::object Plain<Figure::Curve>::of(const Figure::Curve& item) {
    Record record;
    record.add("name", item.name).add("x", item.x).add("y", item.y);
    record.add("style", static_cast<int>(item.style)).add("colour", static_cast<int>(item.colour));
    return record.add("faint", item.faint).as("Curve");
}

template <> nb::object Plain<Figure::Label>::of(const Figure::Label& item) {
    return Record().add("text", item.text).add("x", item.x).add("y", item.y).as("Label");
}

template <> nb::object Plain<Figure::Band>::of(const Figure::Band& item) {
    Record record;
    record.add("name", item.name).add("x", item.x);
    return record.add("low", item.low).add("high", item.high).as("Band");
}

template <> nb::object Plain<Figure::HeatMap>::of(const Figure::HeatMap& item) {
    Record record;
    record.add("scale", item.scale).add("x", item.x).add("y", item.y);
    return record.add("values", item.values).as("HeatMap");
}

template <> nb::object Plain<Figure::Panel>::of(const Figure::Panel& item) {
    Record record;
    record.add("y", item.y).add("curves", item.curves).add("bands", item.bands);
    return record.add("heat", item.heat).add("labels", item.labels).as("Panel");
}

template <> nb::object Plain<Figure>::of(const Figure& item) {
    Record record;
    record.add("title", item.title).add("x", item.x).add("panels", item.panels);
    return record.add("events", item.events).as("Figure");
}

} // namespace odewire::python
