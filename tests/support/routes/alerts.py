from tests.support.routes.base import ADMIN, ANALYST, READER, VIEWER, Route

ROUTES = {
    "alerts:list": Route(READER),
    "alerts:alert": Route(READER, keys="alert"),
    "alerts:station": Route(READER, keys="station"),
    "alerts:acknowledge": Route(VIEWER, VIEWER, keys="alert"),
    "alerts:messages": Route(VIEWER, VIEWER),
    "alerts:read": Route(VIEWER, VIEWER),
    "alerts:subscription": Route(VIEWER, VIEWER),
    "alerts:rules": Route(VIEWER),
    "alerts:new-rule": Route(ANALYST, ANALYST),
    "alerts:rule": Route(VIEWER, keys="rule"),
    "alerts:edit-rule": Route(ANALYST, ANALYST, keys="rule"),
    "alerts:delete-rule": Route(READER, ANALYST, keys="rule"),
    "alerts:test-rule": Route(ADMIN, ADMIN, keys="rule"),
    "alerts:deliveries": Route(ADMIN),
    "api:alert-rules": Route(READER, ANALYST),
    "api:alert-rule": Route(VIEWER, ANALYST, keys="rule"),
    "api:alert-rule-replay": Route(READER, ANALYST),
    "api:alerts": Route(READER),
    "api:alert": Route(READER, keys="alert"),
    "api:alert-acknowledge": Route(READER, VIEWER, keys="alert"),
}
