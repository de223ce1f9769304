from django.urls import path

from research.fieldwork import views

app_name = "fieldwork"
urlpatterns = [
    path("fieldwork/", views.plan_round, name="index"),
    path("fieldwork/rounds/<int:pk>/", views.round_detail, name="round"),
    path("fieldwork/rounds/<int:pk>.gpx", views.round_gpx, name="gpx"),
    path("fieldwork/surfaces/", views.plan_surface, name="surfaces"),
    path("fieldwork/surfaces/<int:pk>/", views.surface_detail, name="surface"),
    path("fieldwork/surfaces/<int:pk>/<slug:method>.geojson", views.surface_geojson, name="geojson"),
]
