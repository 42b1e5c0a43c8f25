#include "bindings.hpp"

// NOLINTNEXTLINE(performance-unnecessary-value-param): nanobind's signature.
NB_MODULE(_core, module) {
    using namespace odewire::python;
    module.attr("__version__") = ODEWIRE_VERSION;
    nb::set_leak_warnings(false); // What a daemon thread holds at exit is no leak.
    translate_errors();
    bind_traced(module);
    bind_problem(module);
    bind_model(module);
    bind_analysis(module);
    bind_dynamics(module);
    bind_sweep(module);
    bind_fit(module);
    bind_page(module);
    bind_ported(module);
}
