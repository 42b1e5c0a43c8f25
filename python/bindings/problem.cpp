// What `odeint` and `solve_ivp` call, once they have put their arguments in order.
#include <algorithm>
#include <cmath>

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "arrays.hpp"
#include "convert.hpp"
#include "function.hpp"
#include "trace/solve.hpp"

namespace odewire::python {
namespace {

using namespace nb::literals;

/// Lends Python functions to the library for one solve. Dense output lives on in objects that the
/// garbage collector cannot see into, so it must not keep them.
class Loans {
public:
    trace::Function function(nb::handle function, std::size_t size) {
        trace::Function made;
        made.plain = {nb::cast<std::string>(function.attr("name")), 1 + size,
                      nb::cast<std::size_t>(function.attr("size")), caller(function, size)};
        if (const nb::object recorder = function.attr("recorder"); !recorder.is_none()) {
            made.record = recorder_of(recorder);
        } else {
            made.why_not = nb::cast<std::string>(function.attr("why_not"));
        }
        return made;
    }

    graph::External::Function caller(nb::handle function, std::size_t size) {
        callers_.push_back(std::make_shared<graph::External::Function>(caller_of(function, size)));
        return [loan = std::weak_ptr(callers_.back())](auto point, auto results) {
            const auto caller = loan.lock();
            if (!caller) {
                throw Error("a Python function was called after its solve had ended");
            }
            (*caller)(point, results);
        };
    }

private:
    std::vector<std::shared_ptr<graph::External::Function>> callers_;
};

/// A run that calls back holds the GIL, and each call looks for Ctrl-C.
trace::Surround surround_for_python(std::size_t called_steps, double tightening, std::size_t size) {
    return [=](bool calls_back, Options& options, const std::function<Result()>& work) {
        // Among many variables, the largest error is already a stricter test than SciPy's mean.
        constexpr std::size_t many = 50;
        if (!calls_back || size < many) {
            options.rtol /= tightening;
            options.atol = options.atol ? std::optional(*options.atol / tightening) : std::nullopt;
            for (double& atol : options.atols) {
                atol /= tightening;
            }
        }
        if (!calls_back) {
            return without_gil(options.progress, work);
        }
        // A Rosenbrock method needs an exact Jacobian, and SciPy's users may give a rough one.
        options.method = options.method == Method::rodas5p ? Method::bdf : options.method;
        options.limits.count = called_steps > 0 ? called_steps : options.limits.count;
        options.progress = sharing_gil();
        return work();
    };
}

nb::tuple to_arrays(trace::Samples samples, std::size_t size) {
    const std::size_t count = samples.times.size();
    return nb::make_tuple(to_array(std::move(samples.times)),
                          to_array(std::move(samples.states), {count, size}));
}

/// A solution with the size of its states. Its arrays are moved out, so each is taken once.
struct Solved {
    trace::Solution solution;
    std::size_t size;

    const Result& run() const { return *solution.run; }
    const Stats& stats() const { return run().stats(); }
};

nb::object states_at(const Solved& solved, const Numbers& times) {
    std::vector<double> states;
    states.reserve(times.size() * solved.size);
    for (std::size_t i = 0; i < times.size(); ++i) {
        const std::vector<double> state = solved.run()(times.data()[i]);
        states.insert(states.end(), state.begin(), state.end());
    }
    return to_array(std::move(states), {times.size(), solved.size});
}

nb::object failure_of(const Solved& solved) {
    if (const std::optional<SolveError>& failure = solved.solution.failure) {
        return nb::make_tuple(failure->what(), failure->time());
    }
    return nb::none();
}

void bind_solved(nb::module_& module) {
    nb::class_<Solved>(module, "Solved")
        .def("take_states",
             [](Solved& s) {
                 trace::Samples& rows = s.solution.rows;
                 const std::size_t count = rows.states.size() / s.size;
                 return to_array(std::move(rows.states), {count, s.size});
             })
        .def("take_times", [](Solved& s) { return to_array(std::move(s.solution.rows.times)); })
        .def("take_crossing",
             [](Solved& s, std::size_t index) {
                 return to_arrays(std::move(s.solution.crossings.at(index)), s.size);
             })
        .def("states_at", states_at)
        .def_prop_ro("terminated", [](const Solved& s) { return s.solution.terminated; })
        .def_prop_ro("why_called", [](const Solved& s) { return s.solution.why_called; })
        .def_prop_ro("warnings", [](const Solved& s) { return plain(s.run().warnings()); })
        .def_prop_ro("failure", failure_of)
        .def_prop_ro("work",
                     [](const Solved& s) {
                         return nb::make_tuple(s.stats().rate_evaluations, s.stats().jacobians,
                                               s.stats().factorizations);
                     })
        .def_prop_ro("methods", [](const Solved& s) {
            nb::list names;
            for (const Method method : s.stats().methods) {
                names.append(to_string(method));
            }
            return names;
        });
}

using Positions = nb::ndarray<const std::uint32_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

graph::Pattern to_pattern(nb::handle rows) {
    const auto starts = nb::cast<Positions>(rows[0]);
    const auto columns = nb::cast<Positions>(rows[1]);
    return {{starts.data(), starts.data() + starts.size()},
            {columns.data(), columns.data() + columns.size()}};
}

std::vector<trace::MassEntry> to_mass(nb::handle entries) {
    const auto rows = nb::cast<Positions>(entries[0]);
    const auto columns = nb::cast<Positions>(entries[1]);
    const auto values = nb::cast<Numbers>(entries[2]);
    std::vector<trace::MassEntry> mass;
    for (std::size_t k = 0; k < values.size(); ++k) {
        mass.push_back({rows(k), columns(k), values(k)});
    }
    return mass;
}

Solved solve_problem(nb::handle rates, nb::handle jacobian, nb::handle pattern,
                     const nb::list& crossings, const Numbers& initial, double from, double to,
                     const std::optional<Numbers>& at, bool dense, std::string_view method,
                     double rtol, const std::vector<double>& atol, double first_step,
                     double smallest_step, double largest_step, std::size_t steps,
                     std::size_t called_steps, std::vector<double> stops, double tightening,
                     bool fills_in, nb::handle mass) {
    Options options{.from = from,
                    .to = to,
                    .at = at ? to_vector(*at) : std::vector<double>{},
                    .each_step = !at,
                    .dense = dense,
                    .method = parse_method(method),
                    .rtol = rtol,
                    .limits = {first_step, smallest_step, largest_step}};
    if (atol.size() == 1) {
        options.atol = atol[0];
    } else {
        options.atols = atol;
    }
    options.limits.count = steps > 0 ? steps : options.limits.count;
    options.limits.stops = std::move(stops);

    const std::size_t size = initial.size();
    Loans loans;
    trace::Problem problem{loans.function(rates, size), to_vector(initial)};
    problem.fills_in = fills_in;
    if (!mass.is_none()) {
        problem.mass = to_mass(mass);
    }
    if (!jacobian.is_none()) {
        problem.jacobian = loans.caller(jacobian, size);
    }
    if (!pattern.is_none()) {
        problem.pattern = to_pattern(pattern);
    }
    for (const nb::handle crossing : crossings) {
        problem.crossings.push_back({loans.function(crossing[0], size), nb::cast<int>(crossing[1]),
                                     nb::cast<std::size_t>(crossing[2])});
    }
    return {trace::solve(std::move(problem), options,
                         surround_for_python(called_steps, tightening, size)),
            size};
}

} // namespace

void bind_problem(nb::module_& module) {
    bind_solved(module);
    // Throws for bad times, and tells whether the state is finite.
    module.def("check_start", [](const Numbers& times, const Numbers& state) {
        trace::check_times({times.data(), times.size()});
        return std::all_of(state.data(), state.data() + state.size(),
                           [](double y) { return std::isfinite(y); });
    });
    module.def("solve_problem", solve_problem, "rates"_a, "jacobian"_a.none(), "pattern"_a.none(),
               "crossings"_a, "initial"_a, "start"_a, "end"_a, "at"_a.none(), "dense"_a, "method"_a,
               "rtol"_a, "atol"_a, "first_step"_a, "smallest_step"_a, "largest_step"_a, "steps"_a,
               "called_steps"_a, "stops"_a, "tightening"_a, "fills_in"_a, "mass"_a.none());
    module.def("forget_compiled", trace::forget_compiled);
}

} // namespace odewire::python
