from django.urls import path

from assessment.api import views

urlpatterns = [
    path("compliance/", views.ComplianceList.as_view(), name="compliance"),
    path("classes/", views.ClassList.as_view(), name="classes"),
    path("trends/", views.TrendList.as_view(), name="trends"),
    path("station-status/", views.StatusList.as_view(), name="station-status"),
]
