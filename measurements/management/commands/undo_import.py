from argparse import ArgumentParser
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from core.common.commands import BaseCommand, show_progress_bar
from core.common.exceptions import NotFound
from measurements.importing import services
from measurements.models import BatchState, ImportBatch


class Command(BaseCommand):
    help = "Undo an import of measurements or stations, and restore what it replaced."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("number", type=int, help="as the import command and the Imports page show it")

    def handle(self, *args: Any, number: int, **options: Any) -> None:
        if not (batch := ImportBatch.objects.filter(pk=number).first()):
            raise NotFound(_("There is no import %(number)s.") % {"number": number})
        with transaction.atomic():
            services.lock_batch(batch, BatchState.PUBLISHED)
        with show_progress_bar(_("Restoring the earlier values")) as progress:
            services.undo_batch(batch, None, progress)
        for warning in batch.report.get("undo_warnings", ()):
            self.write_stderr(warning)
        self.stdout.write(_("Undone: %(name)s") % {"name": batch.name})
