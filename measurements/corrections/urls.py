from django.urls import path

from measurements.corrections import views

urlpatterns = [
    path("", views.correction_list, name="corrections"),
    path("<int:pk>/", views.correction_detail, name="correction"),
    path("<slug:kind>/", views.correction_form, name="correct"),
]
