"""Assessments as rows, for downloads, the workbook and GIS clients."""

import math
from collections.abc import Iterable, Iterator

from assessment.station_status import StationStatus
from assessment.trends import TrendSummary
from core.common.export import Row
from standards.classify import Classification
from standards.grades import Grade
from standards.rules import Statistic
from stations.selectors import StationRow

# Each column with its type in JSON Schema.
STATUS_COLUMNS = {
    "code": "string",
    "name": "string",
    "basin": "string",
    "water_body": "string",
    "water_body_type": "string",
    "latitude": "number",
    "longitude": "number",
    "do": "number",
    "do_qualifier": "string",
    "do_kind": "string",
    "do_date": "string",
    "dormant": "boolean",
    "class": "string",
    "class_year": "integer",
    "class_deciding": "string",
    "class_samples": "integer",
    "class_scheme": "string",
    "risk": "number",
    "risk_threshold": "number",
    "risk_date": "string",
    "risk_past": "boolean",
    "risk_statistic": "string",
}
CLASS_COLUMNS = {
    "station": "string",
    "year": "integer",
    "station_class": "string",
    "deciding": "string",
    "group": "string",
    "group_class": "string",
    "parameter": "string",
    "class": "string",
    "mean": "number",
    "unit": "string",
    "samples": "integer",
    "computed": "boolean",
    "scheme": "string",
    "covers_year": "boolean",
    "statistic": "string",
    "value": "number",
    "value_low": "number",
    "value_high": "number",
}
TREND_COLUMNS = {
    "station": "string",
    "parameter": "string",
    "first_year": "integer",
    "last_year": "integer",
    "periods": "integer",
    "trend": "string",
    "slope_per_year": "number",
    "slope_low": "number",
    "slope_high": "number",
    "unit": "string",
    "tau": "number",
    "p": "number",
    "censored_share": "number",
}


def _round_significant(value: float | None) -> float | None:
    return None if value is None or not math.isfinite(value) else float(f"{value:.6g}")


def build_status_rows(statuses: Iterable[StationStatus]) -> Iterator[Row]:
    for status in statuses:
        station = status.station
        latest = status.latest
        classification = status.classification
        risk = status.risk
        row: list[object] = [getattr(station, name) for name in list(STATUS_COLUMNS)[:7]]
        row += (
            [_round_significant(latest.value), latest.qualifier, latest.kind, latest.day]
            if latest
            else [None] * 4
        )
        row.append(status.dormant)
        if classification:
            row += [
                classification.numeral,
                classification.year,
                ", ".join(classification.codes),
                classification.sample_count,
                str(classification.standard),
            ]
        else:
            row += [None] * 5
        yield row + (
            [round(risk.chance, 4), status.threshold, risk.start, risk.expired, risk.statistic]
            if risk
            else [None] * 5
        )


def build_class_rows(classified_stations: Iterable[tuple[StationRow, Classification]]) -> Iterator[Row]:
    """One for each parameter, station and year, with the classes of its group and its station."""
    for station, classification in classified_stations:
        station_cells = (
            station.code,
            classification.year,
            classification.numeral,
            ", ".join(classification.codes),
        )
        standard = classification.standard
        assert standard  # there are grades
        for name, group in classification.groups.items():
            for grade in group.grades:
                code, statistic, values = grade.rule.parameter, grade.rule.statistic, get_value_cells(grade)
                yield (
                    *station_cells,
                    *(name, group.numeral, code, grade.numeral),
                    values[0] if statistic == Statistic.MEAN else None,
                    *(standard.parameters[code].unit, grade.sample_count, grade.computed),
                    *(str(standard), grade.covered, statistic.value, *values),
                )


def get_value_cells(grade: Grade | None) -> list[float | None]:
    """The statistic with non-detects at half their limit, and the ends of its interval where finite."""
    return list(map(_round_significant, grade.estimate)) if grade and grade.estimate else [None] * 3


def build_trend_rows(trend_summaries: Iterable[tuple[StationRow, TrendSummary]]) -> Iterator[Row]:
    for station, trend_summary in trend_summaries:
        if not (trend := trend_summary.trend):
            yield station.code, trend_summary.parameter.code, *[None] * (len(TREND_COLUMNS) - 2)
            continue
        test, direction = trend.test, {0: "none", 1: "rising", -1: "falling"}[trend.direction]
        slopes = [
            _round_significant(slope) if trend.has_slope else None
            for slope in (test.slope, test.low, test.high)
        ]
        record = station.code, trend_summary.parameter.code, trend.first_year, trend.last_year, trend.periods
        yield (
            *record,
            direction,
            *slopes,
            trend_summary.parameter.unit,
            *map(_round_significant, (test.tau, test.p, trend.censored)),
        )
