"""What is left of a series without its spectral lines, such as a strong cycle."""

import numpy as np
from scipy import fft
from scipy.optimize import minimize_scalar

from chaosbench.typedefs import Array

_MOST_LINES = 16
_PADDING = 4
_AROUND = 25  # frequencies on either side, against which a line stands out
_SHARP = 8.0  # times their median amplitude


def without_lines(x: Array) -> Array:
    """`x` [time] less the sinusoids a exp(i ω t) that stand out of its spectrum, tallest first.

    ω maximises |Σ w(t) x(t) exp(-i ω t)|, where the Hann window w keeps the lines apart.
    """
    times, window = np.arange(len(x)), np.hanning(len(x))
    size, rest = fft.next_fast_len(_PADDING * len(x), real=True), x - x.mean()

    def amplitude(frequency: float) -> complex:
        return 2 * (window * rest) @ np.exp(-1j * frequency * times) / window.sum()

    for _ in range(_MOST_LINES):
        spectrum = np.abs(fft.rfft(window * rest, size))
        peak, reach = int(spectrum.argmax()), _PADDING * _AROUND
        if spectrum[peak] <= _SHARP * np.median(spectrum[max(peak - reach, 0) : peak + reach]):
            break
        bounds = 2 * np.pi * np.array([peak - 1, peak + 1]) / size
        found = minimize_scalar(
            lambda at: -abs(amplitude(at)), bounds=bounds, options={"xatol": 1e-4 / len(x)}
        )
        wave = (amplitude(found.x) * np.exp(1j * found.x * times)).real
        # At the frequencies 0 and π the amplitude above is twice too large.
        rest = rest - wave * ((window * wave) @ rest) / ((window * wave) @ wave)
    return rest
