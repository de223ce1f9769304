from argparse import ArgumentParser
from collections.abc import Iterator

from django.utils.translation import gettext as _

from measurements.importing.cli import ImportCommand, add_format_arguments
from measurements.importing.report_types import ImportReport
from measurements.models import BatchKind


class Command(ImportCommand):
    help = "Import forecasts of weather or other inputs: station, issued, date, parameter, value, unit."
    kind = BatchKind.FORECASTS

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        add_format_arguments(parser)

    def format_details(self, report: ImportReport) -> Iterator[str]:
        if new_codes := [parameter["code"] for parameter in report["parameters"] if parameter["new"]]:
            yield _("New parameters: %(codes)s") % {"codes": "; ".join(new_codes)}

    def format_summary(self, counts: dict[str, int]) -> str:
        summary = _(
            "%(new)d new, %(changed)d changed, %(unchanged)d unchanged and %(skipped)d skipped values. "
            "Issue dates: %(issues)d. Stations: %(stations)d."
        )
        return summary % counts
