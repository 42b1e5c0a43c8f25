// What `odewire.ported` needs beyond components: traced callables, and its discrete solver.
#include <nanobind/stl/string.h>

#include "arrays.hpp"
#include "convert.hpp"
#include "function.hpp"
#include "odewire/model.hpp"
#include "trace/callbacks.hpp"
#include "trace/recurrence.hpp"

namespace odewire::python {
namespace {

class TracedModel {
public:
    /// `recorders` has an `odewire._tracing.Recorder` under the name of each callback.
    TracedModel(Model called, const nb::dict& recorders)
        : called_(std::move(called)), callbacks_(called_.family(), [&](const std::string& name) {
              return recorder_of(recorders[plain(name)]);
          }) {}

    nb::dict reasons() const {
        nb::dict named;
        for (const auto& [name, reason] : callbacks_.reasons()) {
            named[plain(name)] = plain(reason);
        }
        return named;
    }

    Model model() const { return callbacks_.any_traced() ? Model(callbacks_.family()) : called_; }

    bool holds_at(const Numbers& row) { return callbacks_.holds_at(to_vector(row)); }

    /// `attempt` gives its rows, one after another, its count of steps, and its failure's message.
    void run(const Numbers& start, nb::handle attempt) {
        std::vector<double> rows;
        callbacks_.run(to_vector(start), [&] {
            const nb::object given = call_python(attempt, std::span<PyObject* const>{});
            rows = to_vector(nb::cast<Numbers>(given[0]));
            return trace::Trial{rows, start.size(), nb::cast<std::size_t>(given[1]),
                                trace::most_checks, nb::cast<std::string>(given[2])};
        });
    }

private:
    Model called_;
    trace::Callbacks callbacks_;
};

/// The rows and the warnings.
nb::tuple euler_steps(const Model& model, double start, double step, std::size_t count) {
    std::function<bool(double)> progress;
    trace::EulerSteps made = without_gil(
        progress, [&] { return trace::euler_steps(model.family(), start, step, count, progress); });
    const std::size_t width = model.variables().size() + 1;
    const std::size_t height = made.rows.size() / width;
    return nb::make_tuple(to_array(std::move(made.rows), {height, width}), plain(made.warnings));
}

} // namespace

void bind_ported(nb::module_& module) {
    nb::class_<TracedModel>(module, "TracedModel")
        .def(nb::init<const Model&, const nb::dict&>())
        .def("reasons", &TracedModel::reasons)
        .def("model", &TracedModel::model)
        .def("holds_at", &TracedModel::holds_at)
        .def("run", &TracedModel::run);
    module.def("euler_steps", &euler_steps);
}

} // namespace odewire::python
