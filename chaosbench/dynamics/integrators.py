"""Fixed-step integrators that advance a batch of states."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from chaosbench.errors import ChaosbenchError
from chaosbench.typedefs import Array

# A right-hand side that takes an argument for each variable, and returns their derivatives.
Rate = Callable[..., Sequence[Any]]

_MOST_SUBSTEPS = 4000
_BACKWARD = ((1 / 6, 0), (1 / 3, 1), (1 / 3, 1 / 2), (1 / 6, 1 / 2))  # in the step, the next stage


def substeps(dt: float, longest: float) -> int:
    """The fewest equal parts of `dt` that are no longer than `longest`."""
    if dt / longest > _MOST_SUBSTEPS:
        raise ChaosbenchError(
            f"system.dt={dt:g} takes {dt / longest:.3g} steps of system.max_step={longest:g}, and "
            f"the limit is {_MOST_SUBSTEPS:,}.\nLower system.dt, or raise system.max_step."
        )
    return max(1, math.ceil(dt / longest - 1e-9))


def runge_kutta4(rate: Rate, state: Array, dt: float, count: int) -> Array:
    """`count` classical Runge-Kutta steps that advance `state` [batch, dim] by `dt` in all."""
    if len(state) == 1:
        return runge_kutta4_orbit(rate, state[0], dt, count, samples=1)
    return np.array(_unrolled(state.shape[1])(rate, state.T, dt, count, 1)).T


def runge_kutta4_orbit(rate: Rate, start: Array, dt: float, count: int, samples: int) -> Array:
    """The same, `samples` times over from one state [dim]: [samples, dim]."""
    # Python's floats are ten times faster than arrays of one element.
    values = _unrolled(len(start))(rate, start.tolist(), dt, count, samples)
    return np.array(values).reshape(samples, len(start))


def runge_kutta4_array(
    rate: Callable[[Array], Array], state: Array, dt: float, count: int
) -> Array:
    """The same for a `rate` that takes and returns the whole `state`, of any shape."""
    return _unrolled(1)(lambda whole: (rate(whole),), [state], dt, count, 1)[0]


def runge_kutta4_weights(slopes: Array, dt: float) -> tuple[Array, Array]:
    """The derivatives of such steps: by the rate's value at each of its evaluations, and by the
    start. `slopes` [evaluations, batch, dim, dim] are the rate's Jacobians at them."""
    h, weights = 4 * dt / len(slopes), np.empty(slopes.shape)
    by_start = np.broadcast_to(np.eye(slopes.shape[-1]), slopes.shape[1:])
    for first in range(len(slopes) - 4, -1, -4):
        later, by_end = 0.0, by_start
        for stage, (own, passed) in zip((3, 2, 1, 0), _BACKWARD, strict=True):
            weights[first + stage] = h * own * by_end + h * passed * later
            later = weights[first + stage] @ slopes[first + stage]
            by_start = by_start + later
    return weights, by_start


@cache
def _unrolled(parts: int) -> Callable[..., list[Any]]:
    """The method with each part of the state written out, as `dataclasses` writes out its fields:
    loops over the parts would cost more than the arithmetic. It returns all the samples' parts."""

    def each(term: str) -> str:
        return "".join(f"{term.replace('#', str(part))}, " for part in range(parts))

    source = f"""
def path(rate, start, dt, count, samples):
    {each("x#")} = start
    h, substeps, found = dt / count, range(count), []
    half, sixth = h / 2, h / 6
    for _ in range(samples):
        for _ in substeps:
            {each("a#")} = rate({each("x#")})
            {each("b#")} = rate({each("x# + half * a#")})
            {each("c#")} = rate({each("x# + half * b#")})
            {each("d#")} = rate({each("x# + h * c#")})
            {each("x#")} = {each("x# + sixth * (a# + 2.0 * (b# + c#) + d#)")}
        found += {each("x#")}
    return found
"""
    scope: dict[str, Any] = {}
    exec(source, scope)
    return scope["path"]


def enough_substeps(
    advance: Callable[[Array, int], Array], states: Array, tolerance: float, most: int | None = None
) -> int:
    """The first count of 1, 2, 4, ... for which `advance(states, count)` differs from twice that
    count by at most `tolerance` times the size of each variable; or else `most`."""
    with np.errstate(all="ignore"):
        coarse = advance(states, 1)
        for power in range(11):
            fine = advance(states, 2 ** (power + 1))
            size = np.maximum(states.std(axis=0), np.abs(fine - states).max(axis=0))
            if (
                np.isfinite(size).all() and (np.abs(fine - coarse) <= tolerance * size).all()
            ) or 2**power == most:
                return int(2**power)
            coarse = fine
    raise ChaosbenchError(
        "the right-hand side is too stiff for 1024 Runge-Kutta steps per sample.\n"
        "Check that it counts time in the data's unit, or give a one-step function."
    )


class ETDRK4:
    """Advances the stiff du/dt = L u + D f(u) by `dt`, in `count` steps. L is symmetric, and the
    elementwise `flux` f is called as flux(u, out).

    Exponential time differencing (Cox and Matthews 2002), with the weights found in the
    eigenbasis of L by the contour integral of Kassam and Trefethen (2005). They are folded back
    into one matrix per stage, which acts on u and the fluxes of the earlier stages.
    """

    def __init__(
        self, linear: Array, derivative: Array, flux: Callable[..., Any], dt: float, count: int
    ) -> None:
        self._flux, self._count, h = flux, count, dt / count
        rates, modes = np.linalg.eigh(linear)
        z = h * rates[:, None] + np.exp(1j * np.pi * (np.arange(32) + 0.5) / 32)

        def matrix(spectrum: Array) -> Array:
            return (modes * spectrum) @ modes.T

        def weight(on_contour: Any) -> Array:
            return matrix(h * on_contour.mean(axis=1).real) @ derivative

        half, whole = matrix(np.exp(h * rates / 2)), matrix(np.exp(h * rates))
        q = weight((np.exp(z / 2) - 1) / z)
        first = weight((-4 - z + np.exp(z) * (4 - 3 * z + z**2)) / z**3)
        middle = 2 * weight((2 + z + np.exp(z) * (z - 2)) / z**3)
        last = weight((-4 - 3 * z - z**2 + np.exp(z) * (4 - z)) / z**3)
        # The blocks are [f(a), u, f(u), f(b), f(c)]: in this order each stage reads adjacent ones.
        self._a = np.hstack([half, q])
        self._b = np.hstack([q, half])
        self._c = np.hstack([whole, half @ q - q, 2 * q])
        self._next = np.hstack([middle, whole, first, middle, last])

    def advance(self, state: Array) -> Array:
        """[batch, dim] -> [batch, dim]."""
        u, n = state.T, state.shape[1]
        blocks = np.empty((5 * n, len(state)))
        for _ in range(self._count):
            blocks[n : 2 * n] = u
            self._flux(u, blocks[2 * n : 3 * n])
            self._flux(self._a.dot(blocks[n : 3 * n]), blocks[:n])
            self._flux(self._b.dot(blocks[: 2 * n]), blocks[3 * n : 4 * n])
            self._flux(self._c.dot(blocks[n : 4 * n]), blocks[4 * n :])
            u = self._next.dot(blocks)
        return u.T
