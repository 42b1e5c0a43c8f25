#include "function.hpp"

#include <algorithm>
#include <cstring>
#include <memory>
#include <optional>

#include <nanobind/stl/string.h>

#include "threads.hpp"
#include "traced.hpp"

namespace odewire::python {
namespace {

/// The doubles of an object that holds them in one contiguous row. Empty for any other object.
class RowOfDoubles {
public:
    explicit RowOfDoubles(nb::handle object) {
        if (PyObject_CheckBuffer(object.ptr()) != 0 &&
            PyObject_GetBuffer(object.ptr(), &view_, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT) != 0) {
            PyErr_Clear();
        }
    }
    ~RowOfDoubles() { PyBuffer_Release(&view_); }
    RowOfDoubles(const RowOfDoubles&) = delete;
    RowOfDoubles& operator=(const RowOfDoubles&) = delete;

    std::span<double> values() const {
        if (view_.obj == nullptr || view_.ndim != 1 || std::strcmp(view_.format, "d") != 0) {
            return {};
        }
        return {static_cast<double*>(view_.buf), static_cast<std::size_t>(view_.shape[0])};
    }

private:
    Py_buffer view_{};
};

bool read_number(PyObject* item, double& number) {
    if (PyFloat_Check(item)) {
        number = PyFloat_AsDouble(item);
        return true;
    }
    int overflow = 1;
    if (PyLong_CheckExact(item)) {
        number = static_cast<double>(PyLong_AsLongAndOverflow(item, &overflow));
    }
    return overflow == 0;
}

/// Reads the usual kinds of return value without the cost of making an array of them.
bool read_results(nb::handle value, std::span<double> results) {
    PyObject* object = value.ptr();
    if (PyList_Check(object) || PyTuple_Check(object)) {
        const auto item = PyList_Check(object) ? PyList_GetItem : PyTuple_GetItem;
        const auto size = PyList_Check(object) ? PyList_Size : PyTuple_Size;
        Py_ssize_t next = 0;
        return size(object) == std::ssize(results) &&
               std::ranges::all_of(results, [&](double& result) {
                   return read_number(item(object, next++), result);
               });
    }
    if (results.size() == 1 && read_number(object, results[0])) {
        return true;
    }
    const RowOfDoubles row(value);
    if (row.values().size() != results.size()) {
        return false;
    }
    std::copy_n(row.values().begin(), results.size(), results.begin());
    return true;
}

class Caller {
public:
    Caller(nb::handle function, std::size_t size)
        : function_(function), size_(size), arguments_(2) {
        const nb::object how = function.attr("how_to_call")();
        call_ = how[0];
        time_position_ = nb::cast<bool>(how[1]) ? 0 : 1;
        make_array_ = how[3];
        for (const nb::handle extra : nb::object(how[2])) {
            arguments_.push_back(extra.ptr());
        }
    }

    void operator()(std::span<const double> point, std::span<double> results) {
        const std::span<const double> state = point.subspan(1);
        // The function gets a copy, which is reused unless it was kept or reshaped.
        std::optional<RowOfDoubles> copy;
        if (!array_.is_valid() || Py_REFCNT(array_.ptr()) > 1 ||
            copy.emplace(array_).values().size() != size_) {
            array_ = make_array_(size_);
            copy.emplace(array_);
        }
        std::copy(state.begin(), state.end(), copy->values().begin());
        call(point[0], results);
        if (!warned_ && std::memcmp(copy->values().data(), state.data(), state.size_bytes()) != 0) {
            warned_ = true;
            function_.attr("warn_of_changed_state")();
        }
    }

private:
    void call(double t, std::span<double> results) {
        const nb::float_ time(t);
        arguments_[time_position_] = time.ptr();
        arguments_[1 - time_position_] = array_.ptr();
        const nb::object value = call_python(call_, arguments_);
        // A compiled function runs no bytecode, between which Python would look for Ctrl-C.
        if (PyErr_CheckSignals() != 0) {
            throw nb::python_error();
        }
        if (!read_results(value, results) &&
            !read_results(call_python(function_.attr("as_numbers"), value), results)) {
            throw nb::type_error("the function's value is not a list of numbers");
        }
    }

    nb::handle function_;
    nb::object call_;
    nb::object make_array_;
    nb::object array_;
    std::size_t size_;
    std::size_t time_position_ = 0;
    std::vector<PyObject*> arguments_;
    bool warned_ = false;
};

} // namespace

trace::Recorder recorder_of(nb::handle recorder) {
    return [recorder](std::span<const trace::Traced> arguments, std::span<trace::Traced> results) {
        nb::list numbers;
        for (const trace::Traced& argument : arguments) {
            numbers.append(to_python(argument));
        }
        const nb::object values = call_python(recorder, numbers);
        if (PyExceptionInstance_Check(values.ptr())) {
            throw trace::Untraceable(nb::str(values).c_str());
        }
        if (nb::isinstance<nb::str>(values)) {
            throw trace::DeadEnd(nb::cast<std::string>(values));
        }
        if (nb::len(values) != results.size()) {
            throw trace::DeadEnd("it returns a wrong number of values");
        }
        auto result = results.begin();
        for (const nb::handle value : values) {
            const std::optional<trace::Traced> number = to_traced(value);
            if (!number) {
                throw trace::DeadEnd("it returns something other than real numbers");
            }
            *result++ = *number;
        }
    };
}

graph::External::Function caller_of(nb::handle function, std::size_t size) {
    return [caller = std::make_shared<Caller>(function, size)](auto point, auto results) {
        (*caller)(point, results);
    };
}

} // namespace odewire::python
