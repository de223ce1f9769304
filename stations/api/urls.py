from django.urls import path

from stations.api.views import StationList, StationView

urlpatterns = [
    path("stations/", StationList.as_view(), name="stations"),
    path("stations/<code:code>/", StationView.as_view(), name="station"),
]
