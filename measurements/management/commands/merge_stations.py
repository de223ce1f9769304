from argparse import ArgumentParser
from typing import Any

from core.common.commands import BaseCommand
from measurements import maintenance


class Command(BaseCommand):
    help = "Move a station's values to another station. The old code stays as an alias for later files."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("source", help="the code of the station to merge")
        parser.add_argument("target", help="the code of the station to keep")
        parser.add_argument("--reason", default="merge_stations", help="kept in the history of corrections")
        parser.add_argument("--dry-run", action="store_true", help="print the preview and change nothing")

    def handle(
        self, *args: Any, source: str, target: str, reason: str, dry_run: bool, **options: Any
    ) -> None:
        operation = maintenance.MergeStations(source=source, target=target)
        preview = maintenance.preview_operation(operation)
        self.write_stderr("\n".join([f"{preview.title}. Values: {preview.value_count:,}.", *preview.notes]))
        if dry_run:
            self.write_stderr("Nothing was changed.")
            return
        batch = maintenance.apply_operation(operation, reason, None)
        self.write_stderr(f"Merged. It can be undone at {batch.get_absolute_url()}.")
