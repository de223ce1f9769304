from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from core.accounts.models import Role
from core.accounts.permissions import require_role
from core.common import charts
from core.jobs import queue
from core.jobs.models import Job, Status
from core.jobs.selectors import can_cancel, describe_broker_outage, get_visible_jobs


@login_required
def job_list(request: HttpRequest) -> HttpResponse:
    """List users' jobs and the automatic jobs that failed or, with `?automatic=1`, all automatic jobs."""
    is_automatic = request.GET.get("automatic") == "1"
    is_listed = Q(is_automatic=True) if is_automatic else Q(is_automatic=False) | Q(status=Status.FAILED)
    jobs = get_visible_jobs(request.user).filter(is_listed, parent=None).select_related("user")
    jobs = jobs.defer("curves", "arguments", "result").order_by("-id")
    context = {
        "page": Paginator(jobs, 100).get_page(request.GET.get("page")),
        "is_automatic": is_automatic,
        "outage": describe_broker_outage(),
    }
    return render(request, "jobs/list.html", context)


@login_required
def job_page(request: HttpRequest, pk: int) -> HttpResponse:
    """Calculation feedback. htmx asks again until the job ends, then goes on to its result."""
    job = get_object_or_404(get_visible_jobs(request.user), pk=pk)
    polling = "HX-Request" in request.headers
    if polling and job.status == Status.SUCCEEDED and "page" in job.result:
        return HttpResponse(headers={"HX-Redirect": job.result["page"]})
    context = {
        "job": job,
        "curve": charts.build_error_curve_figure(job.curves),
        "may_cancel": can_cancel(request.user, job),
    }
    response = render(
        request, "jobs/status.html" if polling else "jobs/job.html", context | {"polling": polling}
    )
    response["Cache-Control"] = "no-store"
    return response


@require_role(Role.ANALYST)
@require_POST
def cancel(request: HttpRequest, pk: int) -> HttpResponse:
    job = get_object_or_404(Job, pk=pk)
    if not can_cancel(request.user, job):
        raise PermissionDenied
    queue.cancel_job(job)
    return redirect(job)
