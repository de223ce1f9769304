"""Probabilities from a forecast: of a value below a threshold (its risk), and of each quality class."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache
from itertools import groupby
from typing import NamedTuple, cast

import numpy as np
from django.db.models import TextField
from django.db.models.functions import Cast
from django.utils import timezone
from numpy.typing import NDArray

from forecasting.engine.evaluation.metrics import compute_probability_below
from forecasting.engine.periods import Floats, Frequency, Ints
from forecasting.models import HOURLY, MEAN, MINIMUM, Forecast, ForecastStatus
from forecasting.models.forecast import unpack_table
from measurements.models import Parameter
from measurements.timestamps import to_hour
from standards.rules import TOLERANCE, Rule, Statistic
from standards.selectors import StandardRules, StandardSet
from stations.selectors import filter_by_stations

RISK_STEPS = (0.05, 0.2, 0.5)  # the lower bounds of levels 2 to 4
_RISK_FIELDS = ("station", "statistic", "frequency", "origin", "data_until", "packed", "unsampled_leads")
# A minimum whose record ended this long before the mean's forecasts only days that are already measured.
MAX_MINIMUM_LAG = timedelta(days=Frequency.DAILY.default_horizon)

type Mask = NDArray[np.bool_]


@dataclass(frozen=True, slots=True)
class Risk:
    """The headline period with the highest probability of a value below the threshold."""

    forecast_id: int
    chance: float
    mean: float
    start: date  # an aware datetime if hourly
    frequency: str
    statistic: str
    expired: bool  # every sampled period has ended, so `chance` describes the past

    @property
    def level(self) -> int:
        """1 to 4, from `chance` rounded to the whole percent that pages show."""
        return 1 + sum(round(self.chance, 2) >= step for step in RISK_STEPS)

    @property
    def unlikely(self) -> bool:
        return self.level == 1

    @property
    def likely(self) -> bool:
        """Whether the chance is in the highest level, and the forecast has not expired."""
        return not self.expired and self.level > len(RISK_STEPS)


class RiskRow(NamedTuple):
    """What a risk needs of a forecast that is not hourly. It loads several times faster than a model."""

    pk: int
    station_id: int
    statistic: str
    frequency: str
    origin: int
    data_until: date
    packed: bytes
    unsampled_leads: list[int]


def get_current_period(frequency: str) -> int:
    return int(Frequency(frequency).get_period(np.datetime64(timezone.localdate())))


def get_headline_mask(forecast: Forecast) -> tuple[Mask, bool]:
    """Return the leads that a headline may use, and whether the forecast has expired.

    These are the sampled periods that have not ended, or all sampled periods once every one has ended.
    The mask is all False when no period of the forecast was ever sampled.
    """
    masks, expired = _build_headline_masks([forecast], forecast.periods[None])
    return masks[0], bool(expired[0])


def compute_risk(forecast: Forecast, threshold: float) -> Risk | None:
    """Return None when no period of the forecast was ever sampled."""
    return compute_risks([forecast], forecast.parameter, threshold).get(forecast.station_id)


def compute_risks(
    forecasts: Iterable[Forecast | RiskRow], parameter: Parameter, threshold: float
) -> dict[int, Risk]:
    """Return the risks by station id, for at most one forecast of `parameter` per station. No query."""

    def get_shape(forecast: Forecast | RiskRow) -> tuple[str, int]:
        return forecast.frequency, len(forecast.packed)

    risks = {}
    for (frequency, _size), group in groupby(sorted(forecasts, key=get_shape), get_shape):
        members = list(group)
        horizon = len(unpack_table(members[0].packed))
        packed = b"".join(forecast.packed for forecast in members)
        tables = unpack_table(packed).reshape(len(members), horizon, -1)
        periods = np.array([forecast.origin for forecast in members])[:, None] + np.arange(1, horizon + 1)
        masks, expired = _build_headline_masks(members, periods)
        chances = compute_probability_below(tables[..., 1:], threshold, parameter.possible_range)
        peak_index = np.arange(len(members)), np.where(masks, chances, -1).argmax(axis=1)
        starts = Frequency(frequency).get_first_day(periods[peak_index])
        if frequency == HOURLY:
            peaks = zip(cast(list[Forecast], members), peak_index[1], strict=True)
            starts = np.array([member.starts[index] for member, index in peaks])
        columns = (masks[peak_index], chances[peak_index], tables[..., 0][peak_index], starts, expired)
        for forecast, is_sampled, chance, mean, start, is_expired in zip(
            members, *(column.tolist() for column in columns), strict=True
        ):
            if is_sampled:
                risks[forecast.station_id] = Risk(
                    forecast.pk, chance, mean, start, frequency, forecast.statistic, is_expired
                )
    return risks


def load_risks(parameter: Parameter, layer: str, thresholds: Mapping[int, float]) -> dict[int, Risk]:
    """Return the risk of each station id in `thresholds` that has a published forecast. One query."""
    forecasts = Forecast.objects.filter(status=ForecastStatus.CURRENT, layer=layer, parameter=parameter)
    columns = *RiskRow._fields[:-1], Cast("unsampled_leads", TextField())
    records, parse_leads = filter_by_stations(forecasts, thresholds).values_list(*columns), cache(json.loads)
    by_threshold: dict[float, list[RiskRow]] = {}
    for pk, row in select_risk_forecasts(
        RiskRow._make((*r[:-1], parse_leads(r[-1]))) for r in records
    ).items():
        if pk in thresholds:
            by_threshold.setdefault(thresholds[pk], []).append(row)
    risks: dict[int, Risk] = {}
    for threshold, rows in by_threshold.items():
        risks |= compute_risks(rows, parameter, threshold)
    return risks


def get_risk_forecasts(parameter: Parameter, layer: str, station_ids: Collection[int]) -> dict[int, Forecast]:
    """Return `select_risk_forecasts` of the published forecasts, with only _RISK_FIELDS. One query."""
    forecasts = Forecast.objects.filter(
        status=ForecastStatus.CURRENT, layer=layer, parameter=parameter, station__in=list(station_ids)
    )
    return select_risk_forecasts(forecasts.only(*_RISK_FIELDS))


def select_risk_forecasts[Row: (Forecast, RiskRow)](published: Iterable[Row]) -> dict[int, Row]:
    """Return by station id the forecast that its risk comes from: the daily minimum, or else the mean."""
    candidates = (row for row in published if row.statistic in (MEAN, MINIMUM) and row.frequency != HOURLY)
    return {forecast.station_id: forecast for forecast in sorted(candidates, key=_get_precedence)}


def _get_precedence(forecast: Forecast | RiskRow) -> tuple[date, bool]:
    is_minimum = forecast.statistic == MINIMUM
    return forecast.data_until + MAX_MINIMUM_LAG * is_minimum, not is_minimum


def select_risk_source(forecast: Forecast, published: Iterable[Forecast]) -> Forecast:
    """A station's published mean takes the risk of its `published` forecasts. Any other has its own."""
    by_station = select_risk_forecasts(published) if _is_published_mean(forecast) else {}
    return by_station.get(forecast.station_id, forecast)


def _is_published_mean(forecast: Forecast) -> bool:
    return (forecast.status, forecast.statistic) == (ForecastStatus.CURRENT, MEAN)


def get_risk_sources(forecasts: Sequence[Forecast]) -> dict[int, Forecast]:
    """Return by id `select_risk_source` of each of `forecasts`. They share a parameter and layer."""
    sources = {forecast.pk: forecast for forecast in forecasts}
    means = [row for row in forecasts if _is_published_mean(row)]
    if means:
        by_station = get_risk_forecasts(means[0].parameter, means[0].layer, [row.station_id for row in means])
        for mean in means:
            if (source := by_station.get(mean.station_id, mean)).pk != mean.pk:
                source.parameter = mean.parameter
                sources[mean.pk] = source
    return sources


def _build_headline_masks(forecasts: Sequence[Forecast | RiskRow], periods: Ints) -> tuple[Mask, Mask]:
    """`periods` is forecasts by leads, at one frequency. Return the masks in that shape, and `expired`."""
    sampled = np.ones(periods.shape, bool)
    for index, forecast in enumerate(forecasts):
        if forecast.unsampled_leads:
            sampled[index, [lead - 1 for lead in forecast.unsampled_leads if lead <= periods.shape[1]]] = (
                False
            )
    if forecasts[0].frequency == HOURLY:
        zones = (forecast.station.zone for forecast in cast(Sequence[Forecast], forecasts))
        has_ended = periods < [[to_hour(timezone.now(), zone)] for zone in zones]
    else:
        has_ended = periods < get_current_period(forecasts[0].frequency)
    upcoming = sampled & ~has_ended
    expired = np.where(sampled.any(axis=1), ~upcoming.any(axis=1), has_ended[:, -1])
    return np.where(expired[:, None], sampled, upcoming), expired


def compute_probabilities_below(forecast: Forecast, threshold: float) -> Floats:
    """Return for each period the probability that the forecast's statistic is below the threshold."""
    return compute_probability_below(forecast.quantiles, threshold, forecast.parameter.possible_range)


@dataclass(frozen=True)
class ClassProbabilities:
    table: StandardRules
    rule: Rule
    chances: Floats  # leads by classes

    @property
    def labels(self) -> list[str]:
        return [numeral for _rank, numeral, _name in self.table.classes]


def compute_class_probabilities(
    forecast: Forecast, standards: StandardSet | None = None
) -> ClassProbabilities | None:
    """Return the probability of each class for each period's mean, under the first period's standard.

    Return None for days and hours, whose means say little about a limit on the year's mean.
    """
    if forecast.frequency not in ("monthly", "quarterly"):
        return None
    lineage = (standards or StandardSet()).get_lineage(forecast.station)
    table = lineage.get_rules(forecast.dates[0].item().year)
    rule = table.class_rules.get(forecast.parameter.code) if table else None
    if not table or not rule or rule.statistic != Statistic.MEAN or rule.season:
        return None
    cumulative = [
        compute_probabilities_below(forecast, bound.high + abs(bound.high) * TOLERANCE)
        - compute_probabilities_below(forecast, bound.low)
        for bound in rule.bounds
    ]
    return ClassProbabilities(table, rule, np.diff(cumulative, axis=0, prepend=0, append=1).T.clip(0, 1))
