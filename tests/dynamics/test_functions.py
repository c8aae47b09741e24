import math

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from support import SMALL_TASK

import chaosbench
from chaosbench.dynamics.functions import Sample, adapt

SAMPLE = chaosbench.simulate("lorenz", steps=300).values


def sample(dt, *inputs):
    drive = np.column_stack([dt * np.arange(300), *(SAMPLE[:, at] for at in range(len(inputs)))])
    return Sample(SAMPLE, drive, dt, inputs)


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
    assert adapt(step, sample(0.01)).step(history) == pytest.approx(batch_only(SAMPLE[:batch]))
    assert (history[:, 0] == SAMPLE[:batch]).all()


def test_a_right_hand_side_is_integrated_as_scipy_does():
    def rate(t, s, r=28):
        return [10 * (s[1] - s[0]), s[0] * (r - s[2]) - s[1], s[0] * s[1] - 8 / 3 * s[2]]

    expected = [solve_ivp(rate, (0, 0.3), s, rtol=1e-11, atol=1e-11).y[:, -1] for s in SAMPLE[::99]]
    stepped = adapt(rate, sample(0.3)).step(SAMPLE[::99, None])
    assert stepped == pytest.approx(np.array(expected), abs=1e-4)


@pytest.mark.parametrize(
    "push",
    [
        np.cos,
        math.sin,
        lambda t: 1.0 if t % 4 > 2 else 0.0,
        lambda t: np.interp(t, [50, 51, 52], [0, 1, 0]),
        lambda t: [*range(60)][int(t)],
    ],
)
def test_the_time_is_passed_on(push):
    def rate(t, y):
        return -y + push(t)

    physics, times = adapt(rate, sample(0.01)), np.array([0.5, 2.5, 50.5])
    drive = (times[:, None] + [0, 0.01])[..., None]
    expected = [solve_ivp(rate, (t, t + 0.01), SAMPLE[0], rtol=1e-10).y[:, -1] for t in times]
    assert physics.needs == ("time",)
    assert physics.step(np.tile(SAMPLE[0], (3, 1, 1)), drive) == pytest.approx(np.array(expected))


def test_a_time_that_changes_nothing_is_not_asked_for():
    assert not adapt(lambda t, y: 0 * t - y, sample(0.01)).needs


@pytest.mark.parametrize(
    "rate",
    [
        lambda t, y, b, a: a - 2 * b - y,
        lambda t, y, first, second: first - 2 * second - y,
        lambda t, y, u: u[0] - 2 * u[1] - y,
    ],
)
def test_inputs_are_passed_by_name_in_order_or_together_and_run_straight_between_samples(rate):
    drive = np.array([[[7.0, 1, 3], [7.1, 2, 5]]] * 2)
    stepped = adapt(rate, sample(0.1, "a", "b")).step(SAMPLE[:2, None], drive)
    expected = solve_ivp(lambda t, y: -5 - 30 * t - y, (0, 0.1), SAMPLE[1], rtol=1e-10).y[:, -1]
    assert stepped[1] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("name", ["u", "U (V)", "heat"])
def test_a_map_gets_the_latest_time_and_input(name):
    physics = adapt(lambda state, u, t: state + u * t, sample(1, name))
    drive = np.array([[[2.0, 3], [3, 100]], [[4, 5], [5, 100]]])
    assert physics.step(SAMPLE[:2, None], drive) == pytest.approx(
        SAMPLE[:2] + np.array([[6], [20]])
    )


def test_a_rate_in_the_order_of_odeint_is_not_taken_for_a_step():
    def rate(state, t):
        x, y, z = state
        return np.array([10 * (y - x), x * (25 - z) - y, x * y - 3 * z])

    with pytest.raises(chaosbench.ChaosbenchError, match=r"time first: rate\(t, y\)"):
        adapt(rate, sample(0.01))
    assert adapt(lambda state, t: state + 0.01 * rate(state, t), sample(0.01)).needs == ("time",)


@pytest.mark.parametrize(
    ("physics", "message"),
    [
        (lambda s: s[..., :2], "returned the shape"),
        (lambda s: s[:1], "returned the shape"),
        (lambda s: s * np.nan, "not finite"),
        (lambda s: s.nothing, "AttributeError"),
        (lambda s, rng=np.random.default_rng(0): s + rng.normal(), "two results"),  # noqa: B008
        (lambda t, y, u: y + u, "takes u, and the inputs are: none"),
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
