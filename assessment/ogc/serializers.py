"""The query of an OGC API Features request for items."""

from datetime import date, datetime
from typing import TypedDict

from django.utils.translation import gettext as _
from rest_framework import serializers

from core.common.api.serializers import FiniteFloatField, StrictSerializer
from measurements.models import Layer
from stations.selectors import StationRow

DEFAULT_LIMIT = 1000
MAX_LIMIT = 10_000
PROPERTIES = ("basin", "water_body", "water_body_type")


class ResourceQuery(TypedDict, total=False):
    """Validated query and path parameters. Each resource has those of its serializer."""

    f: str
    code: str
    threshold: float
    layer: str
    limit: int
    offset: int
    bbox: tuple[float, ...]
    datetime: tuple[date, date]
    basin: str
    water_body: str
    water_body_type: str


class FormatQuery(StrictSerializer):
    f = serializers.ChoiceField(["json", "geojson"], required=False)


class ItemQuery(FormatQuery):
    threshold = FiniteFloatField(default=None, min_value=0, max_value=100)
    layer = serializers.ChoiceField(Layer.values, default=Layer.SURFACE.value)


class ItemsQuery(ItemQuery):
    limit = serializers.IntegerField(default=DEFAULT_LIMIT, min_value=1)
    offset = serializers.IntegerField(default=0, min_value=0)
    bbox = serializers.CharField(required=False)
    datetime = serializers.CharField(required=False)
    basin = serializers.CharField(required=False)
    water_body = serializers.CharField(required=False)
    water_body_type = serializers.CharField(required=False)

    def validate_limit(self, limit: int) -> int:
        return min(limit, MAX_LIMIT)  # the standard asks that a larger one is no error

    def validate_bbox(self, text: str) -> tuple[float, ...]:
        try:
            numbers = [float(part) for part in text.split(",")]
        except ValueError:
            numbers = []
        if len(numbers) == 6:  # ignore the minimum and maximum height
            del numbers[2::3]
        if len(numbers) != 4:
            raise serializers.ValidationError(_("Give west, south, east and north, in degrees."))
        west, south, east, north = numbers
        if not (-180 <= west <= 180 and -180 <= east <= 180 and -90 <= south <= north <= 90):
            raise serializers.ValidationError(
                _("Longitudes run from -180 to 180, and latitudes from -90 to 90, with south before north.")
            )
        return tuple(numbers)

    def validate_datetime(self, text: str) -> tuple[date, date]:
        start, slash, end = text.partition("/")
        try:
            first, last = _parse_day(start, date.min), _parse_day(end if slash else start, date.max)
        except ValueError, OverflowError:
            first, last = date.max, date.min
        if first > last or (first, last) == (date.min, date.max):
            raise serializers.ValidationError(
                _("Give a date or an interval, such as 2024-01-01/.. (RFC 3339).")
            )
        return first, last


def _parse_day(text: str, if_open: date) -> date:
    return if_open if text in ("", "..") else datetime.fromisoformat(text.upper()).date()


def is_station_matched(station: StationRow, query: ResourceQuery) -> bool:
    if any(getattr(station, name) != query.get(name) for name in PROPERTIES if name in query):
        return False
    if "bbox" not in query:
        return True
    if station.longitude is None or station.latitude is None:
        return True  # the standard says that a feature without a geometry matches every `bbox`
    west, south, east, north = query["bbox"]
    is_within_longitudes = (
        west <= station.longitude <= east if west <= east else not east < station.longitude < west
    )
    return is_within_longitudes and south <= station.latitude <= north
