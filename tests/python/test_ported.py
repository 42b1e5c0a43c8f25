import copy
import json
import math
import runpy
import warnings
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import odewire as ow
from odewire.ported.abstract import DependencyError, ParsingError
from odewire.ported.build import CompositePortedObject as Composite
from odewire.ported.build import FunctionalPortedObject as Functional
from odewire.ported.build import InputPort, PortedObjectData, System
from odewire.ported.build import VariablePortedObject as Rates
from odewire.ported.build.assignments import ParameterAssignment
from odewire.ported.build.errors import SystemError, ValidationError, WiringError
from odewire.ported.simulate import Simulation

pytestmark = pytest.mark.filterwarnings("error")
SCRIPTS = sorted((Path(__file__).parents[1] / "cases/ported").glob("*.py"))


def decay(name="decay", k=1):
    return Rates(name, [("k", k)], assignments=[("x", "-k*x")])


def gain(name="gain"):
    return Functional(name, [("u", 1)], [("y", "2*u")])


def rate(text, **arguments):
    return System(Rates("v", assignments=[("x", text)]), compile=True, **arguments)


def run(system, t_end=1, **arguments):
    system = system if isinstance(system, System) else System(system, compile=True)
    simulation = system.create_simulation(**arguments)
    simulation.simulate(t_end)
    return simulation


def at_end(system, t_end=1, **arguments):
    simulation = run(system, t_end, **arguments)
    return dict(zip(simulation.variables, simulation.solution(t_end), strict=True))


def nested():
    """total' = -2*level*total - total, and two variables that stay inside."""
    hidden = Rates("a b", [("k", 5)], ["x"], [("x", "-k*x"), ("age", 1)])
    inner = Composite(
        "in-ner",
        children=[hidden, gain(), Rates("clock", assignments=[("t", "T")])],
        input_ports=[("level", 9)],
        output_ports=["x", "doubled"],
        variable_ports=["x"],
        variable_wires=[(["a b.x"], "x"), (["clock.t"], None, "end")],
        directed_wires=[("level", "gain.u"), ("gain.y", ["a b.k", "doubled"]), ("a b.x", "x")],
    )
    return Composite(
        "top",
        children=[inner, decay(), Rates("meter", assignments=[("sum", "flow")])],
        input_ports=[("level", 0.5)],
        variable_ports=["total"],
        variable_wires=[(["in-ner.x"], "total", "ignored"), (["decay.x"], "total")],
        directed_wires=[
            {"destination": "in-ner.level", "source": "level"},
            ("in-ner.x", "meter.flow"),
        ],
    )


NESTED_AT_1 = {
    "total": math.exp(-2),
    "in-ner.a b.age": 1,
    "in-ner.end": 0.5,
    "meter.sum": (1 - math.exp(-2)) / 2,
}


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: path.stem)
def test_scripts_give_their_true_values(script, capsys):
    runpy.run_path(str(script))
    expected = json.loads(script.with_suffix(".json").read_text())
    tolerance = 1e-12 if "discrete" in script.stem else 1e-7
    assert json.loads(capsys.readouterr().out) == approx(expected, rel=tolerance)


def test_names_are_those_of_the_outermost_object():
    values = at_end(nested(), initial_values={"total": 1})
    assert list(values) == list(NESTED_AT_1) and values == approx(NESTED_AT_1)
    system = System(nested(), compile=True)
    assert set(system.parameters) == {"level", "decay.k", "in-ner.doubled", "in-ner.x"}
    assert system.parameters["in-ner.doubled"].expression == "2*level"
    order = system.compute_parameter_update_order()
    assert order.index("level") < order.index("in-ner.doubled")
    system.compile(child="in-ner.a b")
    assert list(system.variables) == ["x", "age"]


def test_data_and_text_round_trips(tmp_path):
    data = PortedObjectData.from_json(nested().to_data().to_json())
    assert data == nested().to_data() == System(data).to_data()
    assert (data.name, data.type) == ("top", "cpo")
    assert data.data["directed_wires"][0] == {"source": "level", "destinations": ["in-ner.level"]}
    system = System(data, compile=True)
    system.set_initial_values({"total": 1})
    system.to_odw(tmp_path / "top.odw", t_end=1)
    assert ow.load(tmp_path / "top.odw").simulate()["total"][-1] == approx(math.exp(-2))


def test_ports_are_automatic_unless_declared():
    rates = Rates("v", [InputPort("a", "first", 2), ("b", 3, "second")], assignments=[("x", "a*y")])
    rates.add_variable_assignments(("y", "c*T*pi"))
    assert list(rates.input_ports) == ["a", "b", "c"]
    assert list(rates.variable_ports) == list(rates.output_ports) == ["x", "y"]
    with pytest.warns(UserWarning, match="'b'"):
        rates.add_input_ports(("b", 7))
    assert rates.input_ports["b"] == InputPort("b", "second", 3)
    later = Functional("f", assignments=[("p", "q + 1"), ParameterAssignment("q", "2*u")])
    assert (list(later.input_ports), list(later.output_ports)) == (["u"], ["p", "q"])


def compiled(*children, **arguments):
    return System(Composite("c", children or [decay(), gain()], **arguments), compile=True)


def loop():
    return compiled(gain("a"), gain("b"), directed_wires=[("a.y", "b.u"), ("b.y", "a.u")])


def closed():
    return Rates("v", assignments=[("x", "k")], create_input_ports=False)


MISTAKES = [
    (ValidationError, "k", lambda: Rates("v", [["k", 1]])),
    (ValidationError, "x", lambda: Rates("v", assignments=[{"parameter": "x", "expression": 1}])),
    (ValidationError, "3", lambda: Composite("c", [3])),
    (ValidationError, "gain", lambda: compiled(directed_wires=[["gain.y", "decay.k"]])),
    (ValueError, "a.b", lambda: InputPort("a.b")),
    (ValueError, "twice", lambda: Rates("v", assignments=[("x", 1), ("x", 2)])),
    (ValueError, "time", lambda: Rates("v", assignments=[("T", 1)])),
    (ValueError, "u", lambda: Functional("f", [], [("y", "u")], create_input_ports=False)),
    (ValueError, "decay", lambda: compiled(decay(), decay())),
    (ValueError, "nobody", lambda: compiled(directed_wires=[("nobody.y", "decay.k")])),
    (DependencyError, "x", lambda: Functional("f", assignments=[("x", "2*x")])),
    (DependencyError, "'k'", lambda: System(closed(), compile=True)),
    (WiringError, "decay.k", lambda: compiled(directed_wires=[("decay.k", "gain.u")])),
    (WiringError, "decay.z", lambda: compiled(variable_wires=[(["decay.z"], None, "z")])),
    (WiringError, "'z'", lambda: compiled(variable_wires=[(["decay.x"], "z")])),
    (WiringError, "output_name", lambda: compiled(variable_wires=[(["decay.x"], None)])),
    (WiringError, "'z'", lambda: compiled(variable_ports=["z"])),
    (WiringError, "'z'", lambda: compiled(Rates("v", [], ["z"], [("x", 1)]))),
    (WiringError, "a.k, b.k", lambda: compiled(decay("a", None), decay("b", None))),
    (WiringError, "twice", lambda: compiled(directed_wires=[("gain.y", "decay.k")] * 2)),
    (
        WiringError,
        "own output",
        lambda: compiled(input_ports=["i"], output_ports=["o"], directed_wires=[("i", "o")]),
    ),
    (
        WiringError,
        "at most one",
        lambda: compiled(output_ports=["o", "p"], directed_wires=[("gain.y", ["o", "p"])]),
    ),
    (KeyError, "type", lambda: PortedObjectData(metadata={"name": "v"}, object_data={})),
    (
        KeyError,
        "wires",
        lambda: PortedObjectData(metadata={"name": "v", "type": "vpo"}, object_data={"wires": []}),
    ),
    (SystemError, "a.y", lambda: loop().create_simulation()),
    (SystemError, "object", lambda: System().compile()),
    (SystemError, "compile", lambda: System(decay()).create_simulation()),
    (SystemError, "compile", lambda: System(decay()).set_parameters({"k": 1})),
    (SystemError, "B", lambda: System(system_parameters=[("A", "B"), ("B", 1)])),
    (SystemError, "'A'", lambda: System(None, [("A", abs)], [("A", 1)])),
    (TypeError, "'A'", lambda: System(system_parameters=[("A", [1])])),
    (TypeError, "f", lambda: rate("f(1, 2)", utility_functions=[("f", lambda x: x)])),
    (TypeError, "f", lambda: rate("f(1, 2)", utility_functions=[("f", np.sin)])),
    (TypeError, "f", lambda: rate("f(1)", utility_functions=[("f", "a*b", ("a", "b"))])),
    (KeyError, "decay.k", lambda: compiled().set_parameters({"decay.kk": 1})),
    (KeyError, "wire", lambda: System(nested(), compile=True).set_parameters({"meter.flow": 1})),
    (KeyError, "system", lambda: rate("A", system_parameters=[("A", 1)]).set_parameters({"A": 2})),
    (KeyError, "'y'", lambda: rate("1").set_initial_values({"y": 1})),
    (TypeError, "computed", lambda: compiled().set_parameters({"gain.y": 1})),
    (TypeError, "decay.k", lambda: compiled().set_parameters({"decay.k": [1]})),
    (ParsingError, "'z'", lambda: compiled().set_parameters({"decay.k": "2*z"})),
    (ValueError, "rk4", lambda: rate("1").create_simulation(solver="rk4")),
    (ValueError, "t_end", lambda: run(decay(), 0)),
    (ValueError, "n_steps", lambda: run(decay(), solver="discrete")),
    (TypeError, "'rtol'", lambda: Simulation(rate("1")).simulate(1, rtoll=1e-3)),
    (ow.SolveError, "x blows up", lambda: run(rate("x**2"), 2, initial_values={"x": 1})),
]


@pytest.mark.parametrize(("error", "culprit", "mistake"), MISTAKES)
def test_mistakes_name_their_culprit(error, culprit, mistake):
    with pytest.raises(error, match=culprit):
        mistake()


def test_an_input_without_a_value_warns_and_then_raises():
    top = Composite("c", [decay()], ["rate"], directed_wires=[("rate", "decay.k")])
    system = System(top, compile=True)
    assert "rate = REQ" in str(system)
    with pytest.warns(UserWarning, match="rate"):
        simulation = system.create_simulation()
    with pytest.raises(SystemError, match="rate"):
        simulation.simulate(1)


def test_a_system_copies_its_object_and_compiling_resets_it():
    child = decay()
    system = System(Composite("c", [child]), compile=True)
    child.input_ports["k"].default_value = 9
    system.set_parameters({"decay.k": 3})
    system.create_simulation("kept")
    system.compile()
    assert system.parameters["decay.k"].value == 1 and not system.simulations


def test_a_system_parameter_replaces_ports_and_their_wires():
    top = Composite("c", [decay(), gain()], directed_wires=[("gain.y", "decay.k")])
    with pytest.warns(UserWarning, match="decay.k"):
        system = System(top, system_parameters=[("k", "T")], compile=True)
    assert at_end(system, initial_values={"decay.x": 1})["decay.x"] == approx(math.exp(-0.5))


def test_an_automatic_port_is_replaced_in_silence_even_after_a_round_trip():
    system = System(rate("k").to_data(), system_parameters=[("k", 2)], compile=True)
    assert at_end(system)["x"] == approx(2)


def test_system_parameters_of_every_form():
    parameters = [
        ("A", lambda: 2),
        ("B", lambda T, scale=3: scale * T),
        ("C", lambda shift=1, A=0: A + shift),
        {"name": "D", "function": np.cos, "signature": ("T",)},
        ("F", "half(A*B)"),
    ]
    system = rate("A + B + C + D + F", system_parameters=parameters)
    system.add_utility_function("half", "z/2", ("z",))
    expected = 2 + 1.5 + 3 + math.sin(1) + 1.5
    assert at_end(system)["x"] == approx(expected)
    assert ow.Model(system.to_odw()).simulate(at=1)["x"] == approx(expected)


def test_utilities_of_every_form():
    utilities = [("sine", np.sin), ("exp", lambda x, by=2: by * x), ("g", "exp(b) - a", ("a", "b"))]
    system = rate("sine(T) + exp(1, 5) + g(1, 4) + h(3, 1)", utility_functions=utilities)
    with pytest.warns(UserWarning, match=r"\(z, a\)"):
        system.add_utility_function("h", "z - a")
    simulation = run(system)
    expected = 1 - math.cos(1) + 5 + 7 + 2
    assert simulation.solution(1) == approx([expected]) and not simulation.called_back
    assert ow.Model(simulation.to_odw()).simulate(at=1)["x"] == approx(expected)


def test_a_traced_branch_is_not_stepped_over():
    system = rate("pulse(T)", utility_functions=[("pulse", lambda t: 1e3 if 5 < t < 5.001 else 0)])
    assert at_end(system, 100)["x"] == approx(1)


def opaque(x):
    return math.log(float(f"{x:.17g}"))


def test_what_cannot_be_traced_is_called_back_and_not_exported():
    system = rate("Piecewise((f(T - 0.5), T > 1), (0, True))", utility_functions=[("f", opaque)])
    simulation = run(system, 1.5)
    assert simulation.solution(1.5) == approx([-0.5 - 0.5 * math.log(0.5)])
    assert list(simulation.called_back) == ["f"]
    with pytest.raises(ow.ModelError, match="function f"):
        system.to_odw()


def test_a_trace_that_differs_along_the_solution_is_dropped():
    def two_faced(t):
        return max(t, 1) if repr(t)[0].isdigit() else 1

    simulation = run(rate("f(T)", utility_functions=[("f", two_faced)]), 3)
    assert simulation.solution(3) == approx([5]) and "f" in simulation.called_back


def test_a_callables_exception_is_reported():
    def guarded(t):
        if t > 0.5:
            raise RuntimeError("too late")
        return 1

    with pytest.raises(ow.SolveError, match="too late"):
        run(rate("f(T)", utility_functions=[("f", guarded)]))


@pytest.mark.parametrize(("solver", "options"), [("cts", {}), ("dscr", {"n_steps": 10})])
def test_a_second_run_carries_on_with_the_changes(solver, options):
    level = [1]
    system = rate("k*f(T)", utility_functions=[("f", lambda t: level[0])])
    simulation = Simulation(system, solver, {"x": 1}, {"k": 2})
    simulation.simulate(np.int64(1), **options)
    simulation.set_parameters({"k": -1})
    level[0] = 3
    simulation = copy.deepcopy(simulation)
    simulation.simulate(0.5, **options)
    times = np.array(simulation.time.time_series)
    assert times == approx(np.arange(16 if options else 15) / 10)
    expected = np.where(times < 1, 1 + 2 * times, 6 - 3 * times)
    assert list(simulation.variables["x"].time_series) == approx(expected)
    if not options:
        assert simulation.solution([0.55, 1.5]) == approx(np.array([[2.1, 1.5]]))


def test_the_discrete_solver_is_the_plain_recurrence():
    rates = [("x", "Piecewise((y, T < 0.8), (-1, True))"), ("y", "Heaviside(0.5 - x) - y")]
    simulation = Simulation(System(Rates("v", assignments=rates), compile=True), "discrete")
    simulation.simulate(30, n_steps=10)
    t, x, y = [0], [0], [0]
    for k in range(300):
        x.append(x[k] + 0.1 * (y[k] if t[k] < 0.8 else -1))
        y.append(y[k] + 0.1 * ((x[k] < 0.5) - y[k]))
        t.append(t[k] + 0.1)
    assert simulation.time.time_series == t
    assert simulation.variables["x"].time_series == approx(x, rel=1e-14)


def test_options_are_honoured():
    simulation = Simulation(System(decay(), compile=True), initial_values={"x": 1})
    simulation.simulate(1, method="DOP853", rtol=1e-13)
    assert simulation.solution(1) == approx([math.exp(-1)], rel=1e-12)


def test_robertson():
    rates = [("a", "-0.04*a + 1e4*b*c"), ("b", "0.04*a - 1e4*b*c - 3e7*b**2"), ("c", "3e7*b**2")]
    assert at_end(Rates("v", assignments=rates), 40, initial_values={"a": 1})["a"] == approx(
        0.715827
    )


def test_a_tank_may_rest_on_a_threshold():
    flow = "Piecewise((4, V < 1000), (2, True))"
    rates = [("V", f"{flow} - 3"), ("M", f"{flow} - 3*M/V")]
    values = at_end(Rates("v", assignments=rates), 1000, initial_values={"V": 505, "M": 505})
    assert values == approx({"V": 1000, "M": 1000})


@pytest.mark.parametrize("inflow", [0.5, 2, 5])
def test_a_tank_may_run_dry_exactly_at_the_end(inflow):
    rates = [("V", "q - out"), ("M", "q - out*M/V"), ("W", "out"), ("N", "out*M/V")]
    tanks = Rates("v", [("q", inflow), ("out", inflow + 1)], assignments=rates)
    simulation = run(tanks, 10, initial_values={"V": 10, "M": 20})
    left = 1 - simulation.time.time_series / 10
    expected = 10 * left + 10 * left ** (inflow + 1)
    assert simulation.variables["M"].time_series == approx(expected, rel=1e-5)


def test_a_rate_may_be_unbounded_at_the_very_end():
    tank = Rates("v", assignments=[("V", -1), ("M", "-0.5*M/V")])
    with warnings.catch_warnings(action="ignore"):
        simulation = run(tank, 800, initial_values={"V": 800, "M": 1})
    expected = np.sqrt(1 - simulation.time.time_series / 800)
    assert simulation.variables["M"].time_series == approx(expected, rel=1e-5)
    assert simulation.solution(800) == approx([0, 0], abs=1e-4)


def test_readouts(capsys):
    system = compiled(
        decay(), Rates("v", assignments=[("x", 1)]), variable_wires=[(["v.x"], None, "x_0")]
    )
    variables, parameters = system.get_readable_symbols()
    assert variables == {"x_0": "x_0", "decay.x": "x_1", "T": "t"}
    assert parameters == {"decay.k": "a_0"}
    assert "d(decay.x)/dT = -decay.k*decay.x" in str(system)
    system.get_readout()
    assert "\\frac" in capsys.readouterr().out


@pytest.mark.parametrize("chosen", [{"x"}, ["x"], {"x": "r--"}, {"x": {"linewidth": 3}}, None])
def test_plot_solution(chosen, pyplot, monkeypatch):
    shown = []
    monkeypatch.setattr(pyplot, "show", lambda: shown.append(pyplot.gca()))
    run(rate("2"), 2).plot_solution(chosen, t_range=[0.5, 0.7])
    (line,) = shown[0].lines
    assert line.get_ydata() == approx([1, 1.2, 1.4])
    assert (line.get_label(), shown[0].get_xlabel()) == ("x", "time") and shown[0].get_legend()


def test_assignments_and_variables_have_psymples_names():
    from odewire.ported.abstract import Assignment
    from odewire.ported.build.assignments import DifferentialAssignment, ParameterAssignment
    from odewire.ported.build.ported_objects import DependencyError
    from odewire.ported.variables import Parameter, Variable

    assignment = Assignment("x", "r*x + rx - exp(s*T)")
    assert assignment.get_free_symbols() == {"r", "rx", "s"}
    assignment.substitute_symbol("x", "y")
    assignment.substitute_symbol("r", "a + b")
    assert (assignment.name, assignment.expression) == ("y", "(a + b)*y + rx - exp(s*T)")
    assert isinstance(DifferentialAssignment("x", "-x").symbol_wrapper, Variable)
    parameter = ParameterAssignment("r", "s + 1").symbol_wrapper
    assert isinstance(parameter, Parameter) and (parameter.name, parameter.value) == ("r", "s + 1")
    with pytest.raises(DependencyError):
        ParameterAssignment("x", "r*x")
