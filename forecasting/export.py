"""Forecasts as rows: the command's CSV, and the Ecological Forecasting Initiative's (EFI) long format."""

from collections.abc import Hashable, Iterable, Iterator
from datetime import UTC, date, datetime
from functools import lru_cache
from itertools import islice

import numpy as np

from core.common.export import Row, generate_csv_chunks
from forecasting.engine.base import QUANTILE_LEVELS
from forecasting.engine.periods import Floats
from forecasting.models import MEAN, Forecast

VALUE_COLUMNS = ("mean", *(f"q{round(100 * level):02}" for level in QUANTILE_LEVELS))
HEADER = ("station", "parameter", "date", "lead", *VALUE_COLUMNS, "model")


def iter_period_rows(forecast: Forecast) -> Iterator[Row]:
    """Yield the date, the lead and then VALUE_COLUMNS, to six significant digits in every interface."""
    for lead, (start, values) in enumerate(zip(forecast.starts, forecast.table.tolist(), strict=True), 1):
        yield start.isoformat(), lead, *(float(f"{value:.6g}") for value in values)


def iter_forecast_rows(forecasts: Iterable[Forecast], max_leads: int | None = None) -> Iterator[Row]:
    for forecast in forecasts:
        for row in islice(iter_period_rows(forecast), max_leads):
            yield forecast.station.code, forecast.parameter.code, *row, forecast.produced_by


EFI_HEADER = (
    *("project_id", "model_id", "datetime", "reference_datetime", "duration"),
    *("site_id", "family", "parameter", "variable", "prediction"),
)
EFI_PROJECT_ID = "waterquality-forecast"
EFI_DURATIONS = {"hourly": "PT1H", "daily": "P1D", "monthly": "P1M", "quarterly": "P3M"}
EFI_VARIABLES = {"DO": "oxygen", "T": "temperature", "Chla": "chla"}  # as its aquatics challenge names them
EFI_MEMBER_COUNT = 50
_ROW_START = "\0"  # no stored text has one


def _build_member_weights() -> Floats:
    """Return quantile levels by members: `compute_probability_below` inverted at even probabilities."""
    quantile_logits, member_logits = (
        np.log(p / (1 - p)) for p in (QUANTILE_LEVELS, (np.arange(EFI_MEMBER_COUNT) + 0.5) / EFI_MEMBER_COUNT)
    )
    identity = np.eye(len(QUANTILE_LEVELS))
    weights = np.array([np.interp(member_logits, quantile_logits, row) for row in identity])
    weights += np.outer(
        identity[2] - identity[0],
        np.minimum(member_logits - quantile_logits[0], 0) / (quantile_logits[2] - quantile_logits[0]),
    )
    return weights + np.outer(
        identity[-1] - identity[-3],
        np.maximum(member_logits - quantile_logits[-1], 0) / (quantile_logits[-1] - quantile_logits[-3]),
    )


def _format_efi_time(start: date) -> str:
    """Format an hour in UTC, and a day as its midnight."""
    return f"{start.astimezone(UTC) if isinstance(start, datetime) else start:%Y-%m-%d %H:%M:%S}"


def generate_efi_chunks(forecasts: Iterable[Forecast]) -> Iterator[str]:
    """Yield CSV with an ensemble of equally likely values for each period. Members are ranks, not paths.

    The format has no quantile family, and a normal distribution would lose the skew near zero.
    A file has one `reference_datetime`: the newest origin. Periods that do not start after it are omitted.
    """
    yield _format_cells(*EFI_HEADER) + "\n"
    forecasts, weights = list(forecasts), _build_member_weights()
    times_by_key: dict[Hashable, list[str]] = {}

    def format_times(forecast: Forecast) -> list[str]:
        """Return the start of the origin, and of each lead."""
        key = forecast.frequency, forecast.origin, forecast.horizon, forecast.station.time_zone
        if key not in times_by_key:
            starts = forecast.to_starts(np.r_[forecast.origin, forecast.periods])
            times_by_key[key] = list(map(_format_efi_time, starts))
        return times_by_key[key]

    reference = max((format_times(forecast)[0] for forecast in forecasts), default="")
    for forecast in forecasts:
        lowest, highest = forecast.parameter.possible_range
        # A sensor may drift under zero, but a concentration that is never forecast there should not.
        floor = max(lowest, 0) if forecast.quantiles.min() >= 0 and lowest > -np.inf else lowest
        members = (forecast.quantiles @ weights).clip(floor, highest)
        head = _format_cells(EFI_PROJECT_ID, forecast.produced_by.replace(" ", "_"))
        tail = _format_cells(reference, EFI_DURATIONS[forecast.frequency], forecast.station.code, "ensemble")
        template = _build_member_template(forecast.parameter.code, forecast.statistic)
        yield "".join(
            (template % tuple(values)).replace(_ROW_START, f"{head},{start},{tail}")
            for start, values in zip(format_times(forecast)[1:], members.tolist(), strict=True)
            if start > reference
        )


@lru_cache(256)
def _build_member_template(parameter: str, statistic: str) -> str:
    """Return one period's rows, with _ROW_START for the cells that they share and `%` for each value."""
    variable = EFI_VARIABLES.get(parameter, parameter) + ("" if statistic == MEAN else f"_{statistic}")
    cell = _format_cells(variable).replace("%", "%%")
    return "".join(f"{_ROW_START},{member},{cell},%.6g\n" for member in range(1, EFI_MEMBER_COUNT + 1))


def _format_cells(*cells: str) -> str:
    return next(generate_csv_chunks(cells, ())).removesuffix("\n")
