from argparse import ArgumentParser
from typing import Any

from forecasting.engine.sweep import parse_option_values
from forecasting.messages import translate_engine_errors
from research.laboratory.management.base import LaboratoryCommand
from research.laboratory.sweeps import build_sweep


class Command(LaboratoryCommand):
    help = (
        "Try every combination of the values given, and print the ranked table as CSV. "
        "For example: --inputs VS-2 VS-3 T,pH --delays 1:4 4:4:40 --hidden 10:10:50"
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--station", action="append", default=[], metavar="CODE", help="default: all")
        self.add_series_arguments(parser)
        self.add_model_arguments(parser, nargs="+")

    def handle(self, *args: Any, station: list[str], **options: Any) -> None:
        with translate_engine_errors():
            values = {
                option.name: parse_option_values(option, " ".join(arguments))
                if option.limits
                else [*map(option.parse, arguments)]
                for option, arguments in self.get_given_options(options).items()
            }
        fields: dict[str, Any] = {
            name: options[name] or "" for name in ("parameter", "layer", "frequency", "family", "name")
        }
        self.run_sweep(build_sweep(stations=station, vary=values, **fields))
