"""An implicit integrator for stiff equations, in which each state of a batch has its own steps."""

from collections.abc import Callable

import numpy as np

from chaosbench.typedefs import Array, Indices

# Takes states [dim, rows], the share of the interval that has passed [rows], and which rows of the
# batch they are. A rate gives [dim, rows], and its Jacobian [rows, dim, dim].
Field = Callable[[Array, Array, Indices], Array]

_MOST_STEPS, _SHORTEST = 300, 2.0**-40
_NUDGE = 1e-7  # of the interval

# RODAS (Hairer and Wanner, Solving Ordinary Differential Equations II).
_GAMMA = 0.25
_LAST = (1.221224509226641, 6.019134481288629, 12.53708332932087, -0.6878860361058950)
_A = (
    (),
    (1.544,),
    (0.9466785280815826, 0.2557011698983284),
    (3.314825187068521, 2.896124015972201, 0.9986419139977817),
    _LAST,
    (*_LAST, 1.0),
)
_C = (
    (),
    (-5.6688,),
    (-2.430093356833875, -0.2063599157091915),
    (-0.1073529058151375, -9.594562251023355, -20.47028614809616),
    (7.496443313967647, -10.24680431464352, -33.99990352819905, 11.70890893206160),
    (
        8.083246795921522,
        -7.981132988064893,
        -31.52159432874371,
        16.31930543123136,
        -6.058818238834054,
    ),
)
_WHEN = (0.0, 0.386, 0.21, 0.63, 1.0, 1.0)
_DRIFT = (0.25, -0.1043, 0.1035, -0.0362, 0.0, 0.0)


def rosenbrock(rate: Field, jacobian: Field, state: Array, dt: float, tolerance: Array) -> Array:
    """Advance `state` [dim, batch] by `dt`. The `tolerance` [2, dim] of each step is an amount, and
    a share of the change so far. A state that would take too many steps gives NaN.

    Steps are powers of two, so that a slightly changed state takes the same ones, and finite
    differences of the result are smooth.
    """
    start, state, count = state, state.copy(), state.shape[1]
    done, share, rows = np.zeros(count), np.ones(count), np.arange(count)
    for _ in range(_MOST_STEPS):
        part = np.minimum(share[rows], 1 - done[rows])
        after, error = rosenbrock_step(rate, jacobian, state[:, rows], done[rows], part, dt, rows)
        allowed = tolerance[0, :, None] + tolerance[1, :, None] * np.abs(after - start[:, rows])
        size = np.nan_to_num(np.abs(error / allowed).max(axis=0), nan=np.inf)
        good = size <= 1
        state[:, rows[good]] = after[:, good]
        done[rows[good]] += part[good]
        doublings = np.floor(-np.log2(np.maximum(size, 1e-9) * 1.2) / 4).clip(-3, 2)
        share[rows] = part * 2.0**doublings
        if not len(rows := rows[(done[rows] < 1) & (share[rows] > _SHORTEST)]):
            break
    return np.where(done >= 1, state, np.nan)


def rosenbrock_step(
    rate: Field, jacobian: Field, state: Array, done: Array, part: Array, dt: float, rows: Indices
) -> tuple[Array, Array]:
    """One step of the fourth order over that `part` of `dt`, and an estimate of its error."""
    h, slope = part * dt, rate(state, done, rows)
    drift = (rate(state, done + _NUDGE, rows) - slope) * part / _NUDGE
    matrix = np.eye(len(state)) / (_GAMMA * h)[:, None, None] - jacobian(state, done, rows)
    sound = np.isfinite(np.linalg.slogdet(matrix)[1])[:, None, None]
    inverse = np.linalg.inv(np.where(sound, matrix, np.eye(len(state))))
    inverse, stages, point = np.where(sound, inverse, np.nan), list[Array](), state
    for a, c, when, weight in zip(_A, _C, _WHEN, _DRIFT, strict=True):
        if stages:
            point = state + sum(w * k for w, k in zip(a, stages, strict=True))
            slope = rate(point, done + when * part, rows)
        total = slope + weight * drift + sum(w * k for w, k in zip(c, stages, strict=True)) / h
        stages.append(np.einsum("bij,jb->ib", inverse, total))
    return point + stages[-1], stages[-1]
