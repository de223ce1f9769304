from django.urls import path

from forecasting.api import views
from forecasting.api.scenario_views import ScenarioView

urlpatterns = [
    path("stations/<code:code>/forecast/", views.PublishedForecastView.as_view(), name="latest-forecast"),
    path("stations/<code:code>/scenario/", ScenarioView.as_view(), name="scenario"),
    path("forecasts/", views.ForecastListView.as_view(), name="forecasts"),
    path("forecasts/<int:pk>/", views.ForecastView.as_view(), name="forecast"),
    path("forecasts/<int:pk>/backtest/", views.BacktestView.as_view(), name="backtest"),
]
