"""Why a pull failed. A source stores the code and its details, which are translated for each reader."""

from collections.abc import Mapping

from django.utils.translation import gettext_lazy as _

from core.common import outbound
from core.common.exceptions import DomainError

ERROR_MESSAGES = outbound.ERROR_MESSAGES | {
    "invalid_response": _("The response is not in the format that this service documents. Check the URL."),
    "unterminated_response": _(
        "The response states no length and ends in the middle of a line, so it may have been cut off."
    ),
    "paging_loop": _("The service's links to the next page do not end."),
    "pull_timeout": _("The pull did not finish within its time limit."),
    "pull_too_large": _("The service sent more than %(megabytes)g MB in one pull."),
    "unknown_site": _("USGS has no site %(site)s."),
    "no_datastreams": _("The service has no datastreams."),
    "too_many_datastreams": _("The service has more than %(limit)d datastreams. List the ones to pull."),
    "no_located_stations": _("No station has a position yet."),
    "no_root_directory": _("The operator must set WATERQUALITY_SOURCE_DIRECTORY before a folder is watched."),
    "outside_root_directory": _("The folder must be inside WATERQUALITY_SOURCE_DIRECTORY."),
    "unreadable_path": _("“%(name)s” does not exist, or the server may not read it."),
    "file_too_large": _("“%(name)s” is larger than %(megabytes)g MB. Import it on the Imports page."),
    "unexpected": _("The pull stopped on an unexpected error (%(error)s). The server's log has the details."),
}


class SourceError(DomainError):
    retry_after = None

    def __init__(self, code: str, **details: str | float) -> None:
        super().__init__(code)
        self.code, self.details = code, details

    def __str__(self) -> str:
        return format_error(self.code, self.details)


type PullError = SourceError | outbound.OutboundError


def format_error(code: str, details: Mapping[str, str | float]) -> str:
    return ERROR_MESSAGES[code] % details
