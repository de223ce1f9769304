"""A simulated national network, as files in the product's own long form."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from measurements.parsing.reference.catalogue import CATALOGUE
from measurements.parsing.text import split_entries
from waterquality.demo.simulation import POINTS, simulate_measurements

TYPICAL_VALUES = {
    code: float(value)
    for entry in split_entries("""
        DO 8 | T 14 | pH 7.8 | BOD5 3 | COD 20 | Col 12 | SS 25 | TDS 400 | Turb 12 | EC 600 | NH4-N 0.3
        NO2-N 0.02 | NO3-N 2 | TKN 1 | TP 0.1 | Q 15 | Ca 60 | Mg 15 | Na 30 | K 4 | Cl 40 | SO4 50 | Fe 150
        Mn 40 | Zn 30 | Cu 6 | Pb 3 | Ni 5 | F-Coli 200 | T-Coli 2000
    """)
    for code, value in [entry.split()]
}
UNITS = {spec.code: spec.unit for spec in CATALOGUE}
LAST_YEAR, YEARS, SENSOR_YEARS = 2025, 30, 5
STATIONS_PER_BASIN = 40


def write_network(directory: Path, stations: int, sensors: int) -> None:
    """`stations.csv`, `samples.csv`, `sensors.csv`, and `month.csv` with the month that follows."""
    random = np.random.default_rng(9)
    write_sensor_readings(directory, random, write_samples(directory, random, stations, sensors))


def write_samples(directory: Path, random: np.random.Generator, stations: int, sensors: int) -> list[str]:
    """Write all files but `sensors.csv`, and return the sensors' codes."""
    codes = [f"N{number:04}" for number in range(stations)] + [f"L{number:02}" for number in range(sensors)]
    basin = np.arange(len(codes)) // STATIONS_PER_BASIN
    station_columns = {
        "code": codes,
        "name": [f"Station {code}" for code in codes],
        "latitude": 37 + basin % 5 + random.uniform(0, 0.9, len(codes)).round(4),
        "longitude": 28 + 3 * (basin // 5) + random.uniform(0, 2.5, len(codes)).round(4),
        "water_body_type": "river",
        "basin": [f"Basin {number}" for number in basin],
        "water_body": [f"River {number // 10}" for number in range(len(codes))],
        "order": np.arange(len(codes)) % 10,
    }
    pd.DataFrame(station_columns).to_csv(directory / "stations.csv", index=False)

    months = pd.date_range(f"{LAST_YEAR - YEARS + 1}-01", periods=12 * YEARS + 1, freq="MS")
    for code in codes[:stations]:
        days = months + pd.to_timedelta(random.integers(0, 27, len(months)), "D")
        values = _simulate_values(
            random,
            code,
            days,
            days.strftime("%Y-%m-%d"),
            list(TYPICAL_VALUES),
            autocorrelation=0.5,
            anomaly_deviation=0.3,
        )
        is_new = values["date"] > f"{LAST_YEAR + 1}"
        _append_csv(values[~is_new], directory / "samples.csv")
        _append_csv(values[is_new], directory / "month.csv")
    return codes[stations:]


def write_sensor_readings(directory: Path, random: np.random.Generator, codes: list[str]) -> None:
    times = pd.date_range(f"{LAST_YEAR - SENSOR_YEARS + 1}", f"{LAST_YEAR}-12-31 23:45", freq="15min")
    timestamps = times.strftime("%Y-%m-%dT%H:%M")
    for code in codes:
        _append_csv(
            _simulate_values(
                random, code, times, timestamps, ["DO"], autocorrelation=0.998, anomaly_deviation=0.3
            ),
            directory / "sensors.csv",
        )
    # One daily record of three parameters, which the reservoir study needs.
    daily = _simulate_values(
        random,
        codes[-1],
        times[::96],
        timestamps[::96],
        ["Q", "T", "pH"],
        autocorrelation=0.9,
        anomaly_deviation=0.3,
    )
    _append_csv(daily, directory / "sensors.csv")


def write_demo(directory: Path) -> None:
    """The demo's basin in the same files, so that it can be timed on either database."""
    pd.DataFrame(POINTS)[["code", "name", "latitude", "longitude"]].to_csv(
        directory / "stations.csv", index=False
    )
    values = simulate_measurements(4 * (LAST_YEAR + 1 - 1970)).rename(columns={"day": "date"})
    values["unit"] = values["parameter"].map(UNITS)
    is_new = values["date"] > f"{LAST_YEAR + 1}"
    _append_csv(values[~is_new], directory / "samples.csv")
    _append_csv(values[is_new], directory / "month.csv")


def _simulate_values(
    random: np.random.Generator,
    station: str,
    times: pd.DatetimeIndex,
    timestamps: pd.Index,
    parameters: list[str],
    autocorrelation: float,
    anomaly_deviation: float,
) -> pd.DataFrame:
    shape, typical_values = (
        (len(times), len(parameters)),
        np.array([TYPICAL_VALUES[code] for code in parameters]),
    )
    log_scales = np.array([{"pH": 0.1, "DO": 0.45, "T": 0.4}.get(code, 1) for code in parameters])
    anomaly = lfilter(
        [np.sqrt(1 - autocorrelation**2)],
        [1, -autocorrelation],
        random.normal(0, anomaly_deviation, shape),
        axis=0,
    )
    season = np.cos(2 * np.pi * times.dayofyear.to_numpy() / 365.25)[:, None] * random.uniform(
        0.1, 0.5, shape[1]
    )
    values = typical_values * np.exp(log_scales * (anomaly + season + random.normal(0, 0.5, shape[1])))
    limit = np.broadcast_to(typical_values / 3, shape)
    return pd.DataFrame(
        {
            "station": station,
            "date": np.repeat(timestamps, shape[1]),
            "parameter": np.tile(parameters, shape[0]),
            "value": np.maximum(values, limit).round(4).ravel(),
            "unit": np.tile([UNITS[code] for code in parameters], shape[0]),
            "qualifier": np.where(values < limit, "<", "").ravel(),
        }
    )


def _append_csv(values: pd.DataFrame, path: Path) -> None:
    values.to_csv(path, mode="a", header=not path.exists(), index=False)
