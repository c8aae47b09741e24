"""Earlier runs, as present ones. The files stay as they are: each is upgraded when it is read."""

from dataclasses import asdict
from typing import Any

import numpy as np

from chaosbench.components import BUILT_IN, TARGET
from chaosbench.data.clock import Clock
from chaosbench.data.series import Roles
from chaosbench.models.guard import Guard
from chaosbench.runs import files
from chaosbench.typedefs import Arrays, Config, part, prefixed

_NAMES = {path.rpartition(".")[2]: name for name, path in BUILT_IN.items()}  # by their classes
_NO_DRIVE = {"input_dimension": 0, "input_delay": 1}
_NEW_SETTINGS: dict[str, Config] = {
    "nvar": {"coupling": 0},
    "ar": {"harmonics": 0, "seasonal_ridges": [1.0]},
    "file": {"trial": None, "resample": None},
}
_NEW_SYSTEM_SETTINGS = {"gaps": 0.0} | dict.fromkeys(
    ("inputs", "targets", "angles", "test_trials", "trials")
)
_FEATURES = {
    "esn": ("sources", "links", "leak", "warmup"),
    "lstm": ("projection",),
    "nvar": ("centre", "radius", "components", "component_centre"),
}


def upgraded(name: str, content: Any, metrics: Config, target: str | None = None) -> Any:
    """The `content` of the file of that `name`, in a run with these `metrics` as they were saved.
    For the model's arrays, `target` is its public name."""
    if metrics["format"] < 2:
        content = _from_format_1(name, content, metrics, target)
    if name == files.MODEL and target == "nvar":
        content = _with_any_filter(content)
    return content


def _with_any_filter(old: Arrays) -> Arrays:
    """Its filter may have been saved with only the settings that `nvar` chose."""
    if (share := old.pop("filter.model_error", None)) is None:
        return old
    settings = {"error": share * old["filter.noise"], "members": 24, "inflation": 1.0, "passes": 1}
    settings |= {"adaptive": False}
    return old | prefixed("filter.", {key: np.asarray(value) for key, value in settings.items()})


def _from_format_1(name: str, content: Any, metrics: Config, target: str | None) -> Any:
    match name:
        case files.METRICS:
            return _metrics(content)
        case files.CONFIG:
            return _config(content)
        case files.SAMPLES:
            return _samples(content, metrics)
        case files.MODEL:
            return _model(content, target)
    return content


def _metrics(old: Config) -> Config:
    data, no_targets = old["data"], {"targets": dict[str, Any]()}
    ends = dict.fromkeys(data["names"], old["skill_time"])
    added = {"verdict": None, "not_compared": {}, "replaced": 0, "skill_times": ends} | no_targets
    record = {"roles": asdict(Roles(tuple(data["names"]))), "gaps": 0}
    end = Clock(**data["clock"]).after(data["rows"] - 1, old["protocol"]["dt"])
    record |= {"trials": 1, "test_trials": [], "last_clock": asdict(end)}
    baselines = {name: scores | no_targets for name, scores in old["baselines"].items()}
    return added | old | {"data": data | record, "baselines": baselines}


def _config(old: Config) -> Config:
    def section(settings: Any) -> Any:
        if not (isinstance(settings, dict) and str(settings.get(TARGET)).startswith("chaosbench.")):
            return settings
        path: str = settings[TARGET]
        name = _NAMES.get(path.rpartition(".")[2], path)
        return _NEW_SETTINGS.get(name, {}) | settings | {TARGET: name}

    def parts(config: Config) -> Config:
        found = {key: section(settings) for key, settings in config.items()}
        return found | {"model": found["model"] | _NO_DRIVE}

    config = parts(old) | {"others": {name: parts(other) for name, other in old["others"].items()}}
    config["system"] = _NEW_SYSTEM_SETTINGS | config["system"]
    return config


def _samples(old: Arrays, metrics: Config) -> Arrays:
    dim, sample = old["history"].shape[1], old["physics_sample"]
    added = {
        "guard.angles": np.zeros(dim, bool),
        "history_inputs": np.zeros((len(old["history"]), 0)),
        "guard.input_extent": np.zeros((2, 0)),
        "physics_drive": metrics["protocol"]["dt"] * np.arange(len(sample))[:, None],
    }
    if "extent" not in old:  # saved without a guard, which its few samples must then give
        guard = Guard.of_range(np.vstack([sample, old["typical.truth"], old["history"]]))
        added |= prefixed("guard.", guard.state())
        added |= {"extent": guard.extent, "worst_step": 5 * old["half_widths"][0]}
    return old | added


def _model(old: Arrays, target: str | None) -> Arrays:
    """Format 1 held every attribute that was a number or an array."""
    none = np.zeros((0, 0))
    if target == "climatology":
        return old | {"waves": np.zeros((0, 2)), "weights": np.zeros((0, len(old["mean"])))}
    if not target or target not in BUILT_IN or "constant" in old:
        return old
    if "encoding.label" not in old:
        return old | {"trials": np.zeros(1, int)}
    encoding = part(old, "encoding.") | {"taps": np.zeros(0, int), "waves": np.zeros((0, 2))}
    features = {key: old[key] for key in _FEATURES.get(target, ())}
    features |= prefixed("network.", part(old, "network."))
    regressor = {"weights": old["readout" if target == "lstm" else "weights"]}
    regressor |= {key: old.get(key, none) for key in ("tether", "doubts", "sizes")}
    filtering = {}
    if target == "nvar":
        stages, reach = int(old["stages"]), -1 if old["stage.mixed"] else old["reach"]
        features |= {f"stage.{at}": old[f"stage.{at}"] for at in range(stages)} | {
            "terms": np.array([old["degree"], reach, old["mixed_features"], 0, 0]),
            "parameters": np.zeros(0, bool),
            "stage_scales": old["stage.scales"],
            "stage_bounds": old.get("stage_bounds", np.full(stages, np.inf))[:stages],
        }
        if old["filter_steps"]:
            filtering = {"steps": old["filter_steps"]} | {
                k: old[k] for k in ("noise", "model_error")
            }
    return (
        prefixed("encoding.", encoding)
        | prefixed("features.", features)
        | prefixed("regressor.", regressor)
        | prefixed("filter.", filtering)
    )
