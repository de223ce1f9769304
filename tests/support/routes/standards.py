from tests.support.routes.base import ADMIN, READER, Route

ROUTES = {
    "standards:list": Route(READER),
    "standards:detail": Route(READER, keys="tr-2012"),
    "standards:export": Route(READER, keys="tr-2012"),
    "standards:new": Route(ADMIN, ADMIN),
    "standards:assign": Route(ADMIN, ADMIN),
    "standards:import": Route(ADMIN, ADMIN),
    "standards:edit": Route(ADMIN, ADMIN, "standard"),
    "standards:delete": Route(ADMIN, ADMIN, "standard"),
    "assessment:compliance": Route(READER),
    "assessment:compliance-csv": Route(READER),
    "assessment:compliance-values": Route(READER, query="station=L1&criterion=1"),
    "api:compliance": Route(READER),
    "api:classes": Route(READER),
    "api:trends": Route(READER),
    "api:station-status": Route(READER),
}
