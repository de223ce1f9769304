"""Index the options that earlier imports saved."""

import hashlib
import json
from typing import Any

from django.db import migrations
from django.db.models import Q


def set_options_digests(apps: Any, schema_editor: Any) -> None:
    batches = apps.get_model("measurements", "ImportBatch").objects.using(schema_editor.connection.alias)
    rows = batches.filter(~Q(choices={}) | Q(report__reviewed=True)).values_list(
        "pk", "choices", "report__headers", "report__reviewed", "report__named_stations"
    )
    for pk, *content in list(rows):
        digest = hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
        batches.filter(pk=pk).update(options_digest=int(digest[:15], 16))


class Migration(migrations.Migration):
    dependencies = [("measurements", "0010_deliveries")]

    operations = [migrations.RunPython(set_options_digests, migrations.RunPython.noop)]
