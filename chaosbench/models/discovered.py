"""Sparse equations that are found from the record, or the few terms that given ones lack."""

import ast
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Annotated, Literal

import numpy as np
from annotated_types import Interval

from chaosbench.data.scaling import Scaler
from chaosbench.data.series import Series
from chaosbench.equations import terms as vocabulary
from chaosbench.equations.binding import bind
from chaosbench.equations.law import Law
from chaosbench.equations.statement import Statement, located
from chaosbench.equations.syntax import TIME, parsed
from chaosbench.equations.terms import Term
from chaosbench.errors import UnsuitableError
from chaosbench.estimation.annealing import RATIOS, SIGNIFICANT, annealed
from chaosbench.estimation.calibration import Calibration, completed, judged, searched
from chaosbench.estimation.discovery import Added, Discovery
from chaosbench.estimation.record import Prior
from chaosbench.estimation.starting import guessed
from chaosbench.models.calibrated import Calibrated

_MOST_COEFFICIENTS = 700
_HIGHEST_DEGREE = 5
_MOST_LAGS = {1: 2, 2: 1}  # of a map of that many variables
_UNSMOOTHED = 3.0  # a ratio of error to noise
_SMOOTH, _FINE = 0.4, 0.85  # correlations of successive samples


@dataclass(kw_only=True)
class Discovered(Calibrated):
    """The possible terms are polynomials up to a `degree`, and the further `terms` as text. Without
    a law, the `form` is that of a flow or of a map. What is None is chosen by the evidence."""

    degree: Annotated[int, Interval(ge=0, le=9)] | None
    terms: list[str]
    form: Literal["flow", "map"] | None

    def check(self, train: Series) -> None:
        if self.law and not self.law.statement.is_text:
            raise UnsuitableError(
                "terms can only be added to equations that can be written out, and these are "
                "code.\nUse model=calibrated, or give them as text (docs/equations.md)."
            )
        self._space(self._forms(train)[0][0], 0, train)
        super().check(train)

    def calibration(self, train: Series) -> tuple[Calibration, list[str]]:
        rivals = []
        for statement, most_lags in self._forms(train):
            # Lags come one at a time, since with too many the terms are not independent.
            for lags in range(most_lags + 1):
                with suppress(UnsuitableError):  # further lags may make too many terms
                    rivals.append(self._discovered(statement, lags, train))
                if rivals[-1][1].residuals.negligible:
                    break
            if any(one.settled and not one.residuals.explain_little for _, one in rivals):
                break
        best = min(rivals, key=lambda rival: (rival[1].residuals.explain_little, rival[0]))[1]
        found = completed(best, train)
        known = self.law.statement.parameters if self.law else {}
        return found, [name for name in found.law.statement.parameters if name not in known]

    def _forms(self, train: Series) -> list[tuple[Statement, int]]:
        """Equations to add terms to, and the most lags that those may read; the likeliest first.
        The lags of a finely sampled series would only stand in for its hidden states."""
        if self.law:
            return [(self.law.statement, 0)]
        scaled = Scaler.fit(train.values).scale(train.interpolated().values)
        smoothness = float(np.mean(scaled[1:] * scaled[:-1]))
        lags = _MOST_LAGS.get(train.dim, 0) * (smoothness < _FINE or self.form == "map")
        forms = [self.form == "map"] if self.form else [smoothness < _SMOOTH, smoothness >= _SMOOTH]
        return [(vocabulary.blank(train, is_map), lags * is_map) for is_map in forms]

    def _space(
        self, statement: Statement, lags: int, train: Series
    ) -> tuple[Law, list[Term], list[ast.expr]]:
        """The law without further terms, the possible ones, and what these are made of."""
        with located("in model.terms"):
            own = [parsed(text) for text in self.terms]
        law = bind(statement, train.names, train.roles.inputs, train.dt, own)
        states = list(statement.rules)
        angles = [states[at] for at in law.direct[train.angles] if at >= 0]
        measured = {
            name: train.values[:, law.direct == at].ravel() for at, name in enumerate(states)
        }
        inputs = law.arguments[law.arguments.index(TIME) + 1 :]
        parts = vocabulary.factors(measured, angles, inputs, train, lags)
        most = vocabulary.most_degree(len(parts), _MOST_COEFFICIENTS // len(states))
        degree = min(most, _HIGHEST_DEGREE) if self.degree is None else self.degree
        if max(degree, 2 * (self.degree is None and not self.law)) > most or not most:
            raise UnsuitableError(
                f"polynomials of degree {max(degree, 2)} in {len(parts)} variables give "
                f"{len(states)} equations over {_MOST_COEFFICIENTS} coefficients, which is the "
                "limit.\nChoose fewer with system.columns, lower model.degree, or use model=nvar."
            )
        terms = vocabulary.polynomials(parts, degree) + vocabulary.couplings(angles)
        terms += [Term(text, 1) for text in self.terms]
        further = [*own, *map(parsed, parts)]
        return bind(statement, train.names, train.roles.inputs, train.dt, further), terms, further

    def _discovered(
        self, statement: Statement, lags: int, train: Series
    ) -> tuple[float, Calibration]:
        """With its merit for each row."""
        law, terms, further = self._space(statement, lags, train)
        states = list(statement.rules)

        def extend(added: Added) -> Law:
            named = [(states[state], term, value) for state, term, value in added]
            whole = vocabulary.extended(statement, named, law.arguments)
            return bind(whole, train.names, train.roles.inputs, train.dt, further)

        if self.law:
            first = replace(self, law=law)._searched_fit(train)
            start, prior = first.fit, first.prior
        else:
            record, prior = searched(train, law), Prior.of(law, np.zeros(0))
            # A map's samples look like noise until it has terms, and must not be smoothed away.
            ratios = [_UNSMOOTHED] if statement.is_map else RATIOS[:3]
            start = annealed(record, guessed(record, law), prior, ratios)
        found = Discovery(terms, extend, prior, start).best(train)
        # Without the delays that no term took, which would only cost samples.
        own = found.fit.estimate.law
        lean = bind(own.statement, train.names, train.roles.inputs, train.dt).at(own.values)
        lean = replace(lean, may_be_stiff=own.may_be_stiff)
        fit = found.fit
        if lean.memory < own.memory or lean.needs != own.needs:
            record = replace(fit.record, memory=lean.memory)
            fit = annealed(record, replace(fit.estimate, law=lean), found.prior, RATIOS[1:])
        # A finely sampled flow is a map too, but one that nobody would write.
        merit = found.merit + SIGNIFICANT * statement.is_map * (1 + lags)
        merit = (merit + fit.score - found.fit.score) / len(fit.record)
        return merit, judged(fit, found.prior)
