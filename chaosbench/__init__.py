"""Forecast chaotic systems from data and imperfect physics, and say how far to trust it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

# Loaded on first use, so that `import chaosbench` and `chaosbench --help` are quick.
_EXPORTS = {
    "ChaosbenchError": "errors",
    "Equations": "equations.python",
    "Forecaster": "dynamics.forecaster",
    "Run": "runs.run",
    "Series": "data.series",
    "Stepper": "dynamics.forecaster",
    "System": "systems.base",
    "analyze": "api",
    "load": "runs.run",
    "read_series": "data.reading.reader",
    "run": "api",
    "simulate": "api",
}
__all__ = list(_EXPORTS)

if TYPE_CHECKING:
    from chaosbench.api import analyze as analyze
    from chaosbench.api import run as run
    from chaosbench.api import simulate as simulate
    from chaosbench.data.reading.reader import read_series as read_series
    from chaosbench.data.series import Series as Series
    from chaosbench.dynamics.forecaster import Forecaster as Forecaster
    from chaosbench.dynamics.forecaster import Stepper as Stepper
    from chaosbench.equations.python import Equations as Equations
    from chaosbench.errors import ChaosbenchError as ChaosbenchError
    from chaosbench.runs.run import Run as Run
    from chaosbench.runs.run import load as load
    from chaosbench.systems.base import System as System


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module 'chaosbench' has no attribute {name!r}")
    return getattr(import_module(f"chaosbench.{_EXPORTS[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
