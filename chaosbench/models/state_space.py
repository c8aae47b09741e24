"""A network with hidden states, trained through its own rollout and started by the filter."""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from itertools import compress
from statistics import median_low
from typing import Annotated, Any

import numpy as np
from annotated_types import MinLen

from chaosbench.components import construct
from chaosbench.data.gaps import interpolated
from chaosbench.data.scaling import Scaler
from chaosbench.data.series import Series
from chaosbench.dynamics.committee import Committee
from chaosbench.dynamics.draws import Draws
from chaosbench.dynamics.forecaster import FitRecord, Forecaster
from chaosbench.errors import ChaosbenchError, UnsuitableError
from chaosbench.estimation.fallback import Fallback
from chaosbench.estimation.hidden import Design
from chaosbench.estimation.latent import Stage
from chaosbench.estimation.record import excerpt
from chaosbench.estimation.shooting import rolled_out
from chaosbench.models.walled import Walled
from chaosbench.runtime.progress import past_soft_limit, track
from chaosbench.runtime.threads import thread_limit
from chaosbench.typedefs import Array, Arrays, Config, Few, part, prefixed

_MOST_VARIABLES, _MOST_WEIGHTS = 6, 260
_FEWEST_ROWS, _MOST_ROWS = 100, 3000
_BEHIND = 0.3  # in the score: a design so far behind the best of its stage is dropped
_ALIKE = 0.05  # in the score: fits so close to the best forecast with it
_WORSE = 6.0  # times the median squared error of their forecasts: a fit beyond it is left out
_FOLLOWS = 0.3  # of the spread: the most that a rollout may miss


@dataclass(kw_only=True)
class StateSpace(Forecaster):
    """Fits each of the `designs` (latent.py). Up to `kept` of those with the best evidence forecast
    together, and later fits try those alone.

    A record with inputs first gets the `driven_designs`, each fitted as one rollout. If they follow
    it, they forecast together and no other is tried. Their misses go on for a while, so they start
    a little early, and an autoregression continues their misses of the last samples.
    """

    designs: Annotated[list[dict[str, Any]], MinLen(1)]
    driven_designs: list[dict[str, Any]]
    kept: Few
    horizon: int
    seed: int

    _chosen: list[Design] = field(default_factory=list, init=False)
    _scaler: Scaler = field(init=False)
    _misses: Fallback | None = field(default=None, init=False)
    _parts: list[Walled] = field(default_factory=list, init=False)

    batched = reads_gaps = reads_short_histories = yields_to_fallback = True

    @property
    def context(self) -> int:
        return self._committee.context + self._early if self._parts else 1

    @property
    def least_history(self) -> int:
        return 2 + self._early

    @property
    def needs(self) -> Collection[str]:
        return self._committee.needs

    def check(self, train: Series) -> None:
        if train.dim > _MOST_VARIABLES or not self._designs("designs", train):
            raise UnsuitableError(
                f"state_space takes {_MOST_VARIABLES} variables and {_MOST_WEIGHTS} weights."
                "\nChoose fewer with system.columns, smaller model.designs, or use model=nvar."
            )
        if len(train) < _FEWEST_ROWS or len(train.longest_trial()) < _FEWEST_ROWS // 10:
            raise UnsuitableError(
                f"state_space needs {_FEWEST_ROWS} training samples, {_FEWEST_ROWS // 10} of them "
                "in one trial.\nGive a longer series, or use model=gp."
            )

    def fit(self, train: Series) -> FitRecord:
        self._scaler = Scaler.fit(train.values)
        series = excerpt(replace(train, values=self._scaler.scale(train.values)), _MOST_ROWS)
        # The smoother's matrices are small, and a second thread only slows them.
        with np.errstate(all="ignore"), thread_limit(1):
            stages, tried = self._following(series), list[Config]()
            if not stages:
                ranking = self._ranking(series, self._chosen or self._designs("designs", train))
                self._chosen = self._chosen or [design for _, design in ranking[: self.kept]]
                tried = [asdict(d) | {"score": s.score, "ratio": s.ratio} for s, d in ranking]
                stages = [s for s, _ in ranking if s.score < ranking[0][0].score + _ALIKE]
            parts = [
                Walled.of_stage(stage, series) for stage in stages[: self.kept if tried else None]
            ]
            errors = [one.error_on(series, self.horizon) for one in parts] if parts[1:] else [0.0]
        self._parts = list(compress(parts, np.less_equal(errors, _WORSE * median_low(errors))))
        self._misses = None
        if not tried:
            misses = np.mean([s.fit.misfit.views * s.fit.estimate.noise for s in stages], axis=0)
            self._misses = Fallback.fit(misses)
        best = stages[parts.index(self._parts[0])].network
        chosen = {"states": best.size, "degree": best.degree, "units": best.units}
        return FitRecord(facts={"chosen": chosen | {"fits": len(self._parts)}, "tried": tried})

    def close_gaps(self, history: Array, drive: Array) -> Array:
        return history

    def forecast(self, history: Array, steps: int, drive: Array | None = None) -> Array:
        def path(past: Array, length: int) -> Array:
            return self._committee.forecast(past, length, drive)[:, None]

        return self._continued(path, history, steps)[:, 0]

    def sampled(self, history: Array, steps: int, drive: Array | None, draws: Draws) -> Array:
        return self._continued(
            partial(self._committee.sampled, drive=drive, draws=draws), history, steps
        )

    def state(self) -> Arrays:
        found = {"scaling": np.array([self._scaler.mean, self._scaler.spread])}
        found |= {"misses": self._misses.weights} if self._misses else {}
        for at, one in enumerate(self._parts):
            found |= prefixed(f"{at}.", one.state())
        return found

    def restore(self, state: Arrays) -> None:
        self._scaler, self._parts = Scaler(*state["scaling"]), []
        if "misses" in state:
            self._misses = Fallback(0 * self._scaler.mean, state["misses"])
        while own := part(state, f"{len(self._parts)}."):
            self._parts.append(Walled.of_state(own))

    @property
    def _committee(self) -> Committee:
        return Committee(self._parts, np.ones(len(self._parts)))

    @property
    def _early(self) -> int:
        return len(self._misses.weights) if self._misses else 0

    def _continued(self, run: Callable[[Array, int], Array], history: Array, steps: int) -> Array:
        """By what a `run` gives for a standardised past: [starts, members, steps, dim]."""
        history, early = self._scaler.scale(history), self._early
        if not (self._misses and early):
            return self._scaler.unscale(run(history, steps))
        past = history[:, :-early].copy()
        past[:, 0] = interpolated(history)[:, 0]
        found = run(past, early + steps)
        misses = np.nan_to_num(interpolated(history[:, None, -early:] - found[:, :, :early]))
        flat = misses.reshape(-1, *misses.shape[2:])
        later = self._misses.forecast(flat, steps, np.zeros(flat[:, 0].shape))
        return self._scaler.unscale(
            found[:, :, early:] + later.reshape(*found.shape[:2], steps, -1)
        )

    def _designs(self, key: str, train: Series) -> list[Design]:
        found = [construct(f"model.{key}", Design, one) for one in getattr(self, key)]
        return [one for one in found if one.weights(train) <= _MOST_WEIGHTS]

    def _following(self, series: Series) -> list[Stage]:
        """The rollouts that miss little of the record."""
        if self._chosen or series.parameters.all():
            return []
        found = []
        for at, design in enumerate(track(self._designs("driven_designs", series), "rollouts")):
            with suppress(FloatingPointError, np.linalg.LinAlgError):
                stage = rolled_out(series, design, np.random.default_rng([self.seed, at]))
                found += [stage] if stage.fit.left_over < _FOLLOWS else []
            if past_soft_limit() or (at and not found):
                break
        return found

    def _ranking(self, series: Series, designs: list[Design]) -> list[tuple[Stage, Design]]:
        """The best stage of each design, best first."""
        ranking, leading = [], dict[int, float]()
        for at, design in enumerate(track(designs, "designs")):
            stages: list[Stage] = []
            with suppress(FloatingPointError, np.linalg.LinAlgError):
                stages.append(Stage.first(series, design, np.random.default_rng([self.seed, at])))
                while not (last := stages[-1]).is_last:
                    leading[len(stages)] = min(leading.get(len(stages), np.inf), last.score)
                    ahead = min(leading[len(stages)], *(stage.score for stage in stages))
                    if last.score > ahead + _BEHIND * (1 + (len(stages) == 1)):
                        break
                    stages.append(last.next())
            ranking += [(min(stages, key=lambda stage: stage.score), design)] if stages else []
            if ranking and past_soft_limit():
                break
        if not ranking:
            raise ChaosbenchError("no network could be fitted to this record.\nUse model=gp.")
        return sorted(ranking, key=lambda entry: entry[0].score)
