from tests.support.routes.base import ANALYST, READER, Route

ROUTES = {
    "forecasting:track-record": Route(READER, keys="station"),
    "forecasting:forecast": Route(READER, keys="forecast"),
    "forecasting:backtest": Route(READER, keys="forecast"),
    "forecasting:outputs": Route(READER, keys="forecast"),
    "forecasting:download": Route(READER, keys="forecast"),
    "forecasting:publish": Route(ANALYST, ANALYST, "forecast"),
    "forecasting:reset-issuing-model": Route(ANALYST, ANALYST, "station"),
    "api:latest-forecast": Route(READER, keys="station"),
    "api:forecasts": Route(READER, ANALYST),
    "api:forecast": Route(READER, keys="forecast"),
    "api:backtest": Route(READER, keys="forecast"),
}
