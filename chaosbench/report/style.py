"""The one style of every figure. It never touches pyplot or the caller's backend."""

import io
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.dates import ConciseDateFormatter
from matplotlib.figure import Figure

from chaosbench.data.series import Series
from chaosbench.runtime.writing import write_atomically

# Paul Tol's colour-blind-safe schemes. Baselines are also told apart by their dashes.
_MODELS = {
    "lstm": "#DDAA33",
    "deep_lstm": "#EE7733",
    "hybrid_lstm": "#33BBEE",
    "hybrid_deep_lstm": "#0077BB",
    "mlp": "#999933",
    "mlp_pool": "#117733",
    "esn": "#CC6677",
    "hybrid_esn": "#882255",
    "nvar": "#AA4499",
    "hybrid_nvar": "#332288",
    "calibrated": "#44AA99",
    "discovered": "#6699CC",
    "hybrid_discovered": "#994455",
    "gp": "#228833",
    "state_space": "#004488",
    "auto": "#CC3311",
}
_BASELINES: dict[str, tuple[str, Any]] = {
    "persistence": ("#999999", ":"),
    "climatology": ("#999999", "--"),
    "physics": ("#555555", "-."),
    "hybrid_linear": ("#009988", "--"),
    "ar": ("#AA7744", (0, (5, 1))),
    "parrot": ("#EE3377", ":"),
}
_DASHES = [
    (0, d) for d in ((), (4, 2), (1, 1), (5, 1, 1, 1), (8, 2), (1, 3), (4, 1, 1, 1, 1, 1), (2, 4))
]
TRUTH = "#222222"
GUIDE: dict[str, Any] = {"color": "#666666", "linewidth": 0.8, "linestyle": (0, (2, 2))}
FIELD = "RdBu_r"

_SETTINGS = {
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.xmargin": 0,
    "lines.linewidth": 1.4,
    "legend.frameon": False,
    "figure.titlesize": 11,
    "savefig.dpi": 130,
    "pdf.fonttype": 42,
}


def colour(model: str) -> str:
    if model in _BASELINES:
        return _BASELINES[model][0]
    others = list(_MODELS.values())
    return _MODELS.get(model) or others[zlib.crc32(model.encode()) % len(others)]


def line(model: str) -> dict[str, Any]:
    """Keywords for a model's line."""
    dashes = _BASELINES[model][1] if model in _BASELINES else "-"
    return {"color": colour(model), "linestyle": dashes, "label": plain(model)}


def lines(labels: Sequence[str]) -> list[dict[str, Any]]:
    """For labels that each begin with a model's name. Lines of one model differ in their dashes."""
    models, styles = [label.split()[0] for label in labels], []
    for at, (label, model) in enumerate(zip(labels, models, strict=True)):
        styles.append(line(model) | {"label": plain(label)})
        if models.count(model) > 1:
            styles[-1]["linestyle"] = _DASHES[models[:at].count(model) % len(_DASHES)]
    return styles


def plain(text: str) -> str:
    """A user's text, which matplotlib would read as mathematics between dollar signs."""
    return ("\u200b" * text.startswith("_")) + text.replace("$", r"\$")  # a legend skips "_name"


@contextmanager
def figure(
    path: Path, width: float, height: float, title: str = "", formats: Sequence[str] = ()
) -> Iterator[Figure]:
    """A figure of this size in inches, saved at the end of the block: to `path`, and beside it
    in any further `formats`."""
    with matplotlib.style.context(["default", _SETTINGS]):
        canvas = Figure((width, height), layout="constrained")
        if title:
            canvas.suptitle(plain(title), x=0.01, ha="left")
        yield canvas
        path.parent.mkdir(parents=True, exist_ok=True)
        for file in (path, *(path.with_suffix(f".{suffix}") for suffix in formats)):
            kind, image = file.suffix[1:].lower(), io.BytesIO()
            canvas.savefig(image, format=kind if kind in ("pdf", "svg") else "png")
            write_atomically(file, image.getvalue())


def time_axis(axes: Axes, series: Series) -> None:
    unit = "" if series.unit == Series.unit else f" ({series.unit})"
    if series.clock.frequency:
        axes.xaxis.set_major_formatter(ConciseDateFormatter(axes.xaxis.get_major_locator()))
        unit = ""
    axes.set_xlabel(plain(series.clock.name + unit))


def legend_below(canvas: Figure, source: Axes, columns: int = 6) -> None:
    """In up to `columns`, as many as the labels leave room for."""
    handles, labels = source.get_legend_handles_labels()
    room = int(canvas.get_figwidth() / (0.07 * max(map(len, labels)) + 0.7))
    canvas.legend(handles, labels, loc="outside lower center", ncols=max(1, min(columns, room)))
