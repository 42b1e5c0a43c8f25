"""Each feature of the language meets each job: the answer is right, or the pair is refused by name.

Every model comes to x' = a - k*x with x(0) = 1, so one closed form checks them all.
"""

import json
import math

import pytest
from pytest import approx

SHARED = "a = 2; k = 0.5; x(0) = 1; y(0) = 1; time 0 to 2\n"
FILES = {
    "weights.csv": "0.25,0.75\n",
    "level.csv": "t,u\n-1,1\n9,1\n",
    "doses.csv": "t,amt\n0.3,1\n1.1,2\n",
}
MODELS = {
    "components": """
        component Drain; variable amount; input rate; amount' -= rate*amount; end
        first = Drain(amount = x, rate = k); second = Drain(amount = y, rate = 1); x' += a""",
    "unknowns": "unknown z; z + z^3 = k*x + (k*x)^3; x' = a - z; y' = -y",
    "connectors": """
        import "std/electrical"
        source = VoltageSource(V = x); load = Resistor(R = 1/k); earth = Ground()
        connect source.p, load.p; connect source.n, load.n, earth.p
        x' = a - load.i; y' = -y""",
    "delays": "x' = a - k*x; y' = -y(t - 0.2)",
    "arrays": """array W = "weights.csv"; x' = sum(W[i]*(a - k*x) for i in 1..2); y' = -y""",
    "tables": """table level = "level.csv"; x' = a*level.u(t) - k*x; y' = -y""",
    "schedules": """table doses = "doses.csv"; at doses: y += doses.amt; x' = a - k*x; y' = -y""",
    "events": "x' = a - k*x; y' = -y; when y < 0.5: y = 0.75",
    "reactions": "reaction 0 <-> x: a, k; reaction y -> 0: 1",
    "noise": "noise w; x' = a - k*x; y' = -y + w",
}


def x_at(t, k=0.5):
    return 2 / k + (1 - 2 / k) * math.exp(-k * t)


def run(ask):
    assert ask("run", "--at", "2").column("x") == approx([x_at(2)])


def show(ask):
    assert ask("run", "--at", "2", model=("-e", ask("show").out)).column("x") == approx([x_at(2)])


def sweep(ask):
    rates = [0.25 * i for i in range(1, 10)]
    rows = ask("sweep", "--vary", "k=0.25:2.25:9", "--at", "2", "--columns", "x").out.split()[1:]
    assert [float(row.split(",")[-1]) for row in rows] == approx([x_at(2, k) for k in rates])


def sensitivity(ask):
    slope = (x_at(2, 0.5 + 1e-6) - x_at(2, 0.5 - 1e-6)) / 2e-6
    assert ask("run", "--at", "2", "--sensitivity", "k").column("dx/dk") == approx([slope])


def fit(ask):
    report = json.loads(ask("fit", "data.csv", "--estimate", "k", "--starts", "1", "--json").out)
    assert report["estimates"]["k"] == approx(0.8, rel=1e-5)


def steady(ask):
    assert json.loads(ask("steady", "--json").out)["values"]["x"] == approx(4)


def bifurcation(ask):
    (branch,) = json.loads(ask("bifurcation", "--vary", "k=0.5:1", "--json").out)["branches"]
    assert all(point["values"]["x"] == approx(2 / point["at"]) for point in branch["points"])


def linearize(ask):
    report = json.loads(ask("linearize", "--inputs", "a", "--outputs", "x", "--json").out)
    assert report["transfers"][0]["gain"] == approx(2)


def analyze(ask):
    modes = json.loads(ask("analyze", "--json").out)["eigenvalues"]
    assert approx(-0.5) in [mode["re"] for mode in modes]


def exact(ask):
    assert json.loads(ask("exact", "--json").out)["solution"]["x"] == "4 - 3*exp(-0.5*t)"


JOBS = [run, show, sweep, sensitivity, fit, steady, bifurcation, linearize, analyze, exact]
# The word that names the cause, by feature and job.
REFUSED = {
    "unknowns": {exact: "algebraic equation"},
    "delays": dict.fromkeys([sensitivity, fit, bifurcation, linearize, analyze, exact], "delays"),
    "tables": {steady: "depends on t", bifurcation: "depends on t", exact: "reads a table"},
    "schedules": {exact: "event"},
    "events": {exact: "event"},
    "noise": dict.fromkeys([sensitivity, fit, exact], "noise"),
}


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize("feature", MODELS)
def test_a_pair_works_or_is_refused_by_name(command, tmp_path, feature, job):
    data = "t,x\n" + "".join(f"{t},{x_at(t, 0.8)}\n" for t in (0.5, 1, 1.5, 2))
    for name, text in {**FILES, "m.odw": SHARED + MODELS[feature], "data.csv": data}.items():
        (tmp_path / name).write_text(text)
    cause = REFUSED.get(feature, {}).get(job)

    def ask(verb, *words, model=("m.odw",)):
        outcome = command(verb, *model, *words, status=2 if cause else 0)
        if cause:
            raise ValueError(outcome.err)
        return outcome

    if cause:
        with pytest.raises(ValueError, match=cause):
            job(ask)
    else:
        job(ask)


@pytest.mark.parametrize("feature", [name for name in MODELS if name != "noise"])
@pytest.mark.parametrize(
    ("chance", "flags", "variance"),
    [("noise w; n' = 3 + w", [], 2), ("reaction 0 -> n: 3", ["--stochastic"], 6)],
)
def test_a_feature_meets_chance(command, tmp_path, feature, chance, flags, variance):
    model = f"{SHARED}{MODELS[feature]}; {chance}; n(0) = 0"
    for name, text in {**FILES, "m.odw": model}.items():
        (tmp_path / name).write_text(text)
    runs = 400
    words = ["run", "m.odw", *flags, "--runs", str(runs), "--summary", "--at", "2"]
    if cause := {"unknowns": "unknown", "connectors": "unknown", "delays": "delay"}.get(feature):
        assert cause in command(*words, status=2).err
        return
    (row,) = command(*words).rows
    assert row["n_mean"] == approx(6, abs=4 * math.sqrt(variance / runs))
    assert row["n_sd"] ** 2 == approx(variance, rel=4 * math.sqrt(2 / runs))
    assert row["x_mean"] == approx(x_at(2), rel=1e-3, abs=4 * row["x_sd"] / math.sqrt(runs))


def test_an_element_of_an_array_varies_like_any_input(command, tmp_path):
    (tmp_path / "K.csv").write_text("2,0\n9,0.5\n")
    (tmp_path / "data.csv").write_text(
        "t,x\n" + "".join(f"{t},{x_at(t, 0.8)}\n" for t in (1, 2, 3))
    )
    model = ("-e", """array K = "K.csv"; x' = K[1,1] + K[1,2] - K[2,2]*x; x(0) = 1""")

    def report(verb, *words):
        return json.loads(command(verb, *model, *words, "--json").out)

    (row,) = command("run", *model, "--at", "2", "--sensitivity", "K").rows
    assert row["dx/dK[1,2]"] == approx(2 * (1 - math.exp(-1)))
    assert row["dx/dK[2,2]"] == approx((x_at(2, 0.5 + 1e-6) - x_at(2, 0.5 - 1e-6)) / 2e-6)
    assert report("fit", "data.csv", "--estimate", "K[2,2]")["estimates"]["K[2,2]"] == approx(
        0.8, rel=1e-5
    )
    rows = "".join(f"{t},{x_at(t, 0.8)},0.8\n" for t in (1, 2, 3))
    (tmp_path / "set.csv").write_text('t,x,"K[2,2]"\n' + rows)
    assert report("fit", "set.csv", "--estimate", "K[1,1]")["estimates"]["K[1,1]"] == approx(2)
    assert report("linearize", "--inputs", "K[1,1]")["transfers"][0]["gain"] == approx(2)
    varied = ("--vary", "K[1,2]=0,1", "--at", "2", "--sensitivity", "K")
    assert command("sweep", *model, *varied).out.count("dx/dK[") == 3
    assert "--set" in command("run", *model, "--from-steady", "K[1,1]=1", *varied[2:], status=2).err
    (branch,) = report("bifurcation", "--vary", "K[2,2]=0.5:1")["branches"]
    assert all(point["values"]["x"] == approx(2 / point["at"]) for point in branch["points"])


def test_an_event_leaves_the_totals_that_its_input_has_no_part_in(command):
    model = """a' = k*(b - a)/V; b' = k*(a - b)/W; when a < 3: k = 2
        V = 2; W = 5; k = 1; a(0) = 7; b(0) = 0"""
    rest = json.loads(command("steady", "-e", model, "--json").out)
    assert rest["stable"]
    assert rest["values"] == approx({"a": 2, "b": 2})


def test_a_start_at_rest_refuses_rates_that_read_an_initial_value(command):
    turnover = "drug = 0; R' = {0}*(1 - drug) - R; R0 = 10; R(0) = R0"
    words = ("--from-steady", "drug=0.5", "--at", "0,1")
    assert "baseline" in command("run", "-e", turnover.format("R(0)"), *words, status=2).err
    assert command("run", "-e", turnover.format("R0"), *words).column("R") == approx(
        [5, 10 - 5 / math.e]
    )


def test_a_start_at_rest_takes_initial_values_that_do_not_move_it(command):
    model = """N = S(0) + I(0); b = 2; S' = I - b*S*I/N; I' = b*S*I/N - I; S(0) = 90; I(0) = 10"""
    start = command("run", "-e", model, "--from-steady", "b=4", "--at", "0")
    assert start.column("S") == approx([25])
    late = ("-e", "k = 1; x' = k - x; x(2000) = 0; time 2000 to 2010", "--set", "x(2000)=5")
    assert command("run", *late, "--from-steady", "k=3", "--at", "2000").column("x") == [5]
    mesh = "N = 3; for i in 1..N; u[i]' = 1 - u[i]; u[i](0) = 0; end"
    words = ("--from-steady", "N=2", "--at", "0")
    assert "other variables" in command("run", "-e", mesh, *words, status=2).err


def test_a_start_at_rest_warns_of_a_jump_that_conserves_nothing(command):
    circuit = """import "std/electrical"; u = 1; g = Ground(); s = VoltageSource(V = u)
        a = Capacitor(C = 1); r = Resistor(R = 1)
        connect s.p, a.p; connect a.n, r.p; connect r.n, s.n, g.p"""
    loop = circuit + "; b = Capacitor(C = 2); connect b.p, r.p; connect b.n, r.n"
    words = ("--from-steady", "u=4", "--at", "0")
    assert command("run", "-e", circuit, *words).err == ""
    assert command("run", "-e", circuit + "; z' = -z; z(0) = 0; at 0: z += 1", *words).err == ""
    assert (
        "jumps at the start" in command("run", "-e", loop + "; P' = 1e7 - P; P(0) = 0", *words).err
    )


def test_a_shown_model_says_which_inputs_have_shaped_it(command):
    assert "present n." in command("show", "-e", "n = 2; reaction 0 -> n*X: 1").out
