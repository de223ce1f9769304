from tests.support.routes.base import READER, Route

ROUTES = {
    "forecasting:scenario": Route(READER, keys="station"),
    "api:scenario": Route(READER, READER, "station"),
}
