"""Tours of TSPLIB problems against the best known, and the sizes that Hopfield-Tank can solve.

python -m benchmarks.tours DIRECTORY_OF_TSP_FILES
"""

import argparse
import time
from pathlib import Path

import numpy as np

from research.fieldwork.engine.projection import compute_euclidean_distances
from research.fieldwork.engine.tour_networks import compute_tour_length, run_hopfield_tank
from research.fieldwork.engine.tours import plan_tour

BEST_KNOWN = {"eil51": 426, "berlin52": 7542, "st70": 675, "kroA100": 21282, "ch150": 6528}


def report_tsplib_excess(directory: Path) -> None:
    print("Per cent over the best known tour, with the default seed and the worst of ten seeds")
    print(f"{'problem':10}{'kohonen':>9}{'elastic':>9}{'default':>9}{'worst':>9}{'CPU s':>9}")
    for name, best in BEST_KNOWN.items():
        coordinates = (directory / f"{name}.tsp").read_text().split("NODE_COORD_SECTION")[1].split("EOF")[0]
        points = np.array(coordinates.split(), dtype=float).reshape(-1, 3)[:, 1:]
        distances = np.floor(compute_euclidean_distances(points) + 0.5)  # TSPLIB rounds each leg
        started = time.process_time()
        tours = [plan_tour(points, distances, seed=seed) for seed in range(10)]
        seconds = (time.process_time() - started) / len(tours)
        lengths = [*tours[0].network_lengths.values(), tours[0].length, max(tour.length for tour in tours)]
        print(f"{name:10}" + "".join(f"{100 * (x / best - 1):9.1f}" for x in lengths) + f"{seconds:9.2f}")


def report_hopfield_excess(problems: int = 20) -> None:
    print(f"\nHopfield-Tank on {problems} random problems of each size, against the default tour")
    print(f"{'stops':10}{'valid':>9}{'% over':>9}")
    rng = np.random.default_rng(0)
    for stops in (5, 10, 15, 20, 30, 50):
        excess = []
        for points in rng.uniform(-0.5, 0.5, (problems, stops, 2)):
            distances = compute_euclidean_distances(points)
            if (order := run_hopfield_tank(points, rng)) is not None:
                excess.append(compute_tour_length(order, distances) / plan_tour(points, distances).length - 1)
        print(f"{stops:<10}{len(excess):9}{100 * np.mean(excess or np.nan):9.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    report_tsplib_excess(parser.parse_args().directory)
    report_hopfield_excess()
