from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
from django.utils import timezone

from measurements.hourly import load_hourly_series
from measurements.models import ImportBatch
from measurements.series import SeriesKey, load_series
from waterquality.demo import sondes
from waterquality.demo.setup import extend_sondes
from waterquality.demo.simulation import POINTS, simulate_measurements
from waterquality.demo.sondes import SONDES, simulate_air_temperature, simulate_readings
from waterquality.demo.views import get_demo_path

LAST_QUARTER = 219


def test_simulation_has_thesis_dimensions_with_gaps_and_non_detects():
    values = simulate_measurements(LAST_QUARTER)
    oxygen = values.query("parameter == 'DO'")
    assert (values["station"].nunique(), values["parameter"].nunique()) == (8, 34)
    assert oxygen["day"].dt.year.nunique() == 30
    assert oxygen.groupby("station").size().between(90, 119).all()
    assert (values["qualifier"] == "<").any()
    assert values.equals(simulate_measurements(LAST_QUARTER))


def test_simulated_oxygen_drops_below_discharges_and_recovers():
    means = simulate_measurements(LAST_QUARTER).query("parameter == 'DO'").groupby("station")["value"].mean()
    spring, works, factory, *_, outlet = means[[point.code for point in POINTS]]
    assert factory < works < spring - 2
    assert outlet > works + 2


def test_demo_link_outside_demo_mode_returns_404(db, client):
    assert client.get(get_demo_path()).status_code == 404


def test_sag_sonde_is_low_at_dawn_in_every_season_with_a_healthy_mean():
    hours = np.arange(20_000 * 24, 23_000 * 24)
    sag, lake = (simulate_readings(sonde, hours)["DO"].groupby(hours // 24) for sonde in SONDES)
    assert sag.min().rolling(4).min().max() < 4 < sag.mean().quantile(0.01)
    assert lake.min().min() > 4
    anomalies = pd.DataFrame({"air": simulate_air_temperature(np.unique(hours // 24)), "DO": lake.mean()})
    assert anomalies.diff().corr().loc["air", "DO"] < -0.3


def test_extend_sondes_days_later_continues_the_same_record(db, monkeypatch):
    monkeypatch.setattr(sondes, "HISTORY_DAYS", 5)
    now = timezone.now()
    for age_hours in (75, 0, 0):
        monkeypatch.setattr(timezone, "now", lambda age_hours=age_hours: now - timedelta(hours=age_hours))
        extend_sondes()
    assert ImportBatch.objects.count() == 2
    record = load_hourly_series(["DO"])["DO"]["EB2S"]
    assert record.hours[-1] == now.timestamp() // 3600 + 3 and set(np.diff(record.hours)) == {1}
    assert record.means == pytest.approx(simulate_readings(SONDES[1], record.hours)["DO"].to_numpy())
    air_days = load_series(SeriesKey("EB2S", "AirT"))["day"]
    assert air_days[-1] == record.hours[-1] // 24 - 1 and set(np.diff(air_days)) == {1}
