"""reservoirpy, with the best settings of a search by hand, beside our readouts on ks and mg."""

import statistics
import time
from typing import Any

from jobs import experiment, median, timed
from reservoirpy_esn import ReservoirpyESN

from chaosbench.dynamics.forecaster import Forecaster
from chaosbench.report.table import Table, number

SETTINGS: dict[tuple[str, str], tuple[Any, ...]] = {
    ("ks", "esn"): (2000, 0.1, 1, 0.3, 1e-5, 0.05, "normal", 2.0),
    ("ks", "hybrid_esn"): (2000, 0.1, 1, 0.1, 1e-7, 0.05, "normal"),
    ("mg", "esn"): (1000, 0.8, 0.5, 0.3, 1e-13, 1.0, "qr"),
    ("mg", "hybrid_esn"): (500, 0.4, 1, 0.2, 1e-14, 1.0, "qr"),
}

if __name__ == "__main__":
    rows = []
    for (system, name), settings in SETTINGS.items():
        job = experiment(f"system={system}", f"model={name}", f"model.hidden={settings[0]}")
        peer = ReservoirpyESN(*settings)
        peer.physics = job.given.physics if "hybrid" in name else None
        nvar = experiment(f"system={system}", f"model={name.replace('esn', 'nvar')}")
        models: dict[str, Forecaster] = {"reservoirpy" + ", hybrid" * bool(peer.physics): peer}
        models |= {f"`{own.config['model']['name']}`": own.model for own in (job, nvar)}
        for label, model in models.items():
            # Our models keep the settings that they chose, so their fits are then the peer's job.
            began = time.perf_counter()
            model.choose_settings(job.task.train)
            search = "by hand" if model is peer else f"{time.perf_counter() - began:.1f}"
            fits, forecasts, skills = zip(*(timed(model, job.task) for _ in range(3)), strict=True)
            fit, forecast = statistics.median(fits), statistics.median(forecasts)
            seconds = [f"{value:.1f}" for value in (fit, forecast, fit + forecast)]
            rows.append([f"`{system}`", label, number(*median(skills[0])), search, *seconds])
    columns = ["system", "model", "valid time", "search (s)", "fit (s)", "forecast (s)", "both (s)"]
    print(Table("", columns, rows, labels=2).markdown())
