"""Equilibria, bifurcations, cycles, linear models and portraits, on published cases."""

import json
import math
import pickle
from pathlib import Path

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.optimize import brentq

import odewire as ow

ROOT = Path(__file__).parents[2]
REACTOR = ROOT / "examples/reactor.odw"
SQUID = """
I = 0
am = 0.1*(V + 40)/(1 - exp(-(V + 40)/10)); bm = 4*exp(-(V + 65)/18)
ah = 0.07*exp(-(V + 65)/20); bh = 1/(1 + exp(-(V + 35)/10))
an = 0.01*(V + 55)/(1 - exp(-(V + 55)/10)); bn = 0.125*exp(-(V + 65)/80)
V' = I - 120*m^3*h*(V - 50) - 36*n^4*(V + 77) - 0.3*(V + 54.4)
m' = am*(1 - m) - bm*m; h' = ah*(1 - h) - bh*h; n' = an*(1 - n) - bn*n
V(0) = -65; m(0) = 0.05; h(0) = 0.6; n(0) = 0.32
"""


def places(diagram, kind):
    return [point.at for point in diagram.special if point.kind == kind]


def squid_rest(voltage):
    """The current that holds a voltage, and the growth of the oscillation there."""

    def gates(v):
        opening = [
            0.1 * (v + 40) / (1 - np.exp(-(v + 40) / 10)),
            0.07 * np.exp(-(v + 65) / 20),
            0.01 * (v + 55) / (1 - np.exp(-(v + 55) / 10)),
        ]
        closing = [
            4 * np.exp(-(v + 65) / 18),
            1 / (1 + np.exp(-(v + 35) / 10)),
            0.125 * np.exp(-(v + 65) / 80),
        ]
        return np.array(opening), np.array(closing)

    def rates(state):
        v, m, h, n = state
        opening, closing = gates(v)
        current = 120 * m**3 * h * (v - 50) + 36 * n**4 * (v + 77) + 0.3 * (v + 54.4)
        return np.array([-current, *(opening - (opening + closing) * state[1:])])

    opening, closing = gates(voltage)
    state = np.array([voltage, *(opening / (opening + closing))])
    modes = np.linalg.eigvals([rates(state + 1e-20j * step).imag * 1e20 for step in np.eye(4)])
    return -rates(state)[0], modes[modes.imag != 0].real.max()


def test_hodgkin_and_huxley_have_two_hopf_points_joined_by_cycles():
    diagram = ow.Model(SQUID).bifurcation({"I": (0, 200)})
    voltages = [brentq(lambda v: squid_rest(v)[1], *ends) for ends in [(-62, -57), (-46, -41)]]
    assert places(diagram, "hopf") == pytest.approx([squid_rest(v)[0] for v in voltages], rel=1e-8)
    assert [point.supercritical for point in diagram.special[:2]] == [False, True]
    # Rinzel and Miller (1980) found the three folds.
    assert places(diagram, "cycle-fold") == pytest.approx([6.26, 7.85, 7.92], abs=0.01)
    assert [branch.ends for branch in diagram.branches if branch.cycles] == [("a Hopf point",) * 2]


def test_roesslers_first_doubling_is_where_another_solver_has_a_multiplier_of_minus_one():
    text = "c = 2; x' = -y - z; y' = x + 0.2*y; z' = 0.2 + z*(x - c); x(0) = 1; y(0) = 0; z(0) = 0"
    first = next(p for p in ow.Model(text).bifurcation({"c": (2, 3)}).special if p.least)
    assert (first.kind, first.at) == ("period-doubling", pytest.approx(2.832, abs=1e-3))

    def rates(_, state):
        x, y, z = state[:3]
        slopes = np.array([[0, -1, -1], [1, 0.2, 0], [z, 0, x - first.at]]) @ state[3:].reshape(
            3, 3
        )
        return [-y - z, x + 0.2 * y, 0.2 + z * (x - first.at), *slopes.flat]

    start = [*first.values.values(), *np.eye(3).flat]
    end = solve_ivp(rates, (0, first.period), start, "DOP853", rtol=1e-12, atol=1e-12).y[:, -1]
    assert end[:3] == pytest.approx(start[:3], abs=1e-6)
    assert np.linalg.eigvals(end[3:].reshape(3, 3)).real.min() == pytest.approx(-1, abs=1e-6)


@pytest.mark.parametrize("span", [(1, 4.2), (2.5, 4.2), (1, 5)])
def test_roesslers_cascade_has_each_doubling_once(span):
    text = (
        "c = 2.6; x' = -y - z; y' = x + 0.2*y; z' = 0.2 + z*(x - c); x(0) = 1; y(0) = 0; z(0) = 0"
    )
    special = [point for point in ow.Model(text).bifurcation({"c": span}).special if point.at < 4.2]
    assert [point.kind for point in special] == ["period-doubling"] * 4
    gaps = np.diff([point.at for point in special])
    assert gaps[1] / gaps[2] == pytest.approx(4.669, rel=0.05)  # Feigenbaum's constant.


def test_lorenzs_unstable_cycles_end_in_its_homoclinic_orbit():
    model = ow.Model("r = 0.5; x' = 10*(y - x); y' = r*x - y - x*z; z' = x*y - 8/3*z")
    cycles = [branch for branch in model.bifurcation({"r": (0, 30)}).branches if branch.cycles]
    assert len(cycles) == 2
    for branch in cycles:
        assert branch.ends == ("a Hopf point", "a homoclinic orbit")
        assert branch.at[-1] == pytest.approx(13.9265574, abs=1e-3)
        assert not branch.stable.any()


def test_a_chaotic_run_gives_an_unstable_cycle_and_says_so():
    text = "x' = 10*(y - x); y' = 28*x - y - x*z; z' = x*y - 8/3*z; x(0) = 1; y(0) = 1; z(0) = 1"
    cycle = ow.Model(text).cycle()
    assert not cycle.stable
    assert "chaotic" in cycle.report
    # The three shortest periods, from Viswanath (2003).
    assert (
        min(abs(cycle.period - known) for known in [1.5586522107, 2.3059072639, 3.0235837034])
        < 1e-8
    )


def test_bratu_folds_at_its_closed_form_on_a_fine_mesh():
    model = ow.load(ROOT / "benchmarks/models/bratu.odw", {"N": 10_000})
    diagram = model.bifurcation({"heat": (0, 4)}, columns=["u[5000]"])
    angle = brentq(lambda a: a * math.tanh(a) - 1, 1, 2)
    assert [(p.kind, p.at) for p in diagram.special] == [
        ("fold", pytest.approx(8 * (angle / math.cosh(angle)) ** 2, abs=1e-7))
    ]
    (branch,) = diagram.branches
    assert branch.ends[1] == "infinity"
    assert list(branch.stable) == list(
        branch.values["u[5000]"] < diagram.special[0].values["u[5000]"] - 1e-6
    )


def test_stiff_van_der_pol_has_dorodnitsyns_period():
    mu = 1000
    cycle = ow.Model(f"x'' = {mu}*(1 - x^2)*x' - x; x(0) = 2; x'(0) = 0").cycle()
    period = (
        (3 - 2 * math.log(2)) * mu
        + 3 * 2.338107 / mu ** (1 / 3)
        - (2 / 3 * math.log(mu) + 1.3232) / mu
    )
    assert cycle.period == pytest.approx(period, rel=1e-7)
    assert list(cycle.multipliers) == [1, 0]


@pytest.mark.parametrize("span", [(0, 2), (0.1, 1.7), (-1, 3), (-5, 5)])
def test_the_range_does_not_change_what_is_found(span):
    text = "I = 0; v' = v - v^3/3 - w + I; w' = 0.08*(v + 0.7 - 0.8*w); v(0) = -1; w(0) = -0.5"
    diagram = ow.Model(text).bifurcation({"I": span})
    assert [point.kind for point in diagram.special] == ["hopf"] * 2 + ["cycle-fold"] * 2
    assert sum(places(diagram, "cycle-fold")) == pytest.approx(1.75, abs=1e-7)  # By symmetry.
    assert [branch.ends for branch in diagram.branches if branch.cycles] == [("a Hopf point",) * 2]


def test_a_canard_explosion_is_crossed():
    text = "I = 0; v' = v - v^3/3 - w + I; w' = 0.005*(v + 0.7 - 0.8*w); v(0) = -1; w(0) = -0.5"
    diagram = ow.Model(text).bifurcation({"I": (0, 2)})
    low, high = places(diagram, "cycle-fold")
    assert low + high == pytest.approx(1.75, abs=1e-4)  # The model is symmetric about its middle.
    assert any(b.cycles and b.stable.all() and np.ptp(b.at) > 1.1 for b in diagram.branches)


def test_a_subharmonic_has_a_multiple_of_the_forcings_period():
    cycle = ow.Model("x'' = x - x^3 - 0.3*x' + 0.28*cos(1.2*t); x(0) = 1; x'(0) = 0").cycle()
    assert cycle.period == pytest.approx(2 * cycle.forcing_period)
    assert np.prod(cycle.multipliers) == pytest.approx(math.exp(-0.3 * cycle.period))


def test_equilibria_are_a_sequence():
    found = ow.load(REACTOR).steady_all({"T": (280, 450), "Ca": (0, 1)})
    assert found.complete
    assert [rest.kind for rest in found] == ["unstable focus", "saddle", "stable focus"]
    assert found[2]["reaction_rate"] == pytest.approx(1 - found[2]["Ca"])


def test_a_line_of_equilibria_is_sampled():
    found = ow.Model("S' = -S*I; I' = S*I - I").steady_all({"S": (0, 3), "I": (0, 3)})
    assert not found.complete
    assert "curve" in found.reason
    assert {rest["I"] for rest in found} == {0}
    ring = ow.Model("g = 1 - x^2 - y^2; x' = g*x; y' = g*y").steady_all(
        {"x": (0.1, 2), "y": (0.1, 2)}
    )
    assert [math.hypot(*rest.values.values()) for rest in ring] == pytest.approx([1] * len(ring))
    assert len(ring) >= 10


def test_a_linear_model_goes_to_scipy_and_to_control():
    linear = ow.Model("u = 0; x'' = u - 2*x - 3*x'; y = 4*x + x'").linearize("u", "y")
    assert list(linear.poles) == [-2, -1]
    system = linear.to_scipy()
    assert (
        system.C @ np.linalg.solve(1j * np.eye(2) - system.A, system.B)
    ).item() == pytest.approx((4 + 1j) / (1 + 3j))
    named = linear.to_control()
    assert (named.input_labels, named.output_labels) == (["u"], ["y"])
    assert named(1j * linear.frequencies) == pytest.approx(linear.transfers[0].response)


def test_each_answer_draws_and_pickles(pyplot):
    model = ow.load(REACTOR)
    answers = {
        "unstable": model.bifurcation({"Tc": (290, 315)}, columns=["T"]),
        "separatrix": model.phase(["T", "Ca"], within={"T": (300, 450), "Ca": (0, 1)}),
        "Tc to T": model.linearize("Tc", "T", steady=True),
        "Ca": model.cycle(set={"Tc": 305}),
    }
    for label, answer in answers.items():
        copy = pickle.loads(pickle.dumps(answer))
        assert json.loads(copy.json) == json.loads(answer.json)
        assert label in [line.get_label() for line in copy.plot().lines]


def test_bad_ranges_are_refused():
    model = ow.load(REACTOR)
    with pytest.raises(TypeError, match="pairs"):
        model.bifurcation({"Tc": 300})
    with pytest.raises(ow.ModelError, match="one input"):
        model.bifurcation({"Tc": (290, 300), "q": (1, 2)})


def test_progress_can_interrupt_a_diagram():
    with pytest.raises(ow.Interrupted):
        ow.load(REACTOR).bifurcation({"Tc": (290, 315)}, progress=lambda _: False)
