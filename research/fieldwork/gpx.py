"""A round as GPX 1.1, for a GPS receiver or a navigation app."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from django.http import HttpResponse
from django.utils.translation import gettext as _

from core.common.export import build_attachment_headers
from research.fieldwork.models import Location, Round

MEDIA_TYPE = "application/gpx+xml"
_ILLEGAL_XML_CHARACTERS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def build_gpx_response(sampling_round: Round) -> HttpResponse:
    """Return a waypoint for each stop, and a closed route through them."""
    stops = sampling_round.named_stops
    root = Element(
        "gpx", version="1.1", creator="Water Quality Forecast", xmlns="http://www.topografix.com/GPX/1/1"
    )
    for stop in stops:
        _append_point(root, "wpt", stop)
    route = SubElement(root, "rte")
    SubElement(route, "name").text = sampling_round.title
    SubElement(route, "desc").text = _("The order is based on straight-line distances, not on roads.")
    for stop in [*stops, stops[0]]:
        _append_point(route, "rtept", stop)
    indent(root)
    content = tostring(root, encoding="utf-8", xml_declaration=True)
    headers = build_attachment_headers(f"round-{sampling_round.pk}.gpx")
    return HttpResponse(content, content_type=MEDIA_TYPE, headers=headers)


def _append_point(parent: Element, tag: str, stop: Location) -> None:
    point = SubElement(parent, tag, lat=f"{stop['latitude']:.7f}", lon=f"{stop['longitude']:.7f}")
    SubElement(point, "name").text = _ILLEGAL_XML_CHARACTERS.sub(" ", stop["code"] or stop["name"])
    SubElement(point, "desc").text = _ILLEGAL_XML_CHARACTERS.sub(" ", stop["name"])
