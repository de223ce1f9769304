"""The daily values that a criterion reads, each with the interval that censored results leave open."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from measurements import oxygen
from measurements.aggregation import DAY, Days, has_daily_record
from measurements.series import select_years
from standards.rules import TOLERANCE, Rule, Season, Statistic

SAMPLE = np.dtype(
    [
        ("day", "<i4"),  # since 1970, in the station's zone
        ("value", "<f8"),  # with non-detects at half their limit
        ("low", "<f8"),  # the true value is from `low` to `high`, which may be infinite
        ("high", "<f8"),
    ]
)
type Samples = NDArray[np.void]
MINIMUM_SUFFIX, MAXIMUM_SUFFIX = "-min", "-max"  # of the parameters that hold reported daily extremes
_NO_DAYS = np.empty(0, DAY)


def get_extreme_suffixes(rule: Rule) -> tuple[str, ...]:
    """Return which daily extremes `rule` reads. With none, it reads daily means."""
    match rule.statistic:
        case Statistic.MINIMUM | Statistic.ROLLING_MINIMUM:
            return (MINIMUM_SUFFIX,)
        case Statistic.MAXIMUM | Statistic.ROLLING_MAXIMUM:
            return (MAXIMUM_SUFFIX,)
        case Statistic.EXCEEDANCE_SHARE:
            ends = {MINIMUM_SUFFIX: rule.bounds[0].low, MAXIMUM_SUFFIX: rule.bounds[0].high}
            return tuple(suffix for suffix, end in ends.items() if np.isfinite(end))
    return ()


def get_source_codes(rule: Rule) -> list[str]:
    return [rule.parameter + suffix for suffix in ("", *get_extreme_suffixes(rule))]


def select_samples(
    rule: Rule, records: Mapping[str, Days], elevation: float | None, year: int
) -> tuple[Samples, bool]:
    """Return the samples of `year` in the rule's season, and whether they are computed saturation.

    A rolling statistic also gets the days before 1 January that its first windows need.
    """

    def select_days(code: str) -> Days:
        if code not in records:
            return _NO_DAYS
        days = select_years(records[code], year, year)
        if rule.window_days > 1 and len(days):
            earlier = select_years(records[code], year - 1, year - 1)
            first_day = np.datetime64(f"{year:04}-01-01").astype(int) - rule.window_days + 1
            days = np.concatenate([earlier[earlier["day"] >= first_day], days])
        return days[is_in_season(days["day"], rule.season)] if rule.season else days

    days = select_days(rule.parameter)
    # Without an elevation, a mountain river would look a tenth less saturated than it is.
    is_computed = not len(days) and rule.parameter == "DOsat" and elevation is not None
    if is_computed:
        days = oxygen.compute_percent_saturation({**records, "DO": select_days("DO")}, elevation or 0)
    extremes = [
        _build_extremes(days, select_days(rule.parameter + suffix), suffix == MINIMUM_SUFFIX)
        for suffix in get_extreme_suffixes(rule)
    ]
    if len(extremes) == 2:
        return _select_worst(rule, np.concatenate(extremes)), is_computed
    return extremes[0] if extremes else _build_means(days), is_computed


def is_in_season(day_numbers: NDArray[np.integer], season: Season) -> NDArray[np.bool_]:
    dates = day_numbers.astype("datetime64[D]")
    months = dates.astype("datetime64[M]")
    month_days = 100 * (months.astype(int) % 12 + 1) + (dates - months).astype(int) + 1
    first, last = season
    combine = np.logical_and if first <= last else np.logical_or
    return combine(month_days >= first, month_days <= last)


def _build_means(days: Days) -> Samples:
    samples = np.empty(len(days), SAMPLE)
    samples["day"] = days["day"]
    samples["value"] = samples["low"] = samples["high"] = days["mean"]
    if (slack := days["slack"]).any():
        low = days["mean"] - slack
        samples["low"] = np.where(np.abs(low) < slack * TOLERANCE, 0, low)  # `slack` has single precision
        samples["high"] += slack
    samples["high"][days["above"]] = np.inf
    return samples


def _build_extremes(days: Days, reported: Days, is_minimum: bool) -> Samples:
    """Each day's lowest or highest result. A sensor's day outranks `reported`, which outranks the rest."""
    samples = _build_means(days)
    samples["value"] = extreme = days["low" if is_minimum else "high"]
    varies, has_non_detect = days["low"] != days["high"], days["slack"] > 0
    half_limit_sum = days["slack"] * days["count"]
    if is_minimum:
        low = np.where(has_non_detect, np.minimum(extreme, 0), extreme)
        high = np.where(has_non_detect, np.minimum(2 * np.abs(extreme), samples["high"]), extreme)
    else:
        is_detected = ~has_non_detect | (extreme > half_limit_sum * (1 + TOLERANCE))
        low = np.where(is_detected, extreme, samples["low"])
        high = np.maximum(extreme, 2 * np.minimum(extreme, half_limit_sum))
        high[days["above"]] = np.inf
    samples["low"][varies], samples["high"][varies] = low[varies], high[varies]
    # One untimed value on most days is a daily mean, which bounds the day's extreme on one side only.
    is_daily_mean = (days["hours"] == 0) & (days["count"] == 1)
    if has_daily_record(days[is_daily_mean]):
        samples["low" if is_minimum else "high"][is_daily_mean] = -np.inf if is_minimum else np.inf
    merged = np.concatenate([samples[days["sensor"]], _build_means(reported), samples])
    return merged[np.unique(merged["day"], return_index=True)[1]]


def _select_worst(rule: Rule, samples: Samples) -> Samples:
    """Return each day's sample that lies furthest towards the outside of the rule's range."""
    bound = rule.bounds[0]
    excess = np.maximum(bound.low - samples["value"], samples["value"] - bound.high)
    samples = samples[np.argsort(-excess, kind="stable")]
    return samples[np.unique(samples["day"], return_index=True)[1]]
