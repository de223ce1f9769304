from argparse import ArgumentParser
from datetime import MAXYEAR
from typing import Any

from assessment.export.compliance import COMPLIANCE_COLUMNS, build_compliance_rows
from core.common.commands import BaseCommand
from core.common.exceptions import DomainError
from core.common.export import generate_csv_chunks
from measurements.models import Layer
from standards.compliance import assess_stations
from standards.selectors import StandardSet
from stations.models import Station
from stations.selectors import find_basin, find_station, get_station_rows

MIN_YEAR = 1800


class Command(BaseCommand):
    help = "Print as CSV whether each station met each criterion of its standard in a year."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--year", type=int, required=True)
        parser.add_argument("--station", action="append", default=[], metavar="CODE")
        parser.add_argument("--basin", metavar="NAME")
        parser.add_argument("--layer", choices=Layer.values, default=Layer.SURFACE.value)
        parser.add_argument("--standard", default="", metavar="CODE", help="in place of each station's own")

    def handle(self, *args: Any, year: int, station: list[str], basin: str | None, **options: Any) -> None:
        if not MIN_YEAR <= year < MAXYEAR:
            raise DomainError(f"--year must be from {MIN_YEAR} to {MAXYEAR - 1}, not {year}.")
        queryset = Station.objects.all()
        if station:
            queryset = queryset.filter(pk__in=[find_station(code).pk for code in station])
        if basin:
            queryset = queryset.filter(basin=find_basin(basin))
        stations, standards = get_station_rows(queryset), StandardSet(options["standard"])
        report = assess_stations(stations, standards, options["layer"], year)
        for chunk in generate_csv_chunks(list(COMPLIANCE_COLUMNS), build_compliance_rows(report, year)):
            self.stdout.write(chunk, ending="")
        if codes := [entry.station.code for entry in report if not entry.standard]:
            self.write_stderr(f"Not assessed, as no assigned standard suits their water: {', '.join(codes)}")
        if any(
            lineage.is_fallback and lineage.editions for lineage in standards.get_lineages(stations).values()
        ):
            self.write_stderr("No default standard has been chosen, so stations without one use tr-2012.")
