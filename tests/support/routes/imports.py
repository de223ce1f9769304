from tests.support.routes.base import ADMIN, READER, Route

ROUTES = {
    "measurements:imports": Route(ADMIN, ADMIN),
    "measurements:template": Route(ADMIN),
    "measurements:import": Route(ADMIN, ADMIN, "import"),
    "measurements:undo": Route(ADMIN, ADMIN, "import"),
    "measurements:discard": Route(ADMIN, ADMIN, "import"),
    "measurements:again": Route(ADMIN, ADMIN, "import"),
    "measurements:original": Route(ADMIN, keys="import original"),
    "api:imports": Route(ADMIN, ADMIN),
    "api:import": Route(ADMIN, ADMIN, "import"),
    "api:import-confirm": Route(READER, ADMIN, "import"),
    "api:import-undo": Route(READER, ADMIN, "import"),
}
