from django.contrib import admin
from django.urls import include, path, register_converter
from django.views.i18n import set_language
from drf_spectacular.views import SpectacularAPIView

from core.accounts.permissions import allow_anonymous
from stations.converters import StationCodeConverter
from waterquality import views
from waterquality.activity import activity
from waterquality.demo.views import sign_in_to_demo

register_converter(StationCodeConverter, "code")
admin.autodiscover()
admin.site.site_header = admin.site.site_title = "Water Quality Forecast"

# Forecasting comes before stations, whose pattern would take "X/forecast" for a code.
API_URLCONFS = [
    "forecasting.api.urls",
    "assessment.api.urls",
    "alerts.api.urls",
    "research.laboratory.api.urls",
    "research.fieldwork.api.urls",
    "sources.api.urls",
    "measurements.api.urls",
    "stations.api.urls",
    "core.jobs.api",
]

handler400 = "waterquality.views.bad_request"
handler404 = "waterquality.views.not_found"
handler500 = "waterquality.views.server_error"

urlpatterns = [
    # First, because patterns are tried in order and scripts send most requests.
    path("api/v1/", include(([path("", include(urlconf)) for urlconf in API_URLCONFS], "api"))),
    path("", include("alerts.urls")),  # before the station page, whose code may contain slashes
    path("", include("assessment.urls")),
    path("", include("forecasting.urls")),
    path("", include("standards.urls")),
    path("", include("measurements.urls")),
    path("", include("sources.urls")),
    path("", include("research.laboratory.urls")),
    path("", include("research.fieldwork.urls")),
    path("", include("core.jobs.urls")),
    path("", include("core.accounts.urls")),
    path("demo/<str:token>/", sign_in_to_demo, name="demo"),
    path("language/", allow_anonymous(set_language), name="language"),
    path("healthz", views.health, name="health"),
    path("activity/", activity, name="activity"),
    path("admin/", admin.site.urls),
    path("api/schema/", SpectacularAPIView.as_view(), name="schema"),
    path("api/docs/", views.ApiDocs.as_view(url_name="schema"), name="api-docs"),
]
