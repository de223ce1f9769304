from tests.support.routes.base import ADMIN, ANALYST, ANYONE, READER, VIEWER, Route

ROUTES = {
    "health": Route(ANYONE),
    "language": Route(ANYONE, ANYONE),
    "demo": Route(ANYONE, keys="guess"),
    "activity": Route(ADMIN),
    "schema": Route(READER),
    "api-docs": Route(READER),
    "accounts:sign-in": Route(ANYONE, ANYONE),
    "accounts:sign-out": Route(ANYONE, ANYONE),
    "accounts:welcome": Route(ANYONE, ANYONE, "guess"),
    "accounts:account": Route(VIEWER, VIEWER),
    "accounts:password": Route(VIEWER, VIEWER),
    "accounts:revoke": Route(VIEWER, ADMIN, "token"),  # someone else's
    "accounts:users": Route(ADMIN, ADMIN),
    "accounts:user": Route(ADMIN, ADMIN, "user"),
    "jobs:list": Route(VIEWER),
    "jobs:job": Route(VIEWER, keys="job"),
    "jobs:cancel": Route(ANALYST, ADMIN, "job"),  # someone else's
    "api:job": Route(VIEWER, ADMIN, "job"),
}
