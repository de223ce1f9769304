from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from core.common.commands import BaseCommand, exit_on_sigterm, show_progress_bar
from waterquality.database import backups


class Command(BaseCommand):
    help = "Copy everything to one file, and print its path. The server may keep running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "file", nargs="?", type=Path, help="default: a new one in the data folder's backups/"
        )

    def handle(self, *args: Any, file: Path | None, **options: Any) -> None:
        path = file or backups.build_backup_path("waterquality")
        exit_on_sigterm()
        with show_progress_bar("Backing up") as advance:
            backups.create_backup(path, advance)
        self.stdout.write(str(path))
