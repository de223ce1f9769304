"""Positions as files write them, to degrees on WGS 84."""

import cmath
import math
import re
import unicodedata

_PART = r"(\d+(?:[.,]\d+)?)"
_ANGLE = re.compile(
    rf"([-+−NSEWKGDBO]?)\s*{_PART}(?:[°º:\s]+{_PART}(?:['′’:\s]+{_PART})?)?[°º'′’\"″”\s]*([NSEWKGDBO]?)"
)


def parse_degrees(text: str, max_degrees: float, *, is_north_east: bool = False) -> float | None:
    """Decimal degrees, or degrees, minutes and seconds.

    People leave the hemisphere out of the latter wherever they live, so it needs a sign or a compass
    letter, unless `north_east` is known.
    """
    if len(text) >= 50:
        return None
    text = unicodedata.normalize("NFKC", text.replace("º", "°").replace("″", '"')).upper()
    match = _ANGLE.fullmatch(f"{float(text):f}" if re.fullmatch(r"-?\d\.\d+E[+-]\d\d?", text) else text)
    if not match or (match[3] and not (match[1] or match[5] or is_north_east)):
        return None
    degrees, minutes, seconds = (float((part or "0").replace(",", ".")) for part in match.groups()[1:4])
    angle = degrees + minutes / 60 + seconds / 3600
    if angle > max_degrees or minutes >= 60 or seconds > 60:
        return None
    return -angle if {match[1], match[5]} & set("-−SWGBO") else angle  # güney, batı, oeste


def convert_british_grid(easting: float, northing: float) -> tuple[float, float] | None:
    """Latitude and longitude to about ten metres: the inverse Transverse Mercator on the Airy
    ellipsoid, then a shift of its centre to that of WGS 84."""
    if not (0 < easting < 800_000 and 0 < northing < 1_400_000):
        return None
    a, b, scale = 6_377_563.396, 6_356_256.909, 0.9996012717
    n, e2 = (a - b) / (a + b), 1 - (b / a) ** 2
    radius = scale * a / (1 + n) * (1 + n**2 / 4)
    origin = math.radians(49)
    north = origin - 1.5 * n * math.sin(2 * origin) + 15 / 16 * n**2 * math.sin(4 * origin)
    point = complex(north + (northing + 100_000) / radius, (easting - 400_000) / radius)
    point -= (n / 2 - 2 * n**2 / 3) * cmath.sin(2 * point) + n**2 / 48 * cmath.sin(4 * point)
    conformal = math.asin(math.sin(point.real) / math.cosh(point.imag))
    latitude = (
        conformal + (2 * n - 2 * n**2 / 3) * math.sin(2 * conformal) + 7 * n**2 / 3 * math.sin(4 * conformal)
    )
    longitude = math.radians(-2) + math.atan2(math.sinh(point.imag), math.cos(point.real))

    normal = a / math.sqrt(1 - e2 * math.sin(latitude) ** 2)
    x = normal * math.cos(latitude) * math.cos(longitude) + 375
    y = normal * math.cos(latitude) * math.sin(longitude) - 111
    z = normal * (1 - e2) * math.sin(latitude) + 431
    latitude = math.atan2(z, math.hypot(x, y) * (1 - 0.00669438))
    return round(math.degrees(latitude), 5), round(math.degrees(math.atan2(y, x)), 5)
