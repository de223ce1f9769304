"""Leave-result-out errors of the surfaces on a geoid, and how often a surface is drawn from pure noise.

python -m benchmarks.surfaces GEOID_CSV    (columns longitude, latitude, egm96_m and with_noise_m)
"""

import argparse
import time
from pathlib import Path

import numpy as np

from forecasting.engine.evaluation.metrics import compute_rmse
from research.fieldwork.engine.surfaces import TRAINING_OPTIONS, fit_surfaces


def report_geoid_errors(path: Path) -> None:
    table = np.genfromtxt(path, delimiter=",", names=True)
    positions = np.column_stack([table["longitude"], table["latitude"]])
    print("Fitted to with_noise_m, leaving result out: RMSE against egm96_m, in cm")
    for algorithm in TRAINING_OPTIONS:
        started = time.process_time()
        fitted = fit_surfaces(positions, table["with_noise_m"], algorithm=algorithm)
        for method, surface in fitted.fits.items():
            error = 100 * compute_rmse(table["egm96_m"], surface.leave_one_out[fitted.site_indices])
            print(f"{algorithm:10}{method:11} size {surface.size}{error:7.2f}")
        print(f"{algorithm:10}both took {time.process_time() - started:.2f} CPU s")


def report_false_positives(trials: int = 100) -> None:
    print(f"\nOf {trials} sets of values with no pattern, those with a surface drawn")
    rng = np.random.default_rng(0)
    for site_count in (6, 10, 20):
        results = [
            fit_surfaces(rng.random((site_count, 2)), rng.normal(size=site_count)) for _ in range(trials)
        ]
        drawn = sum(any(surface.beats_mean for surface in result.fits.values()) for result in results)
        print(f"{site_count:3} places{drawn:5}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("geoid", type=Path)
    report_geoid_errors(parser.parse_args().geoid)
    report_false_positives()
