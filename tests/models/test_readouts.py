from dataclasses import replace
from itertools import combinations_with_replacement

import numpy as np
import pytest
from support import SMALL_TASK, experiment, fitted, system

import chaosbench
from chaosbench.estimation.noise import denoised, noise_level
from chaosbench.evaluation.skill import forecast_starts, score
from chaosbench.models.features.polynomial import Polynomial
from chaosbench.selection.search import Ladders


def test_nvar_recovers_the_henon_maps_coefficients():
    settings = ["model.dimension=2", "model.delay=1", "model.degree=2", "model.reach=all"]
    model, _ = fitted("system=henon", "model=nvar", *settings)
    before, y = np.random.default_rng(0).uniform(-0.7, 0.7, (2, 30))
    predicted = model.forecast(np.stack([before, y], axis=1)[..., None], 1).ravel()
    terms = np.column_stack([y**0, y, before, y**2, y * before, before**2])
    assert np.linalg.lstsq(terms, predicted)[0] == pytest.approx([1, 0, 0.3, -1.4, 0, 0], abs=1e-9)


@pytest.mark.parametrize(("dim", "degree", "reach"), [(3, 4, 1), (4, 3, 4), (9, 3, 2), (7, 2, 2)])
def test_a_library_holds_each_monomial_within_reach_once(dim, degree, reach):
    x = np.random.default_rng(0).uniform(0.5, 1, (dim, 1))
    library = Polynomial(1, dim, degree, reach)
    library.write(x, terms := np.empty((library.count, 1)))
    expected = [
        x[list(factors)].prod()
        for k in range(2, degree + 1)
        for factors in combinations_with_replacement(range(dim), k)
        if 2 * reach + 1 >= dim or any(max((np.array(factors) - f) % dim) <= reach for f in factors)
    ]
    assert np.sort(terms.ravel()) == pytest.approx(np.sort(expected))


def test_terms_of_one_variable_are_chebyshev_polynomials():
    x = np.linspace(-1, 1, 9)[None]
    Polynomial(1, 1, 30, 0).write(x, terms := np.empty((29, 9)))
    assert terms == pytest.approx(np.cos(np.arange(2, 31)[:, None] * np.arccos(x)))


@pytest.mark.parametrize("degree", [2, 8, 64, 200])
def test_no_chebyshev_term_is_huge_outside_the_range(degree):
    x = np.array([[-3, -1.01, 1.01, 1.2]])
    Polynomial(1, 1, degree, 0).write(x, terms := np.empty((degree - 1, 4)))
    assert 1 < np.abs(terms).max() < 100.001


def test_esn_states_follow_the_update_equation():
    settings = ["model.radius=0.8", "model.leak=0.4", "model.input_scale=0.5", "model.jitter=0"]
    settings += ["model.hidden=150", "model.dimension=1", "trainer.ridge=1e-8"]
    model, task = fitted(
        "system=lorenz", "model=esn", "system.train_steps=3000", *settings, *SMALL_TASK
    )
    matrix = np.zeros((150, 154))
    np.add.at(
        matrix,
        (np.arange(150)[:, None], model.fitted.features.sources),
        model.fitted.features.links,
    )
    w, w_in, bias = matrix[:, :150], matrix[:, 150:153], matrix[:, 153]
    assert np.abs(np.linalg.eigvals(w)).max() == pytest.approx(0.8, rel=0.03)
    history, r = task.histories(model.context)[0], np.zeros(150)
    for u in model.fitted.encoding.input_scaler.scale(history):
        r = 0.6 * r + 0.4 * np.tanh(w @ r + w_in @ u + bias)
    output = np.concatenate([[1], u, r[75:], r[:75] ** 2]) @ model.fitted.regressor.weights
    forecast = model.forecast(history[None], 1)[0, 0]
    assert forecast == pytest.approx(model.fitted.encoding.label_scaler.unscale(output))
    assert forecast == pytest.approx(task.truth[0][0], abs=0.01)


def test_the_search_climbs_to_a_minimum_and_tries_nothing_twice():
    search = Ladders(ladders={"a": list(range(9)), "b": list(range(9))}, trials=40, patience=6)
    tried = []

    def trial(s):
        tried.append((s["a"], s["b"]))
        return 1 + (s["a"] - 6) ** 2 + (s["b"] - 3) ** 2, 1

    assert search.explore(["a", "b"], trial)[0] == (1, {"a": 6, "b": 3})
    assert len(set(tried)) == len(tried) < 30


@pytest.mark.parametrize("name", ["lorenz", "mg"])
def test_the_noise_level_is_found_and_smoothing_lowers_it(name):
    clean = system(name).simulate(6000).values
    noisy = clean + 0.02 * clean.std(axis=0) * np.random.default_rng(0).normal(size=clean.shape)
    record = chaosbench.Series(noisy, 1, system(name).names)
    assert noise_level(replace(record, values=clean)) == 0
    assert noise_level(record) == pytest.approx(0.02, rel=0.1)
    smoothed = denoised(record).values
    lost = (len(clean) - len(smoothed)) // 2
    assert (smoothed - clean[lost:-lost]).std() < 0.6 * (noisy - clean).std()


def test_on_noisy_data_the_filter_lengthens_a_hybrids_forecast():
    task = ["system=mg", "system.noise=0.02", "system.train_steps=4000", "evaluator.horizon=1200"]
    task += ["evaluator.starts=20", "model=hybrid_nvar", "model.search.trials=3"]
    filtered, raw = (fitted(*task, f"model.model_error={error}") for error in ("null", 0))
    assert filtered[0].method.model_error > 0
    medians = [
        np.median(score(forecast_starts(*pair), pair[1]).valid_times) for pair in (filtered, raw)
    ]
    assert medians[0] > 1.3 * medians[1]


def test_parrot_continues_a_periodic_series_exactly():
    x = np.tile([0.0, 1, 0, 2, 0, 3, 5], 60)
    model = experiment("system=henon", "model=parrot").model
    model.fit(chaosbench.Series(x[:, None], 1, ("x",)))
    assert model.forecast(x[None, :72, None], 200).ravel() == pytest.approx(x[72:272], abs=1e-6)


@pytest.mark.parametrize("model", ["esn model.hidden=50000", "nvar model.degree=6 model.reach=30"])
def test_features_that_would_not_fit_in_memory_are_refused_with_an_estimate(model, monkeypatch):
    monkeypatch.setattr("chaosbench.runtime.machine.memory_limit", lambda: (1e10, "for this test"))
    with pytest.raises(chaosbench.ChaosbenchError, match=r"(?s)features would need about.*Lower"):
        experiment("system=ks", "system.train_steps=500", *f"model={model}".split())
