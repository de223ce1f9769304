from django.db.models import QuerySet
from django.urls import path, reverse
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from core.accounts.models import Role
from core.jobs import queue
from core.jobs.models import Job
from core.jobs.selectors import can_cancel, describe_delay, get_visible_jobs


class JobSerializer(serializers.ModelSerializer):
    delay = serializers.SerializerMethodField(help_text="Why the job is held up, if it is")

    class Meta:
        model = Job
        fields = [
            "id",
            "kind",
            "title",
            "status",
            "stage",
            "progress",
            "delay",
            "result",
            "error",
            "created_at",
            "finished_at",
        ]

    def get_delay(self, job: Job) -> str:
        return describe_delay(job)


def build_accepted_response(request: Request, job: Job) -> Response:
    """The answer to a POST that starts work."""
    address = request.build_absolute_uri(reverse("api:job", args=[job.pk]))
    return Response(JobSerializer(job).data, status=202, headers={"Location": address})


class JobView(generics.RetrieveAPIView):
    serializer_class = JobSerializer
    write_role = Role.ANALYST

    def get_queryset(self) -> QuerySet[Job]:
        return get_visible_jobs(self.request.user)

    @extend_schema(responses={200: JobSerializer})
    def delete(self, request: Request, pk: int) -> Response:
        """Cancel the job, if it has not ended."""
        job = self.get_object()
        if not can_cancel(request.user, job):
            raise PermissionDenied
        queue.cancel_job(job)
        return self.retrieve(request)


urlpatterns = [path("jobs/<int:pk>/", JobView.as_view(), name="job")]
