from typing import Any

from django.utils.translation import gettext as _

from core.accounts.models import User
from core.common.exceptions import DomainError
from core.jobs.models import Job, JobQueue
from core.jobs.registry import register_job
from core.jobs.runner import JobContext
from measurements.models import ImportBatch
lazy from measurements import maintenance

MAX_QUICK_VALUE_COUNT = 100_000


def start_correction(
    operation: maintenance.Operation, value_count: int, user: User, reason: str, previewed_title: str
) -> Job:
    arguments = {"operation": maintenance.serialize_operation(operation), "reason": reason}
    queue = JobQueue.QUICK if value_count <= MAX_QUICK_VALUE_COUNT else JobQueue.BULK
    return apply_correction.enqueue(arguments, previewed_title, user=user, queue=queue)


@register_job("measurements.correct")
def apply_correction(context: JobContext, operation: dict[str, Any], reason: str) -> None:
    """The job succeeds in the transaction that publishes the correction, so a rerun cannot repeat it."""

    def complete_job(batch: ImportBatch) -> None:
        # The title names the codes and dates. After a merge, for example, a code means another station.
        if batch.name != context.job.title:
            raise DomainError(
                _("The data changed after the preview, so nothing was applied. Preview it again.")
            )
        with context.complete_job() as result:
            result["page"], result["import"] = batch.get_absolute_url(), batch.pk

    context.report(_("Applying the correction"), 0.1)
    maintenance.apply_operation(
        maintenance.deserialize_operation(operation), reason, context.job.user, published=complete_job
    )
