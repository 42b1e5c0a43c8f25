// Sweeps, which `odewire._sweep` wraps.
#include "odewire/sweep.hpp"

#include <nanobind/stl/string.h>

#include "arrays.hpp"
#include "convert.hpp"

namespace odewire::python {

template <> nb::object Plain<RunFailure>::of(const RunFailure& item) {
    return nb::make_tuple(item.run, plain(item.reason));
}

template <> nb::object Plain<RunWarning>::of(const RunWarning& item) {
    return nb::make_tuple(plain(item.topic), item.count, plain(item.first));
}

template <> nb::object Plain<RunEvent>::of(const RunEvent& item) {
    return nb::make_tuple(item.run, plain(item.event));
}

namespace {

Vary to_vary(const std::string& name, nb::handle values) {
    if (nb::isinstance<nb::str>(values)) {
        return Vary::parse(name + "=" + nb::cast<std::string>(values));
    }
    return Vary::list(name, to_vector(nb::cast<Numbers>(values)));
}

SweepOptions to_sweep_options(const nb::dict& design, const nb::dict& run) {
    const auto count = [&](const char* name) { return nb::cast<std::size_t>(design[name]); };
    const auto flag = [&](const char* name) { return nb::cast<bool>(design[name]); };
    SweepOptions options{.table = to_table(design["table"]),
                         .samples = count("samples"),
                         .latin = flag("latin"),
                         .seed = count("seed"),
                         .run = to_options(run),
                         .extremes = flag("extremes"),
                         .first_event = flag("first_event"),
                         .quantiles = to_vector(nb::cast<Numbers>(design["quantiles"])),
                         .threads = count("threads"),
                         .lanes = count("lanes")};
    for (const auto [name, values] : nb::cast<nb::dict>(design["vary"])) {
        options.vary.push_back(to_vary(nb::cast<std::string>(name), values));
    }
    // A pickled design may lack the rest.
    options.events = design.contains("events") && flag("events");
    options.runs = design.contains("runs") ? count("runs") : 0;
    options.summary = design.contains("summary") && flag("summary");
    if (design.contains("after")) {
        options.after = nb::cast<double>(design["after"]);
    }
    for (const auto [name, cells] : nb::cast<nb::dict>(design.attr("get")("labels", nb::dict()))) {
        options.labels.push_back({nb::cast<std::string>(name), to_strings(cells)});
    }
    return options;
}

/// Each label's name and cells.
nb::dict labels_of(const SweepOptions& options) {
    nb::dict labels;
    for (const Label& label : options.labels) {
        labels[plain(label.name)] = plain(label.cells);
    }
    return labels;
}

nb::tuple read_runs(const Model& model, const std::string& path, nb::handle set) {
    SweepOptions options{.run = {.set = to_settings(set)}};
    options.read_table(model, path);
    nb::list columns;
    for (std::size_t j = 0; j < options.table.names.size(); ++j) {
        columns.append(
            nb::make_tuple(plain(options.table.names[j]), plain(options.table.columns[j])));
    }
    return nb::make_tuple(columns, labels_of(options));
}

EventRecord to_event(nb::handle event) {
    const auto text = [&](const char* name) { return nb::cast<std::string>(event.attr(name)); };
    const auto numbers = [&](const char* name) {
        return to_vector(nb::cast<Numbers>(event.attr(name)));
    };
    return {nb::cast<double>(event.attr("time")),
            nb::cast<std::size_t>(event.attr("index")),
            text("name"),
            numbers("state"),
            text("trigger"),
            text("instance"),
            numbers("before"),
            numbers("after")};
}

nb::object to_batch(SweepResult result) {
    const std::size_t rows = result.rows();
    const std::size_t numbers_in_paths = result.paths.size();
    return Record()
        .add("names", result.names)
        .add("values", to_array(std::move(result.values), {rows, result.names.size()}))
        .add("first", result.runs.first)
        .add("last", result.runs.last)
        .add("failures", result.failures)
        .add("warnings", result.warnings)
        .add("stats", result.stats)
        .add("run_warnings", result.run_warnings)
        .add("events", result.events)
        .add("paths", to_array(std::move(result.paths), {numbers_in_paths}))
        .as("Batch");
}

Stats to_stats(nb::handle stats) {
    const auto count = [&](const char* name) { return nb::cast<std::size_t>(stats.attr(name)); };
    Stats made{.steps = count("steps"),
               .rejected = count("rejected"),
               .rate_evaluations = count("rate_evaluations"),
               .jacobians = count("jacobians"),
               .factorizations = count("factorizations"),
               .method_switches = count("method_switches"),
               .backend = nb::cast<std::string>(stats.attr("backend")),
               .build_seconds = nb::cast<double>(stats.attr("build_seconds")),
               .solve_seconds = nb::cast<double>(stats.attr("solve_seconds")),
               .firings = count("firings")};
    for (const std::string& name : to_strings(stats.attr("methods"))) {
        made.methods.push_back(parse_method(name));
    }
    return made;
}

SweepResult from_batch(nb::handle batch) {
    SweepResult made{.names = to_strings(batch.attr("names")),
                     .values = to_vector(nb::cast<Numbers>(batch.attr("values").attr("ravel")())),
                     .runs = {nb::cast<std::size_t>(batch.attr("first")),
                              nb::cast<std::size_t>(batch.attr("last"))},
                     .warnings = to_strings(batch.attr("warnings")),
                     .stats = to_stats(batch.attr("stats"))};
    for (const nb::handle failure : batch.attr("failures")) {
        made.failures.push_back(
            {nb::cast<std::size_t>(failure[0]), nb::cast<std::string>(failure[1])});
    }
    for (const nb::handle warning : batch.attr("run_warnings")) {
        made.run_warnings.push_back({nb::cast<std::string>(warning[0]),
                                     nb::cast<std::size_t>(warning[1]),
                                     nb::cast<std::string>(warning[2])});
    }
    for (const nb::handle firing : batch.attr("events")) {
        made.events.push_back({nb::cast<std::size_t>(firing[0]), to_event(firing[1])});
    }
    if (const nb::object paths = batch.attr("paths"); !paths.is_none()) {
        made.paths = to_vector(nb::cast<Numbers>(paths));
    }
    return made;
}

/// A sweep owns its `progress`, which here belongs to one call. So each call has its own sweep.
class SweepJob {
public:
    SweepJob(Model model, const nb::dict& design, const nb::dict& run)
        : model_(std::move(model)), sweep_(checked(model_, to_sweep_options(design, run))) {}

    const Sweep& sweep() const { return sweep_; }

    template <class Work> auto with_sweep(nb::handle progress, Work work) const {
        SweepOptions options = sweep_.options();
        return without_gil(options.run.progress, [&] {
            add_progress(options.run, progress);
            return work(Sweep(model_, std::move(options)));
        });
    }

private:
    static Sweep checked(const Model& model, SweepOptions options) {
        const WithoutGil released;
        return {model, std::move(options)};
    }

    Model model_;
    Sweep sweep_;
};

void run_into(const SweepJob& job, SweepCollector& collector, nb::handle progress) {
    job.with_sweep(progress, [&](const Sweep& sweep) {
        sweep.stream(sweep.runs(), [&](const SweepResult& batch) { collector.add(batch); });
    });
}

nb::object run_range(const SweepJob& job, std::size_t first, std::size_t last) {
    return to_batch(job.with_sweep(nb::none(), [&](const Sweep& sweep) {
        return sweep.run({first, last});
    }));
}

nb::object plot_batch(const SweepJob& job, nb::handle batch, nb::handle options) {
    return plain(plot(job.sweep(), from_batch(batch), to_plot_options(options)));
}

} // namespace

void bind_sweep(nb::module_& module) {
    module.def("read_runs", &read_runs);
    nb::class_<SweepCollector>(module, "Collector")
        .def("add", [](SweepCollector& self, nb::handle batch) { self.add(from_batch(batch)); })
        .def("result", [](const SweepCollector& self) { return to_batch(self.result()); });
    nb::class_<SweepJob>(module, "Sweep")
        .def(nb::init<Model, const nb::dict&, const nb::dict&>())
        .def("runs", [](const SweepJob& self) { return self.sweep().runs().size(); })
        .def("numbers_per_run",
             [](const SweepJob& self) {
                 return self.sweep().rows_per_run() * self.sweep().names().size();
             })
        .def("varied", [](const SweepJob& self) { return plain(self.sweep().varied()); })
        .def("labels", [](const SweepJob& self) { return labels_of(self.sweep().options()); })
        .def("collector", [](const SweepJob& self) { return SweepCollector(self.sweep()); })
        .def("run_into", &run_into, nb::arg(), nb::arg().none())
        .def("run", &run_range)
        .def("plot", &plot_batch);
}

} // namespace odewire::python
