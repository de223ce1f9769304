from argparse import ArgumentParser
from typing import Any

from core.common.commands import BaseCommand
from core.common.export import generate_csv_chunks
from measurements.export import HEADER, export_rows
from measurements.selectors import find_parameter
from stations.selectors import find_station


class Command(BaseCommand):
    help = "Print the measurements as CSV, in the form that import_measurements reads."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--station", action="append", default=[], metavar="CODE")
        parser.add_argument("--parameter", action="append", default=[], metavar="CODE")

    def handle(self, *args: Any, station: list[str], parameter: list[str], **options: Any) -> None:
        stations = [find_station(code) for code in dict.fromkeys(station)]
        for chunk in generate_csv_chunks(
            HEADER, export_rows(stations, [find_parameter(code) for code in parameter])
        ):
            self.stdout.write(chunk, ending="")
