"""A simulated Akarçay basin: the thesis's eight points and 34 parameters, quarterly for 30 years.

Sewage enters above the second point, and a sugar factory's autumn campaign above the third. Their
load decays downstream, and oxygen falls below saturation in step with it. No number here was measured.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from measurements.oxygen import compute_saturation

YEARS = 30
SEED = 2015


@dataclass(frozen=True)
class Point:
    code: str
    name: str
    water_body: str
    latitude: float
    longitude: float
    elevation: float
    sewage: float  # the share of each source's load that arrives here
    sugar: float
    missed: float  # the share of visits that did not happen

    @property
    def kind(self) -> str:
        return "lake" if self.water_body == "Eber Gölü" else "river"


POINTS = (
    Point("AK1", "Araplı Deresi", "Akarçay", 38.815, 30.405, 1040, 0.04, 0, 0.1),
    Point("AK2", "Afyon AAT Sonrası", "Akarçay", 38.765, 30.615, 1005, 1, 0, 0.02),
    Point("AK3", "Şeker Fabrikası Sonrası", "Akarçay", 38.735, 30.700, 1000, 0.8, 1, 0.07),
    Point("AK4", "Bolvadin Köprüsü", "Akarçay", 38.670, 31.040, 972, 0.45, 0.45, 0.06),
    Point("EB1", "Eber Gölü Yalı Mevkii", "Eber Gölü", 38.655, 31.125, 967, 0.32, 0.2, 0.12),
    Point("EB2", "Eber Gölü Ortası Donbay", "Eber Gölü", 38.615, 31.165, 967, 0.2, 0.1, 0.15),
    Point("EB3", "Eber Gölü Kocakandıralık", "Eber Gölü", 38.660, 31.215, 967, 0.14, 0.06, 0.15),
    Point("AK5", "Eber Regülatörü", "Akarçay", 38.612, 31.275, 966, 0.1, 0.04, 0.08),
)

# Clean water's value, what a unit of load adds, the scatter of its logarithm, and the detection limit.
RESPONSES = {
    "BOD5": (1.8, 24, 0.25, 2),
    "COD": (11, 62, 0.22, 10),
    "pV": (2.5, 11, 0.25, 0),
    "Col": (6, 32, 0.3, 5),
    "SS": (16, 45, 0.45, 0),
    "Turb": (7, 24, 0.45, 0),
    "TDS": (290, 520, 0.1, 0),
    "NO2-N": (0.004, 0.09, 0.5, 0.002),
    "NO3-N": (1.2, 2.4, 0.35, 0.1),
    "TKN": (0.3, 9, 0.3, 0.2),
    "T-PO4": (0.06, 3.4, 0.3, 0.05),
    "B": (0.12, 0.5, 0.3, 0.1),
    "Ca": (58, 30, 0.1, 0),
    "Mg": (14, 14, 0.15, 0),
    "Na": (18, 110, 0.15, 0),
    "K": (3, 14, 0.15, 0),
    "Cl": (17, 120, 0.15, 0),
    "SO4": (26, 55, 0.2, 0),
    "CO2": (3, 14, 0.3, 0),
    "M-Al": (185, 140, 0.1, 0),
    "P-Al": (6, 0, 0.7, 5),
    "Fe": (90, 320, 0.5, 50),
    "Mn": (22, 150, 0.5, 20),
    "H2S": (0.004, 0.12, 0.6, 0.02),
    "Phenols": (0.0006, 0.012, 0.6, 0.002),
    "T-Coli": (70, 90_000, 0.9, 0),
    "F-Coli": (6, 9000, 0.9, 0),
    "F-Strp": (8, 3000, 0.9, 0),
}


def simulate_measurements(last_quarter: int) -> pd.DataFrame:
    """Rows of station, parameter, day, value and qualifier, up to that quarter since 1970."""
    random = np.random.default_rng(SEED)
    quarters = np.arange(last_quarter - 4 * YEARS, last_quarter) + 1
    season, age = quarters % 4, np.linspace(0, 1, len(quarters))

    def draw_ar1_noise(autocorrelation: float) -> np.ndarray:
        return lfilter(
            [np.sqrt(1 - autocorrelation**2)], [1, -autocorrelation], random.normal(size=len(quarters))
        )

    def draw_noise(size: float) -> np.ndarray:
        return random.normal(0, size, len(quarters))

    flow = np.array([1.3, 1.6, 0.55, 0.8])[season] * np.exp(0.3 * draw_ar1_noise(0.75))
    temperature = np.array([4.5, 15.5, 22.5, 9.5])[season] + 1.2 * age + draw_noise(1.1)
    # The town grows, until its sewage works is upgraded.
    sewage = (
        (0.7 + 0.9 * age) * (1 - 0.5 / (1 + np.exp(-(age - 0.72) * 25))) * np.exp(0.18 * draw_ar1_noise(0.85))
    )
    sugar = np.array([0.35, 0.03, 0.05, 1.1])[season] * np.exp(0.25 * draw_ar1_noise(0.8))
    months = (quarters * 3 + 1).astype("datetime64[M]")
    days = months + random.integers(2, 24, len(quarters)).astype("timedelta64[D]")

    frames = []
    for number, point in enumerate(POINTS):
        load = (
            (point.sewage * sewage + point.sugar * sugar) / np.sqrt(flow) * np.exp(0.15 * draw_ar1_noise(0.8))
        )
        values = {
            code: (clean + gain * (load**2 if gain > 1000 else load)) * np.exp(draw_noise(spread))
            for code, (clean, gain, spread, _limit) in RESPONSES.items()
        }
        values["T"] = np.maximum(temperature + 1.2 * point.sewage + draw_noise(0.7), 0.3)
        demand = 0.75 * load * 1.035 ** (values["T"] - 15)
        oxygen = compute_saturation(values["T"], elevation=point.elevation) * np.exp(
            -demand + draw_noise(0.05)
        )
        values["DO"] = np.maximum(oxygen + draw_noise(0.35), 0.1)
        values["pH"] = 8.15 - 0.45 * load + (0.25 if point.kind == "lake" else 0) + draw_noise(0.16)
        values["Q"] = flow * (0.8 + 1.1 * number) * np.exp(draw_noise(0.15))
        values["TS"] = values["TDS"] + values["SS"]
        values["TH"] = 2.497 * values["Ca"] + 4.118 * values["Mg"]
        if point.kind == "lake":
            del values["Q"]
        visited = random.random(len(quarters)) >= point.missed
        visited[-1] = True
        for code, series in values.items():
            limit = RESPONSES[code][3] if code in RESPONSES else 0
            keep_mask = visited & (random.random(len(quarters)) >= (0 if code in ("DO", "T") else 0.04))
            reported = [float(f"{value:.3g}") for value in np.maximum(series, limit)]
            columns = {"day": days, "value": reported, "qualifier": np.where(series < limit, "<", "")}
            frames.append(pd.DataFrame({"station": point.code, "parameter": code} | columns)[keep_mask])
    return pd.concat(frames, ignore_index=True)
