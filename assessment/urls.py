from django.urls import include, path

from assessment.views import (
    bulletin,
    classes,
    comparison,
    compliance,
    overview,
    plausibility,
    station,
    trends,
)

app_name = "assessment"
urlpatterns = [
    path("", overview.overview, name="overview"),
    path("stations.csv", overview.download, name="overview-csv"),
    path("stations/<code:code>/", station.station_page, name="station"),
    path("layers/<int:pk>.geojson", overview.layer, name="layer"),
    path("classes/", classes.network_classes, name="classes"),
    path("classes.csv", classes.download, name="classes-csv"),
    path("classes/<code:code>/", classes.station_classes, name="station-classes"),
    path("compliance/", compliance.compliance, name="compliance"),
    path("compliance.csv", compliance.download, name="compliance-csv"),
    path("compliance/values/", compliance.criterion_values, name="compliance-values"),
    path("trends/", trends.network_trends, name="trends"),
    path("trends.csv", trends.download, name="trends-csv"),
    path("trends/<code:code>/", trends.station_trends, name="station-trend"),
    path("check/<code:code>/", plausibility.check, name="check"),
    path("profile/", comparison.profile, name="profile"),
    path("compare/", comparison.compare, name="compare"),
    path("compare.csv", comparison.download_comparison, name="compare-csv"),
    path("bulletin/", bulletin.bulletin, name="bulletin"),
    path("workbook.xlsx", bulletin.workbook, name="workbook"),
    path("forecasts-efi.csv", bulletin.efi_download, name="efi"),
    path("", include("assessment.ogc.urls")),
]
