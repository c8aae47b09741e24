import json
from dataclasses import asdict

import numpy as np
import pytest

from chaosbench.data.clock import Clock
from chaosbench.data.series import Series


@pytest.mark.parametrize(
    ("start", "frequency", "month_end", "dt", "later"),
    [
        (-0.3, None, False, 0.1, ["-0.1", "0"]),
        ("1610", "years", False, 1, ["1612", "1613"]),
        ("1749-11", "months", False, 1, ["1750-01", "1750-02"]),
        ("2023-11-30", "months", True, 1, ["2024-01-31", "2024-02-29"]),
        ("2023-12-30", "months", False, 1, ["2024-02-29", "2024-03-30"]),
        ("2020-07", "quarters", False, 1, ["2021-01", "2021-04"]),
        ("2024-01-01", "weeks", False, 2, ["2024-01-29", "2024-02-12"]),
        ("2024-01-03", "business days", False, 1, ["2024-01-05", "2024-01-08"]),
        ("1600-02-27", "days", False, 1, ["1600-02-29", "1600-03-01"]),
        ("2024-01-01T23:00", "minutes", False, 30, ["2024-01-02T00:00", "2024-01-02T00:30"]),
    ],
)
def test_labels_follow_the_calendar_after_a_round_trip(start, frequency, month_end, dt, later):
    saved = json.dumps(asdict(Clock("t", start, frequency, month_end)))
    assert Clock(**json.loads(saved)).labels(2, 2, dt) == later


def test_times_are_floats_or_datetimes():
    assert Clock().times(3, 2, 0.5).tolist() == [1.5, 2.0]
    time = Clock("t", "2024-01-01T00:00:00.000", "ms").times(5, 1, 250)[0]
    assert time == np.datetime64("2024-01-01T00:00:01.250")


def test_head_cuts_the_filled_flags_too():
    series = Series(np.zeros((4, 1)), 1.0, ("x",), filled=np.eye(4, 1, -1, dtype=bool))
    assert series.head(2).filled.tolist() == [[False], [True]]
