"""Reading the variables that configure an installation. A bad one is refused by name, at the start."""

import ipaddress
import os
import re
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from django.core.exceptions import ImproperlyConfigured

_BOOLEANS = dict.fromkeys(("1", "true", "yes", "on"), True) | dict.fromkeys(
    ("", "0", "false", "no", "off"), False
)


def read_text(name: str, default: str = "") -> str:
    return os.environ.get(name, default).strip()


def read_boolean(name: str) -> bool:
    if (state := _BOOLEANS.get(read_text(name).lower())) is None:
        raise ImproperlyConfigured(f"{name} must be 1 or 0.")
    return state


def read_integer(name: str, default: int, minimum: int) -> int:
    digits = read_text(name) or str(default)
    if not digits.isdecimal() or int(digits) < minimum:
        raise ImproperlyConfigured(f"{name} must be a whole number of at least {minimum}.")
    return int(digits)


def read_url(name: str, *schemes: str) -> str:
    """Checked here, because the libraries quote what they cannot read, password and all."""
    if address := read_text(name):
        if address.partition("://")[0] not in schemes:
            raise ImproperlyConfigured(f"{name} must begin with {schemes[0]}://, or be left unset.")
        try:
            parts = urlsplit(address)
            is_valid = parts.port != 0 and "@" not in parts.path + parts.fragment
        except ValueError:
            is_valid = False
        if not is_valid:
            raise ImproperlyConfigured(
                f"{name} cannot be read. Its port must be a number, and / ? # [ ] in its password must be "
                "written %2F %3F %23 %5B %5D."
            )
    return address


def read_hosts(name: str) -> list[str]:
    names = read_text(name).replace(",", " ").split()
    if not all(re.fullmatch(r"[\w.-]+|\[[\da-fA-F:]+\]|\*", host) for host in names):
        raise ImproperlyConfigured(f"{name} takes names such as water.example, with no https:// or port.")
    return names


def read_proxy(name: str) -> str:
    """Any other value would match no proxy, and send browsers round a loop of redirects."""
    try:
        return read_text(name) if read_text(name) in ("", "*") else str(ipaddress.ip_address(read_text(name)))
    except ValueError:
        raise ImproperlyConfigured(f"{name} must be the proxy's IP address, or *.") from None


def read_networks(name: str) -> list[str]:
    entries = read_text(name).replace(",", " ").split()
    try:
        return [str(ipaddress.ip_network(entry, strict=False)) for entry in entries]
    except ValueError:
        raise ImproperlyConfigured(f"{name} takes IP addresses or networks, such as 10.1.0.0/16.") from None


def read_time_zone(name: str) -> str:
    try:
        return ZoneInfo(read_text(name) or "UTC").key
    except KeyError, ValueError, OSError:
        raise ImproperlyConfigured(f"{name} must be a name such as Europe/Istanbul.") from None
