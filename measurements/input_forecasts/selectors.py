from collections import defaultdict
from collections.abc import Collection
from datetime import date

import numpy as np
from django.db.models import Sum

from measurements.input_forecasts.records import Records, select_effective, to_months, unpack_records
from measurements.models import InputForecastBlock
from measurements.series import to_day_number


def load_input_forecasts(
    stations: Collection[str], until: date | None = None
) -> dict[str, dict[str, Records]]:
    """Return `[parameter code][station code]`: the records in effect, issued by `until`. One query."""
    blocks = InputForecastBlock.objects.filter(station__code__in=stations)
    if until is not None:
        blocks = blocks.filter(month__lte=int(to_months(to_day_number(until))))
    parts = defaultdict(list)
    for parameter, station, packed in blocks.values_list("parameter__code", "station__code", "packed"):
        parts[parameter, station].append(unpack_records(packed))
    by_code: dict[str, dict[str, Records]] = {}
    for (parameter, station), arrays in sorted(parts.items()):
        records = select_effective(np.concat(arrays))
        if until is not None:
            records = records[records["issued"] <= to_day_number(until)]
        if len(records):
            by_code.setdefault(parameter, {})[station] = records
    return by_code


def get_input_forecast_revisions(stations: Collection[str]) -> dict[tuple[str, str], int]:
    """Return by (station code, parameter code) a number that changes with any issue. One query."""
    blocks = InputForecastBlock.objects.filter(station__code__in=stations)
    rows = blocks.values_list("station__code", "parameter__code").annotate(total=Sum("revision"))
    return {(station, parameter): int(total) for station, parameter, total in rows}
