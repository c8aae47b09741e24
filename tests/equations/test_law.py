"""Steps against SciPy and analytic values, and their derivatives against finite differences."""

import math
from dataclasses import replace

import numpy as np
import pytest
from support import LORENZ, law_of, lorenz, solved, system

from chaosbench import ChaosbenchError, Equations
from chaosbench.dynamics.functions import Sample
from chaosbench.dynamics.rollout import State, no_drive, rollout
from chaosbench.dynamics.stiff import rosenbrock_step
from chaosbench.equations.binding import bind
from chaosbench.equations.law import STIFF
from chaosbench.equations.substeps import accurate
from chaosbench.equations.syntax import parsed

FORCED = "rates: {x: v, v: -a * sin(x) + b * u * cos(t)}\nparameters: {a: 2, b: 0.5}"
DELAYED = "rates: {x: a * x(t - tau) / (1 + x(t - 0.3)^2) - v, v: x}\nparameters: {a: 2, tau: 0.47}"
MAP = "next: {x: 1 - a * x^2 + b * v(t - 2), v: x * u}\nparameters: {a: 1.4, b: 0.3}"
STIFF_FLOW = "rates: {x: -k * (x - cos(v)), v: a * x + u}\nparameters: {k: 1e4, a: 1}"
SAMPLE = Sample(lorenz(20), 0.02 * np.arange(20)[:, None], 0.02, (), ("x", "y", "z"))


def probes(law, rows=6):
    rng = np.random.default_rng(0)
    drive = rng.random((rows, 1, 2)) + law.dt * np.arange(law.memory + 1)[:, None]
    return rng.random((rows, law.memory, law.size)), drive


@pytest.mark.parametrize("text", [FORCED, DELAYED, MAP, STIFF_FLOW])
def test_a_steps_derivatives_agree_with_finite_differences(text):
    law = law_of(text + "\nobserve: {w: a * x * v}", ["w"], 0.1, ["u"])
    window, drive = probes(law)
    law = accurate(law, window, drive, np.ones(2), 1e-8)
    assert (law.substeps == STIFF) == (text is STIFF_FLOW)
    found, seen = law.linearised(window, drive), law.observed(window[:, -1], drive[:, -1])

    def check(slopes, call, origin):
        for at, nudge in enumerate(1e-6 * np.eye(slopes.shape[2])):
            nudge = nudge.reshape(origin.shape[origin.ndim > 1 :]) * np.abs(origin).max()
            slope = (call(origin + nudge) - call(origin - nudge)) / (2 * nudge.max())
            assert slopes[..., at] == pytest.approx(
                slope, abs=1e-4 if law.substeps == STIFF else 1e-7
            )

    check(found.by_state, lambda w: law.advance(State(w), drive)[0], window)
    if law.substeps != STIFF:
        check(found.by_parameter, lambda p: law.at(p).advance(State(window), drive)[0], law.values)
    check(seen.by_state, lambda x: law.observe(x, drive[:, -1]), window[:, -1])
    check(seen.by_parameter, lambda p: law.at(p).observe(window[:, -1], drive[:, -1]), law.values)


def test_a_possible_term_has_the_derivative_of_its_coefficient():
    law = replace(law_of(FORCED, "xv", 0.1, ["u"]), substeps=2)
    more = FORCED.replace("cos(t)", "cos(t) + c * x * v").replace("0.5", "0.5, c: 0")
    window, drive = probes(law)
    expected = replace(law_of(more, "xv", 0.1, ["u"]), substeps=2).linearised(window, drive)
    found = law.with_terms(window, drive, law.function([parsed("x * v")]), expected.value)
    assert found.by_parameter[..., -1] == pytest.approx(expected.by_parameter[..., -1])


def test_stiff_chemistry_follows_scipys_radau():
    law = law_of("rates: {a: -0.04*a + 1e4*b*c, b: 0.04*a - 1e4*b*c - 3e7*b^2, c: 3e7*b^2}", "abc")

    def rate(t, y):
        return law.rules_at(y[None, None], no_drive(1, 2))[0]

    expected = solved(rate, [1, 0, 0], 30, 1.0, "Radau")
    with np.errstate(all="ignore"):
        law = accurate(law, expected[:, None], no_drive(30, 2), expected.std(axis=0), 1e-6)
    assert law.substeps == STIFF
    assert rollout(law, State(expected[None, :1]), no_drive(1, 30))[0] == pytest.approx(
        expected[1:], rel=1e-4
    )


def test_the_implicit_step_has_the_fourth_order():
    def error(count):
        """dx/dt = -x² (1 + 3t) has x = 1 / (1 + t + 3t² / 2)."""
        x, part, rows = np.ones((1, 1)), np.array([1 / count]), np.zeros(1, int)
        for step in range(count):
            x = rosenbrock_step(
                lambda x, t, _: -(x**2) * (1 + 3 * t),
                lambda x, t, _: (-2 * x * (1 + 3 * t))[None],
                *(x, step * part, part, 1.0, rows),
            )[0]
        return abs(x.item() - 1 / 3.5)

    assert math.log2(error(16) / error(32)) == pytest.approx(4, abs=0.4)


def test_a_delay_between_samples_follows_the_analytic_solution():
    """dx/dt = -x(t - π/2) has x = sin t."""
    law = law_of(f"rates: {{x: -x(t - {math.pi / 2})}}", "x", 0.05)
    exact = np.sin(0.05 * np.arange(300))[None, :, None]
    path = rollout(law, State(exact[:, : law.memory]), no_drive(1, 300))
    assert path == pytest.approx(exact[:, law.memory :], abs=1e-5)


def plain(t, y, sigma, rho, beta):
    x, y, z = y
    return np.array([sigma * (y - x), x * (rho - z) - y, x * y - beta * z])


def with_math(t, y, **p):
    return [
        p["sigma"] * (y[1] - y[0]),
        y[0] * (p["rho"] - y[2]) - y[1],
        y[0] * y[1] - max(p["beta"], math.exp(0 * y[0])) * y[2],
    ]


def branching(t, y, sigma, rho, beta):
    rates = np.zeros(3)
    if y[0] > 0:
        rates += plain(t, y, sigma, rho, beta)
    elif y[2] > 1e9:
        rates[0] = 1
    else:
        rates[:] = np.where(y[1] > 0, 1, 1.0) * plain(t, y, sigma, rho, beta)
    return rates


def with_floats(t, y, sigma, rho, beta):
    return plain(t, [float(value) for value in y], sigma, rho, beta)


@pytest.mark.parametrize(
    ("rate", "is_text"), [(plain, True), (with_math, True), (branching, True), (with_floats, False)]
)
def test_a_python_function_is_the_same_law_as_its_text(rate, is_text):
    rough = {"sigma": 13, "rho": 22, "beta": 2}
    statement = Equations(rate, list("xyz"), rough).statement(SAMPLE)
    assert statement.is_text == is_text
    own, text = bind(statement, "xyz", (), 0.02), law_of(LORENZ, "xyz", 0.02)
    assert not own.needs
    step = SAMPLE.values[:, None], no_drive(20, 2)
    for found, expected in zip(own.linearised(*step), text.linearised(*step), strict=True):
        assert found == pytest.approx(expected, rel=1e-5, abs=1e-6)


@pytest.mark.parametrize(
    "observe", [{"v": "2 * x"}, {"v": lambda y: 2 * y[0]}, lambda t, y, **_: [2 * y[0]]]
)
def test_a_view_may_be_text_or_a_function(observe):
    equations = Equations(plain, list("xyz"), {"sigma": 1, "rho": 2, "beta": 3}, observe)
    sample = replace(SAMPLE, values=SAMPLE.values[:, :1], names=("v",))
    assert equations.statement(sample).observe == {"v": "2 * x"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("xyz", {}), "a list of names"),
        ((list("xyz"), {"sigma": 1, "rho": 2}), "takes beta"),
        ((list("xyz"), {"sigma": 1, "rho": 2, "b": 3}), "has no argument b"),
        ((list("xy"), {"sigma": 1, "rho": 2, "beta": 3}), "failed on a state of 2"),
        ((list("xyz"), {"sigma": "ten"}), "sigma: 'ten' is not a number"),
    ],
)
def test_a_mistake_in_equations_is_named(arguments, message):
    with pytest.raises(ChaosbenchError, match=message):
        Equations(plain, *arguments).statement(SAMPLE)


@pytest.mark.parametrize("error", ["parameter", "structural"])
@pytest.mark.parametrize("name", ["lorenz", "lorenz96", "duffing", "henon", "mg", "ks"])
def test_a_bundled_systems_equations_are_its_physics_with_its_error(name, error):
    source = system(name, f"system.error={error}", "system.transient=100")
    series, physics = source.simulate(40), source.physics()
    law = bind(source.equations(), series.names, (), series.dt)
    starts = np.arange(30, 40)
    past, drive = series.histories(starts, law.memory), series.drive_around(starts, law.memory, 1)
    assert law.advance(State(past), drive)[0] == pytest.approx(physics.step(past, drive), abs=1e-12)
    given = law.statement.parameters[source.perturbed].value / getattr(source, source.perturbed)
    assert given == pytest.approx(1.05 if error == "parameter" else 1)
