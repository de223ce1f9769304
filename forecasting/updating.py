"""Updating served forecasts from their stored fits, with no training and no backtest."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypedDict

from django.db.models import F

from forecasting.engine import refit_rule
from forecasting.engine.issuing import update_forecasts
from forecasting.engine.panel import Panel
from forecasting.engine.periods import Frequency
from forecasting.engine.refit_rule import RecordFingerprint
from forecasting.engine.registry import restore
from forecasting.engine.results import ForecastResult, StationForecast
from forecasting.models import Forecast, PoolFit
from forecasting.planning import ForecastTask
from forecasting.revisions import compute_digest, compute_fit_key
from forecasting.selectors import get_published_forecasts
from forecasting.serialization import serialize_notes, unpack_state
from forecasting.task_data import TaskData, load_task_panel
from measurements.models import Parameter
from measurements.station_inputs import get_upstream_neighbours


class FitBasis(TypedDict):
    """`StationFit.basis`: the fields of the `ForecastResult` that an update needs, and the record it saw."""

    model_share: float
    notes: list[list[Any]]
    fingerprint: Sequence[Any]  # a `RecordFingerprint`


@dataclass(frozen=True)
class ReusableForecast:
    """A served forecast whose pool's fit is stored."""

    forecast: Forecast
    basis: FitBasis
    pool_fit_id: int


@dataclass
class UpdateResult:
    # Unsaved copies of the served forecasts, each with its fit's notes and the engine's new numbers.
    updates: list[tuple[Forecast, StationForecast]] = field(default_factory=list)
    is_pool_due: bool = False  # a refit is scheduled, or a station's past has changed


def build_fit_basis(result: ForecastResult, panel: Panel) -> FitBasis | None:
    """Return None for the baseline alone, whose station must be fitted again with each new value."""
    if not result.model_share:
        return None
    fingerprint = refit_rule.compute_fingerprint(panel, panel.stations.index(result.station))
    return {
        "model_share": result.model_share,
        "notes": serialize_notes(result.fit_notes),
        "fingerprint": fingerprint,
    }


def get_reusable_forecasts(task: ForecastTask) -> dict[str, ReusableForecast]:
    """Return by station code the served forecasts whose stored fit has the settings and pool of `task`."""
    served = get_published_forecasts(task.parameter, task.layer, task.frequency, task.statistic)
    rows = (
        served.filter(
            station__code__in=task.stations,
            fit__pool_fit__key=compute_fit_key(task),
            fit__basis__isnull=False,
        )
        .select_related("station", "parameter")
        .annotate(basis=F("fit__basis"), pool_fit_id=F("fit__pool_fit"))
    )
    return {row.station.code: ReusableForecast(row, row.basis, row.pool_fit_id) for row in rows}


def load_update_panel(task: ForecastTask, parameter: Parameter) -> TaskData | None:
    """Load what a stored fit reads: for a sensor, only the station and its upstream neighbour."""
    if task.frequency == Frequency.DAILY:
        neighbours = get_upstream_neighbours(task.pool)
        stations = {*task.stations, *(neighbours[code] for code in task.stations if code in neighbours)}
        task = replace(task, pool=sorted(stations))
    return load_task_panel(task, parameter, None)


def compute_updates(
    task: ForecastTask, reusable: Mapping[str, ReusableForecast], panel: Panel
) -> UpdateResult:
    """Update those of `reusable` whose fit still serves by `refit_rule`. The other stations need a fit."""
    pool_fits = PoolFit.objects.defer("stations").in_bulk({row.pool_fit_id for row in reusable.values()})
    phase = compute_digest((task.statistic, task.pool or task.stations))
    model_shares: dict[int, dict[str, float]] = defaultdict(dict)  # by the pool fit's id, then by station
    for code, row in reusable.items():
        if code not in panel.stations or (pool_fit := pool_fits.get(row.pool_fit_id)) is None:
            continue
        column, fingerprint = panel.stations.index(code), RecordFingerprint(*row.basis["fingerprint"])
        origin = int(panel.get_observed_periods(column)[-1])
        is_scheduled = refit_rule.is_refit_scheduled(panel.frequency, phase, pool_fit.trained_until, origin)
        if is_scheduled or refit_rule.has_past_changed(fingerprint, panel, column):
            return UpdateResult(is_pool_due=True)
        if not refit_rule.has_record_grown(fingerprint, panel, column):
            model_shares[pool_fit.pk][code] = row.basis["model_share"]
    result, horizon = UpdateResult(), task.horizon or panel.frequency.default_horizon
    for pool_fit_id, shares in model_shares.items():
        fitted = restore(unpack_state(pool_fits[pool_fit_id].state), horizon)
        result.updates += [
            (reusable[item.station].forecast.copy_unsaved(notes=reusable[item.station].basis["notes"]), item)
            for item in update_forecasts(fitted, panel, horizon, shares)
        ]
    return result
