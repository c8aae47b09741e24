import importlib.util

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from support import SMALL_TASK, system

import chaosbench
from chaosbench.dynamics.rollout import State, no_drive
from chaosbench.equations.binding import bind
from chaosbench.systems.dysts_flows import flows

INSTALLED = importlib.util.find_spec("dysts") is not None


@pytest.mark.skipif(INSTALLED, reason="dysts is installed")
def test_a_missing_extra_says_how_to_install_it():
    with pytest.raises(chaosbench.ChaosbenchError, match=r"pip install '\.\[dysts\]'"):
        chaosbench.run("system=dysts")


@pytest.mark.parametrize("name", list(flows()) if INSTALLED else [])
def test_each_flow_has_the_step_and_the_parameters_that_were_asked_for(name):
    flow = type(flows()[name])()
    dt, changed = (
        flow.period / 70,
        {k: 1.01 * float(v) for k, v in flow.params.items() if not np.ndim(v)},
    )
    given = ",".join(f"{key}:{value!r}" for key, value in changed.items())
    source = system(
        "dysts",
        f"system.flow={name}",
        f"system.dt={dt!r}",
        f"system.parameters={{{given}}}",
        "system.transient=0",
    )
    flow.transform_params(lambda key, value, system: changed.get(key, value))
    times = dt * np.arange(1, 5)
    expected = solve_ivp(
        lambda t, y: flow.rhs(y, t),
        (0, times[-1]),
        flow.ic,
        "DOP853",
        times,
        rtol=1e-11,
        atol=1e-12,
    ).y.T
    series, tolerance = source.simulate(4), 1e-3 * np.abs(expected - flow.ic).max()
    assert series.dt == dt
    assert series.values == pytest.approx(expected, abs=tolerance)
    assert source.step(expected[:-1, None]) == pytest.approx(expected[1:], abs=tolerance)
    assert not np.array_equal(
        source.physics().step(expected[:, None]), source.step(expected[:, None])
    )


@pytest.mark.skipif(not INSTALLED, reason="needs the dysts extra")
@pytest.mark.parametrize("error", ["parameter", "structural"])
def test_a_hybrid_runs_on_a_flow_and_loads(error):
    settings = [
        "system=dysts",
        f"system.error={error}",
        "system.train_steps=500",
        "system.test_steps=99",
    ]
    run = chaosbench.run(*settings, "model=hybrid_linear", *SMALL_TASK)
    history = chaosbench.simulate("dysts", steps=50).values
    assert (chaosbench.load(run.path).forecast(history, 3) == run.forecast(history, 3)).all()


@pytest.mark.skipif(not INSTALLED, reason="needs the dysts extra")
@pytest.mark.parametrize("flow", ["Rossler", "Thomas", "SprottB", "Hopfield"])
def test_a_flows_equations_are_its_physics(flow):
    source = system("dysts", f"system.flow={flow}", "system.transient=10")
    series = source.simulate(5)
    law = bind(source.equations(), series.names, (), series.dt)
    stepped = law.advance(State(series.values[:, None]), no_drive(5, 2))[0]
    assert stepped == pytest.approx(source.physics().step(series.values[:, None]))
