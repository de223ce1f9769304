"""Accuracy and CPU time of the engine and its peers, on any networks in the long form.

OMP_NUM_THREADS=1 python -m benchmarks.accuracy DIRECTORY... --model auto --model Chronos-2

A directory holds measurements.csv or measurements.csv.gz, and may list its origins in origins.json.
For the tasks on sensors, origins.json lists days under "minimum", "hourly" or "weather".
docs/accuracy.md gives the method.
"""

import argparse
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.accuracy_ablation import PARTS, remove_part
from benchmarks.accuracy_cases import Task, combine_scores, compute_relative_scores, read_tasks
from benchmarks.accuracy_peers import PEERS, Forecaster
from benchmarks.accuracy_sensors import SENSOR_TASKS, read_sensor_tasks
from forecasting.engine.base import Model, Prediction, Refused
from forecasting.engine.models.auto import Auto
from forecasting.engine.models.last_day import LastDayBaseline
from forecasting.engine.models.seasonal_average import NORMAL_QUANTILES, compute_seasonal_moments
from forecasting.engine.panel import Panel
from forecasting.engine.periods import Floats, Frequency, Ints
from forecasting.engine.registry import MODELS, build

TASK_NAMES = ("quarterly", "monthly", "daily", *SENSOR_TASKS)


@dataclass(frozen=True)
class Result:
    scores: Floats  # RMSE and pinball loss over the baseline's, and coverage
    seconds: float

    def __str__(self) -> str:
        return "{:.3f} / {:.3f}  {:4.0%}".format(*self.scores) + f"  {self.seconds:8.2f} s"


def forecast_pooled(model: Model, panel: Panel, columns: Ints, horizon: int) -> Prediction:
    fitted = model.fit(panel, horizon)
    return fitted.predict(panel, columns, np.full(len(columns), panel.end))


def forecast_per_station(model: Model, panel: Panel, columns: Ints, horizon: int) -> Prediction:
    """Each station as if the database held no other."""
    predictions = Prediction.from_nan(len(columns), horizon)
    for case, column in enumerate(columns):
        station_prediction = forecast_pooled(model, panel.select_stations([column]), np.array([0]), horizon)
        predictions.mean[case], predictions.quantiles[case] = (
            station_prediction.mean[0],
            station_prediction.quantiles[0],
        )
    return predictions


def forecast_reference(panel: Panel, columns: Ints, horizon: int) -> Prediction:
    """What every error is divided by: the last day repeated, or else the seasonal mean."""
    if panel.frequency is Frequency.HOURLY:
        return LastDayBaseline(horizon).predict(panel, columns, np.full(len(columns), panel.end))
    mean, deviation = compute_seasonal_moments(panel, columns, np.full(len(columns), panel.end), horizon)
    quantiles = mean[..., None] + deviation[..., None] * NORMAL_QUANTILES
    return Prediction(mean.clip(*panel.bounds), quantiles.clip(*panel.bounds))


def forecast_task(forecaster: Forecaster, task: Task) -> Prediction:
    """The forecaster starts afresh at every origin, and is given nothing from after it."""
    horizon = task.observed.shape[1]
    predictions = Prediction.from_nan(len(task.columns), horizon)
    for origin in np.unique(task.origins):
        cases = task.origins == origin
        part = forecaster(task.panel.truncate_after(origin), task.columns[cases], horizon)
        predictions.mean[cases], predictions.quantiles[cases] = part.mean, part.quantiles
    return predictions


def measure_task(forecaster: Forecaster, task: Task) -> Result:
    start = time.process_time()
    predictions = forecast_task(forecaster, task)
    seconds = time.process_time() - start
    baseline = forecast_task(forecast_reference, task)
    return Result(
        compute_relative_scores(task.compute_errors(predictions), task.compute_errors(baseline)), seconds
    )


def report_forecaster(name: str, forecaster: Forecaster, tasks: list[Task]) -> None:
    for task_name in TASK_NAMES:
        results = []
        for task in (task for task in tasks if task.name == task_name):
            try:
                results.append(measure_task(forecaster, task))
            except Refused as refusal:
                print(f"{name:26}{task_name:11}{task.network:22}refused: {refusal}")
            else:
                print(f"{name:26}{task_name:11}{task.network:22}{results[-1]}", flush=True)
        if len(results) > 1:
            total = Result(
                combine_scores(np.array([r.scores for r in results])), sum(r.seconds for r in results)
            )
            print(f"{name:26}{task_name:11}{f'all {len(results)}':22}{total}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("directories", nargs="+", type=Path)
    parser.add_argument("--parameter", default="DO")
    parser.add_argument("--task", choices=TASK_NAMES, action="append")
    parser.add_argument("--model", choices=[*MODELS, *PEERS], action="append", help="default: auto")
    parser.add_argument("--alone", action="store_true", help="also auto on each station by itself")
    parser.add_argument(
        "--ablation", action="store_true", help="also monthly and quarterly auto without each part"
    )
    args = parser.parse_args()

    names = args.model or ["auto"]
    models = {name: build(name) for name in names if name in MODELS}
    inputs = {code for model in (Auto(), *models.values()) for code in model.get_input_codes(args.parameter)}
    tasks = [
        task
        for directory in args.directories
        for task in read_sensor_tasks(directory) or read_tasks(directory, args.parameter, inputs)
        if task.name in (args.task or TASK_NAMES)
    ]
    if not tasks:
        raise SystemExit(f"No station has enough values of {args.parameter} to be scored.")

    print(f"{'':59}RMSE / pinball  80 %  CPU time")
    for name, model in models.items():
        report_forecaster(
            name, partial(forecast_pooled if model.pooled else forecast_per_station, model), tasks
        )
    if args.alone:
        report_forecaster("auto alone", partial(forecast_per_station, Auto()), tasks)
    sampled_tasks = [task for task in tasks if not task.panel.frequency.is_continuous]
    for part in PARTS if args.ablation else ():
        with remove_part(part):
            report_forecaster(f"auto without {part}", partial(forecast_pooled, Auto()), sampled_tasks)
    for name in (name for name in names if name in PEERS):
        report_forecaster(name, PEERS[name](), tasks)


if __name__ == "__main__":
    main()
