from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.signal import lfilter
from scipy.spatial.distance import cdist
from scipy.special import gamma, kv
from scipy.stats import multivariate_normal
from support import SMALL_TASK, lorenz, noisy, record, solved

import chaosbench
from chaosbench.data.windows import windows
from chaosbench.dynamics.draws import Draws
from chaosbench.dynamics.rollout import State, no_drive
from chaosbench.models.power import Power
from chaosbench.training.evidence import Scales, evidence

pytestmark = pytest.mark.usefixtures("no_figures")

RNG = np.random.default_rng(0)
INPUTS = RNG.normal(size=(120, 3))
LABELS = np.sin(2 * INPUTS[:, :1]) + 0.1 * RNG.normal(size=(120, 1))


def covariance(one, other, lengths, linear):
    """The Matérn kernel in its general form, with ν = 5/2."""
    r = np.sqrt(5) * np.maximum(cdist(one / lengths, other / lengths), 1e-9)
    return 2**-1.5 / gamma(2.5) * r**2.5 * kv(2.5, r) + linear * (1 + one @ other.T / one.shape[1])


def gp(data, *overrides):
    job = "model=gp", *SMALL_TASK, "model.delay=1", "model.rows=300"
    return chaosbench.run(*job, *overrides, data=data)


def test_the_evidence_is_scipy_s_density_and_has_its_slope():
    logs = np.log([0.5, 1, 2, 0.3, 0.05])
    value, slope, amplitude = evidence(logs, INPUTS, LABELS)
    whole = covariance(INPUTS, INPUTS, np.array([2, 1, 0.5]), 0.3) + 0.05 * np.eye(120)
    density = multivariate_normal(cov=amplitude * whole).logpdf(LABELS[:, 0])
    assert value + 120 * (1 + np.log(2 * np.pi)) == pytest.approx(-2 * density)
    expected = approx_fprime(logs, lambda at: evidence(at, INPUTS, LABELS)[0], 1e-6)
    assert slope == pytest.approx(expected, abs=1e-3)


def test_inputs_that_do_not_matter_get_long_scales_and_the_noise_is_found():
    scales = Scales.fit(INPUTS, LABELS)
    assert scales.lengths[1:].min() > 5 * scales.lengths[0]
    assert np.sqrt(scales.noise * scales.amplitude) == pytest.approx(0.1, rel=0.25)


def test_its_step_and_its_doubt_are_those_of_the_exact_process():
    data = noisy(lorenz(250, 0.1)[:, :1], 0.02)
    learner = gp(data, "model.dimension=3", "model.smoothing=0").model.model
    fitted, scales = learner.fitted, learner.method.scales
    encoding, past = fitted.encoding, windows(data, 3)
    asked = np.vstack([past[200:230], [[[12.0], [-12.0], [12.0]]]])
    x, new = (encoding.encode(w, no_drive(len(w), 4)).inputs for w in (past[:197], asked))
    known, cross, own = (
        covariance(*pair, scales.lengths, scales.linear) for pair in ((x, x), (new, x), (new, new))
    )
    gain = cross @ np.linalg.inv(known + scales.noise * np.eye(197))
    mean = encoding.label_scaler.unscale(gain @ encoding.label_scaler.scale(data[3:200]))
    assert fitted.forecast(asked, 1)[:30, 0] == pytest.approx(mean[:30], abs=0.01 * data.std())
    doubt = np.sqrt(scales.amplitude * np.diag(own - gain @ cross.T)) * encoding.label_scaler.spread
    unlimited = replace(fitted, regressor=replace(fitted.regressor, limits=None))
    members = unlimited.sampled(asked, 1, None, Draws(64, gain=0.1))[..., 0, 0]
    expected = np.hypot(doubt, fitted.error[0, 0])
    assert expected[-1] > 3 * np.median(expected)
    assert 10 * members.std(axis=1) == pytest.approx(expected, rel=0.45)


def test_its_slopes_are_those_of_its_step():
    data = noisy(lorenz(300, 0.05)[:, :2], 0.02)
    settings = "model.dimension=3", "model.delay=3", "model.averaged=true", "model.smoothing=0"
    fitted = gp(data, *settings).model.model.fitted

    def step(flat):
        return fitted.advance(State(flat.reshape(1, 7, 2)), no_drive(1, 8))[0][0]

    expected = approx_fprime(data[100:107].ravel(), step, 1e-5)
    assert fitted.slopes(data[None, 100:107], no_drive(1, 8))[0] == pytest.approx(
        expected, abs=1e-3
    )


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("power", [1, 0.5, 0])
def test_it_finds_the_power_in_which_the_noise_is_even(power, seed):
    x = 2.5 + lfilter([0.3], [1, -0.9], np.random.default_rng(seed).normal(size=(600, 1)), axis=0)
    assert Power.best(record(x ** (1 / power) if power else np.exp(x))).powers == [power]


def test_a_variable_with_a_sign_keeps_it():
    values = np.column_stack([np.exp(LABELS), LABELS])
    power = Power.of(0.0, record(values))
    assert power.powers.tolist() == [0, 1]
    assert power.lower(power.lift(values)) == pytest.approx(values)


@pytest.mark.parametrize("walks", [False, True])
def test_noise_alone_is_forecast_as_its_mean(walks):
    noise = np.random.default_rng(1).normal(size=400)
    data = noise.cumsum() if walks else noise
    forecast = chaosbench.run("model=gp", *SMALL_TASK, "evaluator.members=8", data=data).forecast(
        data, 3
    )
    assert forecast == pytest.approx(np.full((3, 1), data[-1] * walks), abs=1)


def test_free_runs_go_on_past_events_that_it_has_hardly_seen():
    data = np.round(lorenz(1000, 0.083)[:, :1] ** 2)
    run = gp(data, "model.dimension=12", "model.smoothing=0")
    late = run.guarded_forecasts(windows(data, 100)[::90], 600)
    assert not late.diverged.any() and (late.values[:, -100:].std(axis=1) > 0.2 * data.std()).all()


def test_a_long_record_takes_few_points():
    data = lorenz(8000, 0.05)
    fitted = gp(data, "model.dimension=1", "model.points=200")
    assert fitted.facts.chosen["points"] == 200 and fitted.results.valid_time.censored == 4


@pytest.mark.parametrize(
    "model",
    [
        ["model=gp", "model.rows=400"],
        ["model=mlp", "trainer=levenberg_marquardt", "model.hidden=10"],
        [
            "model=nvar",
            "model.degree=3",
            "model.reach=all",
            "model.stages=0",
            "model.model_error=0",
        ],
    ],
    ids=lambda model: model[0],
)
def test_fits_through_the_smoother_forecast_a_noisy_column_better(model):
    def rossler(t, u):
        return -u[1] - u[2], u[0] + 0.2 * u[1], 0.2 + u[2] * (u[0] - 5.7)

    clean = solved(rossler, [1.0, -6.0, 0.0], 3000, 0.25)[:, :1]
    data, errors = noisy(clean, 0.05), []
    for stages in (0, 2):
        settings = "model.dimension=8", "model.delay=2", f"model.smoothing={stages}"
        fitted = chaosbench.run(*model, *settings, *SMALL_TASK, data=data[:1250])
        forecast = fitted.forecast(windows(data, 200)[1000:2700:20], 50)
        errors.append(np.median(np.abs(forecast - windows(clean, 50)[1200:2900:20])))
    assert errors[1] < 0.85 * errors[0]


@pytest.mark.parametrize("power", [0.5, 0])
def test_a_later_value_below_zero_survives_a_root_or_a_logarithm(power):
    transform, values = Power.of(power, record(np.exp(LABELS))), np.linspace(-2, 2, 41)[:, None]
    assert (np.diff(transform.lift(values), axis=0) > 0).all()
    assert transform.lower(transform.lift(values)) == pytest.approx(values)


@pytest.mark.parametrize("model", ["gp", "mlp", "nvar"])
def test_smoothing_that_cannot_be_done_is_refused(model):
    job = f"model={model}", "model.dimension=8", "model.delay=20", "model.smoothing=1"
    with pytest.raises(chaosbench.ChaosbenchError, match="smoother's limit"):
        chaosbench.run(*job, data=lorenz(2000)[:, :1])
