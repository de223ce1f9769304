from argparse import ArgumentParser
from operator import itemgetter
from typing import Any

from core.common.commands import show_progress_bar
from forecasting.models import FREQUENCIES
from research.laboratory.management.base import LaboratoryCommand
from research.laboratory.studies.ranking import (
    RANKING_METRICS,
    compute_ranking,
    format_exclusions,
    plan_ranking,
)

HEADER = ("model", *RANKING_METRICS, "verdict")


class Command(LaboratoryCommand):
    help = "Rank every model for a station on the same unseen periods, as CSV with the best first."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--station", required=True, metavar="CODE")
        self.add_series_arguments(parser)
        parser.add_argument(
            "--frequency", choices=list(FREQUENCIES), help="default: what the record supports"
        )
        parser.add_argument("--horizon", type=int, metavar="N", help="default: a year, or 14 days")

    def handle(self, *args: Any, frequency: str | None, **options: Any) -> None:
        series = {name: options[name] for name in ("station", "parameter", "layer", "horizon")}
        with show_progress_bar("Ranking") as advance:
            report = compute_ranking(
                plan_ranking(frequency=frequency or "", **series), lambda step: advance(step.fraction)
            )
        self.write_stderr(
            "Tested on {periods} {frequency} periods, {first_period} to {last_period}.".format(**report)
        )
        for name, reason in format_exclusions(report).items():
            self.write_stderr(f"{name}: not ranked. {reason}")
        rows = (itemgetter(*HEADER)(row) for row in report["models"])
        self.print_table(HEADER, rows)
