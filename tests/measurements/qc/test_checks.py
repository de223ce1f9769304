from dataclasses import replace

import numpy as np
import pytest

from measurements.qc.engine.checks import QcFlag, compute_flags, get_affected_range, get_context_range
from measurements.qc.engine.config import DAY, HOUR, QcConfig, get_default_config

OXYGEN = replace(get_default_config("DO"), minimum=-0.5, maximum=30)
START = 1000  # index of the simulated fault


def make_readings(day_count=20, interval=900, mean=8.0, amplitude=1.5, seed=0):
    times = 1_700_000_000 + np.arange(0, day_count * DAY, interval)
    noise = np.random.default_rng(seed).normal(0, 0.03, len(times))
    return times, (mean + amplitude * np.sin(2 * np.pi * times / DAY) + noise).round(2)


def make_faulty_readings(seed):
    generator = np.random.default_rng(seed)
    times, values = make_readings(120, seed=seed)
    conductivity, keep_mask = np.full(len(times), 400.0), np.ones(len(times), bool)
    for start in generator.integers(0, len(times), 40):
        fault = slice(
            start, start + generator.choice([1, 2, 5, 40, 150, 2500], p=[0.3, 0.2, 0.2, 0.15, 0.1, 0.05])
        )
        match generator.integers(6):
            case 0:
                values[fault] = 0
            case 1:
                values[fault] = values[start]
            case 2:
                values[fault] += generator.choice([-4, 4])
            case 3:
                conductivity[fault] = 0
            case 4:
                values[fault] = -9999
            case _:
                keep_mask[fault] = False
    return times[keep_mask], values[keep_mask], conductivity[keep_mask]


def get_flagged_indices(times, values, config=OXYGEN, conductivity=None):
    return np.flatnonzero(compute_flags(times, values, config, conductivity)).tolist()


@pytest.mark.parametrize("interval", [60, 900, HOUR, 4 * HOUR])
def test_flags_clean_record_all_pass(interval):
    assert get_flagged_indices(*make_readings(interval=interval)) == []


@pytest.mark.parametrize(
    ("value", "count", "expected"),
    [
        (-9999, 3, QcFlag.RANGE),
        (np.nan, 1, QcFlag.RANGE),
        (0, 1, QcFlag.FLAT_LINE),
        (0, 700, QcFlag.FLAT_LINE),
        (0.6, 100, QcFlag.FLAT_LINE),
        (2, 1, QcFlag.SPIKE),
        (15, 4, QcFlag.SPIKE),
    ],
)
def test_flags_fault_marks_exactly_its_readings(value, count, expected):
    times, values = make_readings()
    values[START : START + count] = value
    flags = compute_flags(times, values, OXYGEN)
    assert np.flatnonzero(flags).tolist() == list(range(START, START + count))
    assert set(flags[flags > 0]) == {expected}


def test_flat_line_stuck_value_keeps_first_reading():
    times, values = make_readings()
    values[START : START + 60] = values[START]
    flags = compute_flags(times, values, OXYGEN)
    assert np.flatnonzero(flags == QcFlag.FLAT_LINE).tolist() == list(range(START + 1, START + 60))


@pytest.mark.parametrize("floor", [0, 0.2])
def test_flags_gradual_anoxia_all_pass(floor):
    times, values = make_readings(60)
    values = np.maximum(values - np.clip((np.arange(len(times)) - START) * 0.2, 0, 12), floor)
    assert get_flagged_indices(times, values) == []


def test_flags_abrupt_low_with_gradual_recovery_all_pass():
    times, values = make_readings()
    values[START:] -= 5 * np.exp(-np.arange(len(times) - START) / 20)
    assert get_flagged_indices(times, values) == []


def test_spike_newest_reading_is_revised_by_the_next():
    times, values = make_readings()
    values[-2] = 2
    assert get_flagged_indices(times[:-1], values[:-1]) == []
    assert get_flagged_indices(times, values) == [len(times) - 2]


def test_spike_readings_between_two_spikes_pass():
    times, values = make_readings()
    values[[START, START + 3]] = 2
    assert get_flagged_indices(times, values) == [START, START + 3]


def test_rate_of_change_level_shift_flags_one_reading():
    times, values = make_readings()
    values[START:] += 5
    flags = compute_flags(times, values, OXYGEN)
    assert np.flatnonzero(flags).tolist() == [START]
    assert flags[START] == QcFlag.RATE_OF_CHANGE


@pytest.mark.parametrize(("mean", "expected_count"), [(8, 10), (2, 0)])
def test_out_of_water_flags_only_values_possible_in_air(mean, expected_count):
    times, values = make_readings(mean=mean)
    conductivity = np.full(len(times), 400.0)
    conductivity[START : START + 10] = 1
    flags = compute_flags(times, values, OXYGEN, (times, conductivity))
    assert (flags == QcFlag.OUT_OF_WATER).sum() == expected_count


def test_out_of_water_gradually_fouled_cell_all_pass():
    times, values = make_readings()
    conductivity = 400 * 0.99 ** np.arange(len(times))
    assert get_flagged_indices(times, values, conductivity=(times, conductivity)) == []


def test_flat_line_coarse_resolution_all_pass():
    times, values = make_readings(amplitude=0.3)
    assert get_flagged_indices(times, values.round(), get_default_config("pH")) == []


def test_overrides_replace_derived_thresholds():
    times, values = make_readings()
    values[START] -= 0.7
    strict = replace(OXYGEN, spike_threshold=0.4)
    assert get_flagged_indices(times, values) == []
    assert get_flagged_indices(times, values, strict) == [START]
    assert get_flagged_indices(times, values, replace(strict, disabled_tests=("spike",))) == []


@pytest.mark.parametrize("seed", range(8))
def test_flags_deliveries_in_any_order_equal_one_file(seed):
    times, values, conductivity = make_faulty_readings(seed)
    expected = compute_flags(times, values, OXYGEN, (times, conductivity))
    generator = np.random.default_rng(seed)
    deliveries = np.split(np.arange(len(times)), np.unique(generator.integers(1, len(times), 30)))
    is_stored, flags = np.zeros(len(times), bool), np.zeros(len(times), np.uint8)
    for index in generator.permutation(len(deliveries)) if seed % 2 else range(len(deliveries)):
        is_stored[deliveries[index]] = True
        first, last = get_affected_range(*times[deliveries[index][[0, -1]]])
        context_first, context_last = get_context_range(first, last)
        context = np.flatnonzero(is_stored & (times >= context_first) & (times <= context_last))
        result = compute_flags(
            times[context], values[context], OXYGEN, (times[context], conductivity[context])
        )
        is_affected = (times[context] >= first) & (times[context] <= last)
        flags[context[is_affected]] = result[is_affected]
    assert expected.any()
    np.testing.assert_array_equal(flags, expected)


@pytest.mark.parametrize("seed", range(8))
def test_flag_from_its_context_alone_equals_whole_record(seed):
    times, values, conductivity = make_faulty_readings(seed)
    expected = compute_flags(times, values, OXYGEN, (times, conductivity))
    for index in np.flatnonzero(np.diff(expected, prepend=0)):
        first, last = get_context_range(times[index], times[index])
        mask = (times >= first) & (times <= last)
        flags = compute_flags(times[mask], values[mask], OXYGEN, (times[mask], conductivity[mask]))
        assert flags[mask[:index].sum()] == expected[index]


@pytest.mark.parametrize("count", [0, 1, 2])
def test_flags_very_short_record_all_pass(count):
    times, values = make_readings()
    assert get_flagged_indices(times[:count], values[:count]) == []


def test_flags_unordered_times_raise():
    with pytest.raises(ValueError, match="strictly increasing"):
        compute_flags([2, 1], [8, 8], OXYGEN)


def test_config_negative_threshold_raises():
    with pytest.raises(ValueError, match="spike_threshold"):
        QcConfig(spike_threshold=-1)
