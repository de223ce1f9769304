"""Names of stations, rows and columns that stand for something other than a sample of the water."""

import re

from core.common.text import fold_text
from measurements.parsing.text import make_key_set, normalize_label

_CONTROL = re.compile(
    r"quality ?control|\bq[ac]\b|blank|spike|duplicate|\bdup\b|calibration|reference (?:sample|material)"
    r"|(?:nega|posi)tive control|^control$|^(?:f[bd]|[elmt]b|msd?|lcsd?)$|blk$|kalite kontrol|sahit|\bkor\b"
    r"|blanco|duplicad[oa]|branco|duplicata|\bblanc\b|blindwert|blindprobe|doppelprobe"
)
_CONTROL_STATION = re.compile(
    r"^blank\b|(?:field|trip|lab|equipment|method) ?blank|[ _(-](?:dup|duplicate|spike)\)?$"
)
_SUMMARY = make_key_set("""
    mean | average | total | totals | grand total | minimum | maximum | median | std dev | stdev
    standard deviation | ortalama | toplam | maksimum | en az | en çok | standart sapma | promedio | mediana
    desvío estándar | desvio padrão | moyenne | mittelwert | summe
""")
# These also occur as the code or name of a station.
_AMBIGUOUS_SUMMARY = make_key_set(
    "avg | sum | min | max | count | std | ort | maks | media | mínimo | máximo"
)


def is_control(text: str) -> bool:
    return bool(_CONTROL.search(fold_text(text)))


def is_control_station(code: str) -> bool:
    """Stricter than `is_control`, since the Río Blanco is not a blank."""
    return bool(_CONTROL_STATION.search(code.lower()))


def is_summary(text: str) -> bool:
    return is_summary_station(text) or normalize_label(text[:40]) in _AMBIGUOUS_SUMMARY


def is_summary_station(code: str) -> bool:
    """Stricter than `is_summary`, for a row that otherwise looks like a sample."""
    return normalize_label(code[:40]) in _SUMMARY
