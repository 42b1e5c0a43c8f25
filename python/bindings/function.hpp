// Python functions, as the library calls and traces them.
#pragma once

#include "bindings.hpp"
#include "trace/tracer.hpp"

namespace odewire::python {

/// Traces through `odewire._tracing.Recorder`. The result must only be used with the GIL held, and
/// while `recorder` lives.
trace::Recorder recorder_of(nb::handle recorder);

/// Calls an `odewire._function.Function` on time and a state of some size. The same conditions
/// hold.
graph::External::Function caller_of(nb::handle function, std::size_t size);

} // namespace odewire::python
