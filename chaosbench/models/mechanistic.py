"""What the models that fit equations share: the steps of a fit, and how it is saved."""

import json
from abc import abstractmethod
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from chaosbench.data.series import Series
from chaosbench.dynamics.draws import Draws
from chaosbench.dynamics.forecaster import FitRecord, Forecaster
from chaosbench.equations.binding import bind
from chaosbench.equations.law import Law
from chaosbench.equations.text import as_text, from_text
from chaosbench.errors import ChaosbenchError, UnsuitableError
from chaosbench.estimation.calibration import (
    Calibration,
    taken_as_exact,
)
from chaosbench.estimation.findings import Findings, recorded
from chaosbench.estimation.outliers import without_outliers
from chaosbench.estimation.spectrum import Spectrum, lyapunov_spectrum
from chaosbench.models.tracked import Tracked
from chaosbench.runtime.threads import thread_limit
from chaosbench.typedefs import Array, Arrays

_WIDEST = 320  # states in a window and the sample after it
_TRUST = (1.0, 0.2)  # times the filter's error
_CLEANINGS = 2  # the largest outliers may hide smaller ones


@dataclass(kw_only=True)
class Mechanistic(Forecaster):
    """Fits a law to the training part with the smoother. Equations that are text are saved with the
    model, and any others must be given again as the `law`."""

    law: Law | None
    horizon: int

    _tracked: Tracked | None = field(default=None, init=False)
    _bound_to: dict[str, Any] = field(default_factory=dict, init=False)

    batched = reads_gaps = reads_short_histories = True

    @abstractmethod
    def calibration(self, train: Series) -> tuple[Calibration, list[str] | None]:
        """The fit and, if terms were sought, the parameters of those that were found."""

    @property
    def tracked(self) -> Tracked:
        assert self._tracked is not None, "the model has been neither fitted nor restored"
        return self._tracked

    @property
    def context(self) -> int:
        return self._tracked.context if self._tracked else 1

    @property
    def least_history(self) -> int:
        return self.tracked.least_history

    @property
    def needs(self) -> Collection[str]:
        return self.tracked.needs

    def check(self, train: Series) -> None:
        if not (law := self.law):
            return
        if (width := law.size * (law.memory + 1)) > _WIDEST:
            raise UnsuitableError(
                f"a step of the equations joins {width:,} values, and the smoother's limit is "
                f"{_WIDEST}.\nGive fewer states or a shorter delay, or use model=hybrid_nvar."
            )
        if (longest := len(train.longest_trial())) < 2 * law.memory + 3:
            raise ChaosbenchError(
                f"the equations read {law.memory} samples, and the longest trial has {longest} to "
                "train on.\nGive longer trials."
            )
        for at in np.flatnonzero(law.logged & (train.values <= 0).any(axis=0)):
            raise ChaosbenchError(
                f"{train.names[at]} is not always positive, so its errors cannot be relative.\n"
                "Leave it out of `relative`."
            )

    def fit(self, train: Series) -> FitRecord | None:
        # The smoother's matrices are small, and a second thread only slows them.
        with np.errstate(all="ignore"), thread_limit(1):
            cleaned, (found, terms) = train, self.calibration(train)
            for _ in range(_CLEANINGS):
                if (cleaner := without_outliers(cleaned, found)) is None:
                    break
                cleaned, (found, terms) = cleaner, self.calibration(cleaner)
            outliers = int(np.isnan(cleaned.values).sum() - np.isnan(train.values).sum())
            found, spectrum, tracked = self._best_forecaster(found, cleaned, outliers > 0)
            findings = Findings.of(found, terms, not self.law, spectrum, len(train), outliers)
        self._adopt(tracked, train)
        self.known_exponent = spectrum.exponents[0] if spectrum else None
        return recorded(findings, found)

    def forecast(self, history: Array, steps: int, drive: Array | None = None) -> Array:
        return self.tracked.forecast(history, steps, drive)

    def sampled(self, history: Array, steps: int, drive: Array | None, draws: Draws) -> Array:
        return self.tracked.sampled(history, steps, drive, draws)

    def rehearsals(self, train: Series) -> int:
        return 0

    def close_gaps(self, history: Array, drive: Array) -> Array:
        return history

    def state(self) -> Arrays:
        law = self.tracked.law
        statement = law.statement.with_values(law.values.tolist())
        saved = self._bound_to | {"equations": as_text(statement) if statement.is_text else None}
        return {"law": np.frombuffer(json.dumps(saved).encode(), np.uint8)} | self.tracked.state()

    def restore(self, state: Arrays) -> None:
        self._bound_to = json.loads(state["law"].tobytes())
        text = self._bound_to.pop("equations")
        law = bind(from_text(text), **self._bound_to) if text else self.law
        assert law is not None, "its equations were not given"
        self._tracked = Tracked.restored(state, law)

    def _adopt(self, tracked: Tracked, train: Series) -> None:
        self._tracked = tracked
        self._bound_to = {"columns": train.names, "inputs": train.roles.inputs, "dt": train.dt}

    def _best_forecaster(
        self, found: Calibration, train: Series, has_outliers: bool
    ) -> tuple[Calibration, Spectrum | None, Tracked]:
        """The evidence favours the best next step. Rough equations may forecast further if they are
        fitted as exact, or if the filter trusts them more."""
        rivals, options = [found], []
        if found.residuals.outcome != "fitted" and (exact := taken_as_exact(found)):
            rivals = [one for one in (found, exact) if one.residuals.outcome != "failed"] or rivals
        for one in rivals:
            spectrum = lyapunov_spectrum(one.fit.record, one.fit.estimate)
            exponent = spectrum.exponents[0] if spectrum else None
            thorough = one is found and one.residuals.outcome != "failed"
            tracked = Tracked.of(one, train, exponent, thorough, has_outliers or one.settled)
            shares = _TRUST if one.residuals.outcome == "approximate" else _TRUST[:1]
            options += [(one, spectrum, tracked.with_error(share)) for share in shares]
        if len(options) == 1:
            return options[0]
        return min(options, key=lambda option: option[2].error_on(train, self.horizon))
