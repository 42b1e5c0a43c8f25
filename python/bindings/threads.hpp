// The GIL, given up and taken in a way that survives the end of the interpreter. From then on
// Python ends any thread that asks for it by unwinding its stack, which C++ frames turn into an
// abort. Such a thread sleeps here until the process ends, as Python's own do from version 3.14.
#pragma once

#include <chrono>
#include <span>
#include <thread>

#include "bindings.hpp"

namespace odewire::python {

[[noreturn]] inline void sleep_until_exit() {
    while (true) {
        std::this_thread::sleep_for(std::chrono::hours(1));
    }
}

/// Calls a function of Python's C API, out of which nothing else can be thrown.
template <class Function, class... Arguments>
auto unless_ended(Function function, Arguments... arguments) {
    try {
        return function(arguments...);
    } catch (...) {
        sleep_until_exit();
    }
}

/// Calls a user's function, which may give up the GIL at any point.
inline nb::object call_python(nb::handle function, std::span<PyObject* const> arguments) {
    PyObject* value = unless_ended(PyObject_Vectorcall, function.ptr(), arguments.data(),
                                   arguments.size(), nullptr);
    if (value == nullptr) {
        throw nb::python_error();
    }
    return nb::steal(value);
}

inline nb::object call_python(nb::handle function, nb::handle argument) {
    PyObject* const only = argument.ptr();
    return call_python(function, {&only, 1});
}

class WithoutGil {
public:
    WithoutGil() = default;
    ~WithoutGil() { unless_ended(PyEval_RestoreThread, state_); }
    WithoutGil(const WithoutGil&) = delete;
    WithoutGil& operator=(const WithoutGil&) = delete;

private:
    PyThreadState* state_ = PyEval_SaveThread();
};

class WithGil {
public:
    WithGil() {
        if (Py_IsInitialized() == 0) {
            sleep_until_exit();
        }
        state_ = unless_ended(PyGILState_Ensure);
    }
    ~WithGil() { PyGILState_Release(state_); }
    WithGil(const WithGil&) = delete;
    WithGil& operator=(const WithGil&) = delete;

private:
    PyGILState_STATE state_;
};

} // namespace odewire::python
