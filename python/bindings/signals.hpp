// Long work in C++ that lets other Python threads run and still obeys Ctrl-C.
#pragma once

#include <chrono>
#include <functional>
#include <optional>

#include "odewire/error.hpp"
#include "threads.hpp"

namespace odewire::python {

/// Runs Python's signal handlers on behalf of code that may not hold the GIL.
class SignalWatch {
public:
    /// For `Options::progress`. It turns false once a handler has raised an exception.
    std::function<bool(double)> progress() {
        return [this](double) { return !raised_ && (!is_due() || run_handlers()); };
    }

    /// Throws what a handler raised, unless that is the KeyboardInterrupt of a plain Ctrl-C.
    void rethrow_unless_ctrl_c() const {
        if (raised_ && !raised_->matches(PyExc_KeyboardInterrupt)) {
            throw nb::python_error(*raised_);
        }
    }

private:
    using Clock = std::chrono::steady_clock;

    /// Taking the GIL from a busy thread takes 5 ms, so it must be rare.
    bool is_due() const {
        return Clock::now() - last_ > std::chrono::milliseconds(50) || Py_IsInitialized() == 0;
    }

    bool run_handlers() {
        const WithGil gil;
        if (PyErr_CheckSignals() != 0) {
            raised_.emplace();
        }
        last_ = Clock::now();
        return !raised_;
    }

    Clock::time_point last_ = Clock::now();
    std::optional<nb::python_error> raised_;
};

/// For `Options::progress` in a run that holds the GIL, and may run no bytecode to hand it over.
inline std::function<bool(double)> sharing_gil() {
    using Clock = std::chrono::steady_clock;
    return [last = Clock::now()](double) mutable {
        // Another thread asks for it only after it has seen no change of hands for 5 ms.
        if (Clock::now() - last > std::chrono::milliseconds(20)) {
            const WithoutGil released;
            last = Clock::now();
        }
        return true;
    };
}

/// Returns `work()`, run without the GIL. `progress` is the member of the options that it uses,
/// and is set here. Ctrl-C raises `odewire.Interrupted`.
template <class Work> auto without_gil(std::function<bool(double)>& progress, Work work) {
    SignalWatch signals;
    progress = signals.progress();
    try {
        const WithoutGil released;
        return work();
    } catch (const Interrupted&) {
        signals.rethrow_unless_ctrl_c();
        throw;
    }
}

} // namespace odewire::python
