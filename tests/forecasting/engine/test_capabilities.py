import json
from dataclasses import dataclass

import numpy as np
import pytest

from forecasting.engine.base import Refused
from forecasting.engine.issuing import issue
from forecasting.engine.models.auto import Auto
from forecasting.engine.periods import Frequency
from forecasting.engine.registry import MODELS, build, restore
from tests.support.panels import make_panel, make_river_series


@dataclass(frozen=True, kw_only=True)
class Renamed(Auto):
    name = "renamed"


@dataclass(frozen=True, kw_only=True)
class WithoutFallback(Auto):
    fallback = None


def make_pool():
    values = make_river_series(100, 3)
    values[:-6, 1] = np.nan
    return make_panel(values)


def save_and_restore(fit, horizon=None):
    return restore(json.loads(json.dumps(fit.state(), allow_nan=False)), horizon)


def test_issue_pooled_model_without_fallback_refuses_only_the_short_station():
    results, refusals = issue(WithoutFallback(), make_pool(), 3)
    assert [result.station for result in results] == ["S0", "S2"]
    assert {station: note.code for station, note in refusals.items()} == {"S1": "too-little-history"}


def test_issue_declared_fallback_applies_under_any_name():
    results, _ = issue(Renamed(), make_pool(), 3)
    assert [result.produced_by for result in results] == ["renamed", "seasonal-average", "renamed"]


@pytest.mark.parametrize("name", MODELS)
def test_restore_every_model_issues_the_same_on_newer_data(name):
    model = build(name)
    panel = make_panel(
        np.exp(make_river_series(150) / 2),
        target="BOD5",
        bounds=(0, np.inf),
        T=make_river_series(150, seed=1),
    )
    until = panel.end - 30
    fit = model.fit(panel.truncate_after(until), 6)
    ((expected,), _), ((result,), _) = (
        issue(model, panel, 6, fitted=fitted, trained_until=until) for fitted in (fit, save_and_restore(fit))
    )
    assert result.quantiles == pytest.approx(expected.quantiles)
    assert result.training.fitted == pytest.approx(expected.training.fitted)
    assert result.verdict == expected.verdict


@pytest.mark.parametrize(("frequency", "periods"), [(Frequency.DAILY, 400), (Frequency.MONTHLY, 8)])
def test_restore_auto_with_shorter_horizon_gives_the_first_leads(frequency, periods):
    panel = make_panel(make_river_series(periods, 2, frequency.per_year), frequency)
    fit, case = Auto().fit(panel, 6), (panel, np.array([1]), np.array([panel.end]))
    expected = fit.predict(*case).quantiles[:, :2]
    assert save_and_restore(fit, 2).predict(*case).quantiles == pytest.approx(expected)


def test_restore_auto_refuses_longer_horizon_and_other_series():
    fit = Auto().fit(make_pool(), 3)
    with pytest.raises(Refused, match="horizon-beyond-fit"):
        save_and_restore(fit, 4)
    with pytest.raises(Refused, match="other-series"):
        save_and_restore(fit).predict(
            make_panel(make_river_series(100), target="T"), np.array([0]), np.array([500])
        )
