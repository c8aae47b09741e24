"""A linear map of the inputs: with physics, the simplest hybrid."""

from collections.abc import Iterator
from dataclasses import dataclass

from chaosbench.models.encoding import Examples
from chaosbench.models.learner import Predictor
from chaosbench.models.readout import Readout
from chaosbench.typedefs import Array


@dataclass(kw_only=True)
class Linear(Readout):
    def width(self, dim: int) -> int:
        return ((self.dimension or 1) + bool(self.physics)) * dim

    def features(self, examples: Examples, stride: int) -> Iterator[tuple[Array, Array]]:
        return ((encoded.inputs, labels) for encoded, labels in examples.blocks(stride))

    def featuriser(self, earlier: Array) -> Predictor:
        return lambda encoded: encoded.inputs
