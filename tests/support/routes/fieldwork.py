from tests.support.routes.base import ANALYST, READER, VIEWER, Route

ROUTES = {
    "fieldwork:index": Route(READER, ANALYST),
    "fieldwork:round": Route(VIEWER, keys="round"),
    "fieldwork:gpx": Route(VIEWER, keys="round"),
    "fieldwork:surfaces": Route(READER, ANALYST),
    "fieldwork:surface": Route(VIEWER, keys="surface"),
    "fieldwork:geojson": Route(VIEWER, keys="surface polynomial"),
    "api:rounds": Route(READER, ANALYST),
    "api:round-gpx": Route(VIEWER, keys="round"),
    "api:surfaces": Route(READER, ANALYST),
}
