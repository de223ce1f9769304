"""The 0.1.0 backup serves forecast 6, a two-quarter run of saved model 5. Forecast 1 is that of `auto`."""

import gzip
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

BACKUP = Path(__file__).parents[1] / "operations/stored/0.1.0/backup.sqlite3.gz"
PRINT_STATE = """
import json
from core.jobs.runner import run_next_job
statuses = dict(Forecast.objects.values_list("pk", "status"))
issuing_ids = [model.pk for model in SavedModel.objects.all() if model.issuing]
while run_next_job():
    pass
served = Forecast.objects.filter(status__in=["current", "alternate"]).order_by("-status")
print(json.dumps([statuses, issuing_ids, [[f.pk > 6, f.model, f.frequency, f.horizon] for f in served]]))
"""
# Gives forecast 6 the default horizon, by copying the numbers of forecast 1.
FULL_HORIZON = """
UPDATE forecasting_forecast SET packed = (SELECT packed FROM forecasting_forecast WHERE id = 1) WHERE id = 6;
"""
ISSUING = "UPDATE forecasting_savedmodel SET issuing = 1 WHERE id = 5;"
DAILY_AUTO = """
UPDATE forecasting_forecast SET model = 'auto', saved_model_id = NULL, frequency = 'daily',
    packed = zeroblob(14 * 64), config = (SELECT config FROM forecasting_forecast WHERE id = 1) WHERE id = 6;
"""


@pytest.mark.parametrize(
    ("sql", "expected_statuses", "expected_issuing_ids", "expected_model"),
    [
        pytest.param("", ("current", "trial"), [], "auto", id="short-horizon"),
        pytest.param(FULL_HORIZON, ("current", "trial"), [], "auto", id="model-not-issuing"),
        pytest.param(FULL_HORIZON + ISSUING, ("superseded", "current"), [5], "anfis", id="model-issuing"),
        pytest.param(ISSUING, ("superseded", "trial"), [5], "anfis", id="model-issuing-short-horizon"),
        pytest.param(DAILY_AUTO, ("current", "alternate"), [], "auto", id="daily-from-grab-samples"),
    ],
)
def test_upgrade_serves_only_the_issuing_models_forecast(
    installation, tmp_path, sql, expected_statuses, expected_issuing_ids, expected_model
):
    backup = tmp_path / "backup.sqlite3"
    backup.write_bytes(gzip.decompress(BACKUP.read_bytes()))
    with closing(sqlite3.connect(backup)) as database:
        database.executescript(f"{sql} DELETE FROM jobs_job WHERE kind = 'forecasting.refresh';")
    installation.run("restore", backup)
    statuses, issuing_ids, served = json.loads(installation.run("shell", "-v", "0", "-c", PRINT_STATE).stdout)
    assert (statuses["1"], statuses["6"]) == expected_statuses
    assert [statuses[pk] for pk in "2345"] == ["trial"] * 4
    assert issuing_ids == expected_issuing_ids
    assert served == [[True, expected_model, "quarterly", 4]]  # the upgrade queued a refresh
