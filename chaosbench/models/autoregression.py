"""The linear autoregressive baseline."""

from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import product
from typing import Annotated, Self

import numpy as np
from annotated_types import Interval, MinLen

from chaosbench.data.series import Series
from chaosbench.estimation.seasons import Season, periods
from chaosbench.models.embedding import autoregressive_order
from chaosbench.models.examples import Examples
from chaosbench.models.features.base import Features
from chaosbench.models.features.seasonal import Seasonal
from chaosbench.models.linear import Linear
from chaosbench.selection.search import GAIN, best_of
from chaosbench.selection.validation import Validation
from chaosbench.training.ridge import LeastSquares
from chaosbench.typedefs import Array, Positive

_TRIAL_STEPS, _TRIAL_ROWS = 12, 12_000
_HARMONICS = 2
_FIXED = Season(), 1.0  # coefficients that follow nothing
_LUCK = 8  # over the number of samples: the share of the loss that a short record gains by chance
_MOST_SEASONAL = 60  # inputs, the latest, whose coefficients follow the season
_LEAST_RIDGE, _ROUNDING = 1e-28, 1e-20
_ROWS_FOR_A_WEIGHT = 10  # below which the BIC is no guide


@dataclass(frozen=True, kw_only=True)
class Autoregression(Linear):
    """Where `dimension` is None, the order is the one of least AIC.

    On a record with a season, each coefficient may follow that many `harmonics` of it:

        a(t) = a + Σ b cos(2πkt / period) + c sin(2πkt / period)

    The b and c have a ridge of their own, which is one of the `seasonal_ridges`. Where `harmonics`
    is None, it is 2 if that gains on both the first and the last quarter, or lowers the BIC, and
    otherwise 0.
    """

    harmonics: Annotated[int, Interval(ge=0, le=12)] | None
    seasonal_ridges: Annotated[list[Positive], MinLen(1)]
    following: tuple[Season, float] | None = None  # the coefficients' waves, and their ridge

    def usual_taps(self, train: Series) -> int:
        most = train.shortest_history // self.input_delay + 1
        return min((self.dimension or autoregressive_order(train)) + 1, most)

    def with_embedding(self, train: Series) -> Self:
        delay = self.delay or 1
        most = max(1, min(len(train) // 2, train.shortest_history) // delay)
        order = self.dimension or min(autoregressive_order(train), most)
        return replace(self, dimension=order, delay=delay)

    def with_settings(self, train: Series) -> Self:
        method = super().with_settings(train)
        if method.following:
            return method
        order = method.dimension or 1
        return method._with_coefficients(train, {order, self.dimension or (order + 1) // 2})

    def features(self, examples: Examples) -> Features:
        if not (self.following and self.following[0]):
            return super().features(examples)
        season, ridge = self.following
        last = min(_MOST_SEASONAL, (self.dimension or 1) * examples.train.dim)
        return Seasonal(season, last, (max(self.ridge or 0, _LEAST_RIDGE) / ridge) ** 0.5)

    def _with_coefficients(self, train: Series, orders: set[int]) -> Self:
        """Seasonal coefficients multiply the weights, so a lower of the `orders` may then do
        better."""
        plain = replace(self, following=_FIXED)
        harmonics = _HARMONICS if self.harmonics is None else self.harmonics
        if not (harmonics and (cycles := periods(train))):
            return plain
        horizons = 1, min(self.horizon, _TRIAL_STEPS)  # a short memory shows in one step only
        folds = [
            Validation(train, steps, early=early) for steps in horizons for early in (False, True)
        ]

        @cache
        def losses(order: int, following: tuple[Season, float]) -> Array:
            method, ridges = (
                replace(self, dimension=order, following=following),
                [self.ridge or 0.0],
            )
            return np.array([method.best_ridge(fold, ridges, _TRIAL_ROWS)[0] for fold in folds])

        def loss(order: int, following: tuple[Season, float]) -> float:
            return float(np.log(losses(order, following)).mean())

        def hopeful(season: Season) -> bool:
            """Any seasonal coefficient that is there gains a little under the largest ridge."""
            order, timid = max(orders), (season, max(self.seasonal_ridges))
            return loss(order, timid) < loss(order, _FIXED) or self._lowers_bic(train, season)

        seasons = [Season.of(period, harmonics, train) for period in cycles]
        if not (seasons := [season for season in seasons if self.harmonics or hopeful(season)]):
            return plain
        options = list(product(sorted(orders), product(seasons, self.seasonal_ridges)))
        order, best = best_of(options, lambda option: loss(*option), "season")
        ratios = (losses(order, best) / losses(order, _FIXED))[-2:]
        gains = ratios.max() < 1 and ratios.mean() < min(GAIN, 1 - _LUCK / len(train))
        method = replace(self, dimension=order)
        if self.harmonics is None and not (gains or method._lowers_bic(train, best[0])):
            return plain
        found = {"period": best[0].periods[0], "harmonics": harmonics, "ridge": best[1]}
        return replace(method, following=best).noting(seasonal_coefficients=found)

    def _lowers_bic(self, train: Series, season: Season) -> bool:
        """Whether coefficients that follow the `season` lower n ln(RSS) + weights ln(n)."""
        examples, criteria = self.examples(train, np.random.default_rng(self.seed)), []
        for waves in (Season(), season):
            features = replace(self, following=(waves, 1.0)).features(examples)
            problem = LeastSquares.of_measured(partial(features.blocks, examples))
            rows, error = len(examples.usable), problem.error(problem.solve(0))
            criteria.append(rows * np.log(error + _ROUNDING) + problem.width * np.log(rows))
        return bool(criteria[1] < criteria[0] and rows > _ROWS_FOR_A_WEIGHT * problem.width)
