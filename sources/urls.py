from django.urls import path

from sources import views

app_name = "sources"
urlpatterns = [
    path("sources/", views.source_list, name="list"),
    path("sources/new/<slug:kind>/", views.source_create, name="create"),
    path("sources/<int:pk>/", views.source_detail, name="detail"),
    path("sources/<int:pk>/edit/", views.source_edit, name="edit"),
]
