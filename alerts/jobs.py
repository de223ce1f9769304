from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from alerts.evaluation import evaluate_rules
from alerts.models import Delivery, Rule
from alerts.outbox import resume_deliveries, send_pending_messages
from alerts.replay import replay_rule
from core.jobs.models import JobQueue
from core.jobs.registry import register_job
from core.jobs.runner import JobContext

# New data and forecasts queue an evaluation of their stations. This one finds what time alone changes.
EVALUATION_INTERVAL = timedelta(minutes=5)


@register_job(
    "alerts.evaluate",
    interval=EVALUATION_INTERVAL,
    title=gettext_lazy("Check the alert rules"),
    is_needed=lambda: Rule.objects.exists(),
    is_automatic=True,
)
def run_evaluation_job(context: JobContext) -> None:
    evaluate_rules()
    resume_deliveries()


@register_job("alerts.evaluate_stations", is_automatic=True)
def run_station_evaluation_job(context: JobContext, station_codes: list[str], kinds: list[str]) -> None:
    evaluate_rules(station_codes, kinds)


# A slow receiver must not occupy the quick worker.
@register_job("alerts.deliver", queue=JobQueue.BULK, is_automatic=True)
def run_delivery_job(context: JobContext, delivery_id: int) -> None:
    if delivery := Delivery.objects.filter(pk=delivery_id).first():
        send_pending_messages(delivery.channel, delivery.recipient)


@register_job("alerts.replay", queue=JobQueue.BULK)
def run_replay_job(
    context: JobContext, fields: Mapping[str, Any], station_ids: list[int], rule_id: int | None
) -> None:
    """`fields` are those of an unsaved `Rule`. `rule_id` is the rule being edited, if any."""
    stage = _("Replaying the past two years")
    replay = replay_rule(Rule(**fields), station_ids, lambda fraction: context.report(stage, fraction))
    form_url = reverse("alerts:edit-rule", args=[rule_id]) if rule_id else reverse("alerts:new-rule")
    with context.complete_job() as result:
        result |= replay.to_result() | {"page": f"{form_url}?replay={context.job.pk}"}
