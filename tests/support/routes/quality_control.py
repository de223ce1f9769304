from tests.support.routes.base import ADMIN, Route

ROUTES = {"measurements:quality_control": Route(ADMIN)}
