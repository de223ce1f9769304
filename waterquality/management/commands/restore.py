from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from core.common.commands import BaseCommand, exit_on_sigterm, show_progress_bar
from waterquality.database import backups


class Command(BaseCommand):
    help = "Load a backup into SQLite or PostgreSQL, whole or not at all. The server may keep running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument(
            "--replace", action="store_true", help="back up what the database holds, and replace it"
        )

    def handle(self, *args: Any, file: Path, replace: bool, **options: Any) -> None:
        exit_on_sigterm()
        with show_progress_bar("Restoring") as advance:
            previous_backup = backups.restore_backup(file, replace, advance)
        self.write_stderr(
            f"Restored {file}." + (f" What it replaced is in {previous_backup}." if previous_backup else "")
        )
