"""Give 0.1.0's flags a code and a source, and make its corrections amendments of the values that they replaced."""

from itertools import groupby
from typing import Any

import django.db.models.deletion
from django.db import migrations, models
from django.db.models import Exists, OuterRef, Q

# The values of `Action` at this migration.
KEEP, SET_VALUE, SET_FLAG, SET_VALUE_AND_FLAG = 2, 4, 5, 6


def convert_flags(apps: Any, schema_editor: Any) -> None:
    measurements = apps.get_model("measurements", "Measurement").objects.using(schema_editor.connection.alias)
    flagged = measurements.exclude(flag="").filter(flag_source="")
    flagged.filter(flag="impossible").update(flag_code="impossible", flag_source="range")
    flagged.filter(batch__kind="edit").update(flag_code="manual", flag_source="user")
    flagged.update(flag_code="suspect", flag_source="file")


def convert_corrections(apps: Any, schema_editor: Any) -> None:
    """A correction was a copy of all replicates at its key. Which values count does not change here."""
    measurements = apps.get_model("measurements", "Measurement").objects.using(schema_editor.connection.alias)
    confirmations = apps.get_model("measurements", "Confirmation").objects.filter(
        measurement=OuterRef("pk"), batch__state="published"
    )
    published = measurements.filter(batch__state="published")
    typed = published.filter(batch__kind="edit", origin=None).annotate(is_date=Q(clock=0))
    for station, parameter, time, depth, is_date in set(
        typed.values_list("station", "parameter", "time", "depth", "is_date")
    ):
        at_key = published.filter(
            Q(clock=0) if is_date else ~Q(clock=0),
            station=station,
            parameter=parameter,
            time=time,
            depth=depth,
        )
        rows = at_key.annotate(
            is_typed=Q(batch__kind="edit"), is_in_file=Exists(confirmations.filter(batch__kind="file"))
        ).order_by("batch__published_at", "batch", "pk")
        versions = [list(group) for _batch, group in groupby(rows, lambda row: row.batch_id)]
        # The corrections are the last versions that no file holds, on top of one with as many replicates.
        start = len(versions) - 1
        while (
            start
            and len(versions[start]) == len(versions[start - 1])
            and all(row.is_typed and not row.is_in_file for row in versions[start])
        ):
            start -= 1
        for index in range(start + 1, len(versions)):
            for previous, row in zip(versions[index - 1], versions[index], strict=True):
                _convert_row(previous, row)
                row.save(update_fields=["origin", "action", "flag_code", "flag_source"])


def _convert_row(previous: Any, row: Any) -> None:
    sets_value = (row.value, row.qualifier) != (previous.value, previous.qualifier)
    old_flag, new_flag = ("" if version.flag == "impossible" else version.flag for version in (previous, row))
    row.origin, row.action = previous.origin or previous.pk, SET_VALUE if sets_value else KEEP
    if old_flag != new_flag:
        row.action = SET_VALUE_AND_FLAG if sets_value else SET_FLAG
        row.flag_source = row.flag_source or "user"
    elif new_flag:
        row.flag_code, row.flag_source = previous.flag_code, previous.flag_source


class Migration(migrations.Migration):
    dependencies = [("measurements", "0003_series_completeness")]

    operations = [
        migrations.AlterField(
            model_name="relocation",
            name="measurement",
            field=models.ForeignKey(
                db_constraint=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                to="measurements.measurement",
            ),
        ),
        migrations.RunPython(convert_flags, migrations.RunPython.noop),
        migrations.RunPython(convert_corrections, migrations.RunPython.noop),
    ]
