"""An import that is stored some stations at a time equals one that is stored at once."""

import json
import random

import numpy as np
import pandas as pd
import pytest
from django.core.management import CommandError
from django.db import transaction

from core.common.exceptions import DomainError
from measurements.importing import uploads, value_reports
from measurements.models import HourlyBlock, ImportBatch, Measurement, Series
from measurements.parsing import limits
from measurements.signals import series_changed
from measurements.store import sql
from stations.models import Station
from tests.support.files import LONG_HEADER
from tests.support.imports import import_text

pytestmark = pytest.mark.django_db
PART_SIZE = 300


def make_rows():
    """Three sondes over the night of the clock change, each with a spike, in the order of time."""
    times = pd.date_range("2024-10-31", periods=300, freq="30min", tz="America/New_York")
    oxygen = 8 + np.sin(np.arange(len(times)) / 7.6).round(2)
    oxygen[250] = 19
    rows = [
        f"{station},{time:%Y-%m-%d %H:%M},DO,{value:.2f},mg/L"
        for time, value in zip(times, oxygen, strict=True)
        for station in "CAB"
    ]
    return ["D,2024-01-01,T,5,°C", *rows, "D,2024-01-01,T,6,°C", "E,2024-01-01,pH,99,"]


def import_and_roll_back(directory, rows):
    """Return the preview, the report, the list of changes and all that is then stored."""
    content, changes = LONG_HEADER + "\n".join(rows), directory / "changes.csv"
    with transaction.atomic():
        preview = json.loads(import_text(directory, content, "--dry-run", "--json"))
        import_text(directory, content, "--changes", changes)
        tables = [
            Measurement.objects.current().values_list("station__code", "time", "value", "flag"),
            Series.objects.values_list("station__code", "count", "packed"),
            HourlyBlock.objects.values_list("series__station__code", "number", "packed"),
        ]
        outcome = preview, ImportBatch.objects.latest("pk").report, changes.read_text(), *map(sorted, tables)
        transaction.set_rollback(True)
    return outcome


@pytest.mark.parametrize("is_shuffled", [False, True])
def test_import_in_parts_equals_the_whole_import(is_shuffled, tmp_path, monkeypatch):
    monkeypatch.setattr(value_reports, "MAX_PLOT_POINTS", 130)
    Station.objects.bulk_create(Station(code=code, time_zone="America/New_York") for code in "ABC")
    import_text(tmp_path, LONG_HEADER + "".join(f"{code},2024-10-31 00:00,DO,7.9,mg/L\n" for code in "AC"))
    rows = make_rows()
    if is_shuffled:
        random.Random(0).shuffle(rows)
    expected = import_and_roll_back(tmp_path, rows)
    monkeypatch.setattr(limits, "PART_SIZE", PART_SIZE)
    signals = []

    def record_signal(keys, **_arguments):
        signals.append({key.station for key in keys})

    series_changed.connect(record_signal)
    assert import_and_roll_back(tmp_path, rows) == expected
    assert signals == [set("ABCD")]
    assert (expected[1]["counts"]["changed"], expected[1]["qc_counts"]) == (2, {"spike": 3})


def test_large_upload_is_kept_intact(tmp_path, monkeypatch):
    monkeypatch.setattr(uploads, "_MAX_LITERAL_BYTES", 10)
    import_text(tmp_path, content := f"{LONG_HEADER}A,2024-01-01,T,5,°C\n")
    [original] = uploads.list_uploads(ImportBatch.objects.get())
    assert b"".join(uploads.stream_file(original)).decode() == content


def test_import_with_an_unreadable_last_part_stores_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "PART_SIZE", PART_SIZE)
    with pytest.raises((CommandError, DomainError), match="32,767"):
        import_text(tmp_path, LONG_HEADER + "\n".join([*make_rows(), f"A,2024-01-01,DO,{'9' * 40_000},mg/L"]))
    assert not any(model.objects.exists() for model in (ImportBatch, Measurement, Station))


def test_import_that_fails_in_the_last_partition_stores_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "PART_SIZE", PART_SIZE)
    insert_rows = sql.insert_rows

    def insert_or_fail(batch, rows):
        if Measurement.objects.count() > 2 * PART_SIZE:
            raise OSError("The disk is full")
        insert_rows(batch, rows)

    monkeypatch.setattr(sql, "insert_rows", insert_or_fail)
    with pytest.raises(OSError, match="full"):
        import_text(tmp_path, LONG_HEADER + "\n".join(make_rows()))
    assert not any(model.objects.exists() for model in (ImportBatch, Measurement, Series, Station))
