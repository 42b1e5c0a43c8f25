#include <nanobind/stl/string.h>

#include "convert.hpp"
#include "odewire/error.hpp"

namespace odewire::python {
namespace {

template <class... Details>
void set_error(const char* type_name, const Error& error, const Details&... details) {
    const nb::module_ errors = nb::module_::import_("odewire._errors");
    const auto as_keyword = [&](const Remedy& remedy) {
        return nb::cast<std::string>(
            errors.attr("as_keyword")(remedy.option, remedy.value, plain(remedy.name)));
    };
    const nb::object type = errors.attr(type_name);
    PyErr_SetObject(type.ptr(), type(plain(error.spelt(as_keyword, ", ")), details...).ptr());
}

/// As it does for a list in place of a number, which Python takes for a fault of type.
bool advises_a_sweep(const Error& error) {
    bool does = false;
    const auto note = [&](const Remedy& remedy) {
        does = does || (remedy.option == "vary" && remedy.value.empty());
        return std::string();
    };
    error.spelt(note, "");
    return does;
}

} // namespace

void translate_errors() {
    nb::register_exception_translator([](const std::exception_ptr& thrown, void*) {
        try {
            std::rethrow_exception(thrown);
        } catch (const Interrupted& error) {
            set_error("Interrupted", error, error.time());
        } catch (const SolveError& error) {
            set_error("SolveError", error, error.time());
        } catch (const ModelError& error) {
            set_error(advises_a_sweep(error) ? "NotNumbers" : "ModelError", error);
        } catch (const SystemError& error) {
            set_error("SystemFailure", error);
        } catch (const Error& error) {
            set_error("Error", error);
        }
    });
}

} // namespace odewire::python
