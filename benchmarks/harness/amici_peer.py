"""Usage: amici_peer.py PROBLEM.yaml STARTS

Times AMICI and pyPESTO on a PEtab problem, in processor time on one thread, and prints JSON. They
need a newer Python than the other peers, so this runs in an environment of its own.
"""

import itertools
import json
import logging
import os
import sys
import tempfile
import time
from pathlib import Path

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", AMICI_PARALLEL_COMPILE="1")
os.environ["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"  # For CMake and SWIG.

import numpy as np
import petab.v1 as petab
import pypesto.optimize
import pypesto.petab
from amici.sim.sundials import SensitivityMethod

RTOLS = [1e-5, 1e-6, 1e-7, 1e-8, 1e-9, 1e-10]
ATOLS = [1e-8, 1e-12, 1e-16]
DEFAULTS = ("forward", 1e-8, 1e-16)


def processor_seconds() -> float:
    """With those of the compilers that it has run."""
    return time.process_time() + os.times().children_user + os.times().children_system


def configure(objective, way: str, rtol: float, atol: float) -> None:
    objective.amici_solver.set_sensitivity_method(getattr(SensitivityMethod, way))
    objective.amici_solver.set_relative_tolerance(rtol)
    objective.amici_solver.set_absolute_tolerance(atol)


def gradients(objective, names: list[str], point: np.ndarray) -> list[dict]:
    """Only the time within AMICI's C++ code counts."""
    runs = []
    for setting in itertools.product(["forward", "adjoint"], RTOLS, ATOLS):
        configure(objective, *setting)
        calls = [objective(point, sensi_orders=(0, 1), return_dict=True) for _ in range(4)]
        if np.isfinite(calls[0]["fval"]):
            least = min(sum(run.cpu_time_total for run in call["rdatas"]) for call in calls)
            gradient = dict(zip(names, calls[0]["grad"].tolist(), strict=True))
            answer = {"nllh": float(calls[0]["fval"]), "gradient": gradient}
            runs.append({"way": setting[0], "seconds": least / 1e3, **answer})
    return runs


def multistart(problem, starts: int) -> dict:
    configure(problem.objective, *DEFAULTS)
    np.random.seed(0)
    optimizer = pypesto.optimize.FidesOptimizer(verbose=logging.ERROR)
    started = processor_seconds()
    result = pypesto.optimize.minimize(problem, optimizer, n_starts=starts, progress_bar=False)
    values = [float(value) for value in result.optimize_result.fval]
    agreeing = sum(value < values[0] + 0.05 for value in values)
    return {"seconds": processor_seconds() - started, "nllh": values[0], "agreeing": agreeing}


def measure(path: Path, starts: int, folder: str) -> dict:
    started = processor_seconds()
    tables = petab.Problem.from_yaml(path)
    importer = pypesto.petab.PetabImporter(tables, output_folder=folder, model_name=path.stem)
    problem = importer.create_problem()
    problem.objective.guess_steadystate = False  # No call may start from the last one's answer.
    point = np.array(tables.x_nominal_free_scaled)
    problem.objective(point, sensi_orders=(0, 1))
    return {
        "first_seconds": processor_seconds() - started,
        "gradients": gradients(problem.objective, tables.x_free_ids, point),
        "fit": multistart(problem, starts) if starts else None,
    }


if __name__ == "__main__":
    output = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # The libraries print to standard output.
    logging.disable(logging.ERROR)
    with tempfile.TemporaryDirectory() as scratch:
        print(json.dumps(measure(Path(sys.argv[1]), int(sys.argv[2]), scratch)), file=output)
    output.close()
