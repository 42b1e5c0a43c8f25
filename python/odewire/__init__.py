"""Builds and solves systems of ordinary differential equations."""

from . import integrate
from ._component import Component
from ._core import __version__
from ._errors import Error, Interrupted, ModelError, SolveError, SystemFailure
from ._fit import Fit, FitProblem
from ._model import Model, load
from ._odeint import ODEintWarning, odeint
from ._options import Options
from ._page import Page
from ._records import (
    Analysis,
    Bifurcation,
    ClosedForm,
    Comparison,
    Convergence,
    Cycle,
    Equilibria,
    Event,
    Likelihood,
    Portrait,
    Profile,
    StateSpace,
    Stats,
    SteadyState,
    Verification,
)
from ._result import Result
from ._solve_ivp import OdeResult, OdeSolution, solve_ivp
from ._sweep import SweepResult

__all__ = [
    "Analysis",
    "Bifurcation",
    "ClosedForm",
    "Comparison",
    "Component",
    "Convergence",
    "Cycle",
    "Equilibria",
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
    "Page",
    "Portrait",
    "Profile",
    "Result",
    "SolveError",
    "StateSpace",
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
