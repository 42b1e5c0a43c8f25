"""Has a release store all that it can: make_samples.py ITS_COMMAND NEW_FOLDER

Run it with that release's Python package on the path. Samples are never made again.
"""

import math
import os
import pickle
import resource
import shutil
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

from released_sweeps import SWEEPS

import odewire as ow
from odewire.ported.build import System, VariablePortedObject

INPUTS = Path(__file__).parent.resolve() / "inputs"
DECAY = "x' = -k*x; k = 1; x(0) = 1; time 0 to 2"


def failure_of(work):
    try:
        work()
    except ow.Error as error:
        return error
    raise AssertionError("it did not fail")


def models():
    drain = ow.Component.load("tank.odw").component("Drain")
    top = ow.Component("top").instance("out", drain, k=1, x="V").initial("V", 0).span(0, 1)
    top.table("flow", "flow.csv").function("root", 1, math.sqrt).add_rate("V", "root(flow(t)^2)")
    return {
        "text": ow.Model(DECAY, {"k": 2}),
        "files": ow.load("tank.odw"),
        "table": ow.load("tank.odw", {"flow": ([0, 1], [2, 4])}),
        "sbml": ow.load("decay.xml"),
        "component": drain,
        "assembled": ow.Model(top),
    }


def results():
    decay = ow.Model(DECAY)
    called = ow.Component("called").function("f", 1, math.sqrt).rate("x", "-f(x^2)")
    fall = ow.Model("h'' = -1; h(0) = 1; h'(0) = 0; when h < 0: stop; time 0 to 9")
    blow_up = ow.Model("x' = k*x^2; k = 1; x(0) = 1; time 0 to 2")
    return {
        "rows": decay.simulate(points=5),
        "dense": decay.simulate(points=5, dense=True),
        "steps": decay.simulate(each_step=True),
        "called": ow.Model(called.initial("x", 1)).simulate(to=2, points=5),
        "stopped": fall.simulate(points=19),
        "failed": failure_of(lambda: blow_up.simulate(points=9)),
        "refused": failure_of(lambda: ow.Model("x' = (")),
        "sweep": blow_up.sweep({"k": [0.125, 0.25, 1]}, extremes=True),
        "bands": decay.sweep({"k": "0:2:5"}, quantiles=[0.5], points=3),
        "solve_ivp": ow.solve_ivp(
            lambda t, y: -y, (0, 2), [1], dense_output=True, rtol=1e-9, atol=1e-12
        ),
    }


def answers():
    model = ow.Model("x' = y - 2*x; y' = 2*x - y; x(0) = 3; y(0) = 0; time 0 to 1")
    return {
        "analysis": model.analyze(along=True, points=3),
        "exact": model.exact(),
        "steady": model.steady(),
        "verification": model.verify(points=3),
        "convergence": model.converge(method="euler", step=0.01, halvings=2),
        "comparison": model.compare(["tsit5", "bdf"], points=3),
    }


def ported():
    part = VariablePortedObject("part", [("k", 1)], assignments=[("x", "-k*x")])
    system = System(part, compile=True)
    simulation = system.create_simulation(initial_values={"x": 1})
    simulation.simulate(1)
    return {"part": part, "data": part.to_data(), "system": system, "simulation": simulation}


def leave_unfinished(command, name, folder):
    """The disk fills when two thirds of the rows are written."""
    out = Path("out.csv")
    words = [command, *SWEEPS[name].words]
    subprocess.run(words, check=True, capture_output=True)
    room = (out.stat().st_size * 2 // 3,) * 2
    if name != "replacing":
        out.unlink()
    subprocess.run(
        words,
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, room),
    )
    folder.mkdir(parents=True)
    for path in Path().glob("out.csv*"):
        shutil.move(path, folder)


def main(command, folder):
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(shutil.copytree(INPUTS, scratch, dirs_exist_ok=True))
        for name in SWEEPS:
            leave_unfinished(command, name, folder / name)
        for make in (models, results, answers, ported):
            (folder / f"{make.__name__}.pickle").write_bytes(pickle.dumps(make()))


if __name__ == "__main__":
    main(*(Path(word).resolve() for word in sys.argv[1:]))
