from argparse import ArgumentParser
from dataclasses import fields
from operator import itemgetter
from typing import Any

from core.common.commands import show_progress_bar
from forecasting.engine.evaluation.reservoir import LONGEST_DELAY
from research.laboratory.management.base import LaboratoryCommand
from research.laboratory.studies.reservoir import (
    RESERVOIR_METRICS,
    ROLES,
    ReservoirRequest,
    compute_study,
    validate_reservoir_request,
)

HEADER = ("model", "k", "rules", *RESERVOIR_METRICS)


class Command(LaboratoryCommand):
    help = "Estimate each day's release from inflow and storage at delays 0 to k, and print the table as CSV."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--station", required=True, metavar="CODE")
        for role in ROLES:
            default = getattr(ReservoirRequest, role)
            parser.add_argument(f"--{role}", default=default, metavar="CODE", help=f"default: {default}")
        parser.add_argument(
            "--storage-at", choices=("end", "start"), default="end", help="when in the day storage was read"
        )
        parser.add_argument(
            "--longest-delay", type=int, choices=range(LONGEST_DELAY + 1), default=LONGEST_DELAY
        )

    def handle(self, *args: Any, **options: Any) -> None:
        request = validate_reservoir_request(
            ReservoirRequest(**{field.name: options[field.name] for field in fields(ReservoirRequest)})
        )
        with show_progress_bar("Fitting") as advance:
            report = compute_study(request, lambda step: advance(step.fraction))
        self.write_stderr(
            "These are estimates of the present day, not forecasts: they read inputs at delay 0."
        )
        self.write_stderr(
            "Best on the validation days: {model} with k = {k}.".format(**report["rows"][report["best"]])
        )
        rows = ([_round_cell(cell) for cell in itemgetter(*HEADER)(row)] for row in report["rows"])
        self.print_table(HEADER, rows)


def _round_cell(cell: object) -> object:
    return float(f"{cell:.5g}") if isinstance(cell, float) else cell
