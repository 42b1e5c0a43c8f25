"""The live page, used as a person would."""

import math
import os
import subprocess
from pathlib import Path

import pytest
from pytest import approx
from selenium.webdriver import ActionChains, Keys

import odewire

EXAMPLES = Path(__file__).parents[2] / "examples"
DECAY = "x' = -k*x\nk = 1\nx(0) = 1\ntime 0 to 1\n"


def ends_at(tab, name, time, value):
    tab.until(lambda: tab.curve(name)[time] == approx(value, rel=1e-6))


def test_the_plot_follows_a_slider_and_its_command_repeats_it(tab, serve, command, program):
    model = EXAMPLES / "food-chain.odw"
    tab.open(serve(model, "--slider", "culling=0:0.2", "--set", "lynx(0)=2"))
    before = tab.curve("lynx")
    tab[".switch #pin"].click()
    slider = tab["#sliders [type=range]"]
    assert slider.accessible_name == "culling"
    ActionChains(tab.browser).click_and_hold(slider).move_by_offset(20, 0).release().perform()
    culling = tab.value("culling")
    assert 0.1 < culling < 0.15

    expected = command("run", model, "--set", "lynx(0)=2", "--set", f"culling={culling}")
    tab.until(lambda: tab.curve("lynx")[60] == expected.rows[-1]["lynx"])
    for name in ["grass", "hares", "lynx", "biomass"]:
        drawn = tab.curve(name)
        assert [drawn[time] for time in expected.column("t")] == expected.column(name)
    assert tab.curve("lynx (pinned)") == before

    rows = tab.rows("food-chain.csv")
    assert [{name: float(cell) for name, cell in row.items()} for row in rows] == expected.rows
    assert tab.download("#png", "food-chain.png").startswith(b"\x89PNG")
    assert b">hares<" in tab.download("#svg", "food-chain.svg")
    tab.view("command")
    line = tab.says("#command-line", f"culling={culling}")
    environment = os.environ | {"PATH": str(program.parent)}
    assert subprocess.check_output(line, shell=True, env=environment, text=True) == expected.out


def test_it_follows_edits_and_keeps_its_plot_while_the_file_is_broken(tab, serve, tmp_path):
    model, part = tmp_path / "decay.odw", tmp_path / "part.odw"
    model.write_text(DECAY)
    tab.open(serve(model))
    line = tab["#time-chart .js-line"].get_attribute("d")
    tab.set("k", 0.9)  # This needs no new axes.
    tab.until(lambda: tab["#time-chart .js-line"].get_attribute("d") != line)
    tab['[data-name="k"] button'].click()
    tab.set("x(0)", 3)
    ends_at(tab, "x", 1, 3 / math.e)
    model.write_text(DECAY.replace("k = 1", "k = 2"))
    ends_at(tab, "x", 1, 3 / math.e**2)
    assert tab.value("k") == 2

    model.write_text(DECAY.replace("k = 1", "k = 2 +* 3"))
    assert "k = 2 +* 3" in tab.says("#file-error", "decay.odw:2:")
    tab.set("k", 4)
    ends_at(tab, "x", 1, 3 / math.e**4)

    part.write_text("component Decay\n input r = 1\n x' = -r*x\nend\n")
    model.write_text('import "part.odw"\nd = Decay(x = x)\nx(0) = 1\ntime 0 to 1\n')
    ends_at(tab, "x", 1, 3 / math.e)
    assert not tab["#file-error"].is_displayed()
    part.write_text("component Decay\n input r = 1\n x' = r*x\nend\n")
    ends_at(tab, "x", 1, 3 * math.e)


def test_a_slow_run_shows_progress_and_gives_way_to_a_newer_value(tab, serve):
    tab.open(serve("-e", "x'' = -w^2*x + q*x^3; w = 1; q = 0; x(0) = 1; x'(0) = 0; time 0 to 10"))
    tab.set("w", 3e6)
    tab.until(tab["#progress"].is_displayed)
    tab.set("w", 2)
    ends_at(tab, "x", 10, math.cos(20))
    tab.until(lambda: not tab["#progress"].is_displayed())
    tab.set("q", 50)
    tab.says("#run-error", "t = 0.")
    assert max(tab.curve("x")) < 1


def test_old_answers_are_dimmed_and_quick_views_do_not_wait_for_a_slow_run(tab, serve):
    tab.open(serve("-e", "x' = w*y; y' = -w*x; w = 1; x(0) = 1; y(0) = 0; time 0 to 10"))

    def is_dim(selector):
        return tab[selector].value_of_css_property("opacity") != "1"

    tab.until(lambda: tab.curve("run", "#phase-chart"))
    tab.view("stability")
    tab.says("#modes", "0 ± 1i")
    tab.set("w", 1e8)
    tab.says("#modes", "± 100000000i")
    tab.view("phase")
    tab.until(lambda: is_dim("#time-chart") and is_dim("#phase-chart"))
    tab.until(tab["#stop"].is_displayed)
    tab["#stop"].click()
    tab.says("#run-notes", "stopped")
    assert [is_dim("#time-chart"), is_dim("#phase-chart")] == [True, True]
    tab.set("w", 2)
    tab.until(lambda: not is_dim("#time-chart") and not is_dim("#phase-chart"))


def test_a_fast_output_gets_more_rows_or_a_note(tab, serve):
    tab.open(serve("-e", "x' = -x; x(0) = 1; f = 50; y = sin(2*pi*f*t); time 0 to 8"))
    assert sum(value > 0.99 for value in tab.curve("y").values()) >= 400
    assert not tab["#run-notes"].is_displayed()
    tab.set("f", 8000)
    tab.says("#run-notes", "too far apart to follow y")


def test_a_log_scale_says_what_it_leaves_out_and_a_new_span_ends_a_zoom(tab, serve):
    tab.open(serve("-e", "x' = -x; y' = -y; x(0) = 1; y(0) = -1; time 0 to 10"))
    tab["#log-y"].click()
    tab.says("#time-chart .note", "negative in y.")
    tab["#time-chart .frame"].send_keys("+")
    tab.until(lambda: tab.axis("xaxis")["range"] == approx([2.5, 7.5]))
    tab.type("#to", 2)
    tab.until(lambda: tab.axis("xaxis")["range"] == approx([0, 2]))


def test_a_failing_run_has_its_rows_and_its_command(tab, serve, command):
    model = ["-e", "reaction A -> B: k; k = 1; A(0) = 50; B(0) = 0; time 0 to 1"]
    words = [*model, "--stochastic", "--max-firings", "5"]
    tab.open(serve(*words))
    assert tab.download("#csv", "model.csv").decode() == command("run", *words, status=3).out
    assert tab["#run-error"].is_displayed()
    tab.view("command")
    tab.says("#command-line", "--max-firings 5")


def test_settings_give_way_to_edits_and_sizes_and_the_focus_stays(tab, serve, tmp_path):
    model = tmp_path / "row.odw"
    text = "N = 2; k = 1; time 0 to 1\nfor i in 1..N\n u[i]' = -k*u[i]\n u[i](0) = 1\nend\n"
    model.write_text(text)
    tab.open(serve(model, "--set=k=2", "--set=N=3", "--set=u[3](0)=5"))
    tab['[data-name="u[1](0)"] [type=range]'].send_keys(Keys.SHIFT)
    model.write_text(text.replace("k", "r"))
    tab.says("#run-notes", "--set k,")
    ends_at(tab, "u[3]", 1, 5 / math.e)
    assert tab.browser.switch_to.active_element.accessible_name == "u[1](0)"
    tab.set("N", 2)
    tab.says("#run-notes", "--set k, u[3](0),")
    tab.view("command")
    tab.until(lambda: tab["#command-line"].text.endswith("row.odw --set N=2"))
    tab.set("N", 4)
    ends_at(tab, "u[4]", 1, 1 / math.e)
    ends_at(tab, "u[3]", 1, 5 / math.e)


def test_a_narrow_page_fits_and_advice_names_the_command_that_takes_it(tab, serve):
    tab.open(serve("-e", "x' = sqrt(x); x(0) = 0; time 0 to 1"))
    tab.says("#view-error", "odewire analyze --at")
    tab.browser.execute_cdp_cmd(
        "Emulation.setDeviceMetricsOverride",
        {"width": 360, "height": 1500, "deviceScaleFactor": 1, "mobile": False},
    )
    try:
        assert tab["#tabs"].get_property("scrollWidth") == tab["#tabs"].get_property("clientWidth")
        assert tab["aside"].size["height"] < 200
    finally:
        tab.browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def test_the_views_follow_the_sliders_and_all_works_by_keyboard(tab, serve):
    model = "x' = y; y' = -k*x - c*y; k = 4; c = 0; x(0) = 1; y(0) = 0; time 0 to 3"
    tab.open(serve("-e", model, "-e", "when x < 0: k = k", "--slider", "k=0:200"))
    assert tab.browser.execute_script("return document.querySelector('.plot').layout.shapes")
    tab.until(lambda: tab.curve("x' = 0", "#phase-chart"))
    tab["#phase-chart .frame"].click()
    ((x, y),) = tab.until(lambda: tab.curve("other starts", "#phase-chart", "markers")).items()
    for name, value in [("xaxis", x), ("yaxis", y)]:
        low, high = tab.axis(name, "#phase-chart")["range"]
        assert 0.4 < (value - low) / (high - low) < 0.65
    path = tab.curve("other starts", "#phase-chart")
    assert path[x] == y

    def press(*keys):
        ActionChains(tab.browser).send_keys(*keys).perform()
        return tab.browser.switch_to.active_element

    tab["#to"].click()
    assert press(Keys.TAB * 3).accessible_name == "k"
    press(Keys.RIGHT * 5)
    ends_at(tab, "x", 3, math.cos(9))
    stops = [press(Keys.TAB) for _ in range(22)]
    assert all(stop.accessible_name for stop in stops)
    frame, phase = tab["#time-chart .frame"], tab["[name=phase]"]
    assert {frame, phase, tab["#log-y"], tab["#column-button"], tab["#csv"]} <= set(stops)

    frame.send_keys(Keys.RIGHT)
    tab.says("#time-chart .hoverlayer", f"{-3 * math.sin(3 * 1.56):.5f}")
    frame.send_keys("+")
    tab.until(lambda: tab.axis("xaxis")["range"] == approx([0.78, 2.28]))
    phase.send_keys(Keys.RIGHT)
    tab.says("#modes", "0 ± 3i")
    tab.set("c", 1e5)
    tab.says("#verdict", "tiff")
    tab.says("#modes", "100000")
    tab["[name=stability]"].send_keys(Keys.RIGHT)
    assert tab["#mathematics mfrac"].get_property("textContent") == "dxdt"
    tab["#log-y"].send_keys(Keys.SPACE)
    tab.until(lambda: tab.axis("yaxis")["type"] == "log")


def test_data_are_shown_and_fitted(tab, serve, tmp_path):
    data = tmp_path / "data.csv"
    data.write_text("t,x\n" + "".join(f"{t},{math.exp(-2.5 * t)}\n" for t in (0.2, 0.5, 1)))
    tab.open(serve("-e", DECAY, "--data", data))
    assert tab.curve("x", mode="markers")[0.5] == math.exp(-1.25)
    tab["#fit-start"].click()
    ends_at(tab, "x", 1, math.exp(-2.5))
    assert tab.value("k") == approx(2.5)
    tab.says("#fit-report", "2.5")
    assert not tab.all("#fit-answer.stale")
    tab.set("x(0)", 2)
    assert tab.all("#fit-answer.stale")
    data.write_text("t,x\n0.5,0.9\n1,0.8\n")
    tab.until(lambda: not tab["#fit-answer"].is_displayed())


def test_a_thousand_variables_can_be_searched_and_resized(tab, serve):
    tab.open(serve(EXAMPLES / "heat-rod.odw", "--set", "N=1000"))
    assert "heatmap" in [trace["type"] for trace in tab.traces()]
    assert len(tab.all(".slider")) < 100
    tab["#pin"].click()
    tab.says("#time-chart .note", "no heat map")
    tab["#search"].send_keys("u[777]")
    tab.set("u[777](0)", 1000)
    total = 1 / math.tan(math.pi / 2002) - math.sin(math.pi * 777 / 1001) + 1000
    ends_at(tab, "total", 0, total)
    tab.type("#search", "N")
    tab.set("N", 3)
    ends_at(tab, "total", 0, 1 + math.sqrt(2))
    tab["#column-button"].click()
    tab["#columns [value='u[2]']"].click()
    tab.until(lambda: "u[2]" not in [trace["name"] for trace in tab.traces()])


def test_a_model_s_text_stays_text(tab, serve, tmp_path):
    markup = "<img src=x onerror=alert(1)>"
    model = tmp_path / f"{markup}.odw"
    model.write_text(DECAY)
    tab.open(serve(model))
    assert tab["#title"].text == markup
    model.write_text(f"x' = ) # {markup}</script>\n")
    tab.says("#file-error", f"# {markup}</script>")
    assert not tab.all("img")


def test_a_view_that_cannot_apply_says_why(tab, serve):
    tab.open(serve("-e", "x' = -x(t - tau); tau = 1; x(0) = 1; time 0 to 2"))
    ends_at(tab, "x", 2, -0.5)
    tab.says("#view-error", "delay")
    tab.view("phase")
    tab.says("#view-error", "two different columns")
    tab.view("fit")
    tab.says("#no-data", "--data")


def test_a_random_path_keeps_its_seed_as_sliders_move(tab, serve, command):
    model = ["-e", "reaction 0 -> X: b; reaction X -> 0: 0.1; b = 5; X(0) = 3; time 0 to 20"]
    tab.open(serve(*model, "--stochastic", "--seed", "7"))
    tab['[data-name="X(0)"] [type=range]'].send_keys(Keys.RIGHT)
    tab.set("b", 9)
    expected = command("run", *model, "--stochastic", "--seed=7", "--set=b=9", "--set=X(0)=4")
    rows = {row["t"]: row["X"] for row in expected.rows}
    tab.until(lambda: rows.items() <= tab.curve("X").items())
    tab.view("equations")
    tab.says("#mathematics", "→")


def test_noise_keeps_its_path_as_run_gives_it(tab, serve, command):
    model = ["-e", "noise w; x' = -x + s*w; s = 0.5; x(0) = 1; time 0 to 2", "--seed", "3"]
    tab.open(serve(*model))
    tab.set("s", 0.2)
    rows = {row["t"]: row["x"] for row in command("run", *model, "--set=s=0.2").rows}
    tab.until(lambda: rows.items() <= tab.curve("x").items())
    tab.says("#view-notes", "noise")


def test_sbml_s_concentrations_have_sliders_and_a_phase_view(tab, serve, command):
    model = EXAMPLES / "enzyme.xml"
    tab.open(serve(model, "--to", "5"))
    tab.set("[S](0)", 7)
    ends_at(tab, "[P]", 5, command("run", model, "--at=5", "--set=[S](0)=7").column("[P]")[0])
    tab.until(lambda: list(tab.curve("run", "#phase-chart", "markers")) == [7])


def test_python_serves_the_page_for_a_notebook_s_frame(tab, tmp_path):
    (tmp_path / "decay.odw").write_text(DECAY)
    model = odewire.load(tmp_path / "decay.odw", {"x(0)": 2})
    with model.explore({"k": (0, 5)}, to=2, open_browser=False) as page:
        (tmp_path / "notebook.html").write_text(page._repr_html_())
        tab.browser.get((tmp_path / "notebook.html").as_uri())
        tab.browser.switch_to.frame(0)
        ends_at(tab, "x", 2, 2 / math.e**2)
        (tmp_path / "decay.odw").write_text(DECAY.replace("-k", "k"))
        ends_at(tab, "x", 2, 2 * math.e**2)
    tab.says("#file-error", "stopped")
    assert page._repr_html_() is None
    with pytest.raises(odewire.ModelError, match="own rows"):
        model.explore(points=5)
