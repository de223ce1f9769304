"""The trend of a series, and its translated description."""

import math
import struct
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from django.utils.translation import gettext as _

from assessment.seasonal_kendall import CONFIDENCE, KendallResult, run_seasonal_kendall_test
from assessment.spans import get_span_start, select_days_since
from core.common.formatting import format_percent, format_significant
from forecasting.engine.periods import Frequency
from measurements.aggregation import Days, average_by_period, detect_frequency
from measurements.models import Parameter
from measurements.series import get_revisions
from standards.grades import Records
from standards.selectors import StandardSet
from standards.summaries import SummaryQuery, load_summaries

MIN_YEAR_COUNT = 5
MIN_PERIOD_COUNT = 10
MIN_YEARS_FOR_SERIAL_CORRECTION = 10  # Hirsch and Slack found their correction unreliable on shorter records
MAX_CENSORED_SHARE = 0.2  # beyond this share, ties pull the slope too far toward zero to be quoted
_PACKED_TREND = struct.Struct("<q7d?2HId?")  # the fields of `KendallResult`, and then those of `Trend`
_TOO_SHORT = b"short"


class Trend(NamedTuple):
    test: KendallResult
    frequency: Frequency
    first_year: int
    last_year: int
    periods: int
    censored: float  # the share of periods with a "less than" or "greater than" result
    serial: bool

    @property
    def direction(self) -> int:
        return int(np.sign(self.test.s)) if self.test.p < 1 - CONFIDENCE else 0

    @property
    def has_slope(self) -> bool:
        return self.censored <= MAX_CENSORED_SHARE and bool(self.test.slope or not self.direction)


def compute_trend(days: Days) -> Trend | None:
    """Test monthly means, or quarterly means of a quarterly record. Return None if `days` is too short."""
    if len(days) < MIN_PERIOD_COUNT:
        return None
    quarterly = detect_frequency(days) == Frequency.QUARTERLY
    frequency, seasons = (Frequency.QUARTERLY, 4) if quarterly else (Frequency.MONTHLY, 12)
    day_periods = frequency.get_period(days["day"])
    periods, mean = average_by_period(day_periods, days["mean"])
    year, season = np.divmod(periods, seasons)
    years = len(np.unique(year))
    if years < MIN_YEAR_COUNT or len(periods) < MIN_PERIOD_COUNT:
        return None
    censoring_half_width, above = (
        average_by_period(day_periods, days[field])[1] if days[field].any() else np.zeros(len(periods))
        for field in ("slack", "above")
    )
    grids = np.full((3, year[-1] - year[0] + 1, seasons), np.nan)
    grids[:, year - year[0], season] = (
        mean - censoring_half_width,
        mean,
        np.where(above > 0, np.inf, mean + censoring_half_width),
    )
    # Equal means must tie, despite rounding errors in their sums.
    lower, upper = (grid.astype(np.float32).astype(float) for grid in grids[::2])
    serial = years >= MIN_YEARS_FOR_SERIAL_CORRECTION
    if (test := run_seasonal_kendall_test(lower, grids[1], upper, serial)) is None:
        return None
    censored = float(np.mean(censoring_half_width + above > 0))
    return Trend(test, frequency, 1970 + int(year[0]), 1970 + int(year[-1]), len(periods), censored, serial)


def compute_station_trends(
    stations: Collection[int], code: str, layer: str, span: int | None
) -> dict[int, Trend | None]:
    """Return the trends in the network's last `span` years, for the stations that have a value in them."""
    summaries = load_summaries(build_trend_query(stations, code, layer, span))
    return {station: _unpack_trend(packed) for station, packed in summaries.items() if packed}


def build_trend_query(stations: Collection[int], code: str, layer: str, span: int | None) -> SummaryQuery:
    start = get_span_start(span)

    def pack_station_trend(_station: int, records: Records) -> bytes:
        if code not in records or not len(days := select_days_since(records[code], start)):
            return b""
        return _pack_trend(compute_trend(days))

    return SummaryQuery(
        f"trend {span or 'all'} {code}",
        layer,
        [code],
        get_revisions([code], stations, layer),
        dict.fromkeys(stations, start),
        pack_station_trend,
    )


def _pack_trend(trend: Trend | None) -> bytes:
    if trend is None:
        return _TOO_SHORT
    is_quarterly = trend.frequency == Frequency.QUARTERLY
    fields = trend.first_year, trend.last_year, trend.periods, trend.censored, trend.serial
    return _PACKED_TREND.pack(*trend.test, is_quarterly, *fields)


def _unpack_trend(packed: bytes) -> Trend | None:
    if packed == _TOO_SHORT:
        return None
    *test, is_quarterly, first_year, last_year, periods, censored, serial = _PACKED_TREND.unpack(packed)
    frequency = Frequency.QUARTERLY if is_quarterly else Frequency.MONTHLY
    return Trend(KendallResult(*test), frequency, first_year, last_year, periods, censored, serial)


def get_harmful_direction(code: str, standards: StandardSet) -> int:
    """1 where a rise is for the worse, -1 where a fall is, and 0 where the standards do not agree."""
    directions = {
        math.isfinite(rule.limit.high) - math.isfinite(rule.limit.low)
        for standard in standards.by_code.values()
        for rule in standard.rules
        if rule.parameter == code
    }
    return directions.pop() if len(directions) == 1 else 0


@dataclass(frozen=True)
class TrendSummary:
    """A trend as pages show it."""

    parameter: Parameter
    trend: Trend | None
    harmful_direction: int

    @property
    def direction(self) -> int:
        return self.trend.direction if self.trend else 0

    @property
    def css_class(self) -> str:
        return {1: "worse", -1: "better", 0: ""}[self.direction * self.harmful_direction]

    @property
    def direction_label(self) -> str:
        if not self.direction:
            return _("No clear trend") if self.trend else _("Too short a record")
        return _("Rising") if self.direction > 0 else _("Falling")

    @property
    def label(self) -> str:
        templates = {"worse": _("%(trend)s: worse"), "better": _("%(trend)s: better")}
        return (
            templates[self.css_class] % {"trend": self.direction_label}
            if self.css_class
            else self.direction_label
        )

    @property
    def change_per_decade(self) -> list[str]:
        """The change in ten years and the ends of its interval, where they can be given."""
        if not (self.trend and self.trend.has_slope):
            return []
        return [
            format_significant(10 * x, 2)
            for x in (self.trend.test.slope, self.trend.test.low, self.trend.test.high)
        ]

    @property
    def sort_key(self) -> tuple[bool, int, float]:
        """Sorts the fastest worsening first."""
        sign = self.harmful_direction or 1
        return self.trend is None, -self.direction * sign, -self.trend.test.slope * sign if self.trend else 0

    @property
    def description(self) -> str:
        if not (trend := self.trend):
            text = _(
                "%(parameter)s has too short a record for a trend, which takes "
                "%(periods)s months or quarters in %(years)s years."
            )
            return text % {"parameter": self.parameter, "periods": MIN_PERIOD_COUNT, "years": MIN_YEAR_COUNT}
        opening = {
            0: _("%(parameter)s shows no clear trend from %(first)s to %(last)s."),
            1: _("%(parameter)s rose from %(first)s to %(last)s."),
            -1: _("%(parameter)s fell from %(first)s to %(last)s."),
        }[self.direction]
        parts = [opening % {"parameter": self.parameter, "first": trend.first_year, "last": trend.last_year}]
        parts += {
            "worse": [_("That is a change for the worse.")],
            "better": [_("That is a change for the better.")],
        }.get(self.css_class, [])
        if self.change_per_decade:
            slope, low, high = self.change_per_decade
            values = {"slope": f"{slope} {self.parameter.unit}".strip(), "low": low, "high": high}
            text = _("The change is %(slope)s a decade (%(level)s interval: %(low)s to %(high)s).")
            parts.append(text % (values | {"level": format_percent(CONFIDENCE)}))
        else:
            parts.append(_("Too many results are non-detects or ties to give a rate."))
        return " ".join(parts)
