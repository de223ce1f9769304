from tests.support.routes.base import ADMIN, READER, Route

ROUTES = {
    "sources:list": Route(ADMIN),
    "sources:create": Route(ADMIN, ADMIN, "url"),
    "sources:detail": Route(ADMIN, ADMIN, "source"),
    "sources:edit": Route(ADMIN, ADMIN, "source"),
    "api:sources": Route(ADMIN, ADMIN),
    "api:source": Route(ADMIN, ADMIN, "source"),
    "api:source-pull": Route(READER, ADMIN, "source"),
}
