from django.urls import path

from research.laboratory.views import models, studies, sweep_report, sweeps, training

app_name = "laboratory"
urlpatterns = [
    path("laboratory/", training.index_page, name="index"),
    path("laboratory/compare/", models.compare_models, name="compare"),
    path("laboratory/models/<int:pk>/", models.model_page, name="model"),
    path("laboratory/models/<int:pk>/one-step.csv", models.download_one_step, name="one-step"),
    path("laboratory/models/<int:pk>/forecast/", models.forecast_with_model, name="forecast"),
    path("laboratory/models/<int:pk>/issuing/", models.change_issuing, name="issuing"),
    path("laboratory/models/<int:pk>/delete/", models.delete_model, name="delete-model"),
    path("laboratory/thesis/", sweeps.thesis_study_page, name="study"),
    path("laboratory/sweeps/new/", sweeps.new_sweep_page, name="new-sweep"),
    path("laboratory/sweeps/<int:pk>/", sweep_report.sweep_page, name="sweep"),
    path("laboratory/sweeps/<int:pk>/table.csv", sweeps.download_sweep, name="sweep-table"),
    path("laboratory/sweeps/<int:pk>/delete/", sweeps.delete_sweep, name="delete-sweep"),
    path("laboratory/ranking/<code:code>/", studies.ranking_page, name="ranking"),
    path("laboratory/delays/<code:code>/", studies.delays_page, name="delays"),
    path("laboratory/reservoir/", studies.reservoir_page, name="reservoir"),
    path("laboratory/reservoir/<int:pk>/", studies.reservoir_study_page, name="reservoir-study"),
    path("laboratory/stations/<code:code>/", training.station_page, name="station"),
]
