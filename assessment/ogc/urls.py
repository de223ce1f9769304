from django.urls import path, re_path

from assessment.ogc import views

# Clients differ on the closing slash, and some drop their token when they are redirected.
urlpatterns = [
    path("ogc/", views.Landing.as_view(), name="ogc"),
    path("ogc", views.Landing.as_view()),
    re_path(r"^ogc/api/?$", views.Definition.as_view()),
    re_path(r"^ogc/conformance/?$", views.Conformance.as_view()),
    re_path(r"^ogc/collections/?$", views.Collections.as_view()),
    re_path(r"^ogc/collections/stations/?$", views.Collection.as_view()),
    re_path(r"^ogc/collections/stations/schema/?$", views.Schema.as_view()),
    re_path(r"^ogc/collections/stations/items/?$", views.Items.as_view()),
    path("ogc/collections/stations/items/<code:code>", views.Item.as_view()),
    re_path(r"^ogc/.", views.UnknownResource.as_view()),
]
