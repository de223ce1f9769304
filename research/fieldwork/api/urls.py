from django.urls import path

from research.fieldwork.api.views import RoundCreateView, RoundGpxView, SurfaceCreateView

urlpatterns = [
    path("rounds/", RoundCreateView.as_view(), name="rounds"),
    path("rounds/<int:pk>/gpx/", RoundGpxView.as_view(), name="round-gpx"),
    path("surfaces/", SurfaceCreateView.as_view(), name="surfaces"),
]
