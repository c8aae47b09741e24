"""Rough equations for a Rössler system. Run this file to correct them with data, from Python."""

import numpy as np
from scipy.integrate import solve_ivp

import chaosbench


def rate(t, state, a=0.2, b=0.2, c=5.0):
    """In the form that solve_ivp takes. The data were made with c = 5.7."""
    x, y, z = state
    return [-y - z, x + a * y, b + z * (x - c)]


def measurements():
    times = 100 + np.arange(5000) * 0.2
    options = {"t_eval": times, "args": (0.2, 0.2, 5.7), "rtol": 1e-10, "atol": 1e-10}
    return solve_ivp(rate, (0, times[-1]), [1, 1, 0], "DOP853", **options).y.T


if __name__ == "__main__":
    data = measurements()
    np.save("rossler.npy", data)
    run = chaosbench.run("model=hybrid_nvar", data=data, dt=0.2, physics=rate)
    print("with the correction:", run.metrics["valid_time"]["median"])
    print("the equations alone:", run.metrics["baselines"]["physics"]["valid_time"]["median"])
    print(run.forecast(data, steps=3))
