"""reservoirpy, with the best settings of a search by hand, beside our ESN on ks and mg."""

from typing import Any

from jobs import experiment, median, timed
from reservoirpy_esn import ReservoirpyESN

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
        peer.physics = job.physics if "hybrid" in name else None
        # Our model keeps the settings that it chose, so its second fit is the peer's job.
        models = {
            "reservoirpy": peer,
            "ours, with its search": job.model,
            "ours, settings given": job.model,
        }
        for label, model in models.items():
            fit, forecast, skill = timed(model, job.task)
            seconds = [f"{value:.1f}" for value in (fit, forecast, fit + forecast)]
            rows.append(
                [
                    f"`{system}`",
                    f"`{name}`, {settings[0]} units",
                    label,
                    number(*median(skill)),
                    *seconds,
                ]
            )
    columns = ["system", "model", "by", "valid time", "fit (s)", "forecast (s)", "both (s)"]
    print(Table("", columns, rows, labels=3).markdown())
