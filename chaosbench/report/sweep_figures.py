"""Figures that compare runs: their curves, and valid time against the settings that were swept."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from chaosbench.report import style
from chaosbench.report.comparison import Comparison, Entry
from chaosbench.report.skill_figures import curve_panels, draw_curves, own_curves
from chaosbench.report.table import number, share

_MOST_FIGURES = 6  # of each kind
_MOST_LINES = 8
_MOST_SEEDS = 10


def draw_comparison(comparison: Comparison, folder: Path, formats: Sequence[str]) -> list[Path]:
    """Returns the PNG files."""
    drawn: list[Path] = []
    for stale in folder.glob("*_[0-9]*.p??"):  # of an earlier report on other runs
        if re.fullmatch(r"(curves|heat_map|valid_time)_\d+\.(png|pdf)", stale.name):
            stale.unlink()

    def figure(name: str, width: float, height: float, title: str) -> Any:
        drawn.append(folder / f"{name}_{len(drawn) + 1}.png")
        return style.figure(drawn[-1], width, height, title, formats)

    systems: dict[str, list[Entry]] = defaultdict(list)
    for group in comparison.groups:
        systems[group[0].metrics.system] += group
    sweeps = [(system, key) for system, entries in systems.items() for key in _swept(entries)]
    sweeps = [(s, key) for s, key in sweeps if any(key in _swept(m) for m in _by_model(systems[s]))]
    for system, key in sweeps[:_MOST_FIGURES]:
        with figure("valid_time", 8, 4, f"{system}: valid time against {key}") as canvas:
            _draw_against(axes := canvas.subplots(), systems[system], key)
            style.legend_below(canvas, axes, columns=3)
    maps = [(system, model) for system in systems for model in _by_model(systems[system])]
    for system, model in [pair for pair in maps if len(list(_swept(pair[1]))) > 1][:_MOST_FIGURES]:
        with figure("heat_map", 7, 4.2, f"{model[0].model} on {system}") as canvas:
            _draw_heat_map(canvas.subplots(), model)
    for group, table in zip(comparison.groups[:_MOST_FIGURES], comparison.tables(), strict=False):
        shown = group[:_MOST_LINES]
        curves = {entry.label: _mean_curves(entry) for entry in shown}
        best = f" (the best {len(shown)})" * (len(shown) < len(group))
        with figure("curves", 10, 3.9, table.title + best) as canvas:
            panels = curve_panels(canvas)
            until = 1.8 * max(shown[0].median, shown[0].metrics.acc_time.time)
            draw_curves(panels, curves, shown[0].metrics, until)
            style.legend_below(canvas, panels["acc"], columns=3)
    return drawn


def _mean_curves(entry: Entry) -> dict[str, Any]:
    seeds = [own_curves(run) for run in entry.runs[:_MOST_SEEDS]]
    return {key: np.mean([curves[key] for curves in seeds], axis=0) for key in seeds[0]}


def _by_model(entries: Sequence[Entry]) -> list[list[Entry]]:
    models = defaultdict(list)
    for entry in entries:
        models[entry.model].append(entry)
    return list(models.values())


def _swept(entries: Sequence[Entry]) -> Iterator[str]:
    for key in dict.fromkeys(key for entry in entries for key in entry.varied):
        if key != "version" and len(_values(entries, key)) > 1:
            yield key


def _values(entries: Sequence[Entry], key: str) -> list[Any]:
    values = {str(entry.varied[key]): entry.varied[key] for entry in entries if key in entry.varied}
    numeric = all(isinstance(value, int | float) for value in values.values())
    return sorted(values.values(), key=float if numeric else str)


def _name_ticks(axis: Any, values: Sequence[Any], key: str) -> None:
    ticks = range(0, len(values), len(values) // 12 + 1)
    axis.set_ticks(ticks, [style.plain(str(values[tick])[-24:]) for tick in ticks])
    axis.set_label_text(style.plain(key))


def _draw_against(axes: Axes, entries: Sequence[Entry], key: str) -> None:
    """A line for each choice of the other settings; of many, the best."""
    values, lines = _values(entries, key), defaultdict(list)
    for entry in sorted(entries, key=lambda entry: entry.rank):
        if key in entry.varied:
            others = (f"{k.rpartition('.')[2]}={v}" for k, v in entry.varied.items() if k != key)
            lines[" ".join([entry.model, *others])].append((values.index(entry.varied[key]), entry))
    shown = list(lines)[:_MOST_LINES]
    for label, line in zip(shown, style.lines(shown), strict=True):
        places, points = zip(*sorted(lines[label], key=lambda pair: pair[0]), strict=True)
        axes.plot(places, [entry.median for entry in points], marker="o", markersize=4, **line)
        axes.vlines(
            places, *np.array([entry.confidence for entry in points]).T, color=line["color"]
        )
        for place, entry in zip(places, points, strict=True):
            if entry.censored:  # the test ended first
                axes.annotate("≥", (place, entry.median), (-11, 2), textcoords="offset points")
            if entry.diverged:
                note = f"{share(entry.diverged)} diverged"
                axes.annotate(
                    note, (place, entry.median), (5, 2), textcoords="offset points", size=7
                )
    _name_ticks(axes.xaxis, values, key)
    unit = style.plain(entries[0].metrics.data.unit)
    axes.set(ylabel=f"median valid time ({unit})\nwith 95% interval", xmargin=0.04, ylim=(0, None))


def _draw_heat_map(axes: Axes, entries: Sequence[Entry]) -> None:
    """Over the first two swept settings. With more, a cell shows the median over the others."""
    across, up, *_ = _swept(entries)
    columns, rows, cells = _values(entries, across), _values(entries, up), defaultdict(list)
    for entry in entries:
        if across in entry.varied and up in entry.varied:
            cells[rows.index(entry.varied[up]), columns.index(entry.varied[across])].append(entry)
    grid = np.full((len(rows), len(columns)), np.nan)
    for cell, found in cells.items():
        grid[cell] = np.median([entry.median for entry in found])
    image = axes.imshow(grid, origin="lower", aspect="auto", cmap="viridis")
    for (row, column), found in cells.items() if grid.size <= 100 else ():
        text = number(grid[row, column], any(entry.censored for entry in found))
        text += "\ndiverges" * any(entry.diverged for entry in found)
        shade = (
            "black"
            if grid[row, column] > np.nanmin(grid) + 0.6 * (np.nanmax(grid) - np.nanmin(grid))
            else "white"
        )
        axes.text(column, row, text, ha="center", va="center", color=shade)
    _name_ticks(axes.xaxis, columns, across)
    _name_ticks(axes.yaxis, rows, up)
    unit = style.plain(entries[0].metrics.data.unit)
    axes.figure.colorbar(image, label=f"median valid time ({unit})")
