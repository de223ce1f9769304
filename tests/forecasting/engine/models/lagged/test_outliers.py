import json

import numpy as np
import pytest

from forecasting.engine.models.lagged.outliers import TypicalRange
from forecasting.engine.registry import FAMILIES, build, restore
from tests.support.panels import fit_and_forecast, make_panel, make_river_series

FLOW, TEMPERATURE = make_river_series(200) / 10, make_river_series(200, seed=1)


def make_flow_panel(flow=FLOW, temperature=TEMPERATURE):
    return make_panel(flow, target="Q", bounds=(0, np.inf), T=temperature)


def with_typing_error(values, row):
    return np.where(np.arange(len(values))[:, None] == row, 90_000, values)


@pytest.mark.parametrize("name", FAMILIES)
@pytest.mark.parametrize("row", [20, 190, 199])
def test_forecast_one_typing_error_in_target_or_input_stays_near_the_clean_one(name, row):
    model = build(name, inputs=["T"])
    expected = fit_and_forecast(model, make_flow_panel()).quantiles
    for panel in (
        make_flow_panel(with_typing_error(FLOW, row)),
        make_flow_panel(FLOW, with_typing_error(TEMPERATURE, row)),
    ):
        assert fit_and_forecast(model, panel).quantiles == pytest.approx(expected, abs=FLOW.std() * 3)


def test_fit_typing_error_is_named_in_a_note():
    (note,) = build("ar").fit(make_flow_panel(with_typing_error(FLOW, 13)), 1).summarize_fit().notes
    assert note.values == {"count": 1, "parameter": "Q", "value": 90_000, "date": "2006-02-01"}


def test_restore_typing_error_after_training_is_clipped():
    state = json.loads(json.dumps(build("ar").fit(make_flow_panel(), 3).state()))
    panel = make_flow_panel(with_typing_error(FLOW, 199))
    assert restore(state).predict(panel, np.array([0]), np.array([panel.end])).mean.max() < FLOW.max()


def test_clip_outliers_keeps_a_fall_to_zero_and_a_second_high_value():
    values = np.array([[9, 0, 90, np.nan, 95, 9.0]]).T
    clipped = TypicalRange(np.array([8.0]), np.array([10.0])).clip_outliers(values)
    assert clipped[:, 0] == pytest.approx([9, 0, 10, np.nan, 95, 9], nan_ok=True)
