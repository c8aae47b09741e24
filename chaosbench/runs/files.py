"""Writes the files of a run directory."""

import csv
import json
import math
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
import yaml

from chaosbench.errors import ChaosbenchError
from chaosbench.typedefs import Arrays, Config

FORMAT = 1
CONFIG = "config.yaml"
METRICS = "metrics.json"
MODEL = "model.safetensors"
SAMPLES = "samples.safetensors"
CANDIDATES = "aicg.csv"
ERROR = "error.txt"


def claim(directory: Path, config: Config) -> None:
    """Make `directory` a run's own by creating its config.yaml. Only one claim can succeed."""
    try:
        directory.mkdir(parents=True, exist_ok=True)
        if any(directory.iterdir()):
            held = "another run" if (directory / CONFIG).exists() else "other files"
            raise ChaosbenchError(
                f"{directory} already holds {held}.\nChoose another hydra.run.dir, or leave it out."
            )
        with (directory / CONFIG).open("x", encoding="utf-8") as file:
            yaml.safe_dump(config, file, sort_keys=False, allow_unicode=True)
    except OSError as error:
        raise unwritable(directory, error) from None


def unwritable(directory: Path, error: OSError) -> ChaosbenchError:
    return ChaosbenchError(
        f"cannot write to {directory}: {error.strerror or error}.\n"
        "Choose a directory that you can write to, on a disk with free space."
    )


def write_atomically(path: Path, content: bytes) -> None:
    """`path` appears whole or not at all."""
    partial = path.with_name(f".{path.name}.partial")
    with partial.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)


def write_json(path: Path, content: Config) -> None:
    write_atomically(path, (json.dumps(content, indent=2, allow_nan=False) + "\n").encode())


def write_table(path: Path, columns: Sequence[str], rows: Sequence[Mapping[str, Any]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(columns)
        writer.writerows([_cell(row.get(column, "")) for column in columns] for row in rows)


def write_arrays(path: Path, arrays: Arrays) -> None:
    contiguous = {key: np.array(value, order="C") for key, value in arrays.items()}
    path.write_bytes(safetensors.numpy.save(contiguous))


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
    return f"{value:.12g}" if isinstance(value, float) else value


def spreadsheet_text(text: str) -> str:
    """A user's text, kept from being run as a formula when its CSV file is opened."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text
