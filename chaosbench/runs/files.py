"""Writes the files of a run directory."""

import csv
import io
import json
import math
import zlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
import yaml

from chaosbench.runtime.writing import write_atomically as write_atomically
from chaosbench.typedefs import Arrays, Config

FORMAT = 2
CONFIG = "config.yaml"
METRICS = "metrics.json"
MODEL = "model.safetensors"
SAMPLES = "samples.safetensors"
CURVES = "curves.csv"
TARGETS = "targets.csv"
VALID_TIMES = "valid_times.csv"
CANDIDATES = "aicg.csv"
EQUATIONS = "equations.yaml"
PARAMETERS = "parameters.csv"
ERROR = "error.txt"
LOG = "log.txt"
IDENTITY = "job.json"
STARTED = ".started"
SWEEP = "sweep.json"

_FLAGS = {"True": "1", "False": "0"}

# The same safe classes, ten times faster where PyYAML was built with libyaml.
_SAFE_LOADER: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
DUMPER: Any = getattr(yaml, "CSafeDumper", yaml.SafeDumper)


def read_config(directory: Path) -> Config:
    # Not OmegaConf: it would expand ${oc.env:...} in a run that someone else sent.
    config: Config = yaml.load((directory / CONFIG).read_bytes(), _SAFE_LOADER)
    return config


def write_json(path: Path, content: Config) -> None:
    write_atomically(path, (json.dumps(content, indent=2, allow_nan=False) + "\n").encode())


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> None:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(spreadsheet_text, columns))
    writer.writerows([_cell(row.get(column, "")) for column in columns] for row in rows)
    write_atomically(path, text.getvalue().encode())


def read_columns(path: Path) -> Arrays:
    """A table of numbers and flags as floats. It spares a run the import of pandas."""
    names, *rows = csv.reader(path.read_text("utf-8").splitlines())
    cells = [[_FLAGS.get(cell, cell) for cell in row] for row in rows]
    return dict(zip(names, np.array(cells, dtype=float).T, strict=True))


def write_arrays(path: Path, arrays: Arrays) -> None:
    contiguous = {key: np.array(value, order="C") for key, value in arrays.items()}
    write_atomically(path, safetensors.numpy.save(contiguous))


def checksum(path: Path) -> int:
    return zlib.crc32(path.read_bytes())


def strict(value: Any) -> Any:
    """`value` in the types of strict JSON: numbers that are not finite become None."""
    if isinstance(value, dict):
        return {key: strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [strict(item) for item in value]
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float):
        return float(f"{value:.15g}") if math.isfinite(value) else None
    return value


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return spreadsheet_text(value)
    return f"{value:.12g}" if isinstance(value, float) else value


def spreadsheet_text(text: str) -> str:
    """A user's text, kept from being run as a formula when its CSV file is opened."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text
