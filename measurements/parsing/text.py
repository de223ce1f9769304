"""The forms in which labels are compared."""

import re
from functools import lru_cache

from core.common.text import fold_text

_SIGNS = str.maketrans({"μ": "u", "%": "pct", "°": "deg", "#": "no", "‰": "ppt", "℃": "degc"})
_CAMEL = re.compile(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})")


@lru_cache(maxsize=20_000)
def normalize_label(text: str) -> str:
    """Letters and digits alone, so that "Sample_Date", "sample date" and "SampleDate" are equal."""
    return re.sub(r"[\W_]+", "", fold_text(text.replace("º", "°").replace("˚", "°")).translate(_SIGNS))


def split_words(text: str) -> list[str]:
    return [normalize_label(word) for word in re.findall(r"[^\W_]+", split_camel_case(text))]


def split_camel_case(text: str) -> str:
    """ "WaterTemp" as "Water Temp"."""
    return _CAMEL.sub(" ", text)


def split_entries(text: str) -> list[str]:
    """The entries of a table written with bars and line breaks between them."""
    return [entry.strip() for entry in re.split(r"[|\n]", text) if entry.strip()]


def make_key_set(text: str) -> frozenset[str]:
    return frozenset(map(normalize_label, split_entries(text)))
