// The traced number as a Python type. It is written against the C API, since tracing a small
// function must cost about as little as calling it.
#include "traced.hpp"

#include <array>
#include <functional>
#include <new>

#include <nanobind/stl/string.h>

#include "arrays.hpp"
#include "trace/tracer.hpp"

namespace odewire::python {

using graph::Op;
using trace::Traced;
using trace::Tracer;

namespace {

struct TracedObject {
    PyObject_HEAD Traced number;
    bool is_bool; // In the real function. The graph cannot tell, since it drops a `* 1.0`.
};

PyTypeObject* traced_type = nullptr; // Set once, as the module loads.

Traced& number_in(PyObject* object) {
    return reinterpret_cast<TracedObject*>(object)->number;
}

bool is_bool(PyObject* object) {
    return Py_IS_TYPE(object, traced_type) ? reinterpret_cast<TracedObject*>(object)->is_bool
                                           : PyBool_Check(object);
}

nb::object to_bool(const Traced& truth) {
    if (const std::optional<double> plain = Tracer::number(truth)) {
        return nb::bool_(*plain != 0);
    }
    nb::object object = to_python(truth);
    reinterpret_cast<TracedObject*>(object.ptr())->is_bool = true;
    return object;
}

/// Runs the body of a slot, where no C++ exception may escape.
template <class Body, class Value> Value guarded(Body body, Value failed) noexcept {
    try {
        return body();
    } catch (nb::python_error& error) {
        error.restore();
    } catch (const std::exception& error) {
        PyErr_SetString(PyExc_TypeError, error.what());
    }
    return failed;
}

template <class Body> PyObject* number_from(Body body) noexcept {
    return guarded([&] { return to_python(body()).release().ptr(); },
                   static_cast<PyObject*>(nullptr));
}

template <class Body>
PyObject* on_operands(PyObject* a, PyObject* b, Body body, bool gives_bool = false) noexcept {
    return guarded(
        [&] {
            const std::optional<Traced> x = to_traced(a);
            const std::optional<Traced> y = to_traced(b);
            if (!x || !y) {
                return Py_NewRef(Py_NotImplemented);
            }
            return (gives_bool ? to_bool : to_python)(body(*x, *y)).release().ptr();
        },
        static_cast<PyObject*>(nullptr));
}

template <Op op> PyObject* binary_slot(PyObject* a, PyObject* b) {
    return on_operands(a, b, [](const auto& x, const auto& y) { return Tracer::apply(op, x, y); });
}

/// Where the other operand is complex, has the operation done again on a complex number.
template <binaryfunc on_reals, binaryfunc again> PyObject* or_complex(PyObject* a, PyObject* b) {
    PyObject* result = on_reals(a, b);
    if (result != Py_NotImplemented || !(PyComplex_Check(a) || PyComplex_Check(b))) {
        return result;
    }
    Py_DECREF(result);
    const bool is_first = Py_IS_TYPE(a, traced_type);
    const nb::object number =
        nb::steal(PyObject_CallMethod(is_first ? a : b, "as_complex", nullptr));
    return !number.is_valid() ? nullptr
                              : (is_first ? again(number.ptr(), b) : again(a, number.ptr()));
}

template <Op op> PyObject* unary_slot(PyObject* a) {
    return number_from([a] { return Tracer::apply(op, number_in(a)); });
}

PyObject* positive_slot(PyObject* a) {
    return number_from([a] { return number_in(a); });
}

/// Comparing the state gives a bool of NumPy's, and comparing time may give either kind. Their sums
/// differ only where both are true, so there the trace has no value, and the function takes over.
PyObject* add_slot(PyObject* a, PyObject* b) {
    const bool both_bool = is_bool(a) && is_bool(b);
    const auto add = [both_bool](const Traced& x, const Traced& y) {
        Traced sum = x + y;
        if (both_bool &&
            Tracer::graph_of(sum).uses(Tracer::node_of(sum), bit(graph::Bank::state))) {
            Tracer::refuse(sum, "it adds comparisons, which gives 2 in Python and True in NumPy");
        }
        return both_bool
                   ? Tracer::apply(Op::select, x * y, std::numeric_limits<double>::quiet_NaN(), sum)
                   : sum;
    };
    return on_operands(a, b, add, both_bool);
}

PyObject* multiply_slot(PyObject* a, PyObject* b) {
    return on_operands(a, b, std::multiplies(), is_bool(a) && is_bool(b));
}

bool is_bit(PyObject* object) {
    int overflow = 0;
    const long value = PyLong_Check(object) ? PyLong_AsLongAndOverflow(object, &overflow) : -1;
    return is_bool(object) || value == 0 || value == 1;
}

/// Of an integer, such as `int(t)`, only the lowest bit is traced.
PyObject* and_slot(PyObject* a, PyObject* b) {
    const auto both = [=](const Traced& x, const Traced& y) {
        return Tracer::apply(Op::select, is_bit(a) ? x : Tracer::apply(Op::mod, x, 2),
                             is_bit(b) ? y : Tracer::apply(Op::mod, y, 2), 0);
    };
    return is_bit(a) || is_bit(b) ? on_operands(a, b, both, is_bool(a) && is_bool(b))
                                  : Py_NewRef(Py_NotImplemented);
}

PyObject* or_slot(PyObject* a, PyObject* b) {
    const auto either = [](const Traced& x, const Traced& y) {
        return Tracer::apply(Op::select, x, 1, y);
    };
    return is_bit(a) && is_bit(b) ? on_operands(a, b, either, true) : Py_NewRef(Py_NotImplemented);
}

PyObject* power_slot(PyObject* a, PyObject* b, PyObject* modulus) {
    return modulus == Py_None ? binary_slot<Op::pow>(a, b) : Py_NewRef(Py_NotImplemented);
}

PyObject* compare_slot(PyObject* a, PyObject* b, int relation) {
    constexpr std::array ops{Op::less,      Op::less_equal, Op::equal,
                             Op::not_equal, Op::less,       Op::less_equal};
    const auto compare = [&](const Traced& x, const Traced& y) {
        const Op op = ops[relation];
        return relation >= Py_GT ? Tracer::apply(op, y, x) : Tracer::apply(op, x, y);
    };
    return on_operands(a, b, compare, true);
}

PyObject* xor_slot(PyObject* a, PyObject* b) {
    return is_bit(a) && is_bit(b) ? compare_slot(a, b, Py_NE) : Py_NewRef(Py_NotImplemented);
}

int bool_slot(PyObject* a) {
    return guarded([a] { return Tracer::decide(number_in(a)) ? 1 : 0; }, -1);
}

PyObject* conversion_slot(PyObject* a) {
    return number_from([a] { return static_cast<double>(number_in(a)); });
}

void dealloc_slot(PyObject* object) {
    number_in(object).~Traced();
    PyObject_Free(object);
    Py_DECREF(traced_type);
}

/// Code that asks `isinstance(t, float)` must take the branch that it takes on real numbers.
PyObject* class_getter(PyObject*, void*) {
    return Py_NewRef(reinterpret_cast<PyObject*>(&PyFloat_Type));
}

template <class Function> PyType_Slot slot(int number, Function function) {
    return {number, reinterpret_cast<void*>(function)};
}

nb::object make_traced_type() {
    static std::array<PyGetSetDef, 2> getters{{{"__class__", class_getter, {}, {}, {}}}};
    std::array slots{slot(Py_nb_add, or_complex<add_slot, PyNumber_Add>),
                     slot(Py_nb_subtract, or_complex<binary_slot<Op::sub>, PyNumber_Subtract>),
                     slot(Py_nb_multiply, or_complex<multiply_slot, PyNumber_Multiply>),
                     slot(Py_nb_true_divide, or_complex<binary_slot<Op::div>, PyNumber_TrueDivide>),
                     slot(Py_nb_remainder, binary_slot<Op::mod>),
                     slot(Py_nb_power, power_slot),
                     slot(Py_nb_and, and_slot),
                     slot(Py_nb_or, or_slot),
                     slot(Py_nb_xor, xor_slot),
                     slot(Py_nb_positive, positive_slot),
                     slot(Py_nb_negative, unary_slot<Op::neg>),
                     slot(Py_nb_absolute, unary_slot<Op::abs>),
                     slot(Py_nb_bool, bool_slot),
                     slot(Py_nb_float, conversion_slot),
                     slot(Py_nb_int, conversion_slot),
                     slot(Py_tp_richcompare, compare_slot),
                     slot(Py_tp_dealloc, dealloc_slot),
                     slot(Py_tp_getset, getters.data()),
                     PyType_Slot{}};
    PyType_Spec spec{"odewire._core.Traced", sizeof(TracedObject), 0,
                     Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots.data()};
    traced_type = reinterpret_cast<PyTypeObject*>(PyType_FromSpec(&spec));
    if (traced_type == nullptr) {
        throw nb::python_error();
    }
    return nb::borrow(reinterpret_cast<PyObject*>(traced_type));
}

/// As `to_traced`, but also for NumPy's scalars.
Traced operand(nb::handle object) {
    const std::optional<Traced> number = to_traced(object);
    if (!number && nb::hasattr(object, "__complex__")) {
        throw nb::type_error("complex numbers are not traced");
    }
    return number ? *number : nb::cast<double>(object);
}

nb::object function_named(const std::string& name) {
    const Op op = graph::function_named(name).value();
    if (arity(op) == 1) {
        return nb::cpp_function([op, name](nb::handle x) -> nb::object {
            if (const std::optional<Traced> number = to_traced(x)) {
                return to_python(Tracer::apply(op, *number));
            }
            if (nb::hasattr(x, "angle") || PyComplex_Check(x.ptr())) {
                return nb::handle(reinterpret_cast<PyObject*>(traced_type))
                    .attr("of_complex")(name, x);
            }
            return to_python(Tracer::apply(op, operand(x)));
        });
    }
    return nb::cpp_function([op](nb::handle a, nb::handle b) {
        return to_python(Tracer::apply(op, operand(a), operand(b)));
    });
}

nb::object in_series(Op op, nb::handle x, const Numbers& values) {
    const Traced number = operand(x);
    if (Tracer::number(number)) {
        throw nb::type_error("expected a traced number");
    }
    return to_python(Tracer::in_series(op, number, to_vector(values)));
}

} // namespace

nb::object to_python(const Traced& number) {
    if (const std::optional<double> plain = Tracer::number(number)) {
        return nb::float_(*plain);
    }
    TracedObject* object = PyObject_New(TracedObject, traced_type);
    if (object == nullptr) {
        throw nb::python_error();
    }
    new (&object->number) Traced(number);
    object->is_bool = false;
    return nb::steal(reinterpret_cast<PyObject*>(object));
}

std::optional<Traced> to_traced(nb::handle object) {
    if (Py_IS_TYPE(object.ptr(), traced_type)) {
        return number_in(object.ptr());
    }
    if (!PyFloat_Check(object.ptr()) && !PyLong_Check(object.ptr())) {
        return std::nullopt;
    }
    const double value = PyFloat_AsDouble(object.ptr());
    if (value == -1 && PyErr_Occurred() != nullptr) {
        throw nb::python_error();
    }
    return value;
}

void bind_traced(nb::module_& module) {
    module.attr("Traced") = make_traced_type();
    module.def("function_named", function_named);
    module.def("is_bool", [](nb::handle x) { return is_bool(x.ptr()); });
    module.def("select", [](nb::handle condition, nb::handle then, nb::handle otherwise) {
        return to_python(
            Tracer::apply(Op::select, operand(condition), operand(then), operand(otherwise)));
    });
    module.def("skips", [](nb::handle x, double arithmetic, double functions) {
        const Traced number = operand(x);
        return !Tracer::number(number) && Tracer::skips(number, arithmetic, functions);
    });
    module.def("search",
               [](const Numbers& v, nb::handle x) { return in_series(Op::search, x, v); });
    module.def("lookup",
               [](const Numbers& v, nb::handle i) { return in_series(Op::lookup, i, v); });
}

} // namespace odewire::python
