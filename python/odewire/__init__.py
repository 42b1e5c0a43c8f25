"""Builds and solves systems of ordinary differential equations."""

from . import integrate
from ._component import Component
from ._core import __version__
from ._errors import Error, Interrupted, ModelError, SolveError, SystemFailure
from ._fit import Fit, FitProblem
from ._model import Model, load
from ._odeint import ODEintWarning, odeint
from ._options import Options
from ._records import (
    Analysis,
    ClosedForm,
    Comparison,
    Convergence,
    Event,
    Likelihood,
    Profile,
    Stats,
    SteadyState,
    Verification,
)
from ._result import Result
from ._solve_ivp import OdeResult, OdeSolution, solve_ivp
from ._sweep import SweepResult

__all__ = [
    "Analysis",
    "ClosedForm",
    "Comparison",
    "Component",
    "Convergence",
    "Error",
    "Event",
    "Fit",
    "FitProblem",
    "Interrupted",
    "Likelihood",
    "Model",
    "ModelError",
    "ODEintWarning",
    "OdeResult",
    "OdeSolution",
    "Options",
    "Profile",
    "Result",
    "SolveError",
    "Stats",
    "SteadyState",
    "SweepResult",
    "SystemFailure",
    "Verification",
    "__version__",
    "integrate",
    "load",
    "odeint",
    "solve_ivp",
]
