"""Finding one address of each kind of page, by following links as a reader would."""

import html
import re
from urllib.parse import parse_qs, urljoin, urlsplit

# Whole-database downloads are timed as exports, and the admin's pages are Django's own.
EXCLUDED_URLS = re.compile(r"/static/|/admin/.+/.+/.+|/measurements\.csv$")


def get_url_pattern(address, code):
    """The address without what tells one station, forecast or choice from another."""
    parts = urlsplit(address)
    path = re.sub(r"(?<=/)\d+\b", "{id}", re.sub(code, "{code}", parts.path))
    names = sorted(set(parse_qs(parts.query, keep_blank_values=True)) - {"parameter", "layer"})
    return f"{path}?{'&'.join(names)}" if names else path


def crawl_pages(read, starts, code):
    """Kind -> address. `read` gives an address's HTML or "", and `code` matches station codes."""
    urls, pending_urls = {}, list(starts)
    while pending_urls:
        address = pending_urls.pop(0)
        kind = get_url_pattern(address, code)
        if kind in urls or EXCLUDED_URLS.match(address):
            continue
        urls[kind] = address
        for link in re.findall(r'<a [^>]*?href="([/?][^"#]*)', read(address)):
            pending_urls.append(urljoin(address, html.unescape(link)))
    return urls


def list_api_urls(schema, station, keys):
    """Route -> address, for each read in an OpenAPI schema. `keys` has an id by "job", "model" and so on."""
    urls = {}
    for path, methods in schema["paths"].items():
        if "get" in methods:
            address = re.sub(
                r"(\w+)s/{\w+}", lambda m: f"{m[1]}s/{keys[m[1]]}", path.replace("{code}", station)
            )
            required = {
                parameter["name"]
                for parameter in methods["get"].get("parameters", ())
                if parameter.get("required")
            }
            urls[path] = f"{address}?station={station}" if "station" in required else address
    return urls
