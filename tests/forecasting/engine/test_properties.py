"""What must hold for every registered model, on any record."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from forecasting.engine.issuing import issue
from forecasting.engine.periods import Frequency
from forecasting.engine.registry import MODELS, build
from tests.support.panels import make_days, make_panel, make_river_series, make_sampled_panel, with_gaps

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

SETTINGS = settings(deadline=None, derandomize=True, database=None)
SEEDS = st.integers(0, 10**6)
# Rows, days between them, and rows in a year.
RECORDS = {
    Frequency.DAILY: (200, 1, 365),
    Frequency.MONTHLY: (70, 30, 12),
    Frequency.QUARTERLY: (110, 30, 12),
}
EVERY_MODEL = pytest.mark.parametrize("name", MODELS)
EVERY_FREQUENCY = pytest.mark.parametrize(
    ("name", "frequency"),
    [
        (name, frequency)
        for name in MODELS
        for frequency in Frequency
        if (name, frequency) != ("thesis", "daily") and frequency is not Frequency.HOURLY
    ],
)


def build_small_model(name):
    """The model, made small where training is slow and its size is an option."""
    return build(
        name, **{"narx": {"hidden": 2, "restarts": 1, "max_epochs": 5, "inputs": ("T",)}}.get(name, {})
    )


@EVERY_FREQUENCY
@settings(SETTINGS, max_examples=2)
@given(seed=SEEDS, share=st.floats(0.6, 0.9))
def test_predict_ignores_values_after_origin(name, frequency, seed, share):
    """The backtest holds the whole record, so it is where a leak would show."""
    rows, step, per_year = RECORDS[frequency]
    values = {
        code: with_gaps(make_river_series(rows, 3, per_year, seed=seed + n), seed=seed + n)
        for n, code in enumerate(("DO", "T", "BOD5"))
    }
    values["DO"][: int(share * rows) - 6, 2] = np.nan  # a station that opens shortly before the origin
    panel = make_sampled_panel(values, frequency, step)
    (result,), _ = issue(build_small_model(name), panel, 3, stations=["S0"])
    origin = result.backtest.origins[result.backtest.origins >= panel.start + share * len(panel.y)][0]

    later = (frequency.get_period(make_days(rows, step)) > origin)[:, None]
    noise = np.random.default_rng(seed).uniform(0, 30, (rows, 3))
    noise[:, 1:] = with_gaps(noise[:, 1:], 0.5)
    changed = {code: np.where(later, noise, table) for code, table in values.items()}
    changed["DO"][np.isnan(values["DO"][:, 0]), 0] = np.nan  # the tested station keeps its origins
    (other,), _ = issue(
        build_small_model(name), make_sampled_panel(changed, frequency, step), 3, stations=["S0"]
    )

    before, after = (o.backtest.model[o.backtest.origins <= origin] for o in (result, other))
    assert len(before.mean)
    assert after.mean == pytest.approx(before.mean, abs=1e-4)
    assert after.quantiles == pytest.approx(before.quantiles, abs=1e-4)
    assert other.mean != pytest.approx(result.mean, abs=1e-4)


@EVERY_MODEL
def test_issue_with_origin_equals_issue_on_truncated_record(name):
    panel = make_panel(make_river_series(60, 2), T=make_river_series(60, 2, seed=1))
    origin = panel.start + 40
    (as_of,), _ = issue(build_small_model(name), panel, 3, stations=["S0"], origin=origin)
    (then,), _ = issue(build_small_model(name), panel.truncate_after(origin), 3, stations=["S0"])
    assert np.array_equal(as_of.quantiles, then.quantiles)


AWKWARD = {
    "anoxic summers": lambda y, random: np.maximum(y - 9, 0),
    "at the upper limit": lambda y, random: np.minimum(y + 21, 30),
    "one detection limit": lambda y, random: np.full_like(y, 0.05),
    "rare spikes": lambda y, random: np.where(random.random(y.shape) < 0.05, 30, 0.0),
    "a long tail": lambda y, random: np.minimum(np.exp(y - 9), 30),
    "a collapse": lambda y, random: y * (np.arange(len(y)) < 0.8 * len(y))[:, None],
}


@EVERY_MODEL
@settings(SETTINGS, max_examples=8)
@given(
    seed=SEEDS,
    shape=st.sampled_from(sorted(AWKWARD)),
    frequency=st.sampled_from(list(RECORDS)),
    target=st.sampled_from(["DO", "BOD5"]),
    periods=st.integers(4, 60),
    gaps=st.floats(0, 0.6),
)
@example(seed=0, shape="anoxic summers", frequency=Frequency.MONTHLY, target="DO", periods=48, gaps=0)
def test_quantiles_are_sorted_and_within_bounds(name, seed, shape, frequency, target, periods, gaps):
    y = np.clip(AWKWARD[shape](make_river_series(periods, seed=seed), np.random.default_rng(seed)), 0, 30)
    y[4:] = with_gaps(y[4:], gaps, seed)
    results, refusals = issue(build_small_model(name), make_panel(y, frequency, target), 6)
    assert results or (refusals and name != "auto" and (periods, gaps) != (48, 0))
    for result in results:
        for prediction in (result, result.backtest.model):
            assert (np.diff(prediction.quantiles) >= 0).all()
            assert ((prediction.quantiles >= 0) & (prediction.quantiles <= 30)).all()
            assert ((prediction.mean >= 0) & (prediction.mean <= 30)).all()


@EVERY_MODEL
def test_assess_skill_on_white_noise_reports_no_skill(name):
    noise = np.random.default_rng(0).normal(9, 1, (80, 6))
    results, _ = issue(build_small_model(name), make_panel(noise, Frequency.QUARTERLY), 4)
    assert len(results) == 6
    assert {result.verdict.code for result in results} <= {"similar", "worse", "baseline"}


@pytest.mark.parametrize(("frequency", "periods"), [("quarterly", 80), ("monthly", 150), ("daily", 400)])
def test_assess_skill_on_white_noise_has_under_one_percent_false_positives(frequency, periods):
    panel = make_panel(np.random.default_rng(1).normal(9, 1, (periods, 150)), Frequency(frequency))
    codes = [result.verdict.code for result in issue(build("auto"), panel, 4)[0]]
    assert codes.count("better") <= 1
    assert codes.count("similar") >= 145
