// The parts of the extension module `odewire._core`, one for each file here.
#pragma once

#include <nanobind/nanobind.h>

namespace odewire::python {

namespace nb = nanobind;

/// Raises the library's exceptions as those of `odewire._errors`.
void translate_errors();
void bind_traced(nb::module_& module);
void bind_problem(nb::module_& module);

void bind_model(nb::module_& module);
void bind_analysis(nb::module_& module);
void bind_dynamics(nb::module_& module);
void bind_sweep(nb::module_& module);
void bind_fit(nb::module_& module);
void bind_page(nb::module_& module);
void bind_ported(nb::module_& module);

} // namespace odewire::python
