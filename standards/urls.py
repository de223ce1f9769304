from django.urls import path

from standards import views

app_name = "standards"
urlpatterns = [
    path("standards/", views.standard_list, name="list"),
    path("standards/new/", views.create_standard, name="new"),
    path("standards/assign/", views.assign_standard, name="assign"),
    path("standards/import/", views.import_standard, name="import"),
    path("standards/<slug:code>.json", views.export_standard, name="export"),
    path("standards/<slug:code>/", views.standard_detail, name="detail"),
    path("standards/<slug:code>/edit/", views.edit_standard, name="edit"),
    path("standards/<slug:code>/delete/", views.delete_standard, name="delete"),
]
