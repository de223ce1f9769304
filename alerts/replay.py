"""How a rule would have done over the last two years of its stations' records."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from datetime import date

import numpy as np
from django.db.models import Max
from django.utils import timezone
from django.utils.translation import gettext as _

from alerts import detection
from alerts.evaluation import compute_chances, get_rule_forecasts, get_silence_stations
from alerts.models import Rule, RuleKind
from alerts.readings import Readings, get_limits, get_parameter_ids, load_readings
from alerts.scoring import Score, score_daily_warnings, score_observed_rule
from alerts.selectors import get_rule_stations, split_by_threshold
from core.common.exceptions import DomainError
from forecasting.engine.base import Refused, ignore_progress
from forecasting.engine.panel import Panel
from forecasting.engine.periods import Floats, Frequency, Ints
from forecasting.planning import ForecastRequest, ForecastTask, build_model, plan_tasks
from forecasting.task_data import load_task_panel
from measurements.models import Series
from measurements.series import to_date, to_day_number
from measurements.timestamps import DAY_SECONDS
from stations.models import Station

REPLAY_DAYS = 730
MAX_STATIONS = 50  # those with the newest data
REFIT_DAYS = 183  # the live model is refitted with every new day; twice a year keeps a replay quick

type Progress = Callable[[float], None]


@dataclass
class Replay:
    since: str  # ISO dates
    until: str
    station_count: int = 0
    omitted_count: int = 0  # stations beyond MAX_STATIONS, or without a daily forecast
    score: Score = field(default_factory=Score)
    persistence: Score | None = None  # of "tomorrow is like today", for a forecast rule

    def add_station(self, score: Score, persistence: Score | None = None) -> None:
        self.station_count += 1
        self.score += score
        if persistence:
            self.persistence = (self.persistence or Score()) + persistence

    def to_result(self) -> dict[str, object]:
        """Return the JSON of a job's result."""
        return asdict(self) | {
            name: score.summarize_counts() if score else None
            for name, score in (("score", self.score), ("persistence", self.persistence))
        }


def replay_rule(rule: Rule, station_ids: Sequence[int], progress: Progress) -> Replay:
    """Replay an unsaved `rule`, which names the stations `station_ids`, on the values that count now."""
    stations, parameter_ids = get_rule_stations(rule, station_ids), get_parameter_ids(rule)
    if rule.kind == RuleKind.SILENCE:
        stations = get_silence_stations(rule, stations, bool(station_ids))
    series = Series.objects.filter(station__in=stations, parameter__in=parameter_ids, layer=rule.layer)
    last_days: dict[int, date] = dict(series.values_list("station").annotate(Max("last_day")))
    if not last_days:
        raise DomainError(_("These stations have no usable values of the parameter to replay."))
    last_day = to_day_number(min(max(last_days.values()), timezone.localdate()))
    first_day = last_day - REPLAY_DAYS + 1
    current_ids = [pk for pk, day in last_days.items() if day >= to_date(first_day)]
    current_ids.sort(key=lambda pk: (last_days[pk], -pk), reverse=True)
    replay = Replay(to_date(first_day).isoformat(), to_date(last_day).isoformat())
    for variant, variant_ids in split_by_threshold(rule, current_ids[:MAX_STATIONS]):
        if rule.kind == RuleKind.FORECAST:
            for values, chances in iterate_daily_chances(variant, variant_ids, first_day, last_day, progress):
                replay.add_station(*score_forecast_rule(variant, values, chances))
            continue
        span = first_day * DAY_SECONDS, (last_day + 2) * DAY_SECONDS
        for station in Station.objects.filter(pk__in=variant_ids):
            progress(replay.station_count / min(len(current_ids), MAX_STATIONS))
            replay.add_station(
                _score_readings(variant, load_readings(variant, station, parameter_ids, *span))
            )
    if rule.kind == RuleKind.FORECAST and not replay.station_count:
        raise DomainError(_("A forecast rule is replayed on daily forecasts, which these stations lack."))
    replay.omitted_count = len(current_ids) - replay.station_count
    return replay


def _score_readings(rule: Rule, readings: Readings) -> Score:
    if rule.kind == RuleKind.OBSERVED:
        return score_observed_rule(readings.times, readings.values, readings.spans, get_limits(rule))
    gaps = np.diff(readings.times) - DAY_SECONDS * readings.is_date[:-1]
    return Score(warning_count=int((gaps > 3600 * rule.silence_hours).sum()))


def score_forecast_rule(rule: Rule, values: Floats, chances: Floats) -> tuple[Score, Score]:
    """Score `rule` and persistence on the same days, from a pair that `iterate_daily_chances` yields."""
    is_low = np.where(np.isnan(values), np.nan, rule.sign * values < get_limits(rule).threshold)
    is_warning, is_persistent = np.zeros((2, len(chances)), bool)
    was_warning = was_low = False
    for index, chance in enumerate(chances.tolist()):
        if not np.isnan(chance):  # through a gap in the record, both keep their state
            was_warning = detection.is_forecast_warning(chance, rule.chance, was_warning)
            was_low = is_low[index] == 1
        is_warning[index], is_persistent[index] = was_warning, was_low
    is_scored = ~np.isnan(chances)
    return (
        score_daily_warnings(is_low[1:], is_warning, is_scored, rule.days),
        score_daily_warnings(is_low[1:], is_persistent, is_scored, rule.days),
    )


def iterate_daily_chances(
    rule: Rule, station_ids: list[int], first_day: int, last_day: int, progress: Progress
) -> Iterator[tuple[Floats, Floats]]:
    """Yield two arrays for each station that has a published daily forecast.

    The first has the observed values from the day before `first_day` to `last_day`, shape (days + 1,).
    The second has the rule's chance at the start of each day, shape (days,), from a fit that saw nothing
    later. It is NaN where the previous day has no value.
    """
    assert rule.parameter
    codes_by_statistic: dict[str, list[str]] = {}
    for forecast in get_rule_forecasts(rule, station_ids).filter(frequency=Frequency.DAILY):
        codes_by_statistic.setdefault(forecast.statistic, []).append(forecast.station.code)
    tasks: list[ForecastTask] = []
    for statistic, codes in codes_by_statistic.items():
        request = ForecastRequest(
            stations=codes, parameter=rule.parameter.code, layer=rule.layer, statistic=statistic
        )
        # With `as_of`, a saved model, which has seen the replayed days, gives way to the default one.
        tasks += plan_tasks(request, to_date(last_day))[0]
    origins = np.arange(first_day - 1, last_day)
    for index, task in enumerate(tasks):
        if task.frequency != Frequency.DAILY or not (data := load_task_panel(task, rule.parameter, None)):
            continue
        columns = [data.panel.stations.index(code) for code in task.stations if code in data.panel.stations]
        is_pooled = build_model(task).pooled
        for group in [columns] if is_pooled else [[column] for column in columns]:
            panel = data.panel if is_pooled else data.panel.select_stations(group)
            group_columns = np.array(group if is_pooled else [0])
            values = _get_values(panel, group_columns, np.arange(first_day - 1, last_day + 1))
            chances = np.full((len(origins), len(group)), np.nan)
            for start in range(0, len(origins), REFIT_DAYS):
                progress((index + start / len(origins)) / len(tasks))
                rows, cases = np.nonzero(np.isfinite(values[:-1][start : start + REFIT_DAYS]))
                if len(rows):
                    rows += start
                    with suppress(Refused):  # the record was too short then
                        chances[rows, cases] = _predict_chances(
                            rule, task, panel, group_columns[cases], origins[rows]
                        )
            yield from zip(values.T, chances.T, strict=True)


def _get_values(panel: Panel, columns: Ints, days: Ints) -> Floats:
    """Return the target on `days` at `columns`, shape (days, columns), with NaN outside the record."""
    rows = days - panel.start
    is_inside = (rows >= 0) & (rows < len(panel.y))
    return np.where(is_inside[:, None], panel.y[rows.clip(0, len(panel.y) - 1)][:, columns], np.nan)


def _predict_chances(rule: Rule, task: ForecastTask, panel: Panel, columns: Ints, origins: Ints) -> Floats:
    horizon = task.horizon or Frequency.DAILY.default_horizon
    fitted = build_model(task).fit(panel.truncate_after(int(origins.min())), horizon, ignore_progress)
    quantiles = fitted.predict(panel, columns, origins).quantiles[:, : rule.days]
    return compute_chances(rule, quantiles).max(axis=1)
