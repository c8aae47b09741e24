"""Writes circuit.csv, a stand-in for a measured record: one noisy voltage of Chua's circuit."""

import numpy as np
import pandas as pd
from scipy.integrate import solve_ivp


def chua(t, state):
    x, y, z = state
    diode = -0.714 * x - 0.2145 * (abs(x + 1) - abs(x - 1))
    return [15.6 * (y - x - diode), x - y + z, -28 * y]


times = np.arange(4000) * 0.1
solution = solve_ivp(chua, (0, times[-1]), [0.7, 0, 0], t_eval=times, rtol=1e-8, atol=1e-8)
voltage = solution.y[0] + 1e-3 * np.random.default_rng(0).normal(size=len(times))
pd.DataFrame({"time": times.round(1), "voltage": voltage}).to_csv("circuit.csv", index=False)
