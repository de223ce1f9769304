from django.urls import path

from sources.api import views

urlpatterns = [
    path("sources/", views.SourceList.as_view(), name="sources"),
    path("sources/<int:pk>/", views.SourceDetail.as_view(), name="source"),
    path("sources/<int:pk>/pull/", views.SourcePull.as_view(), name="source-pull"),
]
