"""Episodes, messages and forecast warnings of the default oxygen rules, on a real sensor record.

    python -m benchmarks.alerts DIRECTORY [--year 2024] [--only deliveries|forecasts]

DIRECTORY has `readings.csv.gz` (station, time, DO) and `stations.csv` (code, timezone).
`deliveries` steps a simulated clock through June to August. Each hour it delivers that hour's readings as a
logger does, with their quality control, evaluates the observed rule, and sends its emails.
`forecasts` is the product's replay of the forecast rule over that year and the one before.
"""

import argparse
import os
import tempfile
from collections import Counter
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from unittest.mock import patch

import django
import numpy as np
import pandas as pd

from waterquality.console import configure_environment

HISTORY_DAYS = 45  # stored before the summer, as the quality control's reference
FORECAST_RULES = ((1, 0.5), (3, 0.5), (3, 0.2))  # days and chance


def load_readings(directory: Path) -> pd.DataFrame:
    """Create the stations, and return the readings in the store's columns."""
    from measurements.models import Parameter
    from measurements.parsing.types import TimeKind
    from stations.models import Station

    table = pd.read_csv(directory / "readings.csv.gz", dtype={"station": str}).dropna(subset="DO")
    frames = []
    for code, zone in pd.read_csv(directory / "stations.csv", dtype=str)[["code", "timezone"]].to_numpy():
        station, rows = Station.objects.create(code=code, time_zone=zone), table[table["station"] == code]
        times = pd.DatetimeIndex(rows["time"]).tz_localize(station.zone).as_unit("s").astype("int64")
        frames.append(pd.DataFrame({"station": station.pk, "time": times, "value": rows["DO"].to_numpy()}))
    constants = {"clock": TimeKind.ZONED.value, "depth": np.nan, "qualifier": "", "flag": ""}
    return pd.concat(frames).assign(parameter=Parameter.objects.get(code="DO").pk, **constants)


def store_readings(readings: pd.DataFrame, since: float, until: float) -> None:
    from measurements import store
    from measurements.models import ImportBatch

    if len(rows := readings[readings["time"].between(since, until, inclusive="left")]):
        store.write_batch(ImportBatch.objects.create(name="benchmark"), rows.reset_index(drop=True))


def replay_deliveries(readings: pd.DataFrame, year: int) -> None:
    from django.conf import settings
    from django.core import mail

    from alerts.evaluation import evaluate_rules
    from alerts.models import Delivery, Episode, Rule
    from alerts.outbox import send_pending_messages
    from alerts.services import complete_rule
    from core.accounts.models import User
    from measurements.importing.deliveries import store_delivery
    from stations.models import Station

    settings.EMAIL_ENABLED = True
    settings.MAILERS = {"default": {"BACKEND": "django.core.mail.backends.locmem.EmailBackend"}}
    start, stop = (int(datetime(year, month, 1, tzinfo=UTC).timestamp()) for month in (6, 9))
    rule = Rule(kind="observed", threshold=4, emails=["duty@example.org"])
    rule.created_at = datetime.fromtimestamp(start, UTC)
    complete_rule(rule, [])
    rule.save()
    store_readings(readings, start - HISTORY_DAYS * 86_400, start)
    logger = User.objects.create_user("logger", role="admin")
    codes = dict(Station.objects.values_list("pk", "code"))
    for time in range(start + 3600, stop + 1, 3600):
        with patch("django.utils.timezone.now", partial(datetime.fromtimestamp, time, UTC)):
            due = readings[readings["time"].between(time - 3600, time, inclusive="left")]
            for pk, rows in due.groupby("station"):
                dates = pd.to_datetime(rows["time"], unit="s", utc=True).map(pd.Timestamp.isoformat)
                body = {
                    "station": codes[pk],
                    "date": dates,
                    "parameter": "DO",
                    "value": rows["value"],
                }
                store_delivery(pd.DataFrame(body).assign(unit="mg/L").to_dict("records"), logger, None)
            evaluate_rules()
            send_pending_messages("email", rule.emails[0])
    for episode in Episode.objects.order_by("station", "started_at"):
        end = f"{episode.ended_at:%m-%d %H:%M} {episode.end_reason}" if episode.ended_at else "open"
        print(f"{episode}: {episode.started_at:%m-%d %H:%M} to {end}, worst {episode.worst_value}")
    summer = readings[readings["time"].between(start, stop, inclusive="left")]
    is_low = summer["value"] < 4
    crossing_count = (is_low & ~is_low.groupby(summer["station"]).shift(fill_value=False)).sum()
    by_day = Counter(time.date() for time in Delivery.objects.values_list("sent_at", flat=True))
    print(f"{is_low.sum()} of {len(summer)} readings below 4 mg/L, in {crossing_count} runs")
    print(
        f"{Episode.objects.count()} episodes, {len(mail.outbox)} emails, at most {max(by_day.values())} a day"
    )


def replay_forecasts(readings: pd.DataFrame, year: int) -> None:
    from alerts.models import Rule
    from alerts.replay import replay_rule
    from alerts.services import complete_rule
    from forecasting.calculation import run_forecast_task
    from forecasting.planning import ForecastRequest, plan_tasks
    from forecasting.services import save_forecasts

    store_readings(readings, -np.inf, datetime(year + 1, 1, 1, tzinfo=UTC).timestamp())
    for task in plan_tasks(ForecastRequest(statistic="minimum"))[0]:
        save_forecasts(task, run_forecast_task(task).forecasts)
    scores = {}
    for days, chance in FORECAST_RULES:
        rule = Rule(kind="forecast", threshold=4, days=days, chance=chance)
        complete_rule(rule, [])
        result = replay_rule(rule, [], lambda fraction: None).to_result()
        scores[f"{days} d, {chance:.0%}"], scores[f"{days} d, persistence"] = (
            result["score"],
            result["persistence"],
        )
    print(f"{result['since']} to {result['until']}, {result['station_count']} stations")
    print(pd.DataFrame(scores).to_string())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--year", type=int, default=2024)
    parser.add_argument("--only", choices=["deliveries", "forecasts"])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as data_directory:
        os.environ.update(WATERQUALITY_DATA_DIR=data_directory, DATABASE_URL="", REDIS_URL="")
        configure_environment()
        django.setup()
        from waterquality.database import prepare_database

        prepare_database()
        readings = load_readings(arguments.directory)
        if arguments.only != "forecasts":
            replay_deliveries(readings, arguments.year)
        if arguments.only != "deliveries":
            replay_forecasts(readings, arguments.year)


if __name__ == "__main__":
    main()
