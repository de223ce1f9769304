from tests.support.routes.base import ADMIN, READER, Route

ROUTES = {
    "measurements:export": Route(READER),
    "measurements:values": Route(READER, keys="station"),
    "measurements:value": Route(READER, ADMIN, "value"),
    "measurements:visit": Route(ADMIN, ADMIN),
    "measurements:conflicts": Route(ADMIN, ADMIN),
    "api:stations": Route(READER),
    "api:station": Route(READER, keys="station"),
    "api:parameters": Route(READER),
    "api:measurements": Route(READER, ADMIN),
}
