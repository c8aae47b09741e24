from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.signal import lfilter
from support import SMALL_TASK, noisy, solved

import chaosbench
from chaosbench.data.windows import windows
from chaosbench.dynamics.rollout import State, rollout
from chaosbench.equations.network import Network

pytestmark = pytest.mark.usefixtures("no_figures")


def network(is_map, wall=np.inf):
    rng = np.random.default_rng(0)
    shape = {"size": 3, "measured": 1, "degree": 3, "units": 4, "turn": 0.3, "is_map": is_map}
    walls, scaling = np.outer([-wall, wall], np.ones(3)), np.array([[1.0], [2.0]])
    found = Network(**shape, periods=np.array([7.0]), scaling=scaling, walls=walls)
    drive = np.column_stack([np.arange(300.0), rng.normal(size=300)])
    return found, 0.2 * rng.normal(size=found.parameters), drive


@pytest.mark.parametrize("is_map", [False, True])
def test_a_network_s_derivatives_are_those_of_its_step(is_map):
    rule, values, drive = network(is_map)
    point = np.append([0.3, -0.5, 0.8], values)

    def step(at):
        return rule.law(at[3:]).advance(State(at[None, None, :3]), drive[None, :2])[0][0]

    found = rule.law(values).linearised(point[None, None, :3], drive[None, :2])
    assert np.hstack([found.by_state[0], found.by_parameter[0]]) == pytest.approx(
        approx_fprime(point, step), abs=1e-6
    )


def test_its_quick_path_is_its_rollout():
    rule, values, drive = network(is_map=True)
    expected = rollout(rule.law(values), State(np.zeros((1, 1, 3))), drive[None, :8])[0]
    assert rule.path(values, np.zeros(3), drive[:8])[1:] == pytest.approx(expected)


def test_walls_keep_a_wild_network_near():
    rule, values, drive = network(is_map=False, wall=1)
    assert np.abs(rollout(rule.law(5 * values), State(np.ones((1, 1, 3))), drive[None])).max() < 3


def test_it_finds_the_hidden_speed_of_a_forced_oscillator_despite_gaps():
    def duffing(t, u):
        return u[1], u[0] - 0.3 * u[1] - u[0] ** 3 + 0.5 * np.cos(1.2 * t)

    clean = solved(duffing, [1.0, 0.0], 2000, 0.25)[:, :1]
    data = np.where(np.random.default_rng(1).random(clean.shape) < 0.1, np.nan, noisy(clean, 0.05))
    job = "model=state_space", "model.designs=[{hidden:[],degree:3},{hidden:[slope],degree:3}]"
    run = chaosbench.run(
        *job, f"system.period={2 * np.pi / 1.2}", *SMALL_TASK, data=data[:1000], dt=0.25
    )
    starts = np.arange(1200, 1900, 20)
    forecast = chaosbench.load(run.path).forecast(
        windows(data, 200)[starts - 200], 40, time=0.25 * (starts - 1)
    )
    assert run.facts.chosen["states"] == 2
    assert np.median(np.abs(forecast - windows(clean, 40)[starts])) < 0.03 * clean.std()


def test_auto_simulates_a_driven_system_far_ahead_with_it():
    rng = np.random.default_rng(0)
    u = lfilter([0.3], [1, -1.8, 0.82], rng.normal(size=1400)) / 3
    y = lfilter([0, 0.1], [1, -0.9], np.tanh(lfilter([0, 0.15], [1, -0.85], u)))
    data = np.column_stack([noisy(y, 0.03), u])
    designs = "model.driven_designs=[{hidden:[input],units:4},{hidden:[input],units:4}]"
    job = f"model.candidates=['state_space {designs}']", "system.inputs=[2]", "evaluator.horizon=80"
    run = chaosbench.run("model=auto", *SMALL_TASK, *job, "evaluator.members=8", data=data[:1000])
    forecast = chaosbench.load(run.path).forecast(data[1000:1050], 350, inputs=u[1050:])
    assert run.facts.winner.startswith("state_space")
    assert np.std(forecast[:, 0] - y[1050:]) < 0.08 * y.std()


@pytest.mark.parametrize(
    ("more", "shape", "cause"),
    [
        ([], (80, 1), "needs 100 training samples"),
        ([], (400, 7), "takes 6 variables"),
        (["model.designs=[{hidden:[speed]}]"], (400, 1), "model.designs.hidden"),
    ],
)
def test_what_it_cannot_fit_is_refused(more, shape, cause):
    with pytest.raises(chaosbench.ChaosbenchError, match=cause):
        chaosbench.run("model=state_space", *more, data=np.random.default_rng(0).normal(size=shape))


def test_a_forecast_that_rests_on_a_wall_counts_as_diverged():
    data = noisy(np.sin(np.arange(400) / 3), 0.05)
    job = "model=state_space", "model.designs=[{hidden:[slope]}]"
    run = chaosbench.run(*job, *SMALL_TASK, data=data)
    assert not run.guarded_forecasts(data[None, :, None], 200).diverged.any()
    (part,) = parts = run.model.model._parts
    pushed = part.law.at(1.0 * (np.arange(len(part.law.values)) == part.network.reads - 1))
    parts[0] = replace(part, view=replace(part.view, law=pushed))
    assert run.guarded_forecasts(data[None, :, None], 200).diverged.all()


def test_members_of_a_random_walk_stay_plausible():
    data = np.random.default_rng(0).normal(size=400).cumsum()
    job = "model=state_space", "evaluator.members=8"
    members = chaosbench.run(*SMALL_TASK, *job, data=data).ensemble(data, 20, 200)
    assert (np.abs(members[..., 0] - data[-1]) < 7 * np.sqrt(np.arange(1, 21))).all()
