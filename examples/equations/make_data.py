"""Writes pendulum.csv: the angle of a chaotic driven pendulum, with noise and dropped frames."""

import numpy as np
from scipy.integrate import solve_ivp


def rate(t, y):
    return y[1], -np.sin(y[0]) - 0.5 * y[1] + 1.5 * np.cos(2 * t / 3)


rng, times = np.random.default_rng(0), 0.25 * np.arange(2500)
theta = solve_ivp(rate, times[[0, -1]], [0.2, 0], "DOP853", times, rtol=1e-10, atol=1e-10).y[0]
rows = np.column_stack([times, theta + 0.05 * rng.normal(size=len(times))])
kept = rows[rng.random(len(rows)) > 0.05]
np.savetxt("pendulum.csv", kept, fmt="%.4f", delimiter=",", header="t,theta", comments="")
