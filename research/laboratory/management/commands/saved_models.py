from argparse import ArgumentParser
from typing import Any

from core.common.exceptions import DomainError
from forecasting import planning
from forecasting.calculation import run_forecast_task
from forecasting.export import HEADER, iter_forecast_rows
from forecasting.messages import format_notes
from forecasting.services import save_forecasts, withdraw_forecasts
from research.laboratory import saved_models
from research.laboratory.management.base import LaboratoryCommand
from stations.selectors import find_station


class Command(LaboratoryCommand):
    help = "List the saved models as CSV, or use one without retraining."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--station", metavar="CODE", help="list only this station's")
        parser.add_argument("--horizon", type=int, metavar="N", help="with --forecast")
        action = parser.add_mutually_exclusive_group()
        for flag, help_text in (
            (
                "--forecast",
                "forecast from the latest data, and print it; a trial unless the model is issuing",
            ),
            ("--one-step", "print its values one period ahead over the whole record"),
            ("--issue", "make it the station's issuing model, and forecast"),
            ("--stop-issuing", "hand the station back to auto, and forecast"),
            ("--delete", "delete it"),
        ):
            action.add_argument(flag, type=int, metavar="ID", help=help_text)

    def handle(self, *args: Any, station: str | None, horizon: int | None, **options: Any) -> None:
        if (pk := options["forecast"]) is not None:
            self.run_forecast(saved_models.build_forecast_request(saved_models.find_model(pk), horizon))
        elif (pk := options["one_step"]) is not None:
            self.print_table(
                saved_models.ONE_STEP_HEADER, saved_models.build_one_step_rows(saved_models.find_model(pk))
            )
        elif (pk := options["issue"]) is not None or (pk := options["stop_issuing"]) is not None:
            self.run_forecast(
                saved_models.set_issuing(saved_models.find_model(pk), options["issue"] is not None)
            )
        elif (pk := options["delete"]) is not None:
            saved_models.delete_model(saved_models.find_model(pk))
        else:
            models = saved_models.get_saved_models()
            self.print_table(
                *saved_models.build_model_table(
                    models.filter(station=find_station(station)) if station else models
                )
            )

    def run_forecast(self, request: planning.ForecastRequest) -> None:
        tasks, refusals = planning.plan_tasks(planning.validate_forecast_request(request))
        if refusals:
            raise DomainError(*refusals.values())
        result = run_forecast_task(tasks[0])
        if result.refusals:
            withdraw_forecasts(tasks[0], result.refusals)
            raise DomainError(*result.refusals.values())
        save_forecasts(tasks[0], result.forecasts)
        forecast = result.forecasts[0][0]
        self.print_table(HEADER, iter_forecast_rows([forecast]))
        for text in format_notes(forecast):
            self.write_stderr(text)
