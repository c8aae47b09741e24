"""Writes made-up records to try docs/records.md on: heater.csv, plan.csv and swings.csv."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

rng = np.random.default_rng(0)

# A room that is heated, warms by day, and has a thermometer that fails now and then.
times = pd.date_range("2026-01-01", periods=24 * 42, freq="h", name="time")
power = rng.uniform(0, 2, len(times) // 3).repeat(3).round(2)
sun = np.maximum(0, np.sin(2 * np.pi * (times.hour - 6) / 24))
room = 15 + lfilter([0, 0.6], [1, -0.85], power + sun + 0.05 * rng.normal(size=len(times)))
room[rng.random(len(times)) < 0.05] = np.nan
heater = pd.DataFrame({"power": power, "room": room.round(2)}, times)
heater[24:-24].to_csv("heater.csv")
heater[-24:][["power"]].to_csv("plan.csv")

# Six swings of a pendulum, of which some go over the top.
rows = []
for swing in range(1, 7):
    angle, speed = 0.0, rng.uniform(1, 3)
    for step in range(300):
        rows.append((swing, step / 10, (angle + np.pi) % (2 * np.pi) - np.pi))
        speed -= (np.sin(angle) + 0.05 * speed) / 10
        angle += speed / 10
pd.DataFrame(rows, columns=["swing", "time", "angle"]).to_csv("swings.csv", index=False)
