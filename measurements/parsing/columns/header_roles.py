"""The role that a header names."""

import re
from collections.abc import Iterator
from functools import lru_cache

from measurements.parsing.formats import FORMATS
from measurements.parsing.reference import headers
from measurements.parsing.roles import ColumnRole
from measurements.parsing.text import make_key_set, normalize_label, split_entries, split_words

type RankedRole = tuple[ColumnRole, int]  # of several columns with one role, the lowest rank is preferred

_MAX_HEADER_LENGTH = 120
_INSTRUMENT = re.compile(
    r"batt|^(bv|record)\b|wiper|cable|\bpwr\b|volt|coupler|host connected|end of file|^mmhg$|fract\.? sec"
    r"|^ptemp|panel.?temp|internal.?temp|^ET \(|elapsed",
    re.IGNORECASE,
)
_COUNTER = re.compile(
    r"(?:^|[\W_])(?:id|no|nr|num|number|code|cod|index|row|tier|sıra|orden)(?:$|[\W_])|^#$", re.IGNORECASE
)
# "Date Time, GMT-04:00", "Depth (m)", "depth_ft", "Date (MM/DD/YYYY)"
_SUFFIX = re.compile(
    r"\s*[(\[].*|[\s,_.-]+(?:(?:gmt|utc|[ecmp][sd]t)\b.*|local|°|m|ft|cm|[dmy]{2,4}[/.-][dmy/.-]+)$",
    re.IGNORECASE,
)


def _iter_headers() -> Iterator[tuple[ColumnRole, str]]:
    """Yield the publishers' headers before the generic ones, which are less specific."""
    for file_format in FORMATS:
        yield from file_format.headers.items()
        yield from ((column.role, column.headers) for column in file_format.coded_columns)
    yield from headers.HEADERS.items()


_ROLES: dict[str, RankedRole] = {}
for _role, _names in _iter_headers():
    for _name in split_entries(_names):
        _ROLES.setdefault(normalize_label(_name), (_role, len(_ROLES)))
_PHRASE_WORDS = {word: kind for kind, words in headers.PHRASE_WORDS.items() for word in make_key_set(words)}
_KEYWORDS = {role: make_key_set(words) for role, words in headers.KEYWORDS.items()}
_ALL_KEYWORDS = headers.KEYWORD_FILLERS.union(*_KEYWORDS.values())
PLAIN_DEPTH_RANK, PLAIN_NAME_RANK = _ROLES[headers.FIRST_PLAIN_DEPTH][1], _ROLES[headers.FIRST_PLAIN_NAME][1]
INFERRED_RANK = len(_ROLES)  # of a header that is recognised by its words


@lru_cache(maxsize=20_000)
def find_role(header: str) -> RankedRole | None:
    if len(header) > _MAX_HEADER_LENGTH:
        return None
    if ranked_role := _ROLES.get(normalize_label(header)):
        return ranked_role
    words = set(split_words(header))
    if words <= _ALL_KEYWORDS and (roles := [role for role, keys in _KEYWORDS.items() if words & keys]):
        return roles[0], INFERRED_RANK
    if re.search(r"fract|total|secchi", header, re.IGNORECASE):
        return None
    stem = _SUFFIX.sub("", header)
    if stem != header and stem:
        return find_role(stem)
    role = headers.PHRASE_ROLES.get(tuple(sorted({_PHRASE_WORDS.get(word, "?") for word in words} - {""})))
    return (role, INFERRED_RANK) if role else None


def is_about_instrument(header: str) -> bool:
    return bool(_INSTRUMENT.search(header))


def is_counter(header: str) -> bool:
    return bool(_COUNTER.search(header))
