"""Idempotent forms: a double click or a reload takes effect once, with no code in the view or template.

Django masks the CSRF token anew each time that it renders a page, so the token identifies one rendering.
Two POST requests with the same token, address, fields and files are therefore one submission.
"""

import hashlib
import json
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.contrib import messages
from django.db import Error, connection, transaction
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils import timezone
from django.utils.translation import gettext as _

from core.common.middleware import is_api_request, render_error
from core.common.models import Submission
from core.common.navigation import get_return_url

RETENTION = timedelta(days=30)  # longer than the session in which a page could be reloaded
WAIT_TIMEOUT_SECONDS = 30
POLL_SECONDS = 0.05
DETECTOR_KEY = "waterquality.write_detector"


class _WriteDetector:
    """A database execute wrapper that records whether a write was committed after the claim."""

    def __init__(self) -> None:
        self.claimed_key = ""
        self.has_committed = False

    def __call__(self, execute: Callable[..., Any], sql: str, *arguments: Any) -> Any:
        result = execute(sql, *arguments)
        if self.claimed_key and sql.startswith(("INSERT", "UPDATE", "DELETE")):
            transaction.on_commit(self._record_commit)
        return result

    def _record_commit(self) -> None:
        self.has_committed = True


class IdempotentFormMiddleware:
    """Runs the view for the first request of a submission, and redirects duplicates to its outcome.

    A submission that failed or changed nothing, such as an invalid form, can be sent again.
    """

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if request.method != "POST":
            return self.get_response(request)
        detector = request.META[DETECTOR_KEY] = _WriteDetector()
        with connection.execute_wrapper(detector):
            response = self.get_response(request)
        if detector.claimed_key:
            _record_outcome(detector.claimed_key, detector.has_committed, request, response)
        return response

    def process_view(self, request: HttpRequest, view: Any, *arguments: Any) -> HttpResponse | None:
        """Claim the submission. This hook runs after the CSRF and access checks."""
        if not _is_form_submission(request, view):
            return None
        key = _compute_key(request)
        deadline = time.monotonic() + WAIT_TIMEOUT_SECONDS
        while time.monotonic() < deadline:
            submission, is_first = Submission.objects.get_or_create(key=key)
            if is_first:
                request.META[DETECTOR_KEY].claimed_key = key
                return None
            if submission.redirect_url:
                messages.info(request, _("This form had already been sent, so it was not applied again."))
                return HttpResponseRedirect(submission.redirect_url)
            time.sleep(POLL_SECONDS)
        reason = _("This form was already sent and has not finished. Check its result before you retry.")
        return render_error(request, 409, reason)


def _record_outcome(key: str, has_written: bool, request: HttpRequest, response: HttpResponse) -> None:
    row = Submission.objects.filter(key=key)
    with suppress(Error):  # the response stands, and the unfinished row still blocks duplicates
        if isinstance(response, HttpResponseRedirect):
            row.update(redirect_url=response.url)
        elif has_written and response.status_code < 400:
            row.update(redirect_url=get_return_url(request) or request.get_full_path())
        else:
            row.delete()


def delete_expired_submissions() -> None:
    Submission.objects.filter(created_at__lt=timezone.now() - RETENTION).delete()


def _is_form_submission(request: HttpRequest, view: Any) -> bool:
    """Excludes htmx previews, which repeat by design, and public views, whose outcome is a cookie."""
    return (
        request.method == "POST"
        and not is_api_request(request)
        and "HX-Request" not in request.headers
        and getattr(view, "role", "") is not None
        and "csrfmiddlewaretoken" in request.POST
    )


def _compute_key(request: HttpRequest) -> str:
    """The random CSRF mask salts the hash, since the fields may hold a password."""
    files = [
        (field, upload.name, upload.size) for field, uploads in request.FILES.lists() for upload in uploads
    ]
    identity = [request.user.pk, request.get_full_path(), list(request.POST.lists()), files]
    return hashlib.sha256(json.dumps(identity).encode()).hexdigest()
