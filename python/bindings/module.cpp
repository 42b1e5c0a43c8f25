#include "bindings.hpp"

// NOLINTNEXTLINE(performance-unnecessary-value-param): nanobind's signature.
NB_MODULE(_core, module) {
    using namespace odewire::python;
    module.attr("__version__") = ODEWIRE_VERSION;
    translate_errors();
    bind_traced(module);
    bind_problem(module);
    bind_model(module);
    bind_analysis(module);
    bind_sweep(module);
    bind_fit(module);
    bind_ported(module);
}
