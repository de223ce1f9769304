import numpy as np
import pytest

from measurements.models import Measurement
from measurements.store import bulk_insert

pytestmark = pytest.mark.django_db


def test_insert_columns_mixed_texts_and_nulls_are_stored_exactly_in_order(monkeypatch):
    monkeypatch.setattr(bulk_insert, "ROW_CHUNK_SIZE", 130)
    texts = ["", "<", "Çağlayan\t'ı'\\N\n", "x" * 3000, "ab", "ü", "%s"]
    indices = np.arange(300)
    columns = {
        **dict.fromkeys(["station_id", "parameter_id"], indices.astype(np.int32)),
        **dict.fromkeys(["batch_id", "clock"], indices // 140),  # constant in some chunks
        "time": (indices - 150) * 10**9,
        "depth": np.where((indices % 3 > 0) & (indices > 130), indices / 7, np.nan),
        "value": (indices - 5) / 3,
        "qualifier": np.full(300, "", object),
        "flag": np.array(texts, object)[indices % 7],
        "origin": np.where(indices % 5, np.array(None), indices << 33),
    }
    bulk_insert.insert_columns(Measurement, columns)
    stored = zip(*Measurement.objects.order_by("pk").values_list(*columns), strict=True)
    expected = [[None if cell != cell else cell for cell in column.tolist()] for column in columns.values()]
    assert list(map(list, stored)) == expected
