from argparse import ArgumentParser
from typing import Any

from research.laboratory.management.base import LaboratoryCommand
from research.laboratory.sweeps import build_thesis_study


class Command(LaboratoryCommand):
    help = "Run the thesis's study: 150 fits at the station with the most data, then 22 at each. Prints CSV."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--station",
            action="append",
            default=[],
            metavar="CODE",
            help="default: the eight with the most data",
        )
        self.add_series_arguments(parser)

    def handle(self, *args: Any, station: list[str], parameter: str, layer: str, **options: Any) -> None:
        self.run_sweep(build_thesis_study(stations=station, parameter=parameter, layer=layer))
