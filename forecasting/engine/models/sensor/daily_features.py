"""Features of a daily series: recent anomalies, volatility, the spring-neap cycle and covariates."""

import numpy as np

from forecasting.engine.decay import compute_decayed_sum
from forecasting.engine.models.sensor.anomalies import (
    MAX_STANDARDIZED_CHANGE,
    compute_absolute_changes,
    compute_anomalies,
)
from forecasting.engine.models.sensor.climatology import YEAR_DAYS, fit_climatology
from forecasting.engine.models.sensor.daily_covariates import add_statistic_features, add_temperature_features
from forecasting.engine.models.sensor.filters import (
    Floats,
    Ints,
    build_harmonic_basis,
    compute_ewma,
    fill_gaps,
    shift_series,
)
from forecasting.engine.models.sensor.series import TEMPERATURE, FeatureBatch, StationSeries
from forecasting.engine.models.sensor.volatility import (
    compress_magnitude,
    compute_excess,
    compute_long_term_volatility,
    compute_recent_volatility,
)
from forecasting.engine.panel import LAST_HOUR, MAXIMUM, MEAN

# The untrained forecast: half of an anomaly decays like weather and half like flow, per day. Part of the
# fast half is replaced by the 4-day tap. Training corrects all of it.
FAST_DECAY, SLOW_DECAY, TAP_SHARE = 0.75, 0.97, 0.3
VOLATILITY_HALF_LIVES = (2, 10, 40)  # days: an event, a weather regime, a season
VOLATILITY_PENALTIES = (40.0, 80.0, 200.0)  # as climatology.PENALTIES, for a weaker and less smooth cycle
SMOOTH_HARMONIC_COUNT = 2
SPRING_NEAP_DAYS = 14.7653  # half a synodic month: the tide returns to the same time of day
TIDE_PRIOR_DAYS = 100  # shrinks the fortnightly amplitude of a short record to 0
TIDE_ORIGIN_DECAY = 0.8  # per day: the part of the origin's tidal anomaly that `base` already carries
SOLUBILITY_SLOPE = -0.022  # relative change of oxygen saturation per °C, near 15 °C (Benson and Krause)
MIN_TEMPERATURE_CYCLE_DAYS = 200  # over half a year of values
# Coefficients before training, at lead 0; they decay at PRIOR_DECAY per day. Listed are the features whose
# fitted sign mostly agreed across rivers, lakes and estuaries, at about half of the fitted size.
PRIOR_COEFFICIENTS = {
    "day": 0.08,
    "detail_slope": -0.15,
    "weeks*volatility": -0.15,
    "days*roughness": -0.1,
    "large_move": 0.08,
    "tide": 0.25,
    "last_hour/day": 0.2,
    "last_hour/days": 0.15,
}
OXYGEN_PRIOR_COEFFICIENTS = PRIOR_COEFFICIENTS | {
    "temperature/slope": 0.1,
    "temperature/day": -0.06,
    "temperature/days": -0.1,
    "temperature/week": -0.1,
    "temperature/weeks": -0.1,
    "temperature/month": -0.08,
}
PRIOR_DECAY = 0.95
# Chosen on records cut to 8 to 250 days, on which the model otherwise lost to persistence.
MAX_PERSISTENCE_SHARE = 0.7
SHORT_RECORD_DAYS = 200


def build_daily_features(series: StationSeries, origins: Ints, leads: Ints) -> FeatureBatch:
    """Build features at `origins` (indices into `series`) for `leads` (days), reading nothing later."""
    values = series.target
    anomalies = compute_anomalies(values, origins)
    climatology = anomalies.climatology
    changes = compute_absolute_changes(values)
    volatility = compute_long_term_volatility(values, changes, YEAR_DAYS)
    long_term = volatility[origins]
    event, regime, season = (
        compute_recent_volatility(changes, volatility, half_life, origins)
        for half_life in VOLATILITY_HALF_LIVES
    )
    scale = np.sqrt(regime * long_term)
    observed_days = np.isfinite(values).cumsum()[origins]
    fast, slow = FAST_DECAY ** leads[:, None], SLOW_DECAY ** leads[:, None]
    cycle = climatology.get_cycle(leads)
    carried = anomalies.today * (fast + slow) / 2 + TAP_SHARE * anomalies.week_mean * (slow - fast)

    # Roughness compares daily with weekly changes: high for noise, which reverts, and low for a trend.
    weekly_changes = np.abs(values - shift_series(values, 7))
    weekly = compute_ewma(weekly_changes, YEAR_DAYS, 2 * volatility, 1) + 0.05 * volatility
    roughness = np.log(2 * long_term / weekly[origins])
    recent_roughness = np.log(2 * regime / compute_recent_volatility(weekly_changes, weekly, 15, origins))
    recent_roughness -= roughness
    log_volatility = np.log(regime / long_term)
    cosine, sine = build_harmonic_basis(series.start + origins, YEAR_DAYS, 1).T / 2

    moves = {name: move / scale for name, move in anomalies.moves.items()}
    today, move = anomalies.today / scale, moves["days"] + moves["week"]
    slope = climatology.get_change(leads, SMOOTH_HARMONIC_COUNT) / scale
    tide = _forecast_spring_neap_cycle(values, volatility, origins, leads)
    mean_features = {name: 1.5 * feature for name, feature in moves.items()} | {
        "slope": 2 * slope,
        "detail_slope": 2 * (climatology.get_change(leads) / scale - slope),
        "slope*volatility": 2 * slope * log_volatility,
        "large_move": compute_excess(move, 2),
        "large_anomaly": compute_excess(today, 4) / 2,
        "event_volatility": np.log(event / regime),
        "tide": 2.5 * tide.real,
        "tide_phase": 2.5 * tide.imag,
    }
    modulated = {name: moves[name] for name in ("days", "week", "weeks")}
    for name, feature in (modulated | {"level": moves["month"] + moves["level"]}).items():
        mean_features[f"{name}*volatility"] = feature * log_volatility
        mean_features[f"{name}*roughness"] = feature * recent_roughness
        mean_features[f"{name}*cosine"] = 0.7 * feature * cosine
        mean_features[f"{name}*sine"] = 0.7 * feature * sine

    seasonal_volatility = fit_climatology(np.log(changes / volatility + 0.2), origins, VOLATILITY_PENALTIES)
    volatility_now, volatility_before = seasonal_volatility.get_cycle(np.array([0, -14]))
    spread_features = {
        "intercept": np.full(len(origins), 3.0),
        "event_volatility": np.log(event / scale),
        "regime_volatility": log_volatility,
        "season_volatility": np.log(season / scale),
        "roughness": roughness,
        "recent_roughness": recent_roughness,
        "anomaly_size": compress_magnitude(0.6 * today),
        "move_size": compress_magnitude(move),
        "day_size": compress_magnitude(moves["day"]),
        "month_range": np.log(anomalies.window[-30:].std(axis=0) / scale + 0.3),
        "anomaly_sign": np.tanh(today / 3),
        "move_sign": np.tanh(move / 2),
        "cycle_at_lead": seasonal_volatility.get_cycle(leads),
        "cycle_now": volatility_now,
        "cycle_before": volatility_before,
        "cosine": cosine,
        "sine": sine,
        "slope_size": np.log1p(np.abs(slope)),
        "level": np.tanh((cycle + carried) / (8 * long_term)),
        "short_record": 3 / np.sqrt(observed_days / 30 + 3),
    }

    for name in (LAST_HOUR, MEAN, MAXIMUM):
        if name in series.covariates:
            differences = series.covariates[name] - values
            add_statistic_features(name, differences, origins, scale, mean_features, spread_features)
    if TEMPERATURE in series.covariates:
        temperature = series.covariates[TEMPERATURE]
        temperature_anomalies = compute_anomalies(temperature, origins)
        coupling = add_temperature_features(
            temperature,
            temperature_anomalies,
            values,
            volatility,
            origins,
            scale,
            mean_features,
            spread_features,
        )
        # Temperature's yearly cycle is the more regular, so it gives a second estimate of the slope.
        level = climatology.level + climatology.get_cycle(np.array([0]))[0] + anomalies.week_mean
        warming = temperature_anomalies.climatology.get_change(leads)
        has_cycle = np.isfinite(temperature).cumsum()[origins] > MIN_TEMPERATURE_CYCLE_DAYS
        if series.is_oxygen:
            solubility_slope = SOLUBILITY_SLOPE * level * warming / scale
            mean_features["temperature/slope"] = 2 * (solubility_slope - slope) * has_cycle
        mean_features["temperature/coupling*move"] = 1.5 * coupling * move
        mean_features["temperature/coupling*anomaly"] = 0.75 * coupling * today

    base = climatology.level + cycle + carried
    priors = OXYGEN_PRIOR_COEFFICIENTS if series.is_oxygen else PRIOR_COEFFICIENTS
    prior = sum(value * mean_features[name] for name, value in priors.items() if name in mean_features)
    base += scale * prior * PRIOR_DECAY ** leads[:, None]
    # Under a year of values, the climatology lags behind the season, so the base moves toward persistence.
    current = climatology.level + climatology.get_cycle(np.array([0]))[0] + anomalies.today
    persistence = current - anomalies.moves["days"] * (1 - fast)
    base += MAX_PERSISTENCE_SHARE * np.exp(-((observed_days / SHORT_RECORD_DAYS) ** 2)) * (persistence - base)
    return FeatureBatch(base, scale, long_term, mean_features, spread_features)


def _forecast_spring_neap_cycle(values: Floats, volatility: Floats, origins: Ints, leads: Ints) -> np.ndarray:
    """Demodulate the high-passed series at SPRING_NEAP_DAYS; complex, (leads, origins), in scales."""
    high_passed = fill_gaps((values - compute_ewma(values, 4)) / volatility)
    high_passed = np.clip(high_passed, -MAX_STANDARDIZED_CHANGE, MAX_STANDARDIZED_CHANGE)
    phases = np.exp(2j * np.pi / SPRING_NEAP_DAYS * np.arange(len(values)))
    counts = compute_decayed_sum(np.isfinite(values), YEAR_DAYS)[origins] + TIDE_PRIOR_DAYS
    current = (
        4 * compute_decayed_sum(high_passed * phases.conj(), YEAR_DAYS)[origins] * phases[origins] / counts
    )
    return current * (np.exp(2j * np.pi / SPRING_NEAP_DAYS * leads) - TIDE_ORIGIN_DECAY**leads)[:, None]
