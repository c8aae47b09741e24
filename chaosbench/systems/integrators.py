"""Fixed-step integrators that advance a batch of states."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from chaosbench.errors import ChaosbenchError
from chaosbench.typedefs import Array


def substeps(dt: float, longest: float) -> int:
    """The fewest equal parts of `dt` that are no longer than `longest`."""
    return max(1, math.ceil(dt / longest - 1e-9))


def runge_kutta4(rate: Callable[..., Sequence[Any]], state: Array, dt: float, count: int) -> Array:
    """`count` classical Runge-Kutta steps that advance `state` [batch, dim] by `dt` in all.

    `rate` takes one argument per variable and returns their derivatives.
    """
    # One state goes as Python floats, which are ten times faster than arrays of one element.
    parts = state[0].tolist() if len(state) == 1 else list(state.T)
    return np.array(runge_kutta4_parts(rate, parts, dt, count)).T.reshape(state.shape)


def runge_kutta4_parts(
    rate: Callable[..., Sequence[Any]], x: list[Any], dt: float, count: int
) -> list[Any]:
    """The same for a state that is a list of numbers or arrays."""
    h = dt / count
    for _ in range(count):
        k1 = rate(*x)
        k2 = rate(*[v + h / 2 * k for v, k in zip(x, k1, strict=False)])
        k3 = rate(*[v + h / 2 * k for v, k in zip(x, k2, strict=False)])
        k4 = rate(*[v + h * k for v, k in zip(x, k3, strict=False)])
        slopes = zip(x, k1, k2, k3, k4, strict=False)
        x = [v + h / 6 * (a + 2 * (b + c) + d) for v, a, b, c, d in slopes]
    return x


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
