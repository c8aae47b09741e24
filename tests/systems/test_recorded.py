import pytest

import chaosbench


@pytest.mark.parametrize(
    ("name", "facts"),
    [
        ("sunspots", (3132, 58.0, 10.8, 163013.4, 253.8, (1957 - 1749) * 12 + 9)),
        ("sst", (1272, 0.424375, 1.032658, 78.8775, 3.443757, (1983 - 1881) * 12)),
    ],
)
def test_the_records_are_the_published_ones(name, facts):
    x = chaosbench.simulate(name).values[:, 0]
    assert (len(x), x[0], x[-1], x.sum(), x.max(), x.argmax()) == pytest.approx(facts, rel=1e-6)


def test_lorenz_x_is_every_twentieth_x():
    fine = chaosbench.simulate("lorenz", "system.transient=0", steps=200).values
    assert chaosbench.simulate("lorenz_x", steps=10).values == pytest.approx(fine[19::20, :1])


@pytest.mark.parametrize("system", ["sunspots", "sst", "lorenz_x"])
def test_a_hybrid_without_equations_is_refused(system):
    with pytest.raises(chaosbench.ChaosbenchError, match=r"(?s)needs equations.*Use model=lstm"):
        chaosbench.run(f"system={system}", "model=hybrid_lstm")
