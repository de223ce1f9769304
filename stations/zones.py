"""A station's time zone: a name such as Europe/Istanbul, or a fixed offset such as +03:00."""

import re
from datetime import datetime, tzinfo
from functools import cache
from zoneinfo import ZoneInfo

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _


@cache
def parse_zone(name: str) -> tzinfo:
    if re.fullmatch(r"[+-]\d\d:\d\d", name):
        return datetime.strptime(name, "%z").tzinfo or ZoneInfo("UTC")
    return ZoneInfo(name)


def validate_zone(name: str) -> None:
    try:
        parse_zone(name)
    except (KeyError, ValueError, OSError) as error:
        message = _("“%(zone)s” is not a time zone. Write a name such as Europe/Istanbul, or +03:00.")
        raise ValidationError(message, params={"zone": name}) from error
