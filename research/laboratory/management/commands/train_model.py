from argparse import ArgumentParser
from typing import Any

from core.common.commands import show_progress_bar
from forecasting.engine.periods import Frequency
from forecasting.messages import format_message, format_skill_assessment
from research.laboratory import saved_models as reuse
from research.laboratory.management.base import LaboratoryCommand
from research.laboratory.training import TrainingRequest, train_model, validate_training_request


class Command(LaboratoryCommand):
    help = "Train a model at one station, save it, and print its figures as CSV."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--station", required=True, metavar="CODE")
        parser.add_argument(
            "--dry-run", action="store_true", help="print rows against weights, and train nothing"
        )
        self.add_series_arguments(parser)
        self.add_model_arguments(parser, nargs=None)

    def handle(self, *args: Any, dry_run: bool, **options: Any) -> None:
        config = {option.name: option.parse(text) for option, text in self.get_given_options(options).items()}
        fields = {
            name: options[name] or ""
            for name in ("station", "parameter", "layer", "frequency", "family", "name")
        }
        request = validate_training_request(TrainingRequest.from_fields(config=config, **fields))
        if dry_run:
            plan = request.plan_training()
            self.print_table([*plan.rows, "weights"], [[*plan.rows.values(), plan.weights]])
            for note in plan.notes:
                self.write_stderr(format_message(note))
            return
        with show_progress_bar("Training") as advance:
            model = train_model(request, lambda step: advance(step.fraction)).save()
        self.print_table(*reuse.build_model_table([model]))
        if verdict := reuse.get_skill_assessment(model):
            self.write_stderr(format_skill_assessment(verdict, Frequency(model.frequency).default_horizon))
        for check in reuse.build_checklist_rows(model):
            self.write_stderr(
                f"{check.outcome}: {check.statistic} = {check.value} ({check.threshold}). {check.comment}"
            )
        for text in reuse.format_notes(model):
            self.write_stderr(text)
