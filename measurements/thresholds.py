"""The threshold of a page: from the query string, else from the browser's cookie, else the station's."""

from collections.abc import Callable, Collection, Sequence
from datetime import timedelta

from django import forms
from django.conf import settings
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponseBase
from django.utils.translation import gettext as _

from core.common.exceptions import DomainError
from measurements.models import Parameter

# Takes station ids, or None for all stations.
type ThresholdLoader = Callable[[Collection[int] | None], dict[int, float]]

DEFAULT_THRESHOLDS = {"DO": 4.0}  # where a station's standard gives none
_loaders: dict[str, ThresholdLoader] = {}
THRESHOLD_RANGES = {"DO": (0, 100)}
DEFAULT_RANGE = (-1e15, 1e15)
COOKIE_MAX_AGE = timedelta(days=365)
_PENDING_COOKIE = "waterquality.threshold_cookie"  # a key of `request.META`


def register_threshold_loader(parameter: str, loader: ThresholdLoader) -> None:
    _loaders[parameter] = loader


def get_default_thresholds(parameter: str, station_ids: Collection[int] | None = None) -> dict[int, float]:
    """Return by station id, in a constant number of queries. Empty for a parameter with no default."""
    return _loaders[parameter](station_ids) if parameter in _loaders else {}


def resolve_thresholds(series: Sequence[tuple[str, int]], selected: float | None) -> list[float | None]:
    """Return `selected`, or else the default, for each pair of a parameter code and a station id."""
    if selected is not None:
        return [selected] * len(series)
    station_ids = {station for _parameter, station in series}
    defaults = {code: get_default_thresholds(code, station_ids) for code in {pair[0] for pair in series}}
    return [defaults[code].get(station) for code, station in series]


def resolve_threshold(parameter: str, selected: float | None, station_id: int) -> float | None:
    return resolve_thresholds([(parameter, station_id)], selected)[0]


def get_threshold(request: HttpRequest, parameter: Parameter, station_id: int) -> float | None:
    return resolve_threshold(parameter.code, get_selected_threshold(request, parameter), station_id)


def get_selected_threshold(request: HttpRequest, parameter: Parameter) -> float | None:
    """Return the user's threshold, if any. `?threshold=7` is remembered, and `?threshold=` resets it."""
    minimum, maximum = THRESHOLD_RANGES.get(parameter.code, DEFAULT_RANGE)
    field = forms.FloatField(required=False, min_value=minimum, max_value=maximum)
    cookie_name = f"{settings.SESSION_COOKIE_NAME}-threshold-{parameter.pk}"
    is_explicit = "threshold" in request.GET
    try:
        threshold = field.clean(request.GET["threshold"] if is_explicit else request.COOKIES.get(cookie_name))
    except ValidationError as error:
        if is_explicit:
            raise DomainError(f"{_('Threshold')}: {' '.join(error.messages)}") from error
        threshold = None
    if is_explicit:
        request.META[_PENDING_COOKIE] = cookie_name, threshold
    return threshold


def get_threshold_params(request: HttpRequest, parameter: Parameter) -> dict[str, str]:
    """Return the query parameter that gives a linked page the same threshold, even in another browser."""
    threshold = get_selected_threshold(request, parameter)
    return {} if threshold is None else {"threshold": repr(threshold).removesuffix(".0")}


class ThresholdCookieMiddleware:
    """Store the threshold that `get_selected_threshold` read from the query string."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        response = self.get_response(request)
        match request.META.get(_PENDING_COOKIE):
            case name, None:
                response.delete_cookie(name, samesite="Lax")
            case name, threshold:
                response.set_cookie(
                    name,
                    repr(threshold),
                    max_age=COOKIE_MAX_AGE,
                    secure=settings.SESSION_COOKIE_SECURE,
                    httponly=True,
                    samesite="Lax",
                )
        return response
