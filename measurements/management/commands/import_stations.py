from collections.abc import Iterator

from django.utils.translation import gettext as _

from measurements.importing.cli import ImportCommand
from measurements.importing.report_types import ImportReport
from measurements.models import BatchKind

MAX_PRINTED_CHANGES = 20


class Command(ImportCommand):
    help = "Add or update stations from a list: code, name, latitude, longitude, water_body_type and more."
    kind = BatchKind.STATIONS

    def format_details(self, report: ImportReport) -> Iterator[str]:
        overwritten = [change for change in report["station_changes"] if change["before"] not in ("", None)]
        for change in overwritten[:MAX_PRINTED_CHANGES]:
            yield _("Changed: %(station)s %(field)s from %(before)s to %(after)s") % change

    def format_summary(self, counts: dict[str, int]) -> str:
        return _("%(new)d new, %(changed)d changed and %(unchanged)d unchanged stations.") % counts
