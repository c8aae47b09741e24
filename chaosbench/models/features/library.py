"""The polynomial features of `nvar`: the values of its terms, and the stages that come first."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from chaosbench.dynamics.rollout import Hidden
from chaosbench.models.encoding import Encoded, Encoding
from chaosbench.models.examples import Examples
from chaosbench.models.features.base import Features
from chaosbench.models.features.polynomial import Polynomial
from chaosbench.models.features.terms import Terms, polynomial
from chaosbench.training.ridge import LeastSquares
from chaosbench.typedefs import Array, Arrays

_STAGE_ROWS = 6000
_STAGE_RIDGE = 1e-11
_STAGE_SLACK = 3  # times the largest δ in training
_PARAMETER_SCALE = 0.03  # in a product, so that a ridge prefers a smooth dependence on it


@dataclass(frozen=True, eq=False)
class Stage:
    """A linear map `weights`, whose changes δ have the rms `scale` and are held within `bound`."""

    weights: Array
    scale: float
    bound: float


@dataclass(frozen=True, eq=False)
class Library(Features):
    """The `terms`, of variables that `centre` and `radius` bring within ±1 or, for a reach of
    `all`, of their `components` about the `component_centre`.

    The `stages` are rough forecasts of the next sample, made one after another as in a Runge-Kutta
    step. Let x be the latest sample, and f(0) be x or, in a hybrid, the physics' forecast P(x).
    Stage k fits f(k) by least squares, to the drive, x, P(x), their quadratic terms, and the
    products of the stages before it. From its change δ = f(k) - f(k - 1), in units of its rms, it
    makes the elementwise products

        δ x,    δ f(k),    and in a hybrid P(x + δ / 2) - P(x).

    That reaches high degrees with few terms. Each stage would magnify a wild δ of the one before,
    so δ is held within 3 times its largest in training.
    """

    terms: Terms
    encoding: Encoding
    centre: Array
    radius: Array
    components: Array
    component_centre: Array
    stages: tuple[Stage, ...]

    @classmethod
    def fit(cls, terms: Terms, examples: Examples) -> Self:
        seen = examples.following[examples.usable]
        low, high = (np.nan_to_num(extreme.reduce(seen)) for extreme in (np.fmin, np.fmax))
        radius, none = np.where(high > low, (high - low) / 2, np.inf), np.zeros((0, 0))
        library = cls(terms, examples.encoding, (high + low) / 2, radius, none, none, ())
        sample, labels = examples.every(max(1, len(examples.usable) // _STAGE_ROWS))
        if terms.reach == "all":
            library = library._with_components(library._variables(sample))
        rows, stages = np.empty((terms.staged.stop, len(labels))), list[Stage]()
        for features, forecast in library._cascade(sample, rows, stages):
            weights = LeastSquares.of(features.T, labels).solve(_STAGE_RIDGE)
            change = (examples.encoding.decode(sample, features.T @ weights) - forecast) / radius
            bound = _STAGE_SLACK * np.abs(change).max() or np.inf
            stages.append(Stage(weights, float(np.std(change)) or 1.0, bound))
        return replace(library, stages=tuple(stages))

    def read(self, encoded: Encoded, hidden: Hidden) -> tuple[Array, Hidden]:
        terms = self.terms
        features, variables = np.empty((terms.width, len(encoded.inputs))), self._variables(encoded)
        for _ in self._cascade(encoded, features, self.stages, variables):
            pass
        if terms.reach == "all":
            variables = self.components @ (variables - self.component_centre)
        rows, written = features[terms.staged.stop :], []
        for group in terms.groups:
            own, variables = (
                variables[: group.samples * group.dim],
                variables[group.samples * group.dim :],
            )
            group.write(own, rows[: group.count])
            written.append((group, own, rows[: group.count]))
            rows = rows[group.count :]
        if len(rows):
            np.concatenate(list(self._driven(encoded, written)), out=rows)
        return features.T, None

    def state(self) -> Arrays:
        terms = self.terms
        reach = -1 if terms.reach == "all" else terms.reach
        numbers = [terms.degree, reach, terms.mixed_features, terms.coupling, terms.parameter_order]
        return {
            "terms": np.array(numbers),
            "parameters": np.array(terms.parameters, bool),
            "centre": self.centre,
            "radius": self.radius,
            "components": self.components,
            "component_centre": self.component_centre,
            "stage_scales": np.array([stage.scale for stage in self.stages]),
            "stage_bounds": np.array([stage.bound for stage in self.stages]),
        } | {f"stage.{at}": stage.weights for at, stage in enumerate(self.stages)}

    @classmethod
    def restored(cls, state: Arrays, encoding: Encoding) -> Self:
        degree, reach, mixed, coupling, order = state["terms"].tolist()
        limits = enumerate(zip(state["stage_scales"], state["stage_bounds"], strict=True))
        stages = tuple(Stage(state[f"stage.{at}"], *pair) for at, pair in limits)
        dim = len(state["centre"])
        terms = Terms(
            encoding.layout,
            dim,
            degree,
            "all" if reach < 0 else int(reach),
            len(stages),
            mixed,
            coupling,
            tuple(state["parameters"].tolist()),
            order,
        )
        scaling, axes = (
            (state["centre"], state["radius"]),
            (state["components"], state["component_centre"]),
        )
        return cls(terms, encoding, *scaling, *axes, stages)

    def _variables(self, encoded: Encoded) -> Array:
        """Each sample and the physics' forecast, within ±1: [samples * dim, batch]."""
        samples = self.terms.layout.embedding.vector(encoded.window)
        if encoded.predicted is not None:
            samples = np.hstack([samples, encoded.predicted])
        return self._scaled(samples)

    def _scaled(self, samples: Array) -> Array:
        scaled = (samples.reshape(len(samples), -1, len(self.centre)) - self.centre) / self.radius
        return np.ascontiguousarray(scaled.reshape(len(samples), -1).T)

    def _with_components(self, variables: Array) -> Self:
        centre = variables.mean(axis=1)[:, None]
        centred = variables - centre
        axes = np.linalg.svd(np.linalg.qr(centred.T, mode="r"))[2][: self.terms.groups[0].dim]
        extents = np.abs(axes @ centred).max(axis=1, keepdims=True)
        components = axes.copy("C") / np.maximum(extents, 1e-9 * extents.max())
        return replace(self, components=components, component_centre=centre)

    def _cascade(
        self,
        encoded: Encoded,
        rows: Array,
        stages: list[Stage] | tuple[Stage, ...],
        variables: Array | None = None,
    ) -> Iterator[tuple[Array, Array]]:
        """Writes the `rows` up to the last stage's products. It yields what each stage reads
        [width, batch] and the forecast so far, and only then looks the stage up, so that a fit can
        add it."""
        terms, dim, physics = self.terms, self.terms.dim, self.terms.layout.physics
        inputs, added = terms.staged.start, (1 + terms.recent) * dim
        rows[0], rows[1:inputs] = 1, encoded.inputs.T
        if not terms.stages:
            return
        variables = self._variables(encoded) if variables is None else variables
        latest, reach = encoded.window[:, -1], 0 if terms.reach == "all" else terms.reach
        rough = polynomial(terms.recent, dim, 2, reach, terms.groups[0].headroom)
        squares = np.empty((rough.count, len(latest)))
        rough.write(variables[-terms.recent * dim :], squares)
        driven = rows[: 1 + terms.layout.driven_width(len(terms.parameters))]
        forecast = latest if encoded.predicted is None else encoded.predicted
        for at in range(terms.stages):
            filled = inputs + at * added
            parts = [driven, rows[inputs - terms.recent * dim : filled], squares]
            # A hybrid's first correction is linear.
            features = np.vstack(parts if at or not physics else parts[:2])
            yield features, forecast
            stage = stages[at]
            refined = self.encoding.decode(encoded, features.T @ stage.weights)
            bound = stage.bound * self.radius
            refined = np.clip(refined, forecast - bound, forecast + bound)
            change, forecast, unit = refined - forecast, refined, self.radius * stage.scale
            products = [change / unit * (v - self.centre) / self.radius for v in (latest, forecast)]
            if physics and encoded.predicted is not None:
                nudged = encoded.window.copy()
                nudged[:, -1] += change / 2
                products.append((physics.step(nudged, encoded.drive) - encoded.predicted) / unit)
            rows[filled : filled + added] = np.hstack(products).T

    def _driven(
        self, encoded: Encoded, library: list[tuple[Polynomial, Array, Array]]
    ) -> Iterator[Array]:
        """The terms of the drive, from each group of the `library` with its variables and terms."""
        terms, signals = self.terms, encoded.inputs.T.copy()
        signals[terms.parameter_taps] *= _PARAMETER_SCALE
        lower: dict[int, Array] = {}
        for product in terms.products:
            if (degree := terms.degree - len(product)) not in lower:
                parts = [np.ones_like(signals[:1])]
                for group, variables, written in library if degree else ():
                    parts += [variables, written[: replace(group, degree=degree).count]]
                lower[degree] = np.vstack(parts)
            yield signals[list(product)].prod(axis=0) * lower[degree]
        if terms.echoes:
            yield self._scaled(terms.echoes.vector(encoded.window))
        for power in terms.input_powers if terms.earlier_taps else ():
            yield signals[terms.earlier_taps] ** power
