"""`odewire fit`, as a user types it."""

import csv
import json
import math
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
FLU = [str(EXAMPLES / "influenza.odw"), str(EXAMPLES / "influenza.csv")]


def test_fits_saves_and_draws(command, tmp_path):
    options = ["--estimate", "beta,gamma=0:,I(0)", "--save", "best.odw", "--plot", "fit.svg"]
    fit = json.loads(command("fit", *FLU, *options, "--json").out)
    # From SciPy's least_squares on DOP853.
    assert list(fit["estimates"].values()) == pytest.approx([1.789643, 0.455413, 0.55196], 1e-4)
    assert fit["standard_errors"]["beta"] == pytest.approx(0.105349, 1e-4)
    assert (fit["rss"], fit["unidentifiable"]) == (pytest.approx(3590.28191), [])
    assert command("run", "best.odw", "--at", "0").column("S") == [763 - fit["estimates"]["I(0)"]]
    assert "residual" in (tmp_path / "fit.svg").read_text()


def test_takes_components_and_a_model_in_its_words(command, tmp_path):
    (tmp_path / "d.csv").write_text(f"t,a.x,note\n1,{2 * math.exp(-3)},\n2,{2 * math.exp(-6)},\n")
    model = "component D\n x' = -k*x; k = 1; x(0) = 1\nend\na = D()"
    done = command("fit", "-e", model, "d.csv", "--estimate", "a.k", "--set", "a.x(0)=2", "--json")
    assert json.loads(done.out)["estimates"] == {"a.k": pytest.approx(3)}
    assert "the column 'note' of d.csv is left out" in done.err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([FLU[0], "--estimate", "beta"], "no data given"),
        (FLU, "say what to estimate, with --estimate"),
        ([*FLU, "--estimate", "bta"], "did you mean 'beta'?"),
        ([*FLU, "--estimate", "beta=2"], '--set "beta=1"'),
        ([*FLU, "--estimate", "beta", "--error", "I=relative"], "the error models are"),
        ([*FLU, "--estimate", "beta", "-o", FLU[1]], "this would replace a file"),
        ([*FLU, "--estimate", "beta", "--save", FLU[0]], "this would replace a file"),
        ([str(EXAMPLES / "petab/problem.yaml"), "--estimate", "Km"], "own tables say"),
        (["-e", "I' = -k*I(t - 1); I(0) = 1; k = 1", FLU[1], "--estimate", "k"], "delays"),
    ],
)
def test_refuses_with_the_cause(command, words, message):
    assert message in command("fit", *words, status=2).err


def test_the_tables_of_a_petab_fit_reproduce_it(command, tmp_path):
    shutil.copytree(EXAMPLES / "petab", tmp_path / "petab")
    shutil.copy(EXAMPLES / "enzyme.xml", tmp_path)
    tables = ["--parameters", "best.tsv", "--simulations", "rows.tsv"]
    fit = json.loads(command("fit", "petab/problem.yaml", *tables, "--json").out)
    for name, truth in {"Vmax": 1.2, "Km": 3, "gain": 0.15}.items():
        assert abs(fit["estimates"][name] - truth) < 3 * fit["standard_errors"][name]

    def column(path, name):
        rows = csv.DictReader((tmp_path / path).read_text().splitlines(), delimiter="\t")
        return [float(row[name]) for row in rows]

    misfit = math.dist(
        column("rows.tsv", "simulation"), column("petab/measurements.tsv", "measurement")
    )
    assert misfit / 4 == pytest.approx(fit["estimates"]["noise"], 1e-4)
    (tmp_path / "best.tsv").replace(tmp_path / "petab/parameters.tsv")
    again = command("fit", "petab/problem.yaml", "--evaluate", "--repeat", "2", "--json")
    assert json.loads(again.out)["nllh"] == pytest.approx(fit["nllh"])
    assert json.loads(again.err)["solve_seconds"] > 0


def test_petab_sets_concentrations_in_a_compartment_that_changes(command, tmp_path):
    shutil.copytree(EXAMPLES / "petab", tmp_path / "petab")
    growth = '<math xmlns="http://www.w3.org/1998/Math/MathML"><cn>1</cn></math>'
    rule = f'<listOfRules><rateRule variable="cell">{growth}</rateRule></listOfRules>'
    model = (
        (EXAMPLES / "enzyme.xml").read_text().replace('"2" constant="true"', '"2" constant="false"')
    )
    (tmp_path / "enzyme.xml").write_text(
        model.replace("<listOfReactions>", rule + "<listOfReactions>")
    )
    tables = {
        "conditions": "conditionId targetId targetValue\n"
        "a S 30\na cell 3\nb cell 8\nc S S+1\nc cell 1",
        "experiments": "experimentId time conditionId\ne 0 a\ne 1 b\ne 5 c",
        "observables": "observableId observableFormula noiseFormula\ny S+P 1",
        "measurements": "observableId experimentId measurement time\ny e 0 0\ny e 0 1\ny e 0 5",
    }
    for name, text in tables.items():
        (tmp_path / f"petab/{name}.tsv").write_text(text.replace(" ", "\t"))
    command("fit", "petab/problem.yaml", "--evaluate", "--simulations", "rows.tsv")
    rows = csv.DictReader((tmp_path / "rows.tsv").read_text().splitlines(), delimiter="\t")
    # Growth dilutes the total, and a condition's new size leaves concentrations as they are.
    assert [float(row["simulation"]) for row in rows] == pytest.approx(
        [30, 22.5, 22.5 * 8 / 12 + 1]
    )


def test_ctrl_c_keeps_the_best_point(program, tmp_path):
    data = tmp_path / "d.csv"
    data.write_text(Path(FLU[1]).read_text().replace("t,I", "t,I,spare"))
    words = [FLU[0], data, "--estimate", "beta,gamma", "--starts", "500000", "--json"]
    with subprocess.Popen(
        [program, "fit", *words], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as run:
        assert "left out" in run.stderr.readline()
        time.sleep(0.7)
        run.send_signal(signal.SIGINT)
        output, _ = run.communicate(timeout=30)
    assert run.returncode == 130
    assert json.loads(output)["estimates"]["beta"] == pytest.approx(1.67, abs=0.02)
