"""Perceptrons of different widths as one padded torch batch, for gradient descent."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from chaosbench.models.regressors.perceptron import Perceptron
from chaosbench.typedefs import Array


class PaddedPool(nn.Module):
    """Padding is masked, so it neither affects an output nor gets a gradient."""

    def __init__(self, networks: Sequence[Perceptron], weights: Sequence[Array]) -> None:
        super().__init__()
        self.networks = networks
        widest = np.max([network.sizes for network in networks], axis=0)
        self.matrices, self.biases, self.masks = (nn.ParameterList() for _ in range(3))
        for layer, (inputs, outputs) in enumerate(pairwise(widest)):
            padded, mask = np.zeros((2, len(networks), outputs, inputs + 1), np.float32)
            for member, (network, vector) in enumerate(zip(networks, weights, strict=True)):
                matrix = network.matrices(vector)[layer]
                columns = [*range(matrix.shape[1] - 1), inputs]
                padded[member][: len(matrix), columns] = matrix
                mask[member][: len(matrix), columns] = 1
            self.matrices.append(_tensor(padded[..., :-1]))
            self.biases.append(_tensor(padded[..., -1:]))
            self.masks.append(nn.Parameter(_tensor(mask[..., :-1]), requires_grad=False))

    def forward(self, inputs: Tensor) -> Tensor:
        """[rows, features] -> [members, outputs, rows]."""
        first = torch.cat([self.matrices[0], self.biases[0]], dim=2)
        extended = torch.cat([inputs, torch.ones_like(inputs[:, :1])], dim=1)
        if len(self.matrices) == 2 and self.matrices[1].shape[1] == 1:
            last = self.matrices[1] * self.masks[1]
            return _Shallow.apply(first, last, extended.T.contiguous()) + self.biases[1]
        feed = _first_layer(first, extended.T)
        for layer in range(1, len(self.matrices)):
            feed = torch.baddbmm(self.biases[layer], self.matrices[layer] * self.masks[layer], feed)
            if layer < len(self.matrices) - 1:
                feed = feed.sigmoid_()
        return feed

    def weights(self) -> list[Array]:
        """Each member's weight vector."""
        layers = [
            torch.cat(pair, dim=2).detach().cpu().double().numpy()
            for pair in zip(self.matrices, self.biases, strict=True)
        ]
        return [
            np.concatenate(
                [
                    padded[member][:outputs, [*range(inputs), -1]].ravel()
                    for padded, (inputs, outputs) in zip(layers, pairwise(net.sizes), strict=True)
                ]
            )
            for member, net in enumerate(self.networks)
        ]


def _tensor(values: Array) -> Tensor:
    return torch.tensor(values, device="cpu").contiguous()


def _first_layer(matrices: Tensor, inputs: Tensor) -> Tensor:
    """All members read the same `inputs` [features, rows], so this is one matrix product."""
    return (matrices.flatten(0, 1) @ inputs).sigmoid_().unflatten(0, matrices.shape[:2])


class _Shallow(torch.autograd.Function):
    """One hidden layer and one output. Its gradient needs no second array [members, units, rows],
    where autograd's makes two more, which take a third of a step."""

    @staticmethod
    def forward(context: Any, first: Tensor, last: Tensor, inputs: Tensor) -> Tensor:
        units = _first_layer(first, inputs)
        context.save_for_backward(units, last, inputs)
        return last @ units

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, None]:
        (units, last, inputs), by_output = context.saved_tensors, gradients[0].contiguous()
        by_last = by_output @ units.mT
        slopes = units.addcmul_(units, units, value=-1)  # of the sigmoid
        return ((by_output * inputs) @ slopes.mT * last).mT, by_last, None


class Rows:
    """Independent examples, which every member of a pool sees in the same order. A label that
    is NaN leaves no residual."""

    def __init__(self, network: PaddedPool, inputs: Array, labels: Array) -> None:
        self.network, like = network, network.matrices[0]
        self.inputs, self.labels = _tensor(inputs).to(like), _tensor(labels).to(like)
        self.gaps = bool(np.isnan(labels).any())
        self.work = sum(matrix.numel() for matrix in network.matrices)

    def draw(self, rng: np.random.Generator) -> Tensor:
        return torch.from_numpy(rng.permutation(len(self.inputs))).to(self.inputs.device)

    def residuals(self, examples: Tensor) -> Tensor:
        inputs = self.inputs[examples].to(self.network.matrices[0].dtype)
        labels = self.labels[examples]
        residuals = self.network(inputs).transpose(1, 2) - labels
        return torch.where(labels.isnan(), 0, residuals) if self.gaps else residuals
