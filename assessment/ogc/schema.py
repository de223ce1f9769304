"""The service's OpenAPI 3.0 document, and the schema of a station."""

from typing import Any

from assessment.export.tables import STATUS_COLUMNS
from assessment.ogc.serializers import DEFAULT_LIMIT, MAX_LIMIT, PROPERTIES
from core import __version__
from measurements.models import Layer

JSON = "application/json"
GEOJSON = "application/geo+json"
SCHEMA = "application/schema+json"
OPENAPI = "application/vnd.oai.openapi+json;version=3.0"
TITLE = "Water Quality Forecast"
FIELDS = {name: kind for name, kind in STATUS_COLUMNS.items() if name not in ("latitude", "longitude")}

_TEXT = {"type": "string"}
_FORMAT = {"f": {"type": "string", "enum": ["json", "geojson"]}}
_ITEM = _FORMAT | {
    "threshold": {"type": "number", "minimum": 0, "maximum": 100},
    "layer": {"type": "string", "enum": Layer.values, "default": Layer.SURFACE.value},
}
_ITEMS = _ITEM | {
    "limit": {"type": "integer", "minimum": 1, "maximum": MAX_LIMIT, "default": DEFAULT_LIMIT},
    "offset": {"type": "integer", "minimum": 0, "default": 0},
    "bbox": {"type": "array", "minItems": 4, "maxItems": 6, "items": {"type": "number"}},
    **dict.fromkeys(("datetime", *PROPERTIES), _TEXT),
}


def _build_path_item(
    summary: str, media: str, query: dict[str, Any], *path_parameters: dict[str, Any]
) -> dict[str, Any]:
    parameters = [
        {"name": name, "in": "query", "required": False, "style": "form", "explode": False, "schema": schema}
        for name, schema in query.items()
    ]
    responses = {
        "200": {"description": summary, "content": {media: {"schema": {"type": "object"}}}},
        "400": {"description": "A parameter is unknown or invalid."},
        "401": {"description": "No valid token was sent."},
        "404": {"description": "There is no such resource."},
        "429": {"description": "Too many requests."},
    }
    return {
        "get": {"summary": summary, "parameters": [*path_parameters, *parameters], "responses": responses}
    }


def build_openapi_document(root: str) -> dict[str, Any]:
    code = {"name": "featureId", "in": "path", "required": True, "schema": _TEXT}
    return {
        "openapi": "3.0.3",
        "info": {"title": TITLE, "version": __version__},
        "servers": [{"url": root}],
        "components": {"securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
        "security": [{"token": []}],
        "paths": {
            "/": _build_path_item("The landing page", JSON, _FORMAT),
            "/api": _build_path_item("This document", OPENAPI, _FORMAT),
            "/conformance": _build_path_item("The conformance classes", JSON, _FORMAT),
            "/collections": _build_path_item("The collections", JSON, _FORMAT),
            "/collections/stations": _build_path_item("The collection of stations", JSON, _FORMAT),
            "/collections/stations/schema": _build_path_item("A station's properties", SCHEMA, _FORMAT),
            "/collections/stations/items": _build_path_item("Stations, by code", GEOJSON, _ITEMS),
            "/collections/stations/items/{featureId}": _build_path_item("One station", GEOJSON, _ITEM, code),
        },
    }


def build_feature_schema() -> dict[str, Any]:
    """Return a feature's JSON Schema. Without it, clients infer types from a page that may be all null."""
    fields = {
        name: {"type": kind} | ({"format": "date"} if name.endswith("_date") else {})
        for name, kind in FIELDS.items()
    }
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "type": "object",
        "properties": {"id": _TEXT, "properties": {"type": "object", "properties": fields}},
    }
