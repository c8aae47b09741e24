"""Which polynomial terms `nvar` has, and in what order."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import combinations_with_replacement
from math import comb
from typing import Literal

import numpy as np

from chaosbench.data.series import Series
from chaosbench.models.embedding import Embedding
from chaosbench.models.encoding import Layout
from chaosbench.models.features.polynomial import Polynomial

_HEADROOM = 2.0  # times as far beside its data that a state may go, where inputs can take it there
_HIGHEST_INPUT_POWER = 3

polynomial = lru_cache(maxsize=32)(Polynomial)


@dataclass(frozen=True)
class Terms:
    """Which terms there are, for a series of `dim` variables that is read as the `layout` says.

    The rows of the features are: 1; the encoded inputs; each of the `stages`' products; the
    `groups` of the library; and then the terms of the drive.

    With a whole `reach`, a term multiplies variables of the latest sample, or of the physics'
    forecast, at most that far apart; older samples give powers of each variable alone. With `all`
    it multiplies any of them, or any of as many principal components as keep the terms within
    `mixed_features`.

    With a `coupling` c, each product of j ≤ c signals of the drive multiplies each term of a degree
    up to `degree` - j. The signals are the first harmonic of the season and the last two taps of
    each input, or one tap of those that are `parameters`. A product holds at most `parameter_order`
    parameters, since few trials cannot tell higher powers from lower ones.
    """

    layout: Layout
    dim: int
    degree: int
    reach: int | Literal["all"]
    stages: int
    mixed_features: int
    coupling: int
    parameters: tuple[bool, ...]
    parameter_order: int

    @property
    def recent(self) -> int:
        """The latest sample, and the physics' forecast."""
        return 1 + bool(self.layout.physics)

    @property
    def staged(self) -> range:
        """The rows of the stages' products, which hang on a history's last digits."""
        first = 1 + self.layout.width(self.dim, len(self.parameters))
        return range(first, first + self.stages * (1 + self.recent) * self.dim)

    @cached_property
    def groups(self) -> list[Polynomial]:
        """The terms of consecutive groups of the variables."""
        samples, dim = self.layout.embedding.dimension + bool(self.layout.physics), self.dim
        if self.reach == "all":
            count = samples * dim
            while (
                count > 1 and Polynomial(1, count, self.degree, count).count > self.mixed_features
            ):
                count -= 1
            shapes = [(1, count, count)]
        elif not self.reach or dim == 1:
            shapes = [(samples, dim, 0)]
        else:
            shapes = [(samples - self.recent, dim, 0), (self.recent, dim, self.reach)]
        room = _HEADROOM if self.parameters else 1.0
        return [polynomial(n, size, self.degree, reach, room) for n, size, reach in shapes]

    @cached_property
    def products(self) -> list[tuple[int, ...]]:
        """Of the signals, each of which is a column of the encoded inputs."""
        waves, fixed = self.layout.season.waves, self.parameter_taps
        signals = [at for at in range(len(waves)) if waves[at][0] in self.layout.season.periods]
        signals += [*fixed, *self._varying_taps[-2 * self.parameters.count(False) :]]
        return [
            product
            for order in range(1, min(self.coupling, self.degree) + 1)
            for product in combinations_with_replacement(signals, order)
            if sum(signal in fixed for signal in product) <= self.parameter_order
        ]

    @property
    def parameter_taps(self) -> list[int]:
        first = self.layout.driven_width(len(self.parameters)) - len(self.parameters)
        return [first + at for at, constant in enumerate(self.parameters) if constant]

    @property
    def earlier_taps(self) -> list[int]:
        """Those that are no signals. With any coupling, each gives its square and cube, for an
        input that acts late and not linearly."""
        return self._varying_taps[: -2 * self.parameters.count(False)] if self.coupling else []

    @property
    def echoes(self) -> Embedding | None:
        """Linear terms of the variables that reach as far back as the taps do."""
        taps = self.layout.taps
        return Embedding(taps.dimension - 1, taps.delay) if taps and taps.dimension > 2 else None

    @property
    def input_powers(self) -> range:
        return range(2, min(self.degree, _HIGHEST_INPUT_POWER) + 1)

    @cached_property
    def width(self) -> int:
        coupled = sum(self.count_up_to(self.degree - len(product)) for product in self.products)
        linear = self.echoes.dimension * self.dim if self.echoes else 0
        late = len(self.earlier_taps) * len(self.input_powers)
        return self.staged.stop + sum(g.count for g in self.groups) + coupled + linear + late

    def count_up_to(self, degree: int) -> int:
        """The library's terms of at most that `degree`, with its variables and 1."""
        each = (g.samples * g.dim + replace(g, degree=degree).count for g in self.groups)
        return 1 + sum(each) if degree else 1

    @property
    def _varying_taps(self) -> list[int]:
        first, inputs = len(self.layout.season), len(self.parameters)
        columns = range(first, self.layout.driven_width(inputs))
        return [at for at in columns if not self.parameters[(at - first) % inputs]]


def parameter_order(train: Series) -> int:
    """The highest degree of a polynomial in the parameters that the trials determine."""
    values = train.trial_parameters
    settings, count = len(np.unique(values, axis=0)), values.shape[1]
    return max(k for k in range(_HIGHEST_INPUT_POWER + 1) if comb(count + k, k) <= settings)
