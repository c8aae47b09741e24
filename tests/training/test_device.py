"""The caller's settings of torch change no result, and are left as they were."""

from contextlib import contextmanager
from operator import attrgetter

import numpy as np
import pytest
import torch
from support import SMALL_NETWORK, TINY

import chaosbench
from chaosbench.training import checkpoint

MODELS = ["deep_lstm", "mlp model.dimension=2 model.delay=1"]
LEVELS = ["", ".cudnn", ".cudnn.rnn", ".cuda.matmul", ".mkldnn.matmul", ".mkldnn.rnn"]
recent = pytest.mark.skipif(not hasattr(torch.backends, "fp32_precision"), reason="torch 2.9")


@contextmanager
def calling(setter, value, default):
    setter(value)
    try:
        yield
    finally:
        setter(default)


def precision(value, level=torch.backends):
    return calling(lambda name: setattr(level, "fp32_precision", name), value, "none")


def settings():
    levels = (attrgetter(f"backends{level}")(torch) for level in LEVELS)
    return [
        *(getattr(level, "fp32_precision", None) for level in levels),
        *(torch.get_default_dtype(), torch.get_default_device(), torch.get_num_threads()),
        *(torch.is_grad_enabled(), torch.is_inference_mode_enabled()),
        *(torch.is_autocast_enabled("cpu"), torch.backends.mkldnn.enabled),
        torch.backends.cudnn.deterministic,
    ]


def results():
    found = []
    for model in MODELS:
        run = chaosbench.run("system=henon", *f"model={model}".split(), *TINY, *SMALL_NETWORK)
        history = np.sin(np.arange(100.0))
        found.append([run.forecast(history, 5), chaosbench.load(run.path).forecast(history, 5)])
    return np.array(found)


@pytest.fixture(scope="module")
def expected():
    return []


@pytest.mark.parametrize(
    "setting",
    [
        pytest.param(lambda: precision("ieee"), id="ieee", marks=recent),
        pytest.param(lambda: precision("bf16"), id="bf16", marks=recent),
        pytest.param(lambda: precision("bf16", torch.backends.mkldnn.rnn), id="rnn", marks=recent),
        pytest.param(
            lambda: calling(torch.set_default_dtype, torch.float64, torch.float32), id="float64"
        ),
        pytest.param(lambda: calling(torch.set_default_device, "meta", None), id="device"),
        pytest.param(lambda: torch.no_grad(), id="no_grad"),
        pytest.param(lambda: torch.inference_mode(), id="inference"),
        pytest.param(lambda: torch.autocast("cpu"), id="autocast"),
    ],
)
def test_a_callers_setting_changes_no_forecast(setting, expected, no_figures, monkeypatch):
    monkeypatch.setattr(checkpoint, "INTERVAL", 0)
    untouched = settings()
    if not expected:
        expected.append(results())
    with setting():
        before = settings()
        np.testing.assert_array_equal(results(), expected[0])
        assert settings() == before
    assert settings() == untouched
