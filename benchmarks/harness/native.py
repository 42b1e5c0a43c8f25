"""The solvers that are timed from C++: odewire, CVODE, IDA, LSODA and Boost.odeint."""

import ctypes
import hashlib
import subprocess
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path

import numpy as np

from .equations import Equations, bridge, load_model, loaded
from .ladder import BUDGET, Solver
from .paths import BENCHMARKS, CACHE, CONDA
from .problem import Floats, Problem
from .timing import least_seconds, output_of

NATIVE = BENCHMARKS / "native"
FLAGS = ["-O3", "-march=native", "-fno-math-errno", "-freciprocal-math", "-DNDEBUG"]
DIRECT_SOLVERS = ("dense", "KLU")
KRYLOV_SOLVERS = ("GMRES(15)", "GMRES(50)")
LINEAR_SOLVERS = DIRECT_SOLVERS + KRYLOV_SOLVERS  # In the order of native/cvode.cpp.
STEPPERS = ("dopri5", "cash_karp54", "fehlberg78", "bulirsch_stoer")  # And of native/boost.cpp.


class Job(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_int) for name in ("size", "runs", "most_steps", "rows", "variant")),
        *((name, ctypes.c_double) for name in ("end", "rtol", "atol", "budget")),
        *((name, ctypes.c_void_p) for name in ("initial", "result", "rates", "jacobian")),
        *((name, ctypes.c_void_p) for name in ("data", "row_start", "columns")),
    )


def _compile(source: str, language: str, library: Path, options: Sequence[str] = ()) -> None:
    command = ["g++", *FLAGS, "-shared", "-fPIC", "-fno-semantic-interposition", f"-I{NATIVE}"]
    command += ["-x", language, "-", "-x", "none", "-o", str(library), *options]
    library.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(command, input=source, text=True, check=True)


@cache
def _toolchain() -> str:
    """All that a cached library depends on besides its source, the processor included."""
    target = output_of("g++", "-march=native", "-Q", "--help=target")
    packages = sorted(path.name for path in (CONDA / "conda-meta").glob("*.json"))
    return repr((FLAGS, target, packages, (NATIVE / "job.hpp").read_text()))


@cache
def _library(source: str, language: str, *options: str) -> ctypes.CDLL:
    key = hashlib.sha256(repr((source, options, _toolchain())).encode()).hexdigest()[:16]
    path = CACHE / f"{key}.so"
    if not path.exists():
        _compile(source, language, path.with_suffix(".part"), options)
        path.with_suffix(".part").rename(path)
    return ctypes.CDLL(str(path))


def _peer(name: str, folder: Path, *libraries: str) -> ctypes.CDLL:
    options = [f"-I{CONDA}/include", f"-I{CONDA}/include/suitesparse", f"-Wl,-rpath,{folder}"]
    options += [str(folder / f"lib{library}.so") for library in libraries]
    return _library((NATIVE / f"{name}.cpp").read_text(), "c++", *options)


def _cvode() -> ctypes.CDLL:
    parts = ("cvode", "sunlinsolklu", "sunlinsolspgmr", "core")
    return _peer("cvode", CONDA / "lib", *(f"sundials_{part}" for part in parts))


def _c_source(equations: Equations) -> str:
    return equations.c_function("rates") + equations.c_function("jacobian")


def _job(problem: Problem, data: ctypes.c_void_p | None = None, variant: int = 0) -> Job:
    """Without `data`, it calls C compiled from the tapes, or else odewire's kernels."""
    equations = problem.equations
    runs, size = problem.initial.shape
    job = Job(size, runs, problem.most_steps, problem.rows, variant, equations.end, budget=BUDGET)
    job.initial = problem.initial.ctypes.data
    job.row_start, job.columns = equations.row_start.ctypes.data, equations.columns.ctypes.data
    job.data = data or equations.handle
    if data is None:
        functions = _library(_c_source(equations), "c") if equations.tapes else bridge()
        job.rates = ctypes.cast(functions.rates, ctypes.c_void_p)
        job.jacobian = ctypes.cast(functions.jacobian, ctypes.c_void_p)
    return job


def _run(library: ctypes.CDLL, job: Job, problem: Problem, rtol: float) -> tuple[Floats, float]:
    ends = np.full_like(problem.initial, np.nan)
    job.rtol, job.atol, job.result = rtol, rtol * problem.atol_over_rtol, ends.ctypes.data
    library.solve_job.restype = ctypes.c_double
    return ends, library.solve_job(ctypes.byref(job)) / job.runs


def _measure(library: ctypes.CDLL, job: Job, problem: Problem, rtol: float) -> tuple[float, float]:
    ends, seconds = _run(library, job, problem, rtol)
    return problem.error(ends), seconds


def odewire(problem: Problem) -> Solver:
    job = _job(problem, load_model(problem.path))
    return Solver("odewire", partial(_measure, bridge(), job, problem))


def cvode(problem: Problem, variants: Sequence[str] = DIRECT_SOLVERS) -> list[Solver]:
    jobs = {name: _job(problem, variant=LINEAR_SOLVERS.index(name)) for name in variants}
    return [
        Solver("CVODE", partial(_measure, _cvode(), job, problem), name)
        for name, job in jobs.items()
    ]


def cvode_ends(problem: Problem, rtol: float, variant: str = "KLU") -> Floats:
    """For problems that have no published values."""
    ends, seconds = _run(
        _cvode(), _job(problem, variant=LINEAR_SOLVERS.index(variant)), problem, rtol
    )
    if not seconds > 0:
        raise RuntimeError(f"CVODE gives no reference for {problem.name}")
    return ends


def ida(problem: Problem) -> Solver:
    library = _peer("ida", CONDA / "lib", "sundials_ida", "sundials_core")
    return Solver("IDA", partial(_measure, library, _job(problem), problem))


def lsoda(problem: Problem) -> Solver:
    library = _peer("lsoda", next(CONDA.glob("lib/python*/site-packages/numbalsoda")), "lsoda")
    return Solver("LSODA", partial(_measure, library, _job(problem), problem))


def boost(problem: Problem) -> list[Solver]:
    equations = problem.equations
    model = f"constexpr int size = {len(equations.names)};\ninline {equations.c_function('rates')}"
    library = _library(model + (NATIVE / "boost.cpp").read_text(), "c++")
    return [
        Solver("Boost", partial(_measure, library, _job(problem, variant=index), problem), name)
        for index, name in enumerate(STEPPERS)
    ]


def first_result_seconds(problem: Problem, rtol: float) -> float:
    """odewire's time to read the file, compile it and solve once."""

    def load_and_solve() -> None:
        with loaded(problem.path) as model:
            job = _job(problem, model)
            job.budget = 0
            _run(bridge(), job, problem, rtol)

    return least_seconds(load_and_solve, 0.02)[0]


def c_compiler_seconds(problem: Problem) -> float:
    """What CVODE's user waits for before a first solve."""
    source = _c_source(problem.equations)
    return least_seconds(lambda: _compile(source, "c", CACHE / "timed.so"), 0.05)[0]
