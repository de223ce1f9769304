from tests.support.routes.base import ADMIN, READER, Route

ROUTES = {
    "measurements:readings": Route(READER, keys="station"),
    "measurements:readings-chart": Route(READER, keys="station"),
    "api:series": Route(READER, keys="station"),
    "api:corrections": Route(READER, ADMIN),
}
