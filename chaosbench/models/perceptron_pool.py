"""Perceptrons of different widths as one padded torch batch, for gradient descent."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from chaosbench.models.perceptron import Perceptron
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
            self.matrices.append(torch.tensor(padded[..., :-1]).contiguous())
            self.biases.append(torch.tensor(padded[..., -1:]).contiguous())
            self.masks.append(nn.Parameter(torch.tensor(mask[..., :-1]), requires_grad=False))

    def forward(self, inputs: Tensor) -> Tensor:
        """[rows, features] -> [members, outputs, rows]."""
        # All members read the same inputs, so their first layers are one matrix product.
        first = torch.cat([self.matrices[0], self.biases[0]], dim=2)
        extended = torch.cat([inputs, torch.ones_like(inputs[:, :1])], dim=1)
        feed = (first.flatten(0, 1) @ extended.T).sigmoid_().unflatten(0, first.shape[:2])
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


class Rows:
    """Independent examples, which every member of a pool sees in the same order."""

    def __init__(self, network: PaddedPool, inputs: Array, labels: Array) -> None:
        self.network, like = network, network.matrices[0]
        self.inputs, self.labels = torch.tensor(inputs).to(like), torch.tensor(labels).to(like)

    def draw(self, rng: np.random.Generator) -> Tensor:
        return torch.from_numpy(rng.permutation(len(self.inputs))).to(self.inputs.device)

    def residuals(self, examples: Tensor) -> Tensor:
        inputs = self.inputs[examples].to(self.network.matrices[0].dtype)
        return self.network(inputs).transpose(1, 2) - self.labels[examples]
