"""The reservoir study on a station's record, as the table of R, RMSE and efficiency."""

from dataclasses import asdict, dataclass, replace
from typing import Any, cast

from django.utils import timezone
from django.utils.translation import gettext as _

from core.accounts.models import User
from core.common import charts
from core.common.exceptions import DomainError
from core.jobs.models import Job
from forecasting.engine.base import SUBSETS, Progress
from forecasting.engine.evaluation import metrics
from forecasting.engine.evaluation.reservoir import LONGEST_DELAY, Estimate, Study, run_reservoir_study
from forecasting.engine.periods import Frequency
from forecasting.messages import translate_engine_errors
from forecasting.selectors import load_panel
from measurements.models import Layer
from measurements.selectors import find_parameter
from research.laboratory.models import ReservoirStudy
from research.laboratory.types import ReservoirReport, ReservoirRow, to_json_number
from stations.selectors import find_station
lazy from research.laboratory.job_handlers import run_reservoir_job

ROLES = ("release", "inflow", "storage")
METRIC_FUNCTIONS = {
    "r": metrics.compute_correlation,
    "rmse": metrics.compute_rmse,
    "nse": metrics.compute_nash_sutcliffe,
}
RESERVOIR_METRICS = tuple(f"{subset}_{metric}" for subset in SUBSETS for metric in METRIC_FUNCTIONS)
MAX_CHART_DAYS = 730


@dataclass(frozen=True)
class ReservoirRequest:
    """A station, and the codes of its parameters. The fields are the job's arguments."""

    station: str
    release: str = "Release"
    inflow: str = "Inflow"
    storage: str = "Storage"
    storage_at: str = "end"  # or "start", of the day
    longest_delay: int = LONGEST_DELAY


def validate_reservoir_request(request: ReservoirRequest) -> ReservoirRequest:
    series = find_station(request.station).series.filter(layer=Layer.SURFACE)
    available_codes = set(series.values_list("parameter__code", flat=True))
    codes: dict[str, Any] = {role: find_parameter(getattr(request, role)).code for role in ROLES}
    if len(set(codes.values())) < len(ROLES):
        raise DomainError(_("Release, inflow and storage must be three different parameters."))
    if missing := sorted(set(codes.values()) - available_codes):
        message = _("%(station)s has no usable values of %(parameter)s.")
        raise DomainError(message % {"station": request.station, "parameter": ", ".join(missing)})
    return replace(request, **codes)


def start_reservoir_study(request: ReservoirRequest, user: User | None) -> Job:
    title = _("Reservoir study of %(station)s") % {"station": find_station(request.station)}
    return run_reservoir_job.enqueue(asdict(validate_reservoir_request(request)), title, user=user)


def compute_study(request: ReservoirRequest, progress: Progress) -> ReservoirReport:
    """Run a validated `request`. The best row is selected on the validation subset, not the test subset."""
    inputs = request.inflow, request.storage
    panel = load_panel(find_parameter(request.release), Frequency.DAILY, [request.station], inputs)
    with translate_engine_errors():
        study = run_reservoir_study(
            panel, *inputs, request.longest_delay, request.storage_at == "end", progress
        )
    rows = [_build_row(study, estimate) for estimate in study.estimates]
    best = min(range(1, len(rows)), key=lambda index: cast(float, rows[index]["validation_rmse"]))
    days = Frequency.DAILY.get_first_day(study.periods).astype(str)
    chart_range = slice(-min(MAX_CHART_DAYS, int((study.subset == SUBSETS.index("test")).sum())), None)
    return {
        "rows": rows,
        "best": best,
        "subsets": {
            name: days[study.subset == index][[0, -1]].tolist() for index, name in enumerate(SUBSETS)
        },
        "latest": {
            "days": days[chart_range].tolist(),
            "observed": charts.serialize_values(study.observed[chart_range]),
            "estimated": charts.serialize_values(study.estimates[best].values[chart_range]),
        },
    }


def _build_row(study: Study, estimate: Estimate) -> ReservoirRow:
    values = [
        to_json_number(
            compute_metric(study.observed[study.subset == index], estimate.values[study.subset == index])
        )
        for index in range(len(SUBSETS))
        for compute_metric in METRIC_FUNCTIONS.values()
    ]
    row = {"model": estimate.model, "k": estimate.delay, "rules": estimate.rules}
    return cast(ReservoirRow, row | dict(zip(RESERVOIR_METRICS, values, strict=True)))


def save_reservoir_study(job_id: int, request: ReservoirRequest, report: ReservoirReport) -> ReservoirStudy:
    return ReservoirStudy.objects.create(
        id=job_id,
        station=find_station(request.station),
        request=asdict(request),
        report=report,
        created_at=timezone.now(),
    )
