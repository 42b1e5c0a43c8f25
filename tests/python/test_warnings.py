"""A run's warnings reach every front end."""

import json
import os
import platform
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import odewire as ow

ZENO = Path(__file__).parents[1] / "sbml/models/zeno.xml"
# The ticks pile up at t = 1/(1 - kept), which is after 5 only for 0.9.
KEPT = [0.9, 0.5, 0.25] * 40
SUMMARY = "80 of 120 runs gave a warning of this kind. The first is run 1 (kept=0.5): the event"


@pytest.mark.parametrize("how", [{}, {"lanes": 1}, {"quantiles": [0.5]}, {"batch": 7}])
def test_a_sweep_counts_the_runs_that_warn(how):
    with ThreadPoolExecutor(2) as pool, pytest.warns(UserWarning) as caught:
        executor = pool if "batch" in how else None
        result = ow.load(ZENO).sweep({"kept": KEPT}, to=5, executor=executor, **how)
    with pytest.warns(UserWarning, match="piles up") as alone:
        ow.load(ZENO).simulate(set={"kept": 0.5}, to=5, points=201 if "quantiles" in how else 1)
    (summary,) = result.warnings
    assert summary.startswith(SUMMARY)
    assert summary.endswith(str(alone[0].message))
    assert [(str(each.message), each.filename) for each in caught] == [(summary, __file__)]


@pytest.mark.parametrize("more", [[], ["--quantiles", "0.5"], ["-o", "out.csv"]])
def test_the_command_counts_them_once(command, more):
    values = ",".join(map(str, KEPT))
    (line,) = command("sweep", ZENO, "--vary", f"kept={values}", "--to=5", *more).err.splitlines()
    assert SUMMARY in line


# A seccomp filter that fails mprotect with PROT_EXEC, as a hardened system does.
WITHOUT_EXECUTABLE_MEMORY = """
import ctypes, json, platform, struct, subprocess, sys, warnings
import odewire as ow
from odewire.ported.build import System, VariablePortedObject

mprotect = {"x86_64": 10, "aarch64": 226}[platform.machine()]
load, equals, has_bits, give = 0x20, 0x15, 0x45, 0x06
steps = [(load, 0, 0, 0), (equals, 0, 3, mprotect), (load, 0, 0, 32), (has_bits, 0, 1, 4),
         (give, 0, 0, 0x5000D), (give, 0, 0, 0x7FFF0000)]
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
prctl = ctypes.CDLL(None).prctl
assert prctl(38, 1, 0, 0, 0) == 0
assert prctl(22, 2, struct.pack("HP", len(steps), ctypes.addressof(code)), 0, 0) == 0

def ported(solver, **options):
    part = VariablePortedObject("part", assignments=[("x", "-x")])
    simulation = System(part, compile=True).create_simulation(solver=solver)
    simulation.simulate(1, **options)

def command(*words):
    done = subprocess.run([sys.argv[1], *words, "-e", text], capture_output=True, text=True)
    for line in done.stderr.splitlines():
        warnings.warn(line)

text = "x' = -k*x; k = 1; x(0) = 1; time 0 to 1"
calls = {
    "simulate": lambda: ow.Model(text).simulate(),
    "sweep": lambda: ow.Model(text).sweep({"k": "0:1:999"}),
    "odeint": lambda: ow.odeint(lambda y, t: -y, [1], [0, 1]),
    "solve_ivp": lambda: ow.solve_ivp(lambda t, y: -y, (0, 1), [1]),
    "ported": lambda: ported("continuous"),
    "discrete": lambda: ported("discrete", n_steps=10),
    "run command": lambda: command("run"),
    "sweep command": lambda: command("sweep", "--vary", "k=0:1:999"),
    "called": lambda: ow.odeint(lambda y, t: -y, [1], [0, 1], compile=False),
}
found = {}
for name, call in calls.items():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        call()
    found[name] = [str(each.message) for each in caught]
print(json.dumps(found))
"""


@pytest.mark.skipif(platform.machine() not in ("x86_64", "aarch64"), reason="it has no emitter")
def test_falling_back_to_the_interpreter_is_said_once(program):
    found = json.loads(
        subprocess.check_output(
            [sys.executable, "-c", WITHOUT_EXECUTABLE_MEMORY, program],
            env=os.environ | {"PYTHONPATH": str(Path(ow.__file__).parents[1])},
        )
    )
    assert found.pop("called") == []
    for name, messages in found.items():
        assert len(messages) == 1, name
        assert "interpreter" in messages[0]
        assert "refuses executable memory" in messages[0]
