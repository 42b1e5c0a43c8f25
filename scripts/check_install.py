"""Usage: check_install.py [--command-only] [COMMAND]

Runs, fits and explores models with an installed odewire: its command, and the package that this
Python imports. It needs nothing else. Prints a sweep and random runs, to compare installations.
"""

import argparse
import ctypes
import http.client
import json
import math
import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

ROOT = Path(__file__).resolve().parents[1]
DECAY = "x' = -k*x; k = 1; x(0) = 3; time 0 to 4"
DATA = "t,x\n" + "".join(f"{t},{3 * math.exp(-0.7 * t)}\n" for t in range(5))
SBML = """<?xml version="1.0" encoding="UTF-8"?>
<sbml xmlns="http://www.sbml.org/sbml/level3/version2/core" level="3" version="2"><model>
<listOfParameters><parameter id="x" value="3" constant="false"/></listOfParameters>
<listOfRules><rateRule variable="x">
<math xmlns="http://www.w3.org/1998/Math/MathML"><apply><minus/><ci>x</ci></apply></math>
</rateRule></listOfRules></model></sbml>"""
BIRTHS = "reaction 0 -> A: 20; reaction 2*A -> 0: 0.01; A(0) = 5; time 0 to 5"
NOISY = "noise w; x' = -x + 0.3*x*w; x(0) = 1; time 0 to 5"
SWEPT = "x'' = exp(-t)*cos(k*t) - k*sin(x) - tanh(x')*(1 + x^2)^0.3; k = 1; x(0) = 1; x'(0) = 0"


def require_close(value: float, expected: float) -> None:
    assert math.isclose(value, expected, rel_tol=1e-5), (value, expected)


def check_page(address: str) -> None:
    """Loads the page of DECAY, and asks for a run as a slider would."""
    parts = urlsplit(address.strip())

    def fetch(path: str, body: str | None = None) -> bytes:
        connection = http.client.HTTPConnection(parts.netloc, timeout=60)
        connection.request("POST" if body else "GET", f"{path}?{parts.query}", body)
        response = connection.getresponse()
        assert response.status == 200, response.reason
        return response.read()

    assert len(fetch("/")) > 1e6, "the page lacks its chart library"
    rows = json.loads(fetch("/ask", json.dumps({"ask": "csv", "set": {"k": 0.5}})))["text"]
    require_close(float(rows.split(",")[-1]), 3 * math.exp(-2))


def check_command(command: str) -> None:
    def output(*words: str | Path) -> str:
        return subprocess.check_output([command, *words], text=True)

    for model in ["decay.odw", "decay.xml"]:
        require_close(float(output("run", model, "--at=1").split(",")[-1]), 3 / math.e)
    fit = json.loads(output("fit", "decay.odw", "decay.csv", "--estimate=k", "--json"))
    require_close(fit["estimates"]["k"], 0.7)
    assert json.loads(output("fit", ROOT / "examples/petab/problem.yaml", "--json"))["estimates"]
    explore = [command, "explore", "decay.odw", "--no-open"]
    with subprocess.Popen(explore, stdout=subprocess.PIPE, text=True) as server:
        try:
            check_page(server.stdout.readline())
        finally:
            server.terminate()
    print(output("sweep", "-e", SWEPT, "--vary=k=1:4:50", "--to=5", "--at=5"), end="")
    print(output("run", "-e", BIRTHS, "--stochastic", "--seed=7", "--runs=9", "--at=5"), end="")
    print(output("run", "-e", NOISY, "--seed=7", "--runs=9", "--at=5"), end="")


def check_package() -> None:
    if sys.platform == "linux":
        ctypes.CDLL("libstdc++.so.6", ctypes.RTLD_GLOBAL)  # As other packages do; ours is another.
    import odewire as ow

    for model in [ow.Model(DECAY), ow.load("decay.xml")]:
        require_close(model.simulate(to=1)["x"][-1], 3 / math.e)
    require_close(ow.Model(DECAY).fit("decay.csv", estimate=["k"]).estimates["k"], 0.7)
    with ow.Model(DECAY).explore(open_browser=False) as page:
        check_page(page.address)
    traced = ow.solve_ivp(lambda t, y: -2 * y * math.sqrt(t * t), (0, 1), [3], rtol=1e-8, atol=1e-8)
    assert traced.compiled
    require_close(traced.y[0, -1], 3 / math.e)
    try:
        ow.Model("<sbml>")
    except ow.Error:
        pass
    else:
        raise AssertionError("a broken model was accepted")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("command", nargs="?", default="odewire")
    parser.add_argument("--command-only", action="store_true")
    arguments = parser.parse_args()
    command = os.path.abspath(shutil.which(arguments.command) or sys.exit("No such command"))
    with TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for name, text in {"decay.odw": DECAY, "decay.xml": SBML, "decay.csv": DATA}.items():
            Path(name).write_text(text)
        check_command(command)
        if not arguments.command_only:
            check_package()
        os.chdir(ROOT)
