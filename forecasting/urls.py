from django.urls import path

from forecasting.views import forecast, publishing
from forecasting.views.scenario import scenario_page
from forecasting.views.track_record import track_record_page

app_name = "forecasting"
urlpatterns = [
    path("track-record/<code:code>/", track_record_page, name="track-record"),
    path("what-if/<code:code>/", scenario_page, name="scenario"),
    path("forecasts/<int:pk>/", forecast.forecast_page, name="forecast"),
    path("forecasts/<int:pk>/backtest/", forecast.backtest_page, name="backtest"),
    path("forecasts/<int:pk>/outputs/", forecast.outputs_page, name="outputs"),
    path("forecasts/<int:pk>/publish/", publishing.publish, name="publish"),
    path("reset-issuing-model/<code:code>/", publishing.reset_issuing_model, name="reset-issuing-model"),
    path("forecasts/<int:pk>.csv", forecast.download, name="download"),
]
