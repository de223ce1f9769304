"""Forecast requests, and their division into tasks that each need one fit."""

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from datetime import date
from typing import Any, NamedTuple, Self

from django.db.models import F, Q
from django.utils.translation import gettext as _

from core.common.exceptions import DomainError
from forecasting.engine.base import Message, Model, Refused
from forecasting.engine.periods import Frequency
from forecasting.messages import format_message, translate_engine_errors
from forecasting.models import HOURLY, MEAN, IssuingModel
from measurements import series
from measurements.aggregation import detect_frequency, has_daily_record
from measurements.hourly import load_hourly_series
from measurements.models import Layer, Series
from measurements.selectors import DEFAULT_PARAMETER, find_parameter
from measurements.series import SeriesKey
from stations.models import Station
from stations.selectors import make_unknown_station_error
lazy from forecasting.engine.registry import build

DEFAULT_MODEL = "auto"
# A larger network is split into pools, which bounds the cost of one forecast and allows parallel workers.
MAX_POOL_SIZE = 150
UNPOOLED_CHUNK_SIZE = 20


@dataclass(frozen=True, kw_only=True)
class ForecastRequest:
    """What to forecast. The fields are stored as job arguments, and an empty one takes its default."""

    stations: list[str] = field(default_factory=list)  # default: all
    parameter: str = DEFAULT_PARAMETER
    layer: str = Layer.SURFACE.value
    statistic: str = MEAN
    frequency: str = ""  # default: the issuing model's, or else what each station's record supports
    horizon: int | None = None
    model: str = ""  # default: each station's issuing model
    config: dict[str, Any] = field(default_factory=dict)
    saved_model: int | None = None  # forecast with this fit, without training
    publish: bool = False  # make this model and its options the issuing ones

    @classmethod
    def from_series(cls, key: SeriesKey, **settings: Any) -> Self:
        """Build the request for one series. `settings` are the other fields, such as `horizon`."""
        return cls(
            stations=[key.station],
            parameter=key.parameter,
            layer=key.layer,
            statistic=key.statistic,
            **settings,
        )

    @classmethod
    def from_dict(cls, arguments: Mapping[str, Any]) -> Self:
        """Load a job's argument. Keys of a task, which 0.1.0 also stored in a request, are ignored."""
        return cls(**{item.name: arguments[item.name] for item in fields(cls) if item.name in arguments})


@dataclass(frozen=True, kw_only=True)
class ForecastTask(ForecastRequest):
    """A request with every default resolved, for stations that share one fit or one worker."""

    pool: list[str] = field(default_factory=list)  # the stations that train together
    follows_record: bool = False  # `frequency` was detected from the record, not requested


class RecordSummary(NamedTuple):
    frequency: str  # the finest that the record supports now
    has_daily_record: bool  # the series has had daily values at some time


def validate_forecast_request(request: ForecastRequest) -> ForecastRequest:
    """Return `request` with the canonical parameter code. Raise `DomainError` for an invalid field."""
    existing_codes = set(Station.objects.values_list("code", flat=True))
    for code in request.stations:
        if code not in existing_codes:
            raise make_unknown_station_error(code)
    with translate_engine_errors():
        model = build(request.model or DEFAULT_MODEL, **request.config)
        if request.frequency == HOURLY and not model.supports_hourly:
            raise Refused("hourly-needs-auto", model=model.name)
    if request.statistic != MEAN and request.frequency not in ("", Frequency.DAILY):
        raise DomainError(_("A minimum or a maximum is forecast only at the daily frequency."))
    if request.frequency == HOURLY and request.publish:
        if request.config or (request.horizon or 0) > Frequency.HOURLY.default_horizon:
            raise DomainError(
                _("The hourly forecast is always published with its default options and horizon.")
            )
        request = replace(request, publish=False, horizon=None)  # the default run is published anyway
    if horizon_error := _get_horizon_error(request.horizon, request.frequency or Frequency.DAILY):
        raise DomainError(horizon_error)
    return replace(request, parameter=find_parameter(request.parameter).code)


def require_forecastable(request: ForecastRequest) -> ForecastRequest:
    """Return the validated `request`, or raise the first refusal if no station's record allows it."""
    request = validate_forecast_request(request)
    tasks, refusals = plan_tasks(request)
    if refusals and not tasks:
        raise DomainError(next(iter(refusals.values())))
    return request


def plan_tasks(
    request: ForecastRequest, as_of: date | None = None
) -> tuple[list[ForecastTask], dict[str, str]]:
    """Return the tasks of `request`, and by station code the reason for each station that has none."""
    records = _summarize_records(request, as_of)
    issuing_models = {} if request.frequency == HOURLY else get_issuing_models(request)
    default_model = IssuingModel()
    groups: dict[str, tuple[ForecastTask, list[str]]] = {}
    resolved: dict[str, tuple[ForecastTask, str]] = {}  # the task and its key in `groups`, by its settings
    refusals, template = {}, replace(request, stations=[])
    for code in dict.fromkeys(request.stations or sorted(Station.objects.values_list("code", flat=True))):
        if code not in records:
            refusals[code] = format_missing_record(request)
            continue
        issuing = issuing_models.get(code, default_model)
        if as_of and issuing.saved_model_id:  # its fit has seen what came after `as_of`
            issuing = default_model
        settings = (issuing.frequency, issuing.horizon, issuing.model, issuing.config, issuing.saved_model_id)
        if (settings_key := repr((settings, records[code].frequency))) not in resolved:
            task = resolve_defaults(template, issuing, records[code].frequency)
            resolved[settings_key] = task, repr(task)
        task, group_key = resolved[settings_key]
        if task.frequency == Frequency.DAILY and not records[code].has_daily_record:
            refusals[code] = _(
                "A daily forecast needs daily values, and this station has only had occasional samples. "
                "Choose monthly or quarterly."
            )
        elif horizon_error := _get_horizon_error(task.horizon, task.frequency):
            refusals[code] = horizon_error
        else:
            groups.setdefault(group_key, (task, []))[1].append(code)
    tasks: list[ForecastTask] = []
    for task, codes in groups.values():
        try:
            tasks += _split_task(replace(task, stations=codes), records)
        except Refused as refusal:  # a stored option that the model no longer accepts
            refusals |= dict.fromkeys(codes, format_message(refusal.note))
    return tasks, refusals


def resolve_defaults(request: ForecastRequest, issuing: IssuingModel, record_frequency: str) -> ForecastTask:
    """Fill the empty fields of `request` from one series' issuing model and record."""
    has_explicit_model = bool(request.model or request.config or request.saved_model)
    if request.frequency == HOURLY:  # the issuing model is that of the days, months or quarters
        issuing = IssuingModel()
    if request.statistic != MEAN:
        record_frequency = Frequency.DAILY.value
    fixed_frequency = request.frequency or (
        "" if has_explicit_model and request.publish else issuing.frequency
    )
    frequency = fixed_frequency or record_frequency
    # An issuing model that is fixed to one frequency leaves the other frequencies to `auto`.
    if not has_explicit_model and issuing.frequency in ("", frequency):
        request = replace(
            request,
            model=issuing.model,
            config=issuing.config,
            saved_model=issuing.saved_model_id,
            horizon=request.horizon or issuing.horizon,
        )
    default_horizon = Frequency(frequency).default_horizon
    horizon = request.horizon or default_horizon
    return replace(
        ForecastTask(**vars(request)),
        frequency=frequency,
        follows_record=not fixed_frequency,
        horizon=max(horizon, default_horizon) if request.publish else horizon,
        model=request.model or DEFAULT_MODEL,
    )


def build_model(task: ForecastRequest) -> Model:
    return build(task.model, **task.config)


def get_model_options(task: ForecastRequest) -> dict[str, Any]:
    """Return every option of the task's model, defaults included, as JSON types with 1 as 1.0."""
    model: Any = build_model(task)
    return json.loads(json.dumps(asdict(model)), parse_int=float)


def get_issuing_models(request: ForecastRequest) -> dict[str, IssuingModel]:
    """Return by station code the stored issuing models of the request's series."""
    rows = IssuingModel.objects.filter(
        parameter__code=request.parameter, layer=request.layer, statistic=request.statistic
    )
    if request.stations:
        rows = rows.filter(station__code__in=request.stations)
    return {row.station_code: row for row in rows.annotate(station_code=F("station__code"))}


def format_missing_record(request: ForecastRequest) -> str:
    """Return the refusal for a station that lacks the kind of record that `request` needs."""
    values = {"parameter": request.parameter}
    if request.frequency == HOURLY:
        return _("An hourly forecast needs a sensor that reads %(parameter)s at least once an hour.") % values
    if request.statistic != MEAN:
        message = _(
            "A daily minimum or maximum needs whole days of sensor readings of %(parameter)s, "
            "or reported daily extremes. This station has neither."
        )
        return message % values
    return format_message(Message("no-values", values))


def _get_horizon_error(horizon: int | None, frequency: str) -> str:
    if horizon is None or 1 <= horizon <= Frequency(frequency).longest_horizon:
        return ""
    if frequency == HOURLY:
        message = _("The horizon of an hourly forecast must be from 1 to %(hours)s hours.")
        return message % {"hours": Frequency.HOURLY.longest_horizon}
    message = _("The horizon must be from 1 to %(daily)s days, %(monthly)s months or %(quarterly)s quarters.")
    return message % {member.value: member.longest_horizon for member in Frequency}


def _summarize_records(request: ForecastRequest, as_of: date | None) -> dict[str, RecordSummary]:
    """Return by station code each record that has the request's statistic, or hours for an hourly one."""
    if request.frequency == HOURLY:
        return dict.fromkeys(_get_hourly_stations(request, as_of), RecordSummary(Frequency.DAILY.value, True))
    if as_of is None:
        stored = Q(parameter__code=request.parameter)
        if request.statistic != MEAN:
            reported_code = request.parameter + series.REPORTED_SUFFIXES[request.statistic]
            stored = stored & Q(last_sensor_day__isnull=False) | Q(parameter__code=reported_code)
        # Of a station's readings and its reported extremes, the series that ends later decides.
        rows = Series.objects.filter(stored, layer=request.layer).order_by("last_day", "parameter")
        summaries = rows.values_list("station__code", "frequency", "has_daily_record")
        return {code: RecordSummary(frequency, is_daily) for code, frequency, is_daily in summaries}
    records = series.load_network_series([request.parameter], None, request.layer, as_of, request.statistic)
    return {
        code: RecordSummary(detect_frequency(record.days), has_daily_record(record.days))
        for code, record in records.get(request.parameter, {}).items()
    }


def _get_hourly_stations(request: ForecastRequest, as_of: date | None) -> list[str]:
    if as_of is None:
        rows = Series.objects.filter(parameter__code=request.parameter, layer=request.layer, has_hours=True)
        if request.stations:
            rows = rows.filter(station__code__in=request.stations)
        return list(rows.values_list("station__code", flat=True))
    records = load_hourly_series([request.parameter], request.stations or None, request.layer, as_of)
    return [code for code, record in records.get(request.parameter, {}).items() if record.is_hourly]


def _split_task(task: ForecastTask, records: Mapping[str, RecordSummary]) -> Iterator[ForecastTask]:
    """Pools depend only on the network, so a station's forecast is independent of `task.stations`."""
    if task.frequency == HOURLY or not build_model(task).pooled:  # hours are fitted for each station alone
        yield from (
            replace(task, stations=codes) for codes in _split_evenly(task.stations, UNPOOLED_CHUNK_SIZE)
        )
        return
    basins = dict(Station.objects.values_list("code", "basin__name"))
    network = sorted(records, key=lambda code: (basins.get(code) or "", code))
    groups = [network]
    if task.frequency == Frequency.DAILY:  # grab samples would fill a daily panel with missing values
        groups = [
            [code for code in network if (records[code].frequency == Frequency.DAILY) == is_daily]
            for is_daily in (True, False)
        ]
    requested = set(task.stations)
    for pool in (pool for group in groups for pool in _split_evenly(group, MAX_POOL_SIZE)):
        if codes := [code for code in pool if code in requested]:
            yield replace(task, stations=codes, pool=pool)


def _split_evenly(codes: list[str], max_size: int) -> list[list[str]]:
    chunk_count = math.ceil(len(codes) / max_size)
    return [
        codes[len(codes) * index // chunk_count : len(codes) * (index + 1) // chunk_count]
        for index in range(chunk_count)
    ]
