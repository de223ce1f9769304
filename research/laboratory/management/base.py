"""The base of the laboratory's commands: a flag for each model option, and in-process sweeps."""

from argparse import ArgumentParser
from collections.abc import Iterable, Mapping
from typing import Any

from core.common.commands import BaseCommand, show_progress_bar
from core.common.exceptions import DomainError
from core.common.export import Row, generate_csv_chunks
from forecasting.engine.base import Progress, scale_progress
from forecasting.engine.options import Option, get_options
from forecasting.engine.registry import FAMILIES
from forecasting.engine.sweep import DELAYS
from forecasting.models import FREQUENCIES
from measurements.models import Layer
from measurements.selectors import DEFAULT_PARAMETER
from research.laboratory import sweep_results, sweeps
from research.laboratory.models import Sweep, Trial
from research.laboratory.training import DEFAULT_FAMILY

OPTIONS = {DELAYS: Option(DELAYS, "")} | {
    name: option for kind in reversed(FAMILIES.values()) for name, option in get_options(kind).items()
}


class LaboratoryCommand(BaseCommand):
    def add_series_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--parameter", default=DEFAULT_PARAMETER, metavar="CODE")
        parser.add_argument("--layer", choices=Layer.values, default=Layer.SURFACE.value)

    def add_model_arguments(self, parser: ArgumentParser, nargs: str | None) -> None:
        parser.add_argument(
            "--frequency", choices=list(FREQUENCIES), help="default: what the record supports"
        )
        parser.add_argument("--family", choices=list(FAMILIES), default=DEFAULT_FAMILY)
        parser.add_argument("--name", default="")
        group = parser.add_argument_group("options of the model")
        for name, option in OPTIONS.items():
            group.add_argument(
                f"--{name.replace('_', '-')}", nargs=nargs, metavar="VALUE", help=_format_option_help(option)
            )

    def get_given_options(self, arguments: Mapping[str, Any]) -> dict[Option, Any]:
        return {option: arguments[name] for name, option in OPTIONS.items() if arguments[name] is not None}

    def print_table(self, header: Row, rows: Iterable[Row]) -> None:
        for chunk in generate_csv_chunks(header, rows):
            self.stdout.write(chunk, ending="")

    def run_sweep(self, sweep: Sweep) -> None:
        """Run `sweep` in this process. Completed chunks stay stored if the command is interrupted."""
        sweep.save()
        chunks = list(sweeps.split_sweep(sweep))
        with show_progress_bar(sweep.name) as advance:
            total_progress: Progress = lambda step: advance(step.fraction)  # noqa: E731
            for index, chunk in enumerate(chunks):
                chunk_progress = scale_progress(
                    total_progress, index / len(chunks), (index + 1) / len(chunks)
                )
                Trial.objects.bulk_create(sweeps.run_chunk(sweep, chunk, chunk_progress))
        self.print_table(*sweep_results.build_sweep_table(sweep))
        summaries = [
            sweep_results.SweepSummary.from_results(sweep_results.load_results(sweep, stage))
            for stage in sweep.stage_numbers
        ]
        for stage, summary in enumerate(summaries, 1):
            self.write_stderr(f"Sweep {sweep.pk}, stage {stage}: {summary.format_sentence()}")
        if not any(summary.fitted_count for summary in summaries):
            raise DomainError("The records support none of these configurations.")


def _format_option_help(option: Option) -> str:
    families = [family for family, model_class in FAMILIES.items() if option.name in get_options(model_class)]
    if option.name == "inputs":
        accepted_values = "codes with commas, STATION:PARAMETER, season, VS-1, VS-2, VS-3 or none"
    elif option.limits:
        accepted_values = "{:g} to {:g}".format(*option.limits)
    elif isinstance(option.default, bool):
        accepted_values = "true or false"
    else:
        accepted_values = ", ".join(option.choices) or "as in 1:4 or 4:4:40"
    return (
        f"{accepted_values} ({', '.join(families)})" if 0 < len(families) < len(FAMILIES) else accepted_values
    )
