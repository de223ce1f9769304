"""One series in one reply, as columns."""

import json
from datetime import tzinfo
from typing import Any

import numpy as np
from django.db.models import TextChoices
from django.http import HttpResponse, HttpResponseBase
from drf_spectacular.utils import extend_schema
from numpy.typing import NDArray
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.views import APIView
lazy import pandas as pd

from core.common.api.serializers import StrictSerializer, validate_data
from core.common.compression import compress_quickly
from core.common.export import build_csv_response, generate_csv_chunks
from measurements.completeness import HOUR_SECONDS
from measurements.hourly import load_hourly_series
from measurements.models import Layer
from measurements.parsing.types import TimeKind
from measurements.parsing.values.numbers import round_significant
from measurements.readings.selectors import Record
from measurements.selectors import DEFAULT_PARAMETER, find_parameter
from measurements.series import SeriesKey, Statistic, get_reported_value, load_series
from measurements.time_ranges import TimeRange, parse_time_range
from measurements.timestamps import (
    DAY_SECONDS,
    format_iso_times,
    get_standard_offset,
    to_hour,
    to_standard_hours,
)
from stations.selectors import find_station

type Columns = dict[str, NDArray[Any]]


class Resolution(TextChoices):
    RAW = "raw"
    HOURLY = "hourly"
    DAILY = "daily"


class SeriesQuerySerializer(StrictSerializer):
    parameter = serializers.CharField(default=DEFAULT_PARAMETER)
    layer = serializers.ChoiceField(Layer.values, default=Layer.SURFACE.value)
    since = serializers.CharField(
        default="",
        allow_blank=True,
        help_text="A day or a time, on the station's clock unless it has an offset",
    )
    until = serializers.CharField(default="", allow_blank=True, help_text="Like `since`. Both are included")
    resolution = serializers.ChoiceField(
        Resolution.values, required=False, help_text="By default raw, or daily if `statistic` is given"
    )
    statistic = serializers.ChoiceField(Statistic.values, required=False, help_text="By default mean")
    include_flagged = serializers.BooleanField(default=False, help_text="Only for raw readings")
    format = serializers.ChoiceField(["json", "csv"], required=False)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        attrs.setdefault("resolution", (Resolution.DAILY if "statistic" in attrs else Resolution.RAW).value)
        is_raw = attrs["resolution"] == Resolution.RAW
        if is_raw and attrs.get("statistic", Statistic.MEAN) != Statistic.MEAN:
            raise serializers.ValidationError({"statistic": "Give an hourly or daily resolution with it."})
        if attrs["include_flagged"] and not is_raw:
            raise serializers.ValidationError({"include_flagged": "Only raw readings have flags."})
        attrs["statistic"] = None if is_raw else attrs.get("statistic", Statistic.MEAN.value)
        return super().validate(attrs)


class SeriesColumnsSerializer(serializers.Serializer):
    station = serializers.CharField()
    parameter = serializers.CharField()
    unit = serializers.CharField(allow_blank=True)
    layer = serializers.CharField()
    resolution = serializers.CharField()
    statistic = serializers.CharField(allow_null=True)
    time = serializers.ListField(child=serializers.CharField(), help_text="A day, or a time with its offset")
    value = serializers.ListField(child=serializers.FloatField())
    qualifier = serializers.ListField(child=serializers.CharField(allow_blank=True), required=False)
    flag = serializers.ListField(child=serializers.CharField(allow_blank=True), required=False)


class SeriesView(APIView):
    @extend_schema(parameters=[SeriesQuerySerializer], responses=SeriesColumnsSerializer)
    def get(self, request: Request, code: str) -> HttpResponseBase:
        """A station's readings of one parameter, or their hourly or daily statistics, oldest first."""
        query, station = validate_data(SeriesQuerySerializer, request.query_params), find_station(code)
        record = Record(station, find_parameter(query["parameter"]), query["layer"])
        time_range = parse_time_range(query["since"], query["until"], station.zone)
        match query["resolution"]:
            case Resolution.RAW:
                columns = _load_raw_columns(record, time_range, include_flagged=query["include_flagged"])
            case Resolution.HOURLY:
                columns = _load_hourly_columns(record, time_range, query["statistic"])
            case _:
                columns = _load_daily_columns(record, time_range, query["statistic"])
        if request.accepted_renderer.format == "csv":
            chunks = generate_csv_chunks(
                list(columns), zip(*(column.tolist() for column in columns.values()), strict=True)
            )
            filename = f"{station.code}-{record.parameter.code}.csv"
            return compress_quickly(request, build_csv_response(filename, chunks))
        identity = {
            "station": station.code,
            "parameter": record.parameter.code,
            "unit": record.parameter.unit,
        }
        identity |= {name: query[name] for name in ("layer", "resolution", "statistic")}
        response = HttpResponse(_encode_series(identity, columns), content_type="application/json")
        return compress_quickly(request, response)


def _encode_series(identity: dict[str, str], columns: Columns) -> str:
    """Return the JSON of both. `json.dumps` would format and escape every cell, where few are distinct."""
    members = [f'"{name}":{json.dumps(value, ensure_ascii=False)}' for name, value in identity.items()]
    members += [f'"{name}":[{_encode_cells(name, column)}]' for name, column in columns.items()]
    return f"{{{','.join(members)}}}"


def _encode_cells(name: str, column: NDArray[Any]) -> str:
    if name == "time":  # all distinct, and none needs escaping
        return f'"{'","'.join(column.tolist())}"' if len(column) else ""
    indices, distinct = pd.factorize(column, use_na_sentinel=False)
    # JSON escapes a line break within a string, so this one only separates cells.
    encoded = json.dumps(distinct.tolist(), ensure_ascii=False, allow_nan=False, separators=("\n", ":"))
    return ",".join(np.array(encoded[1:-1].split("\n"), object)[indices].tolist())


def _load_raw_columns(record: Record, time_range: TimeRange, *, include_flagged: bool) -> Columns:
    readings = record.load_readings(time_range)
    if not include_flagged:
        readings = readings[readings.flags == ""]
    columns = {
        "time": format_iso_times(readings.times, readings.clocks, record.station.zone),
        "value": readings.values,
        "qualifier": readings.qualifiers,
    }
    return columns | {"flag": readings.flags} if include_flagged else columns


def _load_hourly_columns(record: Record, time_range: TimeRange, statistic: str) -> Columns:
    """The whole hours that overlap `time_range`."""
    station, code, zone = record.station, record.parameter.code, record.station.zone
    days = {"since": time_range.start.date(), "until": time_range.end.date()}
    series = load_hourly_series([code], [station.code], record.layer, **days).get(code, {}).get(station.code)
    if series is None:
        return {"time": np.empty(0), "value": np.empty(0)}
    is_inside = (series.hours >= to_hour(time_range.start, zone)) & (
        series.hours <= to_hour(time_range.end, zone)
    )
    hours, values = series.hours[is_inside], round_significant(series.means[is_inside])
    if statistic != Statistic.MEAN:
        since, until = map(str, days.values())
        readings = record.load_readings(parse_time_range(since, until, zone))
        readings = readings[(readings.flags == "") & (readings.clocks != TimeKind.DATE)]
        values = _compute_extremes(hours, to_standard_hours(readings.times, zone), readings.values, statistic)
    return {"time": _format_hours(hours, zone), "value": values}


def _compute_extremes(
    hours: NDArray[np.int64], reading_hours: NDArray[np.int64], values: NDArray[np.float64], statistic: str
) -> NDArray[np.float64]:
    """The minimum or maximum of `values` in each of the ascending `hours`."""
    extremes, is_included = np.full(len(hours), np.nan), np.isin(reading_hours, hours)
    ufunc = np.fmin if statistic == Statistic.MINIMUM else np.fmax
    ufunc.at(extremes, hours.searchsorted(reading_hours[is_included]), values[is_included])
    return extremes


def _format_hours(hours: NDArray[np.int64], zone: tzinfo) -> NDArray[np.object_]:
    times = hours * HOUR_SECONDS - get_standard_offset(zone)
    return format_iso_times(times, np.full(len(times), TimeKind.ZONED), zone)


def _load_daily_columns(record: Record, time_range: TimeRange, statistic: str) -> Columns:
    """The complete days that overlap `time_range`."""
    days = load_series(SeriesKey(record.station.code, record.parameter.code, record.layer, statistic))
    first_day, last_day = (wall_time // DAY_SECONDS for wall_time in time_range.wall_times)
    days = days[(days["day"] >= first_day) & (days["day"] <= last_day)]
    reported = [get_reported_value(day) for day in days]
    return {
        "time": days["day"].astype("datetime64[D]").astype(str),
        "value": round_significant(np.array([value for _qualifier, value in reported])),
        "qualifier": np.array([qualifier for qualifier, _value in reported], object),
    }
