"""OGC API Features, part 1 (core, GeoJSON, OpenAPI 3.0), under the REST API's access rules."""

from typing import Any, cast
from urllib.parse import quote

from django.conf import settings
from django.db.models import Max, Min
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param
from rest_framework.views import APIView

from assessment.export import tables
from assessment.ogc import schema as ogc_schema
from assessment.ogc.schema import GEOJSON, JSON, OPENAPI, SCHEMA
from assessment.ogc.serializers import FormatQuery, ItemQuery, ItemsQuery, ResourceQuery, is_station_matched
from assessment.station_status import get_latest_values, get_statuses
from core.common.api.serializers import validate_data
from core.common.exceptions import NotFound
from standards.selectors import StandardSet
from stations.models import Station
from stations.selectors import StationRow, get_station_rows, make_unknown_station_error

CRS84 = "http://www.opengis.net/def/crs/OGC/1.3/CRS84"
COLLECTION = "/collections/stations"


class JsonOnlyNegotiation(BaseContentNegotiation):
    """GIS clients ask for JSON under many media types."""

    def select_renderer(self, request: Request, renderers: Any, format_suffix: Any = None) -> Any:
        return JSONRenderer(), JSON


class Resource(APIView):
    schema = None  # documented by `schema.build_openapi_document`
    content_negotiation_class = JsonOnlyNegotiation
    media_type = JSON
    query_serializer: type[FormatQuery] = FormatQuery

    def get(self, request: Request, **path: str) -> Response:
        self.root = request.build_absolute_uri(reverse("assessment:ogc")).rstrip("/")
        return Response(
            self.build_body(
                cast(ResourceQuery, validate_data(self.query_serializer, request.query_params) | path)
            ),
            content_type=self.media_type,
        )

    def build_body(self, query: ResourceQuery) -> dict[str, Any]:
        raise NotImplementedError

    def build_link(self, path: str, relation: str, media_type: str = JSON) -> dict[str, str]:
        return {"href": self.root + path, "rel": relation, "type": media_type}


class Landing(Resource):
    def build_body(self, query: ResourceQuery) -> dict[str, Any]:
        links = [
            self.build_link("/", "self"),
            self.build_link("/api", "service-desc", OPENAPI),
            self.build_link("/conformance", "conformance"),
            self.build_link("/collections", "data"),
        ]
        return {"title": ogc_schema.TITLE, "description": _get_description(), "links": links}


class Definition(Resource):
    media_type = OPENAPI

    def build_body(self, query: ResourceQuery) -> dict[str, Any]:
        return ogc_schema.build_openapi_document(self.root)


class Conformance(Resource):
    def build_body(self, query: ResourceQuery) -> dict[str, Any]:
        base = "http://www.opengis.net/spec/ogcapi-features-1/1.0/conf"
        return {"conformsTo": [f"{base}/{name}" for name in ("core", "geojson", "oas30")]}


class Collection(Resource):
    def build_body(self, query: ResourceQuery) -> dict[str, Any]:
        located = Station.objects.filter(latitude__isnull=False, longitude__isnull=False)
        box = list(
            located.aggregate(Min("longitude"), Min("latitude"), Max("longitude"), Max("latitude")).values()
        )
        links = [
            self.build_link(COLLECTION, "self"),
            self.build_link(f"{COLLECTION}/items", "items", GEOJSON),
            self.build_link(f"{COLLECTION}/schema", "describedby", SCHEMA),
        ]
        metadata = {
            "id": "stations",
            "title": _("Stations"),
            "description": _get_description(),
            "itemType": "feature",
        }
        extent = {} if None in box else {"extent": {"spatial": {"bbox": [box], "crs": CRS84}}}
        return metadata | extent | {"crs": [CRS84], "links": links}


class Collections(Collection):
    def build_body(self, query: ResourceQuery) -> dict[str, Any]:
        return {
            "collections": [super().build_body(query)],
            "links": [self.build_link("/collections", "self")],
        }


class Schema(Resource):
    media_type = SCHEMA

    def build_body(self, query: ResourceQuery) -> dict[str, Any]:
        return ogc_schema.build_feature_schema()


class Items(Resource):
    media_type, query_serializer = GEOJSON, ItemsQuery

    def build_body(self, query: ResourceQuery) -> dict[str, Any]:
        stations = [station for station in get_station_rows() if is_station_matched(station, query)]
        if "datetime" in query:
            # A station's time is that of its last oxygen value; one with none always matches.
            (first, last), latest_values = query["datetime"], get_latest_values(query["layer"])
            stations = [
                station
                for station in stations
                if station.pk not in latest_values or first <= latest_values[station.pk].day <= last
            ]
        start, limit, request_url = query["offset"], query["limit"], self.request.build_absolute_uri()
        links = {"self": request_url}
        if start + limit < len(stations):
            links["next"] = replace_query_param(request_url, "offset", start + limit)
        if start:
            links["prev"] = replace_query_param(request_url, "offset", max(start - limit, 0))
        features = _build_features(stations[start : start + limit], query)
        return {
            "type": "FeatureCollection",
            "numberMatched": len(stations),
            "numberReturned": len(features),
            "timeStamp": timezone.now().replace(microsecond=0),
            "features": features,
            "links": [{"href": href, "rel": relation, "type": GEOJSON} for relation, href in links.items()],
        }


class Item(Resource):
    media_type, query_serializer = GEOJSON, ItemQuery

    def build_body(self, query: ResourceQuery) -> dict[str, Any]:
        if not (stations := [station for station in get_station_rows() if station.code == query["code"]]):
            raise make_unknown_station_error(query["code"])
        self_link = self.build_link(f"{COLLECTION}/items/{quote(query['code'], safe='')}", "self", GEOJSON)
        return _build_features(stations, query)[0] | {
            "links": [self_link, self.build_link(COLLECTION, "collection")]
        }


class UnknownResource(Resource):
    def build_body(self, query: ResourceQuery) -> dict[str, Any]:
        raise NotFound(_("There is no such resource. The only collection is “stations”."))


def _get_description() -> str:
    text = _("Monitoring stations with their latest quality class, dissolved oxygen and forecast risk.")
    simulated = _("Simulated data: a demonstration, not measurements of the real Akarçay basin.")
    return f"{text} {simulated}" if settings.DEMO else text


def _build_features(stations: list[StationRow], query: ResourceQuery) -> list[dict[str, Any]]:
    features = []
    for row in tables.build_status_rows(
        get_statuses(stations, StandardSet(), query["layer"], query["threshold"])
    ):
        properties = dict(zip(tables.STATUS_COLUMNS, row, strict=True))
        position = [properties.pop("longitude"), properties.pop("latitude")]
        geometry = None if None in position else {"type": "Point", "coordinates": position}
        features.append(
            {"type": "Feature", "id": properties["code"], "geometry": geometry, "properties": properties}
        )
    return features
