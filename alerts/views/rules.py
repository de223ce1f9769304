"""The pages of rules, and the log of their deliveries."""

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import translation
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from alerts import selectors, services
from alerts.channels import describe_error
from alerts.forms import NewRuleQuery, RuleForm
from alerts.messages import build_replay_rows, format_subject, load_events
from alerts.models import Channel, Delivery, Rule, RuleKind
from alerts.views.episodes import PAGE_SIZE
from core.accounts.models import Role
from core.accounts.permissions import get_user, has_role, require_role
from core.common.forms import parse_query_params
from core.jobs.models import Status
from core.jobs.selectors import get_visible_jobs
from measurements.selectors import DEFAULT_PARAMETER, find_parameter
from stations.selectors import find_station

DEFAULT_SOURCE_MINUTES = 60  # a single failed pull is usually retried sooner


@login_required
def list_rules(request: HttpRequest) -> HttpResponse:
    context = {
        "page": Paginator(selectors.get_visible_rules(request.user), PAGE_SIZE).get_page(
            request.GET.get("page")
        ),
        "subscribed_ids": set(selectors.get_subscriptions(request.user).values_list("rule", flat=True)),
    }
    return render(request, "alerts/rules.html", context)


@login_required
def show_rule(request: HttpRequest, pk: int) -> HttpResponse:
    return _render_rule(request, get_object_or_404(selectors.get_visible_rules(request.user), pk=pk))


def _render_rule(request: HttpRequest, rule: Rule, secret: str = "") -> HttpResponse:
    episodes = selectors.get_visible_episodes(request.user).filter(rule=rule)
    context = {
        "rule": rule,
        "secret": secret,
        "can_edit": selectors.can_edit_rule(request.user, rule),
        "is_subscribed": selectors.get_subscriptions(request.user).filter(rule=rule).exists(),
        "page": Paginator(episodes, PAGE_SIZE).get_page(request.GET.get("page")),
    }
    return render(request, "alerts/rule.html", context)


def _find_editable_rule(request: HttpRequest, pk: int) -> Rule:
    rule = get_object_or_404(selectors.get_visible_rules(request.user), pk=pk)
    if not selectors.can_edit_rule(request.user, rule):
        raise PermissionDenied
    return rule


@require_role(Role.ANALYST)
@never_cache
def edit_rule(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    """Create or change a rule. With `?replay=`, the form has the settings and the result of that job."""
    query, user = parse_query_params(NewRuleQuery, request), get_user(request)
    is_admin, replay = has_role(user, Role.ADMIN), None
    initial: dict[str, list[int]] = {}
    if pk is None:
        rule = Rule(kind=query["kind"] or RuleKind.OBSERVED, language=translation.get_language() or "en")
        rule.parameter = find_parameter(DEFAULT_PARAMETER)
        rule.duration_minutes = DEFAULT_SOURCE_MINUTES if rule.kind == RuleKind.SOURCE else 0
    else:
        rule = _find_editable_rule(request, pk)
    if query["station"]:
        initial["stations"] = [find_station(query["station"]).pk]
    if query["replay"]:
        jobs = get_visible_jobs(user).filter(kind="alerts.replay", status=Status.SUCCEEDED)
        job = get_object_or_404(jobs, pk=query["replay"])
        if job.arguments["rule_id"] == pk:
            for name, value in job.arguments["fields"].items():
                setattr(rule, name, value)
            initial["stations"], replay = job.arguments["station_ids"], job.result
    if rule.kind == RuleKind.SOURCE and not is_admin:
        raise PermissionDenied
    data = request.POST if request.method == "POST" else None
    form = RuleForm(data, instance=rule, initial=initial, is_admin=is_admin)
    if form.is_valid():
        if "replay" in request.POST:
            return redirect(services.start_replay(rule, form.selected_stations, user))
        if secret := services.save_rule(rule, form.selected_stations, user, services.get_site_url(request)):
            return _render_rule(request, rule, secret)
        messages.success(request, _("The rule is saved."))
        return redirect(rule)
    context = {
        "form": form,
        "rule": rule,
        "kinds": [choice for choice in RuleKind.choices if is_admin or choice[0] != RuleKind.SOURCE],
        "replay": None if form.is_bound else replay,
        "replay_rows": build_replay_rows(rule.kind, replay) if replay else [],
    }
    return render(request, "alerts/rule_form.html", context)


@require_POST
def delete_rule(request: HttpRequest, pk: int) -> HttpResponse:
    services.delete_rule(_find_editable_rule(request, pk))
    messages.success(request, _("The rule and its alerts are deleted."))
    return redirect("alerts:rules")


@require_role(Role.ADMIN)
@require_POST
def send_test_message(request: HttpRequest, pk: int) -> HttpResponse:
    services.queue_test_messages(_find_editable_rule(request, pk))
    return redirect("alerts:deliveries")


@require_role(Role.ADMIN)
def list_deliveries(request: HttpRequest) -> HttpResponse:
    deliveries = Delivery.objects.exclude(channel=Channel.APP).order_by("-pk")
    page = Paginator(deliveries, PAGE_SIZE).get_page(request.GET.get("page"))
    hosts = {str(rule.pk): rule.webhook_host for rule in Rule.objects.exclude(webhook_url="")}
    rows = [
        {
            "delivery": delivery,
            "recipient": hosts.get(delivery.recipient, "")
            if delivery.channel == Channel.WEBHOOK
            else delivery.recipient,
            "subject": format_subject(events) if events else "",
            "error": describe_error(delivery),
        }
        for delivery, events in zip(page, load_events(delivery.events for delivery in page), strict=True)
    ]
    return render(request, "alerts/deliveries.html", {"page": page, "rows": rows})
