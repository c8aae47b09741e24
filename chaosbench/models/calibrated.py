"""Given equations, with their parameters and hidden states fitted to the record."""

from dataclasses import dataclass

import numpy as np

from chaosbench.data.series import Series
from chaosbench.equations.law import STIFF
from chaosbench.estimation.annealing import RATIOS, annealed, staged
from chaosbench.estimation.calibration import Calibration, completed, searched, searched_fit
from chaosbench.estimation.outliers import without_jumps
from chaosbench.estimation.record import Prior, Record, excerpt
from chaosbench.estimation.residuals import Residuals
from chaosbench.estimation.starting import check_defined, first_estimate, guessed
from chaosbench.models.mechanistic import Mechanistic
from chaosbench.models.tracked import Tracked
from chaosbench.runtime.threads import thread_limit
from chaosbench.typedefs import Few

_BASELINE_ROWS = 500


@dataclass(kw_only=True)
class Calibrated(Mechanistic):
    """A fit whose residuals are not noise is tried again, from up to that many `starts`."""

    starts: Few
    seed: int

    def check(self, train: Series) -> None:
        super().check(train)
        if self.law:
            record = searched(train, self.law)
            with np.errstate(all="ignore"):
                check_defined(record, guessed(record, self.law))

    def calibration(self, train: Series) -> tuple[Calibration, list[str] | None]:
        assert self.law
        record = searched(train, self.law)
        rough = staged(record, guessed(record, self.law), RATIOS[-1])
        train = without_jumps(train) if rough.law.substeps == STIFF else train
        return completed(self._searched_fit(train), train), None

    def _searched_fit(self, train: Series) -> Calibration:
        assert self.law
        rng = np.random.default_rng(self.seed)
        return searched_fit(searched(train, self.law), self.law, self.starts, rng)


@dataclass(kw_only=True)
class Uncalibrated(Mechanistic):
    """The baseline `physics` where states are hidden: the filter finds them, and the parameters
    stay as they were given."""

    def calibration(self, train: Series) -> tuple[Calibration, None]:
        law = self.law
        assert law
        record = Record.of(excerpt(train, _BASELINE_ROWS, 10 * law.memory), law)
        prior = Prior.holding(law)
        first = first_estimate(record, law)
        fit = annealed(record, first, prior, RATIOS[::2])
        return Calibration(fit, prior, Residuals.of(fit)), None

    def fit(self, train: Series) -> None:
        with np.errstate(all="ignore"), thread_limit(1):
            self._adopt(Tracked.of(self.calibration(train)[0], train, None), train)
