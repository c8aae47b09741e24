"""The design of a network with hidden states, and where its fit starts."""

from dataclasses import dataclass
from math import comb
from typing import Annotated, Literal

import numpy as np
from annotated_types import Interval

from chaosbench.data.scaling import Scaler, leading_component
from chaosbench.data.series import Series
from chaosbench.equations.network import Network
from chaosbench.estimation.record import Record
from chaosbench.estimation.seasons import periods
from chaosbench.typedefs import Array, Natural

Guess = Literal["slope", "curvature", "level", "energy", "input"]
_LEAK, _INPUT_LEAK = 0.3, 0.6  # of a running mean, for each radian of the record's usual cycle
_SMOOTH = 0.4  # the correlation of successive samples, below which a record is a map


@dataclass(frozen=True)
class Design:
    """What each `hidden` state starts as, and the Network's `degree` and `units`."""

    hidden: list[Guess]
    degree: Annotated[int, Interval(ge=1, le=5)] = 1
    units: Natural = 0

    def weights(self, series: Series) -> int:
        """How many its network has."""
        size = series.dim + len(self.hidden)
        forcing = 2 * len(periods(series)) + len(series.roles.inputs)
        width = comb(size + self.degree, size) + forcing + self.units
        return size * width + self.units * (size + forcing + 1)


def usual_turn(series: Series) -> float:
    """The rms frequency of what stands clear of the noise, in radians for each sample."""
    x = leading_component(series.interpolated().longest_trial().values)
    power = np.abs(np.fft.rfft((x - x.mean()) * np.hanning(len(x) + 2)[1:-1])) ** 2
    floor = np.median(power[2 * len(power) // 3 :]) / np.log(2)
    around = np.convolve(np.pad(power, 7), np.ones(15) / 15, "valid")
    power = power * (around > 3 * floor)
    turns = 2 * np.pi * np.fft.rfftfreq(len(x))
    return float(np.sqrt(power @ turns**2 / power.sum())) if power[1:].any() else 1.0


def blank(series: Series, design: Design, is_map: bool) -> tuple[Network, Array]:
    """A network all of whose states are measured, and a first guess of them."""
    turn, inputs = usual_turn(series), Scaler.fit(series.drive[:, 1:])
    states = _first_states(series, design.hidden, turn, is_rough(series))
    network = Network(
        size=states.shape[1],
        measured=states.shape[1],
        degree=design.degree,
        units=design.units,
        turn=turn,
        is_map=is_map,
        periods=np.array(periods(series)),
        scaling=np.array([inputs.mean, np.where(inputs.spread > 0, inputs.spread, 1)]),
        walls=np.outer([-np.inf, np.inf], np.ones(states.shape[1])),
    )
    return network, states


def is_rough(series: Series) -> bool:
    values = series.interpolated().values
    return bool(np.mean(values[1:] * values[:-1]) < _SMOOTH)


def _first_states(series: Series, hidden: list[Guess], turn: float, is_map: bool) -> Array:
    """The smoothed columns, and then the guesses, each less what those before it explain. A map's
    `slope` and `curvature` are its last two samples."""
    from scipy.signal import lfilter, savgol_filter  # slow to import

    closed = series.interpolated().values
    x, inputs = leading_component(closed), series.drive[:, 1:]
    u = leading_component(inputs) if inputs.size else x
    length = max(5, int(np.pi / 2 / turn) | 1)

    def smooth(values: Array, order: int = 0) -> Array:
        if is_map:
            return values[np.maximum(np.arange(len(values)) - order, 0)]
        return savgol_filter(values, length + 2 * (order > 1), 3, order, axis=0, mode="nearest")

    def running(values: Array, leak: float) -> Array:
        kept = np.exp(-leak * turn)
        return lfilter([1 - kept], [1, -kept], values - values.mean())

    def guess(kind: Guess, span: slice) -> Array:
        if kind in ("slope", "curvature"):
            return smooth(x[span], 1 + (kind == "curvature"))
        leak = _INPUT_LEAK if kind == "input" else _LEAK
        return running({"level": x, "energy": x**2, "input": u}[kind][span], leak)

    columns = np.concatenate([smooth(closed[span]) for span in series.spans])
    guesses = [np.concatenate([guess(kind, span) for span in series.spans]) for kind in hidden]
    axes = np.linalg.qr(np.column_stack([np.ones(len(x)), columns, *guesses]))[0]
    return np.hstack([columns, np.sqrt(len(x)) * axes[:, 1 + series.dim :]])


def regressed(
    network: Network, states: Array, record: Record, rng: np.random.Generator
) -> tuple[Array, float]:
    """Random inner weights, and outer ones that give the `states`' changes; and their miss."""
    inner = rng.normal(size=(network.units, network.reads)) * 0.8 / np.sqrt(network.reads - 1)
    inner[:, -1] = 0.7 * rng.normal(size=network.units)
    values = np.append(np.zeros(network.size * network.width), inner)
    changes, drives = np.diff(states, axis=0)[record.follows], record.drives[record.follows]
    at = states[:-1][record.follows] + (not network.is_map) * changes / 2
    arguments = network.law(values).arguments_at(at, drives.mean(axis=1))
    features = network.turn * network.features(arguments)[1]
    ridge = 0.1 * network.turn**2 * np.eye(network.width)
    outer = np.linalg.solve(features @ features.T + ridge, features @ changes)
    return np.append(outer.T, inner), float(np.std(changes - features.T @ outer))
