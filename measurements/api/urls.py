from django.urls import path

from measurements.api import series, views
from measurements.corrections.api import CorrectionList

urlpatterns = [
    path("parameters/", views.ParameterList.as_view(), name="parameters"),
    path("measurements/", views.MeasurementList.as_view(), name="measurements"),
    path("stations/<code:code>/series/", series.SeriesView.as_view(), name="series"),
    path("corrections/", CorrectionList.as_view(), name="corrections"),
    path("imports/", views.ImportList.as_view(), name="imports"),
    path("imports/<int:pk>/", views.ImportDetail.as_view(), name="import"),
    path("imports/<int:pk>/confirm/", views.ImportConfirm.as_view(), name="import-confirm"),
    path("imports/<int:pk>/undo/", views.ImportUndo.as_view(), name="import-undo"),
]
