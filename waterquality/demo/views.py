"""The link that signs a visitor in to the demo."""

from django.conf import settings
from django.contrib.auth import login
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.crypto import constant_time_compare, salted_hmac

from core.accounts.models import User
from core.accounts.permissions import allow_anonymous

DEMO_USER = "demo"


def get_demo_path() -> str:
    return reverse("demo", args=[salted_hmac("demo", DEMO_USER, algorithm="sha256").hexdigest()[:32]])


@allow_anonymous
def sign_in_to_demo(request: HttpRequest, token: str) -> HttpResponse:
    if not settings.DEMO or not constant_time_compare(request.path, get_demo_path()):
        raise Http404
    login(request, User.objects.get(username=DEMO_USER), backend="django.contrib.auth.backends.ModelBackend")
    return redirect("/")
