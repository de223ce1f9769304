from tests.support.routes.base import ADMIN, Route

ROUTES = {
    "measurements:corrections": Route(ADMIN),
    "measurements:correct": Route(ADMIN, ADMIN, "merge-stations"),
    "measurements:correction": Route(ADMIN, keys="correction"),
}
