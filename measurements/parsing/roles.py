"""The roles of the columns that are not parameters. The values are what `--map` accepts."""

from enum import StrEnum


class ColumnRole(StrEnum):
    STATION = "station"
    NAME = "name"
    CODE = "code"  # a station's, unless it changes from sample to sample
    DATE = "date"
    ISSUED = "issued"  # of an input forecast
    TIME = "time"
    ZONE = "zone"
    YEAR = "year"
    QUARTER = "quarter"
    MONTH = "month"
    DAY = "day"
    DAY_OF_YEAR = "day_of_year"
    MINUTE = "minute"
    PARAMETER = "parameter"
    PARAMETER_CODE = "parameter_code"  # a publisher's code that is more specific than the name
    VALUE = "value"
    UNIT = "unit"
    FRACTION = "fraction"
    BASIS = "basis"
    STATISTIC = "statistic"
    QUALIFIER = "qualifier"
    REMARK = "remark"  # qualifier codes, free text or both
    STATUS = "status"
    FLAG = "flag"  # any text is a flag
    FLAG_CODE = "flag_code"
    FLAG_SOURCE = "flag_source"
    RAW_QUALIFIER = "raw_qualifier"  # stored without being interpreted
    CENSORED = "censored"  # yes or no
    DETECTED = "detected"
    VALID = "valid"
    REJECTED = "rejected"
    LIMIT = "limit"
    LIMIT_UNIT = "limit_unit"
    SAMPLE_TYPE = "sample_type"
    MEDIUM = "medium"
    SENSOR = "sensor"
    METHOD = "method"
    LABORATORY = "laboratory"
    SAMPLE = "sample"
    COMMENT = "comment"
    DEPTH = "depth"
    DEPTH_TOP = "depth_top"
    DEPTH_BOTTOM = "depth_bottom"
    DEPTH_UNIT = "depth_unit"
    LAYER = "layer"
    LATITUDE = "latitude"
    LONGITUDE = "longitude"
    EASTING = "easting"  # on the British National Grid
    NORTHING = "northing"
    ELEVATION = "elevation"
    ELEVATION_UNIT = "elevation_unit"
    WATER_TYPE = "water_body_type"
    WATER_BODY = "water_body"
    ORDER = "order"  # along the river
    BASIN = "basin"
    STANDARD = "standard"  # only in a list of stations
    IGNORE = "ignore"


STATION_ROLES = frozenset({ColumnRole.STATION, ColumnRole.NAME, ColumnRole.CODE})
# Columns whose cells are looked up in code tables. A table can have several of each, and all apply.
CODED_ROLES = (
    ColumnRole.SAMPLE_TYPE,
    ColumnRole.MEDIUM,
    ColumnRole.STATISTIC,
    ColumnRole.PARAMETER_CODE,
    ColumnRole.FRACTION,
    ColumnRole.BASIS,
    ColumnRole.QUALIFIER,
    ColumnRole.REMARK,
    ColumnRole.STATUS,
    ColumnRole.CENSORED,
    ColumnRole.DETECTED,
    ColumnRole.VALID,
    ColumnRole.REJECTED,
    ColumnRole.LAYER,
)
