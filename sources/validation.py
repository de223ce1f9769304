"""The settings that each kind of source takes, and their checks, for both the form and the API."""

from collections.abc import Iterator
from urllib.parse import urlsplit

from django.core.exceptions import ValidationError
from django.utils import timezone
from django.utils.translation import gettext as _

from core.common import outbound
from core.common.exceptions import DomainError
from sources.connectors.directory import resolve_directory
from sources.exceptions import SourceError
from sources.models import Source, SourceKind

FIELDS_BY_KIND: dict[str, tuple[str, ...]] = {
    SourceKind.URL: ("url", "station", "station_from", "username", "secret"),
    SourceKind.FOLDER: ("directory", "pattern", "station", "station_from"),
    SourceKind.USGS: ("site", "collection", "station", "start_date", "overlap_hours", "secret", "url"),
    SourceKind.SENSORTHINGS: (
        "url",
        "datastreams",
        "station",
        "start_date",
        "overlap_hours",
        "username",
        "secret",
    ),
    SourceKind.OPEN_METEO: ("terms_accepted", "start_date", "secret", "url"),
}
SETTING_NAMES = tuple(dict.fromkeys(name for names in FIELDS_BY_KIND.values() for name in names))
REQUIRED_FIELDS: dict[str, str] = {
    SourceKind.URL: "url",
    SourceKind.USGS: "site",
    SourceKind.SENSORTHINGS: "url",
    SourceKind.OPEN_METEO: "terms_accepted",
}
# USGS allows 50 requests an hour without a key, and weather models run a few times a day.
DEFAULT_INTERVAL_MINUTES: dict[str, int] = dict.fromkeys(SourceKind, 15) | {
    SourceKind.USGS: 60,
    SourceKind.OPEN_METEO: 360,
}


def clean_source(source: Source) -> None:
    """Fill in the defaults of the unsaved `source`, and raise `ValidationError` with errors by field."""
    if stored := Source.objects.filter(pk=source.pk).first():
        if source.url == stored.redacted_url:
            source.url = stored.url
        if source.secret == stored.secret and not _has_same_origin(stored.url, source.url):
            source.secret = ""  # it was entered for another host
    if errors := dict(_find_errors(source)):
        raise ValidationError(errors)
    source.interval_minutes = source.interval_minutes or DEFAULT_INTERVAL_MINUTES[source.kind]
    source.name = " ".join((source.name or _build_default_name(source)).split())[:200]


def _has_same_origin(url: str, other_url: str) -> bool:
    try:
        return url == other_url or outbound.may_share_credentials(url, other_url)
    except outbound.OutboundError:
        return False


def _find_errors(source: Source) -> Iterator[tuple[str, str]]:
    if (name := REQUIRED_FIELDS.get(source.kind)) and not getattr(source, name):
        yield name, _("This field is required.")
    try:
        if source.kind == SourceKind.FOLDER and not resolve_directory(source.directory).is_dir():
            raise SourceError("unreadable_path", name=source.directory or ".")
        if source.url:
            outbound.validate_url(source.url)
    except DomainError as error:
        yield "directory" if source.kind == SourceKind.FOLDER else "url", str(error)
    if outbound.REDACTED in source.url:
        yield "url", _("The hidden parts of the URL are not kept when it changes. Enter it in full.")
    if not source.username and not (source.secret.isascii() and source.secret.isprintable()):
        yield "secret", _("A key has only ASCII characters, on one line.")
    if source.start_date and source.start_date > timezone.localdate():
        yield "start_date", _("The first day cannot be in the future.")
    if source.station and source.station_from:
        yield "station_from", _("Give either a station code or where to take it from.")


def _build_default_name(source: Source) -> str:
    if source.kind == SourceKind.USGS:
        return f"USGS {source.site}"
    if source.kind in (SourceKind.URL, SourceKind.SENSORTHINGS):
        parts = urlsplit(source.url)
        file_name = parts.path.rpartition("/")[2] if source.kind == SourceKind.URL else source.datastreams
        return f"{parts.hostname} {file_name}"
    return source.directory or source.get_kind_display()
