from argparse import ArgumentParser, ArgumentTypeError
from datetime import date
from typing import Any

from core.common.commands import BaseCommand, show_progress_bar
from core.common.exceptions import DomainError
from core.common.export import generate_csv_chunks
from forecasting.calculation import run_forecast_task
from forecasting.engine.base import scale_progress
from forecasting.engine.registry import MODELS
from forecasting.export import HEADER, iter_forecast_rows
from forecasting.messages import format_notes, format_verdict
from forecasting.models import FORECAST_FREQUENCIES, MEAN, STATISTICS
from forecasting.planning import ForecastRequest, plan_tasks, validate_forecast_request
from forecasting.selectors import find_activation
from forecasting.services import save_forecasts, withdraw_forecasts
from measurements.models import Layer
from measurements.selectors import DEFAULT_PARAMETER


def parse_as_of_date(text: str) -> date:
    try:
        day = date.fromisoformat(text)
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not a date such as 2020-12-31") from None
    if not 1900 <= day.year <= date.today().year + 1:
        raise ArgumentTypeError(f"{text} is before 1900 or far in the future")
    return day


class Command(BaseCommand):
    help = "Train, and print forecasts as CSV. They are published or stored as trials, except with --as-of."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--station", action="append", default=[], metavar="CODE", help="default: all")
        parser.add_argument("--parameter", default=DEFAULT_PARAMETER, metavar="CODE")
        parser.add_argument(
            "--frequency",
            choices=list(FORECAST_FREQUENCIES),
            help="default: the issuing model's, or the record's",
        )
        parser.add_argument(
            "--statistic", choices=list(STATISTICS), default=MEAN, help="a minimum or maximum is a day's"
        )
        parser.add_argument("--horizon", type=int, metavar="N", help="default: a year, 14 days or 72 hours")
        parser.add_argument(
            "--as-of", type=parse_as_of_date, metavar="DATE", help="use nothing measured after this day"
        )
        parser.add_argument("--model", metavar="NAME", help=f"one of: {', '.join(MODELS)}")
        parser.add_argument("--activation", metavar="NAME", help="a row of the ActivationFunction table")
        parser.add_argument("--layer", choices=Layer.values, default=Layer.SURFACE.value)
        parser.add_argument(
            "--publish", action="store_true", help="make this model and its options the issuing ones"
        )

    def handle(self, *args: Any, as_of: date | None, activation: str | None, **options: Any) -> None:
        if as_of and options["publish"]:
            raise DomainError("--publish cannot be used with --as-of, which stores nothing.")
        request = ForecastRequest(
            publish=options["publish"],
            stations=options["station"],
            config=find_activation(activation).config if activation else {},
            parameter=options["parameter"],
            layer=options["layer"],
            statistic=options["statistic"],
            frequency=options["frequency"] or "",
            horizon=options["horizon"],
            model=options["model"] or "",
        )
        tasks, refusals = plan_tasks(validate_forecast_request(request), as_of)
        forecasts = []
        with show_progress_bar("Forecasting") as advance:
            for task_index, task in enumerate(tasks):
                progress = scale_progress(
                    lambda event: advance(event.fraction),
                    task_index / len(tasks),
                    (task_index + 1) / len(tasks),
                )
                task_result = run_forecast_task(task, as_of, progress)
                if as_of is None:
                    withdraw_forecasts(task, task_result.refusals)
                    save_forecasts(task, task_result.forecasts)
                forecasts += [forecast for forecast, _fit in task_result.forecasts]
                refusals |= task_result.refusals
        forecasts.sort(key=lambda forecast: forecast.station.code)
        for forecast in forecasts:
            messages = [format_verdict(forecast), *format_notes(forecast)]
            if request.stations or options["verbosity"] > 1:
                self.write_stderr(f"{forecast.station.code}: {' '.join(messages)}")
        if as_of is None and (trial_count := sum(forecast.is_trial for forecast in forecasts)):
            self.write_stderr(
                f"Stored as trials, which are not served: {trial_count}. Add --publish to serve them."
            )
        for code, reason in sorted(refusals.items()):
            self.write_stderr(f"{code}: no forecast. {reason}")
        if not forecasts:
            raise DomainError("No station could be forecast." if refusals else "There are no stations yet.")
        for chunk in generate_csv_chunks(HEADER, iter_forecast_rows(forecasts, request.horizon)):
            self.stdout.write(chunk, ending="")
