"""Other people's forecasters of a measured record, set up as their manuals advise.

Each takes the training part [time, columns], the histories [starts, time, columns], the steps, the
length of the season, and the future of the last column [starts, steps] if that is an input. It
gives the forecasts of the first column: [starts, steps].
"""

from collections.abc import Callable
from functools import cache
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from chaosbench.data.windows import delay_vector, windows
from chaosbench.typedefs import Array

Peer = Callable[[Array, Array, int, int, Array | None], Array]

INPUT_LAGS = 30
LIBRARY = 3000  # rows


def s_map(train: Array, histories: Array, steps: int, _: int, future: Array | None) -> Array:
    """pyEDM's S-map on delays of the target and any input, iterated. The dimension, the delay and
    theta are those that forecast the last quarter of the training part best."""
    import pyEDM

    kept = [0] if future is None else [0, -1]
    mean, spread = train[:, kept].mean(axis=0), train[:, kept].std(axis=0)
    train, histories = (
        (train[-LIBRARY:, kept] - mean) / spread,
        (histories[..., kept] - mean) / spread,
    )

    def iterated(library: Array, past: Array, ahead: Array, option: tuple[int, int, int]) -> Array:
        (dimension, delay, theta), path = option, np.concatenate([past, ahead], axis=1)
        known = windows(library, (dimension - 1) * delay + 2)
        rows = np.c_[known[:, -1, 0], delay_vector(known[:, :-1], dimension, delay)]
        for now in range(past.shape[1], path.shape[1]):
            asked = np.c_[np.zeros(len(path)), delay_vector(path[:, :now], dimension, delay)]
            frame = pd.DataFrame(np.vstack([rows, asked, asked[:1]])).add_prefix("c")
            frame.insert(0, "time", np.arange(len(frame)) + 1)
            found = pyEDM.SMap(
                dataFrame=frame,
                columns=list(frame.columns[2:]),
                target="c0",
                embedded=True,
                lib=[1, len(rows)],
                pred=[len(rows) + 1, len(frame)],
                Tp=0,
                theta=theta,
            )["predictions"]["Predictions"].to_numpy()[: len(path)]
            path[:, now, 0] = np.nan_to_num(found).clip(library[:, 0].min(), library[:, 0].max())
        return path[:, past.shape[1] :, 0]

    cut, length, trial = 3 * len(train) // 4, 50, min(steps, 10)
    stretches = windows(train[cut - length :], length + trial)
    stretches = stretches[:: len(stretches) // 20 + 1]

    def error(option: tuple[int, int, int]) -> float:
        found = iterated(train[:cut], stretches[:, :length], stretches[:, length:], option)
        return float(np.square(found - stretches[:, length:, 0]).mean())

    ahead = np.zeros((len(histories), steps, len(kept)))
    if future is not None:
        ahead[..., 1] = (future - mean[1]) / spread[1]
    best = min(product((3, 6, 12), (1, 2, 4), (0, 2, 8, 16)), key=error)
    return iterated(train, histories[:, -length:], ahead, best) * spread[0] + mean[0]


def arima(train: Array, histories: Array, steps: int, season: int, future: Array | None) -> Array:
    """statsforecast's AutoARIMA, with the lags of any input as regressors."""
    from statsforecast.models import AutoARIMA

    def lags(inputs: Array) -> Array:
        return windows(inputs[:, None], INPUT_LAGS)[:, 1::2, 0].copy()

    model, first = AutoARIMA(season_length=season, max_p=12, max_order=16), INPUT_LAGS - 1
    if future is None:
        model.fit(train[:, 0])
        return np.array([model.forward(past[:, 0], steps)["mean"] for past in histories])
    model.fit(train[first:, 0][-LIBRARY:], lags(train[:, -1])[-LIBRARY:])
    found = []
    for past, ahead in zip(histories, future, strict=True):
        known = lags(np.append(past[:, -1], ahead))
        found.append(model.forward(past[first:, 0], steps, known[:-steps], known[-steps:])["mean"])
    return np.array(found)


@cache
def _chronos() -> Any:
    from chronos import Chronos2Pipeline

    return Chronos2Pipeline.from_pretrained("amazon/chronos-2", device_map="cpu")


def chronos(train: Array, histories: Array, steps: int, _: int, future: Array | None) -> Array:
    """The median of Chronos-2, which reads all the columns. It learns from its context alone, so a
    history that is shorter than the training part comes after that, beyond a gap."""
    pipeline = _chronos()
    if future is None:
        inputs = [past.T for past in histories]
    else:
        gap = np.full((16, train.shape[1]), np.nan)
        pasts = (np.vstack([train[-LIBRARY:], gap, past]) for past in histories)
        inputs = [
            {"target": p[:, 0], "past_covariates": {"u": p[:, -1]}, "future_covariates": {"u": u}}
            for p, u in zip(pasts, future, strict=True)
        ]
    found = pipeline.predict_quantiles(inputs, steps, quantile_levels=[0.5], batch_size=32)[0]
    return np.array([one[0, :, 0].numpy() for one in found])


PEERS: dict[str, Peer] = {"pyEDM": s_map, "statsforecast": arima, "Chronos-2": chronos}
