"""Families of series that are not chaotic. Each draws its settings and `n` samples from `rng`."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter, gaussian_filter1d
from scipy.signal import lfilter

from chaosbench.typedefs import Array

Family = Callable[[Generator, int], Array]
TURN = 2 * np.pi
HEARTBEAT = [(0.15, 0.2, 0.03), (-0.15, 0.36, 0.015), (1, 0.4, 0.018), (0.35, 0.7, 0.05)]


def autoregressive(rng: Generator, n: int, correlation: float) -> Array:
    """With variance 1."""
    return lfilter([(1 - correlation**2) ** 0.5], [1, -correlation], rng.normal(size=n + 99))[99:]


def smooth(rng: Generator, n: int, width: float) -> Array:
    x = gaussian_filter1d(rng.normal(size=n), width, mode="wrap")
    return x / x.std()


def cycles(
    rng: Generator, n: int, period: float, correlation: float = 0.0, least: float = 0.03
) -> tuple[Array, Array]:
    """The phase within cycles of random length, from 0 to 1, and each sample's random height."""
    lengths, heights = (
        np.exp(rng.uniform(least, 0.2) * autoregressive(rng, n, correlation)) for _ in range(2)
    )
    phase = np.interp(np.arange(n), np.cumsum(np.r_[0, period * lengths]), np.arange(n + 1))
    return phase % 1, heights[phase.astype(int)]


def bumps(phase: Array, shapes: list[Any]) -> Array:
    return np.sum([a * np.exp(-0.5 * ((phase - at) / width) ** 2) for a, at, width in shapes], 0)


def diffusing(rng: Generator, n: int) -> Array:
    """A phase that takes random steps."""
    return np.cumsum(rng.uniform(0.12, 0.4) * (1 + rng.uniform(0.03, 0.3) * rng.normal(size=n)))


def shaken(
    rng: Generator, n: int, rate: Callable[..., Any], start: Any, dt: float, noise: Any
) -> Array:
    """[n, variables] of a differential equation with white noise, by Euler steps of `dt` / 10."""
    state, path, step = list(start), [], dt / 10
    for kick in (rng.normal(size=(10 * n + 3000, len(state))) * noise * step**0.5).tolist():
        state = [x + step * v + k for x, v, k in zip(state, rate(*state), kick, strict=True)]
        path.append(state)
    return np.array(path[3000::10])


def iterated(rng: Generator, n: int, step: Callable[[float, float], float]) -> Array:
    """`step` takes the last value and a standard normal number."""
    path = [0.3]
    for kick in rng.normal(size=n + 99).tolist():
        path.append(step(path[-1], kick))
    return np.array(path[100:])


def resonance(rng: Generator, drive: Array) -> Array:
    radius, angle = rng.uniform(0.95, 0.995), rng.uniform(0.15, 0.5)
    return lfilter([1], [1, -2 * radius * np.cos(angle), radius**2], drive)


def tones(rng: Generator, n: int, count: int) -> Array:
    return np.sin(np.outer(rng.uniform(0.03, 0.4, count), np.arange(n) + rng.uniform(0, 999)))


def breaths(rng: Generator, n: int) -> Array:
    phase, height = cycles(rng, n, rng.uniform(15, 50))
    return height * np.sin(TURN * phase)


def breaths_with_pauses(rng: Generator, n: int) -> Array:
    phase, height = cycles(rng, n, rng.uniform(20, 60))
    return height * np.sin(np.pi * np.minimum(phase / rng.uniform(0.5, 0.9), 1) ** 0.8) ** 2


def correlated_breaths(rng: Generator, n: int) -> Array:
    phase, height = cycles(rng, n, rng.uniform(15, 50), rng.uniform(-0.7, 0.95))
    return height * (1 - np.cos(TURN * phase))


def correlated_pulses(rng: Generator, n: int) -> Array:
    phase, height = cycles(rng, n, rng.uniform(25, 60), rng.uniform(0.5, 0.95))
    return height * bumps(phase, [(1, 0.3, 0.08), (rng.uniform(0.3, 0.7), 0.6, 0.1)])


def heartbeats(rng: Generator, n: int) -> Array:
    phase, height = cycles(rng, n, rng.uniform(40, 100), least=0.01)
    return height * bumps(phase, HEARTBEAT)


def heartbeats_with_breathing(rng: Generator, n: int) -> Array:
    period = rng.uniform(40, 100)
    breath = np.sin(TURN * np.arange(n) / (period * rng.uniform(3, 6)))
    phase = np.cumsum(1 + 0.1 * breath + rng.uniform(0.02, 0.1) * smooth(rng, n, period / 2))
    return (1 + 0.1 * breath) * bumps(phase / period % 1, HEARTBEAT) + 0.05 * breath


def peaked_diffusion(rng: Generator, n: int) -> Array:
    return np.exp(rng.uniform(1, 4) * np.sin(diffusing(rng, n)))


def harmonic_diffusion(rng: Generator, n: int) -> Array:
    phase = diffusing(rng, n)
    return np.sin(phase) + rng.uniform(0, 1) * np.sin(2 * phase + rng.uniform(0, TURN))


def van_der_pol(rng: Generator, n: int, variables: Any = 0) -> Array:
    mu, noise = rng.uniform(1, 5), [0, rng.uniform(0.05, 0.6)]
    path = shaken(rng, n, lambda x, v: (v, mu * (1 - x * x) * v - x), [2, 0], 0.25, noise)
    return path[:, variables]


def fitzhugh_nagumo(rng: Generator, n: int) -> Array:
    current, noise = rng.uniform(0.3, 0.6), [0, rng.uniform(0.005, 0.03)]

    def rate(v: float, w: float) -> tuple[float, float]:
        return v - v**3 / 3 - w + current, 0.08 * (v + 0.7 - 0.8 * w)

    return shaken(rng, n, rate, [1, 0], 1.0, noise)[:, 0]


def wrapped_radians(rng: Generator, n: int) -> Array:
    return (
        rng.uniform(0.1, 0.5) * np.arange(n) + rng.uniform(0.3, 1.5) * tones(rng, n, 1)[0]
    ) % TURN


def wrapped_degrees(rng: Generator, n: int) -> Array:
    return (rng.uniform(-30, 30) * np.arange(n) + 50 * tones(rng, n, 2).sum(0)) % 360 - 180


def pulses_of_random_height(rng: Generator, n: int) -> Array:
    beat, phase = np.divmod(np.arange(n) / rng.uniform(15, 50), 1)
    return rng.uniform(0.5, 1.5, n)[beat.astype(int)] * bumps(phase, [(1, 0.5, 0.1)])


def spikes_at_random_times(rng: Generator, n: int) -> Array:
    times = np.cumsum(10 + rng.gamma(rng.uniform(1, 5), 8, n)).astype(int)
    return gaussian_filter1d(np.isin(np.arange(n), times) * 1.0, rng.uniform(1.5, 4))


def sawtooth(rng: Generator, n: int) -> Array:
    phase, height = cycles(rng, n, rng.uniform(15, 50))
    return gaussian_filter1d(height * (1 - np.exp(-2 * phase)), rng.uniform(0.3, 2))


def square_wave(rng: Generator, n: int) -> Array:
    phase, height = cycles(rng, n, rng.uniform(20, 50))
    return gaussian_filter1d(height * (phase < 0.5), rng.uniform(1, 3))


def strides(rng: Generator, n: int) -> Array:
    """Two steps to a cycle, each of its own random height."""
    phase, height = cycles(rng, n, rng.uniform(30, 60))
    second = rng.normal(0.7, 0.07, n)[np.cumsum(np.diff(phase, prepend=0) < 0)]
    return bumps(phase, [(height, 0.25, 0.07), (second, 0.65, 0.09)])


def ringing_bursts(rng: Generator, n: int) -> Array:
    phase, height = cycles(rng, n, rng.uniform(40, 80))
    return height * np.sin(TURN * rng.integers(2, 5) * phase) * np.exp(-2.5 * phase)


def random_envelope(rng: Generator, n: int) -> Array:
    period = rng.uniform(15, 40)
    envelope = np.exp(0.3 * smooth(rng, n, period * rng.uniform(0.3, 2)))
    return envelope * np.sin(TURN * np.arange(n) / period)


def random_frequency(rng: Generator, n: int) -> Array:
    period = rng.uniform(15, 40)
    speed = 1 + rng.uniform(0.05, 0.25) * smooth(rng, n, period * rng.uniform(0.3, 2))
    return np.sin(TURN * np.cumsum(speed) / period)


def noisy_period_two(rng: Generator, n: int) -> Array:
    """Rössler's equations where they have a stable cycle of two turns."""
    c, noise = rng.uniform(3.1, 3.6), [rng.uniform(0.005, 0.03), 0, 0]

    def rate(x: float, y: float, z: float) -> tuple[float, ...]:
        return -y - z, x + 0.18 * y, 0.2 + z * (x - c)

    return shaken(rng, n, rate, [1, -5, 0], 0.2, noise)[:, 0]


def brusselator(rng: Generator, n: int) -> Array:
    b, noise = rng.uniform(2.1, 3), rng.uniform(0.005, 0.04)

    def rate(x: float, y: float) -> tuple[float, float]:
        return 1 + x * x * y - (b + 1) * x, b * x - x * x * y

    return shaken(rng, n, rate, [1, 2], 0.2, noise)[:, 0]


def noisy_logistic_cycle(rng: Generator, n: int) -> Array:
    r, noise = rng.uniform(3.1, 3.5), rng.uniform(0.001, 0.01)
    return iterated(rng, n, lambda x, kick: r * x * (1 - x) + noise * kick)


def noisy_ricker_cycle(rng: Generator, n: int) -> Array:
    r, noise = rng.uniform(1.8, 2.45), rng.uniform(0.01, 0.08)
    return iterated(rng, n, lambda x, kick: x * np.exp(r * (1 - x) + noise * kick))


def threshold_process(rng: Generator, n: int) -> Array:
    slope = rng.uniform(0.5, 0.95)
    return iterated(rng, n, lambda x, kick: 1 - slope * abs(x) + 0.3 * kick)


def double_well(rng: Generator, n: int) -> Array:
    noise = [0, rng.uniform(0.2, 0.5)]
    return shaken(rng, n, lambda x, v: (v, x - x**3 - 0.3 * v), [1, 0], 0.3, noise)[:, 0]


def circle_map(rng: Generator, n: int) -> Array:
    shift, coupling = rng.uniform(0.5, 4), rng.uniform(0.1, 0.9)
    return iterated(rng, n, lambda x, _: (x + shift + coupling * np.sin(x)) % TURN)


def chirp(rng: Generator, n: int) -> Array:
    first, last = rng.uniform(0.1, 0.6, 2)
    return np.sin(np.linspace(first, last, n).cumsum())


def leads(rng: Generator, n: int) -> Array:
    """Several views of the same random heartbeats."""
    phase, height = cycles(rng, n, rng.uniform(40, 80))
    waves = np.column_stack([height * bumps(phase, [wave]) for wave in HEARTBEAT])
    return waves @ rng.normal(size=(4, rng.integers(2, 9)))


def vector_autoregression(rng: Generator, n: int) -> Array:
    modes = np.column_stack([resonance(rng, rng.normal(size=n)) for _ in range(6)])
    return modes @ rng.normal(size=(6, rng.integers(2, 20)))


def travelling_waves(rng: Generator, n: int) -> Array:
    places, times = np.linspace(0, TURN, 32, endpoint=False), np.arange(n)[:, None]
    waves = [np.sin(k * places - rng.uniform(-0.4, 0.4) * times) for k in (1, 2, 3)]
    return np.exp(rng.uniform(0.1, 1) * np.sum(waves, axis=0))


def wandering_wave(rng: Generator, n: int) -> Array:
    places = np.linspace(0, TURN, 24, endpoint=False)
    position = np.cumsum(0.2 + 0.05 * smooth(rng, n, rng.uniform(2, 20)))
    return np.exp(2 * np.cos(places - position[:, None]))


def smooth_field(rng: Generator, n: int) -> Array:
    return np.tanh(9 * gaussian_filter(rng.normal(size=(n, 40)), (rng.uniform(2, 8), 3)))


# Each row holds two related kinds. The first was tuned on, and the second set aside.
PAIRS: list[dict[str, Family]] = [
    {"breaths": breaths, "breaths with pauses": breaths_with_pauses},
    {"correlated breaths": correlated_breaths, "correlated pulses": correlated_pulses},
    {"heartbeats": heartbeats, "heartbeats with breathing": heartbeats_with_breathing},
    {"peaked, diffusing phase": peaked_diffusion, "harmonics, diffusing phase": harmonic_diffusion},
    {"van der Pol with noise": van_der_pol, "FitzHugh-Nagumo with noise": fitzhugh_nagumo},
    {"wrapped radians": wrapped_radians, "wrapped degrees": wrapped_degrees},
    {"spikes at random times": spikes_at_random_times, "random heights": pulses_of_random_height},
    {"sawtooth": sawtooth, "square wave": square_wave},
    {"ringing bursts": ringing_bursts, "strides": strides},
    {"random frequency": random_frequency, "random envelope": random_envelope},
    {"Rössler cycle with noise": noisy_period_two, "Brusselator with noise": brusselator},
    {"logistic cycle with noise": noisy_logistic_cycle, "Ricker cycle": noisy_ricker_cycle},
    {"double well": double_well, "threshold process": threshold_process},
    {
        "distorted tones": lambda rng, n: np.exp(tones(rng, n, int(rng.integers(2, 4))).sum(0)),
        "circle map": circle_map,
    },
    {
        "squared resonance": lambda rng, n: resonance(rng, rng.normal(size=n)) ** 2,
        "kicked resonance": lambda rng, n: resonance(rng, 1.0 * (rng.random(n) < 0.02)),
    },
    {
        "smooth noise": lambda rng, n: smooth(rng, n, rng.uniform(2, 12)) ** rng.integers(1, 4),
        "sine of smooth noise": lambda rng, n: np.sin(2 * smooth(rng, n, rng.uniform(5, 20))),
    },
    {
        "chirp": chirp,
        "wrapped random walk": lambda rng, n: np.cumsum(0.3 * smooth(rng, n, 4)) % TURN,
    },
    {"heart leads": leads, "van der Pol, x and v": lambda rng, n: van_der_pol(rng, n, [0, 1])},
    {"wandering wave": wandering_wave, "travelling waves": travelling_waves},
    {"smooth random field": smooth_field, "vector autoregression": vector_autoregression},
    {
        "random walks": lambda rng, n: rng.normal(size=(n, rng.integers(1, 9))).cumsum(0),
        "white noises": lambda rng, n: rng.standard_t(3, size=(n, rng.integers(1, 30))),
    },
]
TUNED = dict(next(iter(pair.items())) for pair in PAIRS)
SET_ASIDE = dict(next(reversed(pair.items())) for pair in PAIRS)


def drawn(family: Family, seed: int) -> Array:
    """1,500 to 6,000 samples, with 0, 0.2%, 1% or 3% of noise in turn."""
    rng = np.random.default_rng(seed)
    x = family(rng, int(rng.integers(1500, 6000)))
    return x + (0, 0.002, 0.01, 0.03)[seed % 4] * x.std(axis=0) * rng.normal(size=x.shape)
