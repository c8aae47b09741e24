"""Makes Physics of a user's function, after trying it on a few states."""

import inspect
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from chaosbench.data.columns import column_indices
from chaosbench.data.windows import windows
from chaosbench.dynamics.batching import HELP, Batched, batched
from chaosbench.dynamics.forecaster import INPUTS, TIME
from chaosbench.dynamics.integrators import enough_substeps, runge_kutta4_array
from chaosbench.dynamics.physics import Physics
from chaosbench.errors import ChaosbenchError
from chaosbench.typedefs import Array

_TIME_NAMES = ("t", "time")
_TOLERANCE = 1e-6  # of a step of the integrator, relative to the state


@dataclass(frozen=True)
class Sample:
    """A stretch of the training part: its `values` [time, dim] at the step `dt`, their `drive`,
    and the names of the `inputs` and of the variables."""

    values: Array
    drive: Array
    dt: float
    inputs: Sequence[str] = ()
    names: Sequence[str] = ()


def adapt(source: Any, sample: Sample) -> Physics:
    """`source` is step(state), a right-hand side f(t, y) as solve_ivp takes it, or an object with
    `memory` and `step(history)`. Further arguments are given the time and the inputs."""
    memory, length = (
        getattr(source, "memory", 1) if hasattr(source, "step") else 1,
        len(sample.values),
    )
    if not isinstance(memory, int) or not 0 < memory < length:
        raise ChaosbenchError(f"the physics has memory={memory}.\nGive 1 to {length - 1}.")
    # Never as many states as variables, which would hide a transposed result.
    count = 6 if sample.values.shape[1] == 5 else 5
    rows = np.linspace(0, length - memory, count).astype(int)
    histories, latest = windows(sample.values, memory)[rows], sample.drive[rows + memory - 1]
    if hasattr(source, "step"):
        return _map(source.step, histories, latest, sample.inputs)
    if not callable(source):
        raise ChaosbenchError(
            f"the physics is not a function, but of type {type(source).__name__}.\n{HELP}"
        )
    if is_rate(source, sample.inputs):
        return _flow(source, histories[:, -1], latest, sample)
    physics = _map(source, histories[:, -1], latest, sample.inputs)
    if set(_required(source)[1:2]) & set(_TIME_NAMES):
        _refuse_a_rate(physics, sample)
    return physics


def is_rate(source: Any, inputs: Sequence[str]) -> bool:
    """Whether `source` is a right-hand side, by its arguments."""
    if hasattr(source, "step") or len(required := _required(source)) < 2:
        return False
    time_first = required[0].strip("_").casefold() in (*_TIME_NAMES, "tau", "")
    return time_first or not (inputs or required[1] in _TIME_NAMES)


def _required(function: Any) -> list[str]:
    return [p.name for p in _parameters(function) if p.default is p.empty]


def _map(function: Any, probes: Array, latest: Array, inputs: Sequence[str]) -> Physics:
    """Of states [batch, dim] or histories [batch, memory, dim], and of the `latest` drive."""
    wanted, dim = further_arguments(function, 1, inputs), probes.shape[-1]
    memory = probes.shape[1] if probes.ndim == 3 else 1

    def packed(states: Array, drive: Array) -> Array:
        if not wanted:
            return states
        drive = drive if states.ndim == 2 else drive[:, None].repeat(memory, axis=1)
        return np.concatenate([states, drive], axis=-1)

    def call(both: Array) -> Any:
        drive = (both if probes.ndim == 2 else both[..., -1, :])[..., dim:]
        # As a column in a batch, so that it adds to the states as one number does to one state.
        further = {
            k: drive[..., at] if drive.ndim == 1 else drive[:, at].reshape(len(drive), -1)
            for k, at in wanted.items()
        }
        return function(both[..., :dim], **further)

    step = batched(call, packed(probes, latest), latest.shape[1] * bool(wanted))

    def advance(history: Array, drive: Array) -> Array:
        return step(packed(history if probes.ndim == 3 else history[:, -1], drive[:, 0]))

    return Physics(memory, advance, _reads(wanted, time=0 in wanted.values()))


def _refuse_a_rate(physics: Physics, sample: Sample) -> None:
    """f(y, t) may be a step, or a right-hand side as odeint takes it. The data tell which."""
    states, following = sample.values[:-1], sample.values[1:]
    with np.errstate(all="ignore"):
        result = physics.step(states[:, None].copy(), windows(sample.drive, 2))
        as_step, as_rate, as_mean = (
            np.median(np.linalg.norm(guess - following, axis=1))
            for guess in (result, states + sample.dt * result, states.mean(axis=0))
        )
    if as_step > max(2 * as_rate, as_mean / 2):
        raise ChaosbenchError(
            "the physics takes the state first, as a step does, but returns what looks like a rate."
            "\nWrite a right-hand side with the time first: rate(t, y)."
        )


def _flow(source: Any, states: Array, latest: Array, sample: Sample) -> Physics:
    """Between two samples an input runs in a straight line."""
    wanted, dim = further_arguments(source, 2, sample.inputs), states.shape[1]

    def call(time: Any, y: Array, drive: Array) -> Array:
        further = {name: drive.T[at] for name, at in wanted.items()}
        return np.asarray(source(time, y.T, **further)).T

    timed = touches_time(lambda time: call(time, states[0].copy(), latest[0]))
    if not (timed or wanted):
        rate = batched(lambda y: call(0.0, y, latest), states)

        def integrate(state: Array, drive: Array, count: int) -> Array:
            return runge_kutta4_array(rate, state, sample.dt, count)

    else:
        rate = batched(
            lambda both: call(both.T[dim], both[..., :dim], both[..., dim:]),
            np.hstack([states, latest]),
            extra=latest.shape[1],
        )

        def integrate(state: Array, drive: Array, count: int) -> Array:
            slope = (drive[:, 1] - drive[:, 0]) / sample.dt
            slope[:, 0] = 1
            both = np.hstack([state, drive[:, 0]])
            both = runge_kutta4_array(lambda z: np.hstack([rate(z), slope]), both, sample.dt, count)
            return both[:, :dim]

    steady = latest[:, None].repeat(2, axis=1)
    substeps = enough_substeps(lambda y, count: integrate(y, steady, count), states, _TOLERANCE)
    reads = _reads(wanted, timed and _changes_with_time(rate, states[0], latest[0], sample.dt))
    return Physics(1, lambda history, drive: integrate(history[:, -1], drive, substeps), reads)


def _reads(wanted: dict[str, Any], time: bool) -> tuple[str, ...]:
    return (TIME,) * time + (INPUTS,) * any(at != 0 for at in wanted.values())


def further_arguments(function: Any, usual: int, inputs: Sequence[str]) -> dict[str, Any]:
    """Where in a drive each argument after the `usual` ones is found. One that is named like an
    input, or `t`, gets that. Other required ones get the inputs in order, or a lone one all."""
    further, found = _parameters(function)[usual:], dict[str, Any]()
    for name in (parameter.name for parameter in further):
        with suppress(ChaosbenchError):
            found[name] = (
                0
                if name in _TIME_NAMES and name not in inputs
                else 1 + column_indices(name, inputs)[0]
            )
    unnamed = [p.name for p in further if p.default is p.empty and p.name not in found]
    left = [at for at in range(1, len(inputs) + 1) if at not in found.values()]
    if len(unnamed) == len(left) or not unnamed:
        return found | dict(zip(unnamed, left, strict=False))
    if len(unnamed) == 1 and len(left) == len(inputs) > 1:
        return found | {unnamed[0]: slice(1, None)}
    raise ChaosbenchError(
        f"the physics takes {', '.join(unnamed)}, and the inputs are: "
        f"{', '.join(inputs) or 'none'}."
        "\nName its arguments like the system.inputs, or give values in system.physics_args."
    )


def touches_time(call: Callable[[Any], Any]) -> bool:
    """Any use of the time fails on an object that is no number."""
    try:
        with np.errstate(all="ignore"):
            return bool(call(object()).dtype == object)
    except Exception:
        return True


def _changes_with_time(rate: Batched, state: Array, drive: Array, dt: float) -> bool:
    """A forcing may be a pulse, a square wave or a table, so one other time would not show it."""
    steps = np.concatenate([np.arange(1, 1000), np.geomspace(1000, 1e7, 1000)])
    elapsed = dt * (steps - np.random.default_rng(0).random(len(steps)))
    times = np.concatenate([elapsed, drive[0] + elapsed, drive[0] - elapsed])
    both = np.tile(np.hstack([state, drive]), (len(times), 1))
    both[:, len(state)] = times
    with np.errstate(all="ignore"):
        rates = rate(both)
    return not (rates == rates[0]).all()


def _parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # a built-in
        return []
    return [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
