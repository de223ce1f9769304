import numpy as np
import pytest

from forecasting.engine.issuing import issue
from forecasting.engine.models.auto import Auto
from forecasting.engine.models.seasonal_average import SeasonalAverage
from forecasting.engine.panel import Panel
from forecasting.engine.periods import Frequency
from tests.support.panels import START, make_panel, make_river_series


@pytest.mark.parametrize("model", [Auto(), SeasonalAverage()])
def test_issue_with_enough_values_returns_a_result(model):
    y = 8 + np.sin(np.arange(120) * np.pi / 6)[:, None] + np.random.default_rng(0).normal(size=(120, 4))
    y[2:, 1] = y[:-5, 2] = y[50:, 3] = np.nan
    panel = Panel(Frequency.MONTHLY, 400, tuple("abcd"), "DO", {"DO": y}, (0, 30))
    results, refusals = issue(model, panel, 12, origin=530)
    assert [result.station for result in results] == ["a", "c", "d"]
    assert all(np.isfinite(result.quantiles).all() for result in results)
    assert refusals["b"].code == "too-few-values"


def test_issue_on_short_record_names_the_baseline():
    (result,), _ = issue(Auto(), make_panel(make_river_series(6)), 12)
    assert (result.produced_by, result.verdict.code) == ("seasonal-average", "baseline")
    assert [note.code for note in result.notes] == ["too-short-for-network", "unsampled-seasons"]


def test_issue_after_clear_loss_names_the_blend():
    """A cycle that flips every month is beyond the harmonics, and no trouble to an average."""
    y = 9 + 3 * (-1) ** np.arange(60) + np.random.default_rng(0).normal(0, 0.1, 60)
    (result,), _ = issue(Auto(), make_panel(y), 12)
    assert result.produced_by == "auto+seasonal-average"
    assert [note.code for note in result.notes] == ["fell-back"]


def test_issue_without_origin_uses_last_value_of_each_station():
    y = make_river_series(100, 2)
    y[70:, 1] = np.nan
    results, refusals = issue(Auto(), make_panel(y), 3, stations=["S1", "S0", "unknown"])
    assert [result.origin - START for result in results] == [69, 99]
    assert refusals["unknown"].code == "no-values"
