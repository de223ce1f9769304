"""What a release stored opens in every later one.

For each release, `stored/` has a backup, its exports, and a database with queued jobs.
`store_release.py` adds them.
"""

import gzip
import io
from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from tests.support.deployment import execute_sql
from tests.support.servers import Installation
from tests.support.services import wait_until

RELEASES = sorted((Path(__file__).parent / "stored").iterdir())
READ_EVERYTHING = """
from django.test import Client
client = Client(SERVER_NAME="localhost")
client.force_login(User.objects.get(role="admin"))
pages = [f"/forecasts/{f.pk}/{tab}" for f in Forecast.objects.all() for tab in ("", "backtest/", "outputs/")]
pages += [f"/laboratory/models/{model.pk}/" for model in SavedModel.objects.all()]
pages += [f"/laboratory/sweeps/{sweep.pk}/" for sweep in Sweep.objects.all()]
pages += [f"/imports/{batch.pk}/" for batch in ImportBatch.objects.all()]
pages += [f"/alerts/{episode.pk}/" for episode in Episode.objects.all()]
pages += [f"/sources/{source.pk}/" for source in Source.objects.all()]
print(*(client.get(page).status_code for page in pages))
"""


def read_export(text):
    """Times are compared on the station's clock, since 0.1.0 printed some without their offset."""
    table = pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False)
    return table.assign(date=table["date"].str[:19])


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_released_backup_preserves_values_pages_and_saved_models(release, installation, tmp_path):
    backup = tmp_path / "backup.sqlite3"
    backup.write_bytes(gzip.decompress((release / "backup.sqlite3.gz").read_bytes()))
    installation.run("restore", backup)
    stored = read_export((release / "export.csv").read_text())
    assert_frame_equal(read_export(installation.run("export_measurements").stdout)[stored.columns], stored)
    assert set(installation.run("shell", "-v", "0", "-c", READ_EVERYTHING).stdout.split()) == {"200"}
    for model, expected in pd.read_csv(release / "forecasts.csv", index_col="saved_model").groupby(level=0):
        output = installation.run("saved_models", "--forecast", model, "--horizon", 2).stdout
        assert_frame_equal(pd.read_csv(io.StringIO(output)), expected.reset_index(drop=True), rtol=1e-4)


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_released_data_directory_runs_its_queued_jobs(release, tmp_path):
    database = gzip.decompress((release / "queued_jobs.sqlite3.gz").read_bytes())
    (tmp_path / "waterquality.sqlite3").write_bytes(database)
    installation = Installation(tmp_path, DATABASE_URL="")
    unfinished_query = "SELECT id FROM jobs_job WHERE finished_at IS NULL"
    queued_ids = execute_sql(installation, unfinished_query)
    assert len(queued_ids) > 10
    with installation.serve():
        wait_until(lambda: not execute_sql(installation, unfinished_query))
    assert execute_sql(installation, "SELECT kind, error FROM jobs_job WHERE status = 'failed'") == []
    succeeded_ids = execute_sql(installation, "SELECT id FROM jobs_job WHERE status = 'succeeded'")
    assert set(queued_ids) <= set(succeeded_ids)
    assert "\nQueued,2020-01-01,DO," in installation.run("export_measurements").stdout


def test_migrations_match_models(installation):
    result = installation.run("makemigrations", "--check", "--dry-run", check=False)
    assert result.returncode == 0, result.stdout
