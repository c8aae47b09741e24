"""The torch side of the LSTM: the network, its initial weights, and its training examples."""

from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from chaosbench.typedefs import Array, Arrays

_FLOAT32: dict[str, Any] = {"dtype": torch.float32, "device": "cpu"}  # whatever torch's defaults


class StackedLSTM(nn.Module):
    """Lei et al. (2020), Eq. 2 and 8, with a linear head on the top state.

    The head also reads the last `direct` inputs, which are the physics' forecast (Eq. 18).
    """

    def __init__(self, inputs: int, hidden: int, layers: int, outputs: int, direct: int) -> None:
        super().__init__()
        self.direct = direct
        with torch.random.fork_rng(devices=[]):  # the constructors draw from the caller's generator
            self.lstm = nn.LSTM(inputs, hidden, layers, **_FLOAT32)
            self.head = nn.Linear(direct + hidden, outputs, bias=False, **_FLOAT32)
        for layer in range(layers):  # torch has two biases per gate, and Eq. 2 has one
            getattr(self.lstm, f"bias_hh_l{layer}").requires_grad_(False).zero_()

    @classmethod
    def from_weights(cls, weights: Arrays, layers: int) -> Self:
        gates, inputs = weights["lstm.weight_ih_l0"].shape
        outputs, read = weights["head.weight"].shape
        network = cls(inputs, gates // 4, layers, outputs, direct=read - gates // 4)
        network.load_state_dict({name: as_tensor(value) for name, value in weights.items()})
        return network.requires_grad_(False)

    def weights(self) -> Arrays:
        return {name: value.numpy() for name, value in self.state_dict().items()}

    @torch.no_grad()
    def initialise(self, rng: np.random.Generator, transparent: bool) -> None:
        """Xavier weights for each gate, and zero biases.

        A `transparent` stack starts with little memory, and with upper layers that pass their
        input on almost unchanged, so that five layers learn as quickly as one.
        """
        size = self.lstm.hidden_size
        for name, parameter in self.named_parameters():
            if "bias" in name:
                parameter.zero_()
                continue
            rows, columns = parameter.shape
            bound = np.sqrt(6 / ((size if name.startswith("lstm") else rows) + columns))
            parameter.copy_(torch.from_numpy(rng.uniform(-bound, bound, (rows, columns))))
        for layer in range(self.lstm.num_layers if transparent else 0):
            weight, recurrent, bias = (
                getattr(self.lstm, f"{name}_l{layer}")
                for name in ("weight_ih", "weight_hh", "bias_ih")
            )
            input_gate, forget_gate, _, output_gate = bias.split(size)
            recurrent.mul_(0.1)
            forget_gate.fill_(-3.0)
            if layer:
                input_gate.fill_(1.5)
                output_gate.fill_(1.5)
                weight.mul_(0.1)
                weight[2 * size : 3 * size] = 1.35 * torch.eye(
                    size, **_FLOAT32
                )  # undoes the two gates

    def forward(self, sequences: Tensor, scored: int) -> Tensor:
        """[time, batch, inputs] from a zero state -> the last outputs [scored, batch, outputs]."""
        read = self.lstm(sequences)[0][-scored:]
        if self.direct:
            read = torch.cat([sequences[-scored:, :, -self.direct :], read], dim=2)
        output: Tensor = self.head(read)
        return output

    def states(self, inputs: Array) -> Array:
        """The top state along one series: [time, inputs] -> [time, hidden]."""
        state, blocks = None, []
        for block in as_tensor(inputs)[:, None].split(2048):
            hidden, state = self._read(block, state)
            blocks.append(hidden[:, 0])
        return torch.cat(blocks).double().numpy()

    def follow(self, inputs: Array, cells: Array | None = None) -> tuple[Array, Array]:
        """Reads `inputs` [batch, time, inputs], on from the `cells` [batch, 2, layers, hidden] or
        from zero. Returns the last top state [batch, hidden], and the cells."""
        state = None if cells is None else tuple(torch.from_numpy(cells.transpose(1, 2, 0, 3)))
        top, state = self._read(as_tensor(inputs.swapaxes(0, 1)), state)
        return top[-1].numpy(), torch.stack(state).numpy().transpose(2, 0, 1, 3)

    def _read(self, sequences: Tensor, state: Any = None) -> tuple[Tensor, Any]:
        # Under the caller's no_grad, oneDNN would take another kernel, which rounds otherwise.
        with torch.enable_grad():
            return self.lstm(sequences, state)


class Sequences:
    """Stretches of `length` inputs, with a loss on the last `scored`. An epoch scores each label
    once, but for a few at the ends. A label that is NaN leaves no residual."""

    def __init__(
        self, network: StackedLSTM, inputs: Array, labels: Array, length: int, scored: int
    ) -> None:
        device = network.head.weight.device
        self.network, self.scored, self.gaps = network, scored, bool(np.isnan(labels).any())
        self.inputs, self.labels = (as_tensor(v).contiguous().to(device) for v in (inputs, labels))
        self.work = length * sum(weight.numel() for weight in network.parameters())
        self.offsets = torch.arange(length, device=device)[:, None]

    def draw(self, rng: np.random.Generator) -> Tensor:
        end = len(self.inputs) - len(self.offsets) + 1
        firsts = np.arange(rng.integers(min(self.scored, end)), end, self.scored)
        return torch.from_numpy(rng.permutation(firsts)).to(self.offsets.device)

    def residuals(self, examples: Tensor) -> Tensor:
        rows = examples + self.offsets
        # Whole rows are copied several times faster than by indexing.
        inputs = nn.functional.embedding(rows, self.inputs).to(self.network.head.weight.dtype)
        labels = nn.functional.embedding(rows[-self.scored :], self.labels)
        residuals = self.network(inputs, self.scored) - labels
        return (torch.where(labels.isnan(), 0, residuals) if self.gaps else residuals).flatten(
            0, 1
        )[None]


def as_tensor(values: Array) -> Tensor:
    return torch.from_numpy(values.astype(np.float32, order="C"))
