"""What every companion family must do, like any other model."""

import json

import numpy as np
import pytest
from scipy.signal import lfilter

from forecasting.engine import Frequency, Panel
from forecasting.engine.issuing import issue
from forecasting.engine.registry import build, restore

pytestmark = [
    pytest.mark.parametrize(
        "model",
        [*map(build, ("ar", "regression", "sugeno", "anfis")), build("ar", moving_average=1)],
        ids=["ar", "regression", "sugeno", "anfis", "arma"],
    ),
    pytest.mark.filterwarnings("error::RuntimeWarning"),
]


def make_panel(y):
    return Panel(Frequency.MONTHLY, 0, ("A",), "DO", {"DO": y[:, None]}, (0, 30))


def make_persistent_panel():
    rng = np.random.default_rng(0)
    y = 9 + 2 * np.cos(np.arange(300) * np.pi / 6) + lfilter([0.4], [1, -0.85], rng.normal(size=300))
    y[:-1][rng.random(299) < 0.1] = np.nan
    return make_panel(y)


def test_family_on_persistent_record_with_gaps_beats_seasonal_average(model):
    (result,), _ = issue(model, make_persistent_panel(), 1)
    assert (result.produced_by, result.verdict.code) == (model.name, "better")


def test_family_after_restore_forecasts_the_same(model):
    panel = make_persistent_panel()
    fit, case = model.fit(panel, 12), (panel, np.array([0]), np.array([panel.end]))
    restored = restore(json.loads(json.dumps(fit.state(), allow_nan=False)))
    assert restored.predict(*case).quantiles == pytest.approx(fit.predict(*case).quantiles)


@pytest.mark.parametrize("level", [0.0, 7.3])
def test_family_on_constant_record_forecasts_the_constant(model, level):
    (result,), _ = issue(model, make_panel(np.full(40, level)), 3)
    assert result.mean == pytest.approx(level, abs=1e-6)
    json.dumps(result.training.details, allow_nan=False)


@pytest.mark.parametrize("months", [5, 6, 9, 14])
def test_family_on_very_short_record_stays_near_its_values(model, months):
    (result,), _ = issue(model, make_panel(np.random.default_rng(months).normal(9, 1, months)), 12)
    assert result.mean == pytest.approx(9, abs=4)
