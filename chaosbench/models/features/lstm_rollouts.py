"""Training examples on which an LSTM is fed its own forecasts."""

import numpy as np
import torch
from torch import Tensor, nn

from chaosbench.data.scaling import Scaler
from chaosbench.errors import ChaosbenchError
from chaosbench.models.examples import Examples
from chaosbench.models.features.lstm_network import as_tensor
from chaosbench.models.features.recurrent import Recurrent
from chaosbench.typedefs import Array

_LOST = 3.0  # times the spread: a larger error teaches nothing more


class Rollouts:
    """The `features` read true samples to warm up, and then with the `weights` [width, dim] of
    their output they forecast that many `steps`. The residuals are in units of the spread.

    Physics is a black box. Its forecasts are exact, and the gradient takes it for persistence.
    """

    def __init__(self, features: Recurrent, weights: Array, examples: Examples, steps: int) -> None:
        encoding, train, self.steps, self.warmup = (
            examples.encoding,
            examples.train,
            steps,
            features.steps,
        )
        self.examples, self.lstm, memory = examples, features.network.lstm, encoding.layout.memory
        self.output = nn.Parameter(as_tensor(weights))
        self.network = nn.ModuleList([self.lstm, nn.ParameterList([self.output])])
        self.work = (self.warmup + steps) * sum(one.numel() for one in self.network.parameters())
        whole = train.ages()[memory:] >= memory + self.warmup + steps - 1
        self.firsts = np.intersect1d(np.flatnonzero(whole) - (steps - 1), examples.usable)
        if not len(self.firsts):
            raise ChaosbenchError(
                f"no trial has room for a rollout of {steps} steps.\nLower model.rollout."
            )
        self.projection = as_tensor(features.projection)
        self.inputs = as_tensor(examples[:][0].inputs) @ self.projection
        spread = Scaler.fit(train.values).spread
        self.units = np.where(spread > 0, spread, 1)
        self.label_spread = as_tensor(encoding.label_scaler.spread / self.units)
        # The inputs and the label's origin are linear in the window, but for the physics.
        probes = np.eye(1 + memory * train.dim)[:, 1:].reshape(-1, memory, train.dim) * self.units
        drive = examples.drives[:1].repeat(len(probes), axis=0)
        read = encoding.encode(probes, drive, probes[:, -1] if encoding.layout.physics else None)
        self.slopes = as_tensor(read.inputs[1:] - read.inputs[0])
        self.carries = encoding.layout.label != "state"

    def draw(self, rng: np.random.Generator) -> Tensor:
        offset = rng.integers(min(self.steps, len(self.firsts)))
        return torch.from_numpy(rng.permutation(self.firsts[offset :: self.steps]))

    def residuals(self, examples: Tensor) -> Tensor:
        given, rows = self.examples, examples.numpy()
        state = self.lstm(self.inputs[examples + torch.arange(-self.warmup, 0)[:, None]])[1]
        window, found = given.past[rows], []
        felt = as_tensor(np.zeros(window.shape))  # is 0, and has the window's gradient
        for step in range(self.steps):
            with np.errstate(all="ignore"):
                encoded = given.encoding.encode(window, given.drives[rows + step])
            inputs = as_tensor(np.nan_to_num(encoded.inputs)) + felt.flatten(1) @ self.slopes
            top, state = self.lstm((inputs @ self.projection)[None], state)
            output = torch.cat([inputs, top[0]], dim=1) @ self.output[:-1] + self.output[-1]
            following = given.encoding.decode(encoded, output.detach().double().numpy())
            truth = given.following[rows + step]
            errors = (following - truth) / self.units
            lost = ~(np.abs(errors) < _LOST) & ~np.isnan(truth)
            errors = np.where(lost, _LOST, np.nan_to_num(errors))
            change = (output - output.detach()) * self.label_spread + self.carries * felt[:, -1]
            change = change * as_tensor(~lost)
            found.append(as_tensor(errors) + change * as_tensor(~np.isnan(truth)))
            following = np.where(lost, truth, following)
            window = np.concatenate([window[:, 1:], following[:, None]], axis=1)
            felt = torch.cat([felt[:, 1:], change[:, None]], dim=1)
        return torch.cat(found)[None]
