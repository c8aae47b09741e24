"""A system of your own: the logistic map, with physics whose parameter is a little off."""

import numpy as np

import chaosbench


class Logistic(chaosbench.System):
    def __init__(self, r: float, steps: int):
        self.r, self.steps = r, steps

    def series(self):
        x = [0.3]
        for _ in range(self.steps - 1):
            x.append(self.r * x[-1] * (1 - x[-1]))
        return chaosbench.Series(np.array(x)[:, None], dt=1.0, names=("x",))

    def physics(self):
        return lambda x: 0.98 * self.r * x * (1 - x)
