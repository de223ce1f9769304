"""Building a sweep, and running its trials in chunks that workers process in parallel."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from django.db import transaction
from django.utils.translation import gettext as _

from core.accounts.models import User
from core.common.exceptions import DomainError, NotFound
from core.jobs.models import Job
from forecasting.engine import sweep as engine
from forecasting.engine.base import Progress, Refused, ignore_progress, scale_progress
from forecasting.engine.periods import Frequency
from forecasting.messages import translate_engine_errors
from forecasting.selectors import build_panel
from measurements import series
from measurements.models import Layer, Parameter, Series
from measurements.selectors import DEFAULT_PARAMETER, find_parameter
from measurements.station_inputs import load_model_series
from research.laboratory import labels
from research.laboratory.models import Sweep, Trial
from research.laboratory.training import DEFAULT_FAMILY, resolve_config, resolve_input_codes, validate_name
from research.laboratory.types import SweepStage
from stations.models import Station
from stations.selectors import make_unknown_station_error
lazy from research.laboratory.job_handlers import run_sweep_job

FITS_PER_CHUNK = {"quarterly": 11, "monthly": 6, "daily": 2}
MAX_CANDIDATE_STATIONS = 200  # series loaded to select the stations of the thesis study
DAYS_PER_QUARTER = 91


def build_sweep(
    *,
    vary: Mapping[str, Sequence[Any]],
    stations: Sequence[str] = (),
    parameter: str = DEFAULT_PARAMETER,
    layer: str = Layer.SURFACE.value,
    frequency: str = "",
    family: str = DEFAULT_FAMILY,
    config: Mapping[str, Any] | None = None,
    name: str = "",
) -> Sweep:
    """Return a validated, unsaved sweep. Defaults: all stations, at their finest common frequency."""
    target = find_parameter(parameter)
    frequencies = _get_supported_frequencies(target, layer)
    stations = _validate_station_codes(stations) or sorted(frequencies)
    with translate_engine_errors():
        engine.Grid(family, vary).check_size(len(stations))
    fixed_options = {option: values[0] for option, values in vary.items() if len(values) == 1}
    varied = {
        option: _remove_duplicates(
            [resolve_input_codes(value) for value in values] if option == "inputs" else values
        )
        for option, values in vary.items()
        if option not in fixed_options
    }
    grid = engine.Grid(family, varied, resolve_config(config or {}) | resolve_config(fixed_options))
    with translate_engine_errors():
        grid.check_models()
    coarsest = max(
        (frequencies[code] for code in stations if code in frequencies), key=list(Frequency).index, default=""
    )
    name = validate_name(name) or _("Sweep: %(family)s") % {"family": labels.get_family_label(family)}
    return _build_staged_sweep(
        name, target, layer, frequency or coarsest or Frequency.QUARTERLY, [(grid, stations)]
    )


def build_thesis_study(
    *, stations: Sequence[str] = (), parameter: str = DEFAULT_PARAMETER, layer: str = Layer.SURFACE.value
) -> Sweep:
    """The thesis's study, on quarterly means. By default at the eight stations with the most of them."""
    target = find_parameter(parameter)
    _get_supported_frequencies(target, layer)
    codes = _sort_by_quarter_count(target, layer, _validate_station_codes(stations))
    codes = codes if stations else codes[: engine.THESIS_STATIONS]
    with translate_engine_errors():
        engine.THESIS_REFINEMENT.check_size(len(codes))
    stages = [(engine.THESIS_SEARCH, codes[:1]), (engine.THESIS_REFINEMENT, codes)]
    return _build_staged_sweep(_("The thesis's study"), target, layer, Frequency.QUARTERLY, stages)


def _build_staged_sweep(
    name: str, parameter: Parameter, layer: str, frequency: str, stages: list[tuple[engine.Grid, list[str]]]
) -> Sweep:
    stored_stages: list[SweepStage] = [
        {
            "stations": codes,
            "family": grid.family,
            "config": dict(grid.config),
            "vary": [(option, list(values)) for option, values in grid.vary.items()],
        }
        for grid, codes in stages
    ]
    fits = sum(len(grid) * len(codes) for grid, codes in stages)
    return Sweep(
        name=name, parameter=parameter, layer=layer, frequency=str(frequency), stages=stored_stages, fits=fits
    )


def _remove_duplicates(values: Sequence[Any]) -> list[Any]:
    return list({repr(value): value for value in values}.values())


def _validate_station_codes(codes: Sequence[str]) -> list[str]:
    existing_codes = set(Station.objects.values_list("code", flat=True))
    for code in codes:
        if code not in existing_codes:
            raise make_unknown_station_error(code)
    return list(dict.fromkeys(codes))


def _get_supported_frequencies(parameter: Parameter, layer: str) -> dict[str, Any]:
    rows = Series.objects.filter(parameter=parameter, layer=layer).values_list("station__code", "frequency")
    if not (frequencies := dict(rows)):
        raise DomainError(_("There are no usable values of %(parameter)s.") % {"parameter": parameter.code})
    return frequencies


def _sort_by_quarter_count(parameter: Parameter, layer: str, codes: list[str]) -> list[str]:
    """Sort by descending count of observed quarters. A value count would favour short sensor series."""
    if not codes:
        candidates = Series.objects.filter(parameter=parameter, layer=layer)
        max_quarter_counts = {
            code: min(count, (last - first).days / DAYS_PER_QUARTER + 2)
            for code, count, first, last in candidates.values_list(
                "station__code", "count", "first_day", "last_day"
            )
        }
        codes = sorted(max_quarter_counts, key=lambda code: (-max_quarter_counts[code], code))[
            :MAX_CANDIDATE_STATIONS
        ]
    counts = {
        code: (len(np.unique(Frequency.QUARTERLY.get_period(record.days["day"]))), len(record.days))
        for code, record in series.load_network_series([parameter.code], codes, layer)
        .get(parameter.code, {})
        .items()
    }
    return sorted(sorted(codes), key=lambda code: counts.get(code, (0, 0)), reverse=True)


@transaction.atomic
def start_sweep(sweep: Sweep, user: User | None) -> Job:
    sweep.user = user
    sweep.save()
    sweep.job = job = run_sweep_job.enqueue({"pk": sweep.pk}, sweep.name, user=user)
    sweep.save(update_fields=["job"])
    return job


def find_sweep(pk: int) -> Sweep:
    if (sweep := Sweep.objects.select_related("parameter", "job").filter(pk=pk).first()) is None:
        raise NotFound(_("There is no sweep %(id)s.") % {"id": pk})
    return sweep


def delete_sweep(sweep: Sweep) -> None:
    if sweep.job and not sweep.job.finished:
        raise DomainError(_("This sweep is still running. Cancel it before you delete it."))
    sweep.delete()


@dataclass(frozen=True)
class SweepChunk:
    """The grid points with indices in `range(first, stop)`, at one station."""

    stage: int
    station: str
    first: int
    stop: int


def split_sweep(sweep: Sweep) -> Iterator[SweepChunk]:
    chunk_size = FITS_PER_CHUNK[sweep.frequency]
    for stage in sweep.stage_numbers:
        point_count = len(sweep.get_grid(stage))
        for station in sweep.get_station_codes(stage):
            yield from (
                SweepChunk(stage, station, first, min(first + chunk_size, point_count))
                for first in range(0, point_count, chunk_size)
            )


def run_chunk(sweep: Sweep, chunk: SweepChunk, progress: Progress = ignore_progress) -> list[Trial]:
    """Return unsaved trials. A trial whose model cannot be fitted has the reason in `notes`."""
    if (station := Station.objects.filter(code=chunk.station).first()) is None:
        return []
    grid, target = sweep.get_grid(chunk.stage), sweep.parameter.code
    models = [grid.build_model(point) for point in grid.list_points()[chunk.first : chunk.stop]]
    inputs = {code for model in models for code in model.get_input_codes(target)}
    records = load_model_series([target, *inputs], [station.code], sweep.layer)
    panel = build_panel(records, sweep.parameter, sweep.frequency) if target in records else None
    trials = []
    for index, model in enumerate(models):
        trial = Trial(sweep=sweep, stage=chunk.stage, station=station, point=chunk.first + index)
        try:
            if panel is None:
                raise Refused("no-values", parameter=target)
            trial_progress = scale_progress(progress, index / len(models), (index + 1) / len(models))
            metrics, notes = engine.try_out(model, panel, trial_progress)
            trial.figures = asdict(metrics)
        except Refused as error:
            notes = (error.note,)
        trial.notes = [[note.code, dict(note.values)] for note in notes]
        trials.append(trial)
    return trials
