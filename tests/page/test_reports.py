"""Saved reports, opened as files with no server."""

import csv
import io
import math
from pathlib import Path

import pytest
from pytest import approx

import odewire

EXAMPLES = Path(__file__).parents[2] / "examples"
DECAY = "x' = -k*x; k = 1; x(0) = 1; time 0 to 1"
FIGURE = "#figures"


@pytest.fixture
def report(tab, tmp_path):
    return lambda: tab.open((tmp_path / "report.html").as_uri(), FIGURE)


def test_a_run_s_report_has_its_plot_rows_and_equations(command, report):
    model = EXAMPLES / "food-chain.odw"
    assert command("run", model, "-o", "report.html").out == ""
    expected = command("run", model)
    tab = report()
    drawn = tab.curve("hares", FIGURE)
    assert [drawn[time] for time in expected.column("t")] == expected.column("hares")
    assert tab.download("#csv", "food-chain.csv").decode() == expected.out
    assert tab["#mathematics mfrac"].get_property("textContent") == "dgrassdt"
    tab[".legend button"].click()
    assert len(tab.traces(FIGURE)) == 3


def test_a_sweep_s_report_has_its_fan_and_tells_of_failures(command, report):
    sweep = ["sweep", "-e", "x' = k*x^2; x(0) = 1; time 0 to 1", "--vary", "k=0:1.5:7"]
    command(*sweep, "--quantiles", "0.1,0.5,0.9", "-o", "report.html")
    tab = report()
    assert "toself" in [trace["fill"] for trace in tab.traces(FIGURE)]
    tab.says("#warnings", "3 of 7 runs failed")


def test_an_ensemble_s_report_has_its_fan(command, report):
    model = ["-e", "noise w; x' = -x + w; x(0) = 1; time 0 to 2"]
    command("run", *model, "--runs", "40", "--summary", "-o", "report.html")
    assert "toself" in [trace["fill"] for trace in report().traces(FIGURE)]


def test_a_fit_s_report_has_its_data_and_estimates(command, report, tmp_path):
    (tmp_path / "data.csv").write_text("t,x\n0.2,0.61\n0.5,0.28\n1,0.083\n")
    fit = ["fit", "-e", DECAY, "data.csv", "--estimate", "k"]
    command(*fit, "-o", "report.html")
    tab = report()
    assert {"x": [0.2, 0.5, 1], "y": [0.61, 0.28, 0.083]} in [
        {"x": trace["x"], "y": trace["y"]} for trace in tab.traces(FIGURE)
    ]
    assert tab["#text"].get_property("textContent").endswith(command(*fit).out)


def test_names_stay_text_in_a_report_from_python(report, tmp_path):
    markup = "</script><!--<img src=x onerror=alert(1)>"
    link = '<a href="x">k</a>'
    model = odewire.Model(DECAY)
    model.sweep(table={"k": [1, 2], "note": [markup, "b"]}).to_html(tmp_path / "sweep.html")
    assert markup not in (tmp_path / "sweep.html").read_text()
    result = model.simulate()
    result.names[1] = link
    result.warnings.append(markup)
    result.to_html(tmp_path / "report.html", title=markup)
    tab = report()
    shown = [tab[part].text for part in ["#title", "#warnings", ".legend button", ".ytitle"]]
    assert shown == [markup, markup, link, link]
    assert not tab.all("img, a")
    tab["#csv"].click()
    (saved,) = tab.until(lambda: list(tab.downloads.glob("*.csv")))
    rows = list(csv.DictReader(io.StringIO(saved.read_text())))
    assert float(rows[-1][link]) == approx(1 / math.e)


def test_every_example_s_equations_can_be_set(tab, report, command):
    command("run", "-e", DECAY, "-o", "report.html")
    texts = [odewire.load(path).show("latex") for path in EXAMPLES.glob("*.odw")]
    texts.append(
        odewire.Model("x' = " + " + ".join(f"sin({i}*x)" for i in range(2, 40))).show("latex")
    )
    texts.insert(0, odewire.Model("reaction A <-> B: 1, 2; reaction B => 0: B").show("latex"))
    rare = "x' = if x >= 1 and t != 2 or x <= 1e-9 then sqrt(abs(ω_a)) else erf(Größe_φ₂^2)"
    script = """const [texts, done] = arguments;
        import("mathml").then(({equationsIn, typeset}) => done(texts.map((text) => {
            const math = typeset(equationsIn(text));
            return [math.querySelectorAll("merror").length, math.textContent];
        })));"""
    report()
    *examples, last = tab.browser.execute_async_script(
        script, [*texts, odewire.Model(rare).show("latex")]
    )
    assert all(errors == 0 and "=" in text for errors, text in examples)
    assert "sin(39x)" in examples[-1][1]  # It comes after the first row's end.
    assert last[0] == 0
    assert "|ωa|" in last[1]
    assert "Größe_φ₂" in last[1]


def test_a_report_tells_why_its_run_ended_early(command, tmp_path):
    error = command("run", "-e", "x' = x^2; x(0) = 1", "--to", "2", "-o", "a.html", status=3).err
    assert error.splitlines()[0].removeprefix("error: ") in (tmp_path / "a.html").read_text()


def test_a_report_leaves_out_rows_that_are_too_many(command, tmp_path):
    assert "too many" in command("run", "-e", DECAY, "--points", "500000", "-o", "a.html").err
    assert (tmp_path / "a.html").stat().st_size < 4e6


def test_python_saves_a_fit(tmp_path):
    fit = odewire.Model(DECAY).fit({"t": [0.2, 0.5, 1], "x": [0.61, 0.28, 0.083]}, "k")
    fit.to_html(tmp_path / "a.html")
    assert fit.report.splitlines()[0] in (tmp_path / "a.html").read_text()


def test_options_that_contradict_a_report_are_refused(command, tmp_path):
    assert "--json" in command("run", "-e", DECAY, "--json", "-o", "a.html", status=2).err
    sweep = ["sweep", "-e", DECAY, "--vary", "k=1,2", "-o", "a.html"]
    assert "CSV" in command(*sweep, "--resume", status=2).err
    assert not list(tmp_path.iterdir())
