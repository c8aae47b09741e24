"""A model of your own: the mean of what followed the nearest states in the training part."""

import numpy as np
from scipy.spatial import KDTree

import chaosbench


class Analogues(chaosbench.Stepper):
    batched = True  # each start's forecast depends on its own history alone

    def __init__(self, neighbours: int, delays: int):
        self.neighbours, self.delays = neighbours, delays

    @property
    def context(self):
        return self.delays

    def fit(self, train):
        values, spread = train.values, train.values.std(axis=0)
        self.scale = np.where(spread > 0, spread, 1)
        lags = [values[lag : lag - self.delays] / self.scale for lag in range(self.delays)]
        self.states, self.changes = np.hstack(lags), np.diff(values, axis=0)[self.delays - 1 :]

    def begin(self, history):
        tree = KDTree(self.states)

        def step(window):
            states = (window / self.scale).reshape(len(window), -1)
            nearest = tree.query(states, k=range(1, self.neighbours + 1))[1]
            return window[:, -1] + self.changes[nearest].mean(axis=1)

        return step
