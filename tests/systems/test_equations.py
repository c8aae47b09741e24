import math

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from support import SMALL_TASK

import chaosbench
from chaosbench.systems.equations import adapt

SAMPLE = chaosbench.simulate("lorenz", steps=300).values


def unpacking(state):
    x, y, z = state
    return [y, z, x * y]


def scalar_only(state):
    return [math.fabs(state[1]) * math.copysign(1, state[1]), state[2], state[0] * state[1]]


def batch_only(state):
    return np.stack([state[:, 1], state[:, 2], state[:, 0] * state[:, 1]], axis=1)


def mixing_rows(state):
    rolled = np.roll(state, -1)
    rolled[..., 2] = state[..., 0] * rolled[..., 0]
    return rolled + state.sum() - state.sum(axis=-1, keepdims=True)


def in_place(state):
    state[...] = np.stack([state[..., 1], state[..., 2], state[..., 0] * state[..., 1]], axis=-1)
    return state


@pytest.mark.parametrize("step", [unpacking, scalar_only, batch_only, mixing_rows, in_place])
@pytest.mark.parametrize("batch", [1, 3, 7])
def test_any_way_of_writing_a_step_gives_the_same_physics(step, batch):
    history = SAMPLE[:batch, None].copy()
    assert adapt(step, SAMPLE, 0.01).step(history) == pytest.approx(batch_only(SAMPLE[:batch]))
    assert (history[:, 0] == SAMPLE[:batch]).all()


def test_a_right_hand_side_is_integrated_as_scipy_does():
    def rate(t, s, r=28):
        return [10 * (s[1] - s[0]), s[0] * (r - s[2]) - s[1], s[0] * s[1] - 8 / 3 * s[2]]

    expected = [solve_ivp(rate, (0, 0.3), s, rtol=1e-11, atol=1e-11).y[:, -1] for s in SAMPLE[::99]]
    stepped = adapt(rate, SAMPLE, 0.3).step(SAMPLE[::99, None])
    assert stepped == pytest.approx(np.array(expected), abs=1e-4)


@pytest.mark.parametrize(
    ("physics", "message"),
    [
        (lambda s: s[..., :2], "returned the shape"),
        (lambda s: s[:1], "returned the shape"),
        (lambda s: s * np.nan, "not finite"),
        (lambda s: s.nothing, "AttributeError"),
        (lambda s, rng=np.random.default_rng(0): s + rng.normal(), "two results"),  # noqa: B008
        (lambda t, y: y + t, "depends on t"),
        (lambda t, y: y + (t % 4 > 2), "depends on t"),
        (lambda t, y: y + np.interp(t, [50, 51, 52], [0, 1, 0]), "depends on t"),
        (lambda t, y: y + [0, 0][int(t)], "depends on t"),
        (lambda t, y: -1e9 * y, "too stiff"),
        (3, "not a function"),
    ],
)
def test_broken_physics_is_refused_before_training(physics, message):
    with pytest.raises(chaosbench.ChaosbenchError, match=message):
        chaosbench.run("model=hybrid_lstm", data=SAMPLE, dt=0.01, physics=physics)


@pytest.mark.parametrize("useless", [lambda s: 0 * s, lambda s: 1e6 * np.sin(50 * s)])
def test_useless_physics_costs_a_hybrid_little(useless, no_figures):
    data = chaosbench.simulate("lorenz", "system.dt=0.05", steps=3000).values
    task = [*SMALL_TASK, "evaluator.starts=20", "evaluator.horizon=500", "model.search.trials=12"]
    plain, hybrid = (
        chaosbench.run(*task, f"model={name}", data=data, dt=0.05, physics=useless).metrics
        for name in ("nvar", "hybrid_nvar")
    )
    assert hybrid["valid_time"]["median"] > 0.8 * plain["valid_time"]["median"]


def test_a_saved_run_asks_for_its_equations_again(no_figures):
    run = chaosbench.run(*SMALL_TASK, "model=hybrid_linear", data=SAMPLE, physics=unpacking)
    with pytest.raises(chaosbench.ChaosbenchError, match="unpacking"):
        chaosbench.load(run.path).forecast(SAMPLE, 2)
    again = chaosbench.load(run.path, physics=unpacking).forecast(SAMPLE, 2)
    assert (again == run.forecast(SAMPLE, 2)).all()
    with pytest.raises(chaosbench.ChaosbenchError, match="not the equations"):
        chaosbench.load(run.path, physics=lambda s: 1.001 * np.array(unpacking(s))).forecast(
            SAMPLE, 2
        )
