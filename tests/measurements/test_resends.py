"""A rolling file that is sent again and again."""

import random

import numpy as np
import pytest

from measurements import store
from measurements.importing import uploads
from measurements.models import Confirmation, ImportBatch, Measurement, Original
from measurements.selectors import get_confirmed_measurements
from tests.support.imports import import_text, list_current_values
from tests.support.measurements import make_measurement, store_measurements

WINDOW_DAYS = 3000
VALUES = np.random.default_rng(0).uniform(5, 10, 2 * WINDOW_DAYS).round(3)


def format_window(start):
    lines = (f"A,{np.datetime64(day, 'D')},{VALUES[day]}\n" for day in range(start, start + WINDOW_DAYS))
    return "station,date,DO (mg/L)\n" + "".join(lines)


def test_resends_grow_by_new_values_and_keep_every_file(admin, tmp_path):
    starts = range(0, 12, 2)
    for start in starts:
        import_text(tmp_path, format_window(start))
        store_measurements([make_measurement(np.datetime64(start, "D"), 8)])  # other ids in between
    assert Measurement.objects.filter(station__code="A").count() == WINDOW_DAYS + 10
    assert Confirmation.objects.count() <= 4 + 2 * len(starts)
    originals = list(Original.objects.order_by("pk"))
    assert max(len(original.content) for original in originals[:-1]) < 300
    for start, original in zip(starts, originals, strict=True):
        response = admin.get(f"/imports/{original.batch_id}/files/{original.pk}/")
        assert response.getvalue().decode() == format_window(start)
    assert b"".join(uploads.stream_file(uploads.list_uploads(originals[1].batch)[0])).decode() == (
        format_window(2)
    )
    assert "plot" not in originals[-1].batch.report


@pytest.mark.parametrize("seed", [0, 1])
def test_undo_of_resends_in_any_order_keeps_the_values_of_the_others(db, seed):
    generator, files = random.Random(seed), {}

    def send_window(start):
        days = [day for day in range(start, start + 8) if generator.random() > 0.1]
        values = {day: 9 if generator.random() < 0.1 else 8 for day in days}
        batch = store_measurements([make_measurement(np.datetime64(day, "D"), values[day]) for day in days])
        files[batch] = values
        held_count = (
            get_confirmed_measurements(batch).count() + Measurement.objects.filter(batch=batch).count()
        )
        assert held_count == len(days)

    def undo_file():
        store.undo_batch(batch := generator.choice(list(files)))
        del files[batch]
        expected = {day * 86_400: value for values in files.values() for day, value in values.items()}
        assert list_current_values("time", "value") == sorted(expected.items())

    for start in range(7):
        send_window(start)
        if start % 3 == 2:
            undo_file()
    assert ImportBatch.objects.values("resend_chain").distinct().count() < 5
    while files:
        undo_file()
