"""Equations as text: what is read, what is refused, and that nothing is run."""

import math
import random
import re
import sys
from pathlib import Path

import numpy as np
import pytest
from support import LORENZ, law_of

from chaosbench import ChaosbenchError
from chaosbench.equations.formulas import Formulas
from chaosbench.equations.syntax import FUNCTIONS, identifier, parsed
from chaosbench.equations.text import as_text, from_text, read_text
from chaosbench.equations.writing import source, written

HOSTILE = [
    "__import__('os').system('touch ran')",
    "open('ran', 'w')",
    "().__class__.__bases__[0].__subclasses__()",
    "x.real",
    "[y for y in (1, 2)]",
    "(lambda: 1)()",
    "(y := 2)",
    "f'{x}'",
    "'a' * 10**10",
    "exec(x)",
    "eval(x)",
    "sin(*x)",
    "sin(a=x)",
    "x[0]",
    "1j",
    "1e999",
    "9" * 4999,
    "x << 99999999",
    "x and x",
    "0 < x < 1",
    "(" * 2000 + "x" + ")" * 2000,
    "-" * 4000 + "x",
    "x" + "+x" * 2400,
    "x" + "**x" * 1500,
    "x + " * 50_000 + "x",
    "x\0",
    "",
]


def value(text, **names):
    with np.errstate(all="ignore"):
        return Formulas([parsed(text)], list(names))([np.float64(v) for v in names.values()])[0]


def random_expression(rng, depth):
    if not depth or rng.random() < 0.15:
        return rng.choice(["x", "y", "2", "0.5", "3"])
    a, b = (random_expression(rng, depth - 1) for _ in range(2))
    forms = "a + b;a - b;a * b;a / b;(a);-a;sin(a);(a) ** 2;(a) - (b);(a) / (b);max(a, b);2 ** -(a)"
    return re.sub(
        r"\b[ab]\b", lambda part: a if part[0] == "a" else b, rng.choice(forms.split(";"))
    )


def test_random_expressions_have_pythons_value_also_when_written_again():
    rng, compared = random.Random(0), 0
    for _ in range(400):
        text, names = random_expression(rng, 4), {"x": 0.7, "y": -1.3}
        try:
            expected = eval(text, {"sin": math.sin}, names)
        except ArithmeticError:
            continue
        compared += 1
        for spelling in (text, text.replace("**", "^"), source(parsed(text))):
            assert value(spelling, **names) == pytest.approx(expected, rel=1e-9, abs=1e-12), text
    assert compared > 300


@pytest.mark.parametrize("name", [*FUNCTIONS, "power", "quotient"])
def test_each_derivative_agrees_with_finite_differences(name):
    arguments = ", ".join(["x * y", "y + 0.1", "2 * x"][: FUNCTIONS.get(name, 0)])
    text = {"power": "x ^ y + x^3 + x^-2", "quotient": "x / y"}.get(name, f"{name}({arguments})")
    formulas, points = (
        Formulas([parsed(text)], "xy"),
        np.random.default_rng(0).uniform(0.1, 0.9, (2, 50)),
    )
    for at, nudge in enumerate(1e-6 * np.eye(2)[..., None]):
        slope = (formulas(points + nudge) - formulas(points - nudge))[0] / 2e-6
        assert formulas.jacobian(points, 2)[:, 0, at] == pytest.approx(slope, rel=1e-5, abs=1e-7)


@pytest.mark.parametrize("text", HOSTILE, ids=lambda text: ascii(text[:20]))
def test_hostile_text_is_refused_and_runs_nothing(text):
    quoted = '"' + text.encode("unicode_escape").decode().replace('"', '\\"') + '"'
    with pytest.raises(ChaosbenchError) as refusal:
        law_of(f"rates:\n  x: {quoted}", "x")
    assert len(str(refusal.value)) < 400
    assert not Path("ran").exists()


def test_a_tower_of_powers_is_only_an_overflow():
    assert value("9^9^9^9^9 + x", x=1) == np.inf


@pytest.mark.parametrize(
    "text",
    [
        "rates: !!python/object/apply:os.system ['touch ran']",
        "[" * 50_000,
        "rates: &a {x: *a}",
        "rates:\n  x: &a [1, 1]\n" + "".join(f"  x{k}: &a{k} [*a, *a]\n" for k in range(999)),
        "#" * 200_000,
        "\0\xff",
        "- x",
    ],
    ids=lambda text: ascii(text[:20]),
)
def test_a_hostile_file_is_refused(text):
    Path("e.yaml").write_text(text, "latin-1")
    with pytest.raises(ChaosbenchError):
        from_text(read_text("e.yaml"))
    assert not Path("ran").exists()


def test_mangled_files_are_read_or_refused_and_nothing_is_executed():
    rng, executed, outcomes = random.Random(0), [], set()
    pieces = [*"()[]{}:,*^-.'\"\n\t #&!|%@\\", "lambda", "import os", "x(t-1)", "1e400", "é", "if"]
    law_of(LORENZ, "xyz")  # so that all is imported
    watching = [True]
    sys.addaudithook(lambda event, _: watching and event == "exec" and executed.append(event))
    for _ in range(1500):
        text = LORENZ
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(text))
            text = text[:at] + rng.choice(pieces) + text[at + rng.randint(0, 2) :]
        try:
            outcomes.add(law_of(text, "xyz").size)
        except ChaosbenchError:
            outcomes.add("refused")
    watching.clear()
    assert {3, "refused"} <= outcomes
    assert not executed


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("rho - z", "rh0 - z", r"line 4: the name rh0 is unknown.\nDid you mean rho"),
        ("x * y", "x y", "line 5: cannot read"),
        ("sigma * (", "sigma (", r"line 3: the function sigma is unknown.\nFor a product"),
        ("x * (rho", "x (rho", r"line 4: cannot read x\(rho - z\)"),
        ("x * y", "np.sin(x)", "line 5: 'np.sin"),
        ("x * y", "min(x)", "line 5: min is given 1"),
        ("beta: 2", "beta: 8/3", "line 6: '8/3' is not a number"),
        ("beta: 2", "beta: {value: 2, min: 3}", "not within 3"),
        ("beta: 2", "beta: {value: 2, fix: true}", "Did you mean fixed"),
        ("beta: 2", "beta: 2, x: 1", "x is a state already"),
        ("beta: 2", "beta: 2, t: 1", "t is the time already"),
        ("  z:", "  y:", "line 5: y is given twice"),
        ("rates", "rate", "Did you mean rates"),
        ("parameters", "next: {x: x}\nparameters", "comes twice"),
        ("parameters", "observe: {v: min(x, 1)}\nparameters", "comma in quotes"),
        ("parameters", "let: {a: b, b: 1}\nparameters", "b is defined later"),
        ("parameters", "start: {w: 1}\nparameters", "w is not a state"),
        ("parameters", "relative: [w]\nparameters", "there is no column w"),
        ("x * y", "x(t - 0.001)", "not within 1 and"),
    ],
)
def test_an_error_names_its_line_and_its_cause(old, new, message):
    with pytest.raises(ChaosbenchError, match=message):
        law_of(LORENZ.replace(old, new), "xyz", 0.01)


def test_a_column_that_the_equations_do_not_know_is_named():
    with pytest.raises(ChaosbenchError, match="say nothing of the column volts"):
        law_of(LORENZ, ["x", "volts"])


def test_names_that_yaml_or_python_would_take_for_something_else_are_names():
    text = (
        "rates:\n  on: -lambda * on + µ * heat\n  null: no\nparameters: {lambda: 2, µ: 1e-1, no: 3}"
    )
    law = law_of(text, ["ON (V)"], inputs=["Heat [W]"])
    assert law.rules_at(np.ones((1, 1, 2)), np.full((1, 2, 2), 5.0))[0] == pytest.approx([-1.5, 3])
    assert [identifier(name) for name in ("air speed", "2", "(a)")] == ["air_speed", "x2", "a"]


def test_text_that_is_written_reads_back_the_same():
    text = (
        LORENZ.replace("2}", "{value: 2, min: 0, fixed: true}}") + "observe:\n  'a: b': min(x, 1)\n"
    )
    statement = from_text(text + "relative: 'a: b'\nlet: {w: x}\nstart: {y: 1e-7}")
    statement = statement.with_values([1 / 3, 1e-20, 2.0])
    assert from_text(as_text(statement)) == statement


def test_equations_are_written_as_a_person_would_and_in_latex():
    statement = from_text(
        "rates:\n  theta_1: a * theta_1 + b * theta_1**2 / (1 - k) + c\nparameters: {k: 1}"
    )
    values = {"a": -10.0, "b": -2.66667, "c": 1.5e-7}
    assert written(statement, values) == [
        "dtheta_1/dt = -10 theta_1 - 2.667 theta_1^2 / (1 - k) + 1.5e-07"
    ]
    assert written(statement, values, latex=True) == [
        r"\frac{d\theta_{1}}{dt} = -10 \, \theta_{1} + \frac{-2.667 \, {\theta_{1}}^{2}}{1 - k}"
        r" + 1.5 \cdot 10^{-7}"
    ]
