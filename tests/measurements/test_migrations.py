"""0.1.0's flags and corrections after an upgrade."""

import csv
import io

from django.db.migrations.executor import MigrationExecutor

from waterquality.database import sqlite

RELEASE_STATE = [("measurements", "0001_initial"), ("stations", "0001_initial")]
UNDO_IMPORT = "from measurements import store; store.undo_batch(ImportBatch.objects.get(name='lab.csv'))"
COUNT_UNEXEMPT = (
    "print(Measurement.objects.filter(pk__gt=QcExemption.objects.get().last_measurement_id).count())"
)


def write_release_database(database):
    """An import of four results, a correction of one replicate, a flag on another, and a resend of two."""
    apps = MigrationExecutor(database).migrate(RELEASE_STATE).apps

    def create(model, **fields):
        app_label = "stations" if model == "Station" else "measurements"
        return apps.get_model(app_label, model).objects.using(database.alias).create(**fields)

    series = {
        "station": create("Station", code="A"),
        "parameter": create("Parameter", code="DO", unit="mg/L", highest=30),
    }
    batches = [
        (
            "lab.csv",
            "file",
            [(0, 83, "impossible"), (0, 8.1, ""), (1, 7, ""), (2, 6, "rejected"), (3, 99, "impossible")],
        ),
        ("typo", "edit", [(0, 8.3, ""), (0, 8.1, "")]),
        ("fouled", "edit", [(1, 7, "fouled")]),
    ]
    stored = []
    for hour, (name, kind, results) in enumerate(batches):
        batch = create(
            "ImportBatch", name=name, kind=kind, state="published", published_at=f"2026-01-01T0{hour}:00Z"
        )
        rows = [
            create("Measurement", **series, batch=batch, time=day * 86_400, clock=0, value=value, flag=flag)
            for day, value, flag in results
        ]
        for earlier in stored:
            if earlier.time in {row.time for row in rows}:
                create("Supersession", measurement_id=earlier.pk, batch_id=batch.pk)
        stored += rows
    resend = create("ImportBatch", name="again.csv", state="published", published_at="2026-01-01T05:00Z")
    for row in stored[3:5]:
        create("Confirmation", measurement_id=row.pk, batch_id=resend.pk)


def test_migration_keeps_flags_and_ties_corrections_to_their_import(
    installation, tmp_path, django_db_blocker
):
    def export_values():
        rows = csv.DictReader(io.StringIO(installation.run("export_measurements").stdout))
        return [(row["value"], row["flag"], row["flag_code"], row["flag_source"]) for row in rows]

    with (
        django_db_blocker.unblock(),
        sqlite.create_database_atomically(backup := tmp_path / "backup.sqlite3") as database,
    ):
        write_release_database(database)
    installation.run("restore", backup)
    assert export_values() == [
        ("8.3", "", "", ""),
        ("8.1", "", "", ""),
        ("7.0", "fouled", "manual", "user"),
        ("6.0", "rejected", "suspect", "file"),
        ("99.0", "impossible", "impossible", "range"),
    ]
    assert installation.run("shell", "-v", "0", "-c", COUNT_UNEXEMPT).stdout.strip() == "0"
    installation.run("shell", "-c", UNDO_IMPORT)
    assert [row[0] for row in export_values()] == ["6.0", "99.0"]
