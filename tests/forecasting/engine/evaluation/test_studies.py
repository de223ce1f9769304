import numpy as np
import pytest
from scipy.signal import lfilter
from statsmodels.tsa.stattools import pacf

from forecasting.engine import Frequency, Panel, Refused
from forecasting.engine.evaluation.lag_selection import (
    _compute_partial_autocorrelation,
    compute_lag_correlograms,
)
from forecasting.engine.evaluation.metrics import compute_nash_sutcliffe
from forecasting.engine.evaluation.ranking import rank_models
from forecasting.engine.evaluation.reservoir import run_reservoir_study
from forecasting.engine.registry import build


def make_panel(frequency, **series):
    return Panel(frequency, 0, ("A",), next(iter(series)), {code: v[:, None] for code, v in series.items()})


def make_river_series(months=360):
    """Oxygen depends on the load at lag 3, and shares only its seasonality with temperature."""
    innovations, load, temperature_noise = np.random.default_rng(0).normal(size=(3, months))
    season, load = 3 * np.cos(np.arange(months) * np.pi / 6), lfilter([1], [1, -0.6], load)
    oxygen = 9 + season - 0.6 * np.roll(load, 3) + lfilter([0.4], [1, -0.6], innovations)
    oxygen[5::17] = np.nan
    return make_panel(Frequency.MONTHLY, DO=oxygen, BOD5=load, T=15 - 3 * season + temperature_noise)


def test_lag_correlograms_with_shared_season_suggest_only_the_true_delay():
    result = compute_lag_correlograms(make_river_series(), ("BOD5", "T", "never measured"), 12)
    assert {correlogram.series: correlogram.suggested for correlogram in result} == {
        "DO": [1],
        "BOD5": [3],
        "T": [],
    }


def test_partial_autocorrelation_matches_statsmodels():
    values = make_river_series().values["BOD5"][:, 0]
    assert _compute_partial_autocorrelation(values, 8) == pytest.approx(pacf(values, 8, method="ywm")[1:])


def test_lag_correlograms_on_short_record_are_refused():
    with pytest.raises(Refused, match="too-few-to-correlate"):
        compute_lag_correlograms(make_river_series(20), (), 12)


def test_rank_models_on_shared_origins_puts_model_with_input_first():
    model_with_input = build("regression", inputs=["BOD5"], input_delays="1:4")
    long_delay_model = build("sugeno", inputs=[], feedback_delays="265")
    ranks, refusals = rank_models(
        [build("seasonal-average"), build("ar"), long_delay_model, model_with_input],
        make_river_series(),
        "A",
        3,
    )
    assert [ranks[0].model, len(ranks), refusals] == ["regression", 4, {}]
    assert len({tuple(rank.backtest.origins) for rank in ranks}) == 1
    assert 20 <= len(ranks[0].backtest.origins) < 40


def test_rank_models_with_refused_model_keeps_origins_of_others():
    models = [
        build("ar"),
        build("sugeno", feedback_delays="310", inputs=[]),
        build("anfis", input_delays="0"),
    ]
    (rank,), refusals = rank_models(models, make_river_series(), "A", 3)
    assert len(rank.backtest.origins) == 40
    reasons = {name: note.code for name, note in refusals.items()}
    assert reasons == {"sugeno": "too-few-origins", "anfis": "estimate-not-forecast"}


def make_reservoir_panel(days=600):
    """Releases that nothing can predict, with storage at the end of each day."""
    inflow, release = np.random.default_rng(0).uniform(1, 9, (2, days))
    storage = 500 + np.cumsum(inflow - release)
    inflow[100] = np.nan
    return make_panel(Frequency.DAILY, Release=release, Inflow=inflow, Storage=storage)


def compute_efficiencies(study):
    is_test_row = study.subset == 2
    return {
        (e.model, e.delay): compute_nash_sutcliffe(study.observed[is_test_row], e.values[is_test_row])
        for e in study.estimates
    }


def test_reservoir_study_leaks_release_unless_storage_is_shifted():
    leaking = run_reservoir_study(make_reservoir_panel(), "Inflow", "Storage", 1, storage_at_day_end=False)
    assert compute_efficiencies(leaking)["regression", 1] > 0.999
    assert (
        max(
            compute_efficiencies(run_reservoir_study(make_reservoir_panel(), "Inflow", "Storage", 1)).values()
        )
        < 0.1
    )


def test_reservoir_study_splits_complete_days_chronologically_and_includes_persistence():
    panel = make_reservoir_panel()
    study = run_reservoir_study(panel, "Inflow", "Storage", 2)
    assert set(range(600)) - set(study.periods) == {0, 1, 2, 100, 101, 102}
    assert np.bincount(study.subset) / 594 == pytest.approx([0.65, 0.2, 0.15], abs=0.002)
    assert (np.diff(study.subset) >= 0).all()
    assert len(study.estimates) == 10
    assert study.estimates[0].values == pytest.approx(panel.y[study.periods - 1, 0])
    with pytest.raises(Refused, match="too-few-whole-days"):
        run_reservoir_study(make_reservoir_panel(150), "Inflow", "Storage")
