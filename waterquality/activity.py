"""Who imported, edited or undid what: one list, read from the records that the work itself leaves."""

from dataclasses import dataclass
from datetime import datetime
from functools import partial
from operator import itemgetter
from typing import Any, TypedDict

from django.contrib.admin.models import LogEntry
from django.db.models import F, QuerySet, Value
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from core.accounts.models import Role, User
from core.accounts.permissions import require_role
from core.common.pagination import load_page
from measurements.models import BatchKind, ImportBatch
from measurements.selectors import get_batches

PAGE_SIZE = 100


class EventKey(TypedDict):
    id: int
    source: str
    at: datetime
    who: str | None


@dataclass(frozen=True)
class Event:
    at: datetime
    who: str | None  # None for the command line
    action: str
    subject: str
    link: str | None
    details: str = ""


@require_role(Role.ADMIN)
def activity(request: HttpRequest) -> HttpResponse:
    username = request.GET.get("user", "")
    page = load_page(partial(_load_event_keys, username), request.GET.get("page", ""), PAGE_SIZE)
    batch_ids = [key["id"] for key in page if key["source"] != "logged"]
    entry_ids = [key["id"] for key in page if key["source"] == "logged"]
    batches = ImportBatch.objects.only("name", "kind").in_bulk(batch_ids)
    entries = LogEntry.objects.select_related("content_type").in_bulk(entry_ids)
    events = [
        _build_log_event(key, entries[key["id"]])
        if key["source"] == "logged"
        else _build_batch_event(key, batches[key["id"]])
        for key in page
    ]
    names = User.objects.order_by("username").values_list("username", flat=True)
    return render(request, "activity.html", {"events": events, "page": page, "names": names, "who": username})


def _load_event_keys(username: str, window: slice) -> list[EventKey]:
    """Read only the newest rows of each source, in the order of one of its indexes."""
    sources: list[tuple[QuerySet[Any], str, str, str, str]] = [
        (get_batches(is_automatic=False), "stored", "published_at", "user", "-published_at"),
        (ImportBatch.objects.all(), "undone", "undone_at", "undone_by", "-undone_at"),
        (LogEntry.objects.all(), "logged", "action_time", "user", "-id"),
    ]
    keys: list[Any] = []
    for rows, source, time, user, ordering in sources:
        filters = {f"{time}__isnull": False} | ({f"{user}__username": username} if username else {})
        fields = {"source": Value(source), "at": F(time), "who": F(f"{user}__username")}
        keys += rows.filter(**filters).order_by(ordering).values("id", **fields)[: window.stop]
    return sorted(keys, key=itemgetter("at", "id"), reverse=True)[window]


def _build_batch_event(key: EventKey, batch: ImportBatch) -> Event:
    stored = _("Edited") if batch.kind in (BatchKind.EDIT, BatchKind.CORRECTION) else _("Imported")
    action = _("Undid") if key["source"] == "undone" else stored
    return Event(key["at"], key["who"], action, batch.name, batch.get_absolute_url())


def _build_log_event(key: EventKey, entry: LogEntry) -> Event:
    action = _("Added") if entry.is_addition() else _("Edited") if entry.is_change() else _("Deleted")
    kind = entry.content_type.name if entry.content_type else ""
    subject = f"{capfirst(kind)}: {entry.object_repr}"
    link = None if entry.is_deletion() else entry.get_admin_url()
    return Event(
        key["at"], key["who"], action, subject, link, entry.get_change_message() if entry.is_change() else ""
    )
