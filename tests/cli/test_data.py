"""Arrays, schedules and tables from files, and the lists of events."""

import csv
import math
import random
import re

import numpy as np
import pytest
from pytest import approx
from scipy.interpolate import PchipInterpolator
from scipy.linalg import expm

DECAYS = "for i in 1..size(k); x[i]' = -k[i]*x[i]; x[i](0) = 1; end"
DOSED = 'table doses = "doses.csv"; A\' = -0.1*A; A(0) = 0; at doses: A += doses.amt'
CLOCKS = "for i in 1..30; v[i]' = i; v[i](0) = 0; when v[i] > 40: v[i] = 0; end; top = v[30]"
RAMP = "amount = 1; x' = amount; x(0) = 0; time 0 to 1"


@pytest.fixture
def save(tmp_path):
    return lambda name, text: (tmp_path / f"{name}.csv").write_text(text)


def table(text):
    return list(csv.DictReader(text.splitlines()))


def test_a_matrix_couples_the_elements(command, save):
    matrix = np.random.default_rng(1).uniform(-1, 1, (12, 12))
    matrix[abs(matrix) < 0.5] = 0
    save("m", "\n".join(",".join(map(str, row)) for row in matrix))
    model = """array M = "m.csv"
    for i in 1..size(M); x[i]' = sum(M[i,j]*x[j] for j in 1..size(M, 2)); x[i](0) = i; end"""
    (row,) = command("run", "-e", model, "--at", "1", "--columns", "x[*]").rows
    assert list(row) == ["t", *(f"x[{i}]" for i in range(1, 13))]
    assert list(row.values())[1:] == approx(expm(matrix) @ np.arange(1, 13), rel=1e-6)


@pytest.mark.parametrize(
    "term", ["W[i,j]/(j - x[i])", "1/(j - x[i])*W[i,j]", "-W[i,j]*(1/(x[i] - j))"]
)
def test_a_term_with_a_zero_element_drops_out(command, save, term):
    save("w", "0,3\n4,0\n")
    model = f"""array W = "w.csv"
    for i in 1..2; x[i]' = 0; x[i](0) = i; pull[i] = sum({term} for j in 1..2); end"""
    (row,) = command("run", "-e", model, "--at", "0", "--columns", "pull").rows
    assert row == {"t": 0, "pull[1]": 3, "pull[2]": -4}


@pytest.mark.parametrize("declared", ["k = [1, 1]", "array k", 'array k = "absent.csv"', "input k"])
@pytest.mark.parametrize("value", ["[1,2,3]", "k.csv"])
def test_a_run_sets_a_list_whole(command, save, declared, value):
    save("k", "rate\n1\n2\n3\n")
    (row,) = command("run", "-e", declared, "-e", DECAYS, "--at", "1", "--set", f"k={value}").rows
    assert list(row.values())[1:] == approx(np.exp([-1, -2, -3]))


def test_a_model_may_define_size_array_and_steps(command):
    model = "array = 2; steps = 3; function size(a) = 10*a; x' = size(array) + steps; x(0) = 0"
    assert command("run", "-e", model, "--at", "1").column("x") == approx([23])


def test_a_schedule_fires_each_row_in_the_span(command, save):
    rng = random.Random(2)
    doses = [(rng.randrange(-5, 60) / 2, rng.randrange(1, 100)) for _ in range(200)]
    save("doses", "time,amt\n" + "".join(f"{t},{amount}\n" for t, amount in doses))
    exact = sum(amount * math.exp(0.1 * (t - 25)) for t, amount in doses if 0 <= t <= 25)
    assert command("run", "-e", DOSED, "--at", "25").column("A") == approx([exact])
    shown = command("show", "-e", DOSED).out
    assert command("run", "-e", shown, "--at", "25").column("A") == approx([exact])


def test_rows_at_one_time_fire_in_the_order_of_the_file(command, save):
    save("s", "t,digit\n2,4\n1,3\n1,1\n2,5\n1,2\n")
    model = 'table s = "s.csv"; n\' = 0; n(0) = 0; at s: n = 10*n + s.digit'
    assert command("run", "-e", model, "--at", "1,2").column("n") == [312, 31245]


@pytest.mark.parametrize(
    ("first", "warned"),
    [("2024-01-11", True), ("2024-01-01 06:00:00", True), ("1 Jan 2024", False)],
)
def test_dated_tables_that_start_apart_are_warned_of(command, save, first, warned):
    save("w", "date,v\n2024-01-01,0\n2024-01-21,20\n")
    save("doses", f"date,amt\n{first},1\n")
    err = command("run", "-e", DOSED, "-e", 'table w = "w.csv"; v = w(t)', "--at", "1").err
    assert (f"from 2024-01-01, but doses.csv from {first}," in err) if warned else (err == "")


def test_steps_hold_and_a_smooth_table_is_a_monotone_cubic(command, save):
    knots, samples = [0, 1, 1.5, 4, 5], [0, 0.1, 3, 3, 1]
    save("u", "t,u\n" + "".join(f"{t},{u}\n" for t, u in zip(knots, samples, strict=True)))
    for kind, to, area in [
        ("steps", "7", 0.05 + 7.5 + 3 + 2),
        ("smooth", "4.5", PchipInterpolator(knots, samples).integrate(0, 4.5).item()),
    ]:
        model = f'table u = "u.csv" {kind}; x\' = u(t); x(0) = 0'
        for text in (model, command("show", "-e", model).out):
            assert command("run", "-e", text, "--at", to).column("x") == approx([area])


def test_a_table_of_runs_keeps_its_first_run_and_its_labels(command, save, tmp_path):
    save("runs", 'ID,amount [mg],x(0) (m),remarks\n007,5%,0,"low, safe"\nB,2,1,\n')
    sweep = ["sweep", "-e", RAMP, "--table", "runs.csv"]
    whole = command(*sweep).out
    assert [(row["ID"], row["remarks"], float(row["x"])) for row in table(whole)] == [
        ("007", "low, safe", approx(0.05)),
        ("B", "", approx(3)),
    ]
    save("out", whole[:-5])
    command(*sweep, "-o", "out.csv", "--resume")
    assert (tmp_path / "out.csv").read_text() == whole


def test_a_misspelt_column_is_no_label(command, save):
    save("runs", "x(0),amuont\n0,1\n1,2\n")
    assert "'amount'" in command("sweep", "-e", RAMP, "--table", "runs.csv", status=2).err


def test_events_have_an_instance_and_the_chosen_columns(command, tmp_path):
    command("run", "-e", CLOCKS, "--to", "1.4", "--columns", "top", "--events", "e.csv", "--before")
    first, second = table((tmp_path / "e.csv").read_text())
    assert list(first) == ["t", "event", "instance", "top", "top_before"]
    assert (first["event"], first["instance"], second["instance"]) == (
        "when v[i] > 40",
        "i = 30",
        "i = 29",
    )
    assert [float(first[name]) for name in ("t", "top", "top_before")] == approx([4 / 3, 0, 40])


@pytest.mark.parametrize("action", ["", ": kick = 1"])
def test_events_list_the_variables_as_they_were_written(command, tmp_path, action):
    model = "unknown a, b; a + b = 3*x; a = 2*b; y' = a; x' = 1; x(0) = 0; y(0) = 0; kick = 0"
    command("run", "-e", model, "-e", f"when x > 2{action}", "--to", "3", "--events", "e.csv")
    (event,) = table((tmp_path / "e.csv").read_text())
    assert [float(event[name]) for name in "xyab"] == approx([2, 4, 4, 2])


def test_an_action_without_its_colon_is_no_definition(command):
    assert "':'" in command("run", "-e", "x' = r; x(0) = 0\nwhen x > 1\n  r = 2", status=2).err
    command("run", "-e", "for i in 1..2\n  when x > i\n  y[i] = x\nend", "-e", RAMP)


def test_a_sweep_lists_events_and_skips_a_transient(command, tmp_path):
    model = "k = 1; A' = -k*A; A(0) = 0; every 1: A += 1; time 0 to 42.5"
    options = ["--vary", "k=1,2", "--extremes", "--after", "40.5", "--events", "e.csv", "--before"]
    rows = table(command("sweep", "-e", model, *options).out)
    troughs = [1 / math.expm1(k) for k in (1, 2)]
    assert [float(row["A_min"]) for row in rows] == approx(troughs)
    assert [float(row["A_max"]) - 1 for row in rows] == approx(troughs)
    events = table((tmp_path / "e.csv").read_text())
    assert [(e["run"], e["k"], e["t"]) for e in events] == [
        ("0", "1", "41"),
        ("0", "1", "42"),
        ("1", "2", "41"),
        ("1", "2", "42"),
    ]
    assert [float(event["A_before"]) for event in events[::2]] == approx(troughs)


def test_many_elements_are_a_heat_map_and_many_instances_a_raster(command, tmp_path):
    command("run", "-e", CLOCKS, "--to", "5", "--plot", "a.svg")
    drawn = (tmp_path / "a.svg").read_text()
    assert drawn.count(">index<") == 2
    (ticks,) = re.findall(r'd="([^"]*)" class="ticks"', drawn)
    assert ticks.count("M") in range(
        sum((5 * i - 1) // 40 for i in range(31)), sum(5 * i // 40 for i in range(31)) + 1
    )
    command("run", "-e", CLOCKS, "--to", "5", "--plot", "a.svg", "--lines")
    assert ">index<" not in (tmp_path / "a.svg").read_text()


@pytest.mark.parametrize("how", [[], ["--phase", "x,y"]])
def test_verifying_leaves_the_plot_as_it_is(command, how):
    model = "x' = y; y' = 100*(1 - x^2)*y - x; x(0) = 2; y(0) = 0; time 0 to 200"
    plot = ["run", "-e", model, "--plot", *how]
    assert command(*plot, "--verify").out == command(*plot).out


def test_a_dotted_definition_that_nothing_reads_is_warned_of(command):
    model = "component Motor; J = 1; w' = 1/J; w(0) = 0; end; m = Motor(); time 0 to 1"
    assert re.search(r"'M\.J'.*'m\.J'", command("run", "-e", model, "-e", "M.J = 0.5").err)
    assert command("run", "-e", model, "-e", "m.J = 0.5").err == ""


def test_rows_are_not_written_under_the_name_of_another_format(command, tmp_path):
    assert "CSV" in command("run", "-e", RAMP, "-o", "a.pdf", status=2).err
    assert list(tmp_path.iterdir()) == []


def test_steady_reports_outputs(command):
    steady = ["steady", "-e", "k = 4; x' = 2 - k*x; x(0) = 0; flux = k*x"]
    assert '"outputs": {"flux": 2}' in command(*steady, "--json").out
    assert re.search(r"Outputs\n +k\W+4\n", command(*steady, "--columns", "k").out)
