from django.urls import path

from research.laboratory.api.views import models, studies, sweeps

urlpatterns = [
    path("suggested-delays/", studies.SuggestedDelaysView.as_view(), name="suggested-delays"),
    path("rankings/", studies.RankingView.as_view(), name="rankings"),
    path("reservoir-studies/", studies.ReservoirStudyView.as_view(), name="reservoir-studies"),
    path("model-families/", models.FamilyList.as_view(), name="model-families"),
    path("models/", models.ModelList.as_view(), name="models"),
    path("models/plan/", models.PlanView.as_view(), name="model-plan"),
    path("models/<int:pk>/", models.ModelView.as_view(), name="model"),
    path("models/<int:pk>/forecast/", models.ModelForecastView.as_view(), name="model-forecast"),
    path("models/<int:pk>/one-step/", models.OneStepView.as_view(), name="model-one-step"),
    path("sweeps/", sweeps.SweepList.as_view(), name="sweeps"),
    path("sweeps/thesis/", sweeps.ThesisStudyView.as_view(), name="thesis-study"),
    path("sweeps/<int:pk>/", sweeps.SweepView.as_view(), name="sweep"),
]
