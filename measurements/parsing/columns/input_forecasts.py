"""The headers that a file of input forecasts has beside those of measurements."""

from collections.abc import Iterable

from measurements.parsing.columns.header_roles import RankedRole
from measurements.parsing.columns.resolver import USER_CHOICE_RANK, LabelResolver
from measurements.parsing.roles import ColumnRole
from measurements.parsing.text import make_key_set, normalize_label

_ISSUE_HEADERS = make_key_set("""
    issued | issued at | issued on | issue | issue date | issue time | date issued | date of issue
    forecast issued | reference time | reference datetime | forecast reference time | init time | model run
    yayın | yayın tarihi | yayım tarihi | yayın zamanı
""")
_VALID_HEADERS = make_key_set("""
    valid | valid date | valid time | valid at | valid for | target date | forecast date | geçerlilik tarihi
""")


def _normalize_header(label: str) -> str:
    """Normalize `label` without a suffix such as "(dd/mm/yyyy)"."""
    return normalize_label(label.partition("(")[0])


def has_issue_header(labels: Iterable[str]) -> bool:
    return not _ISSUE_HEADERS.isdisjoint(map(_normalize_header, labels))


class InputForecastResolver(LabelResolver):
    """Only this resolver gives the role ISSUED, which lets a table's dates lie in the future."""

    def get_role(self, label: str, unit: str = "") -> RankedRole | None:
        choice, header = self.get_choice(label, unit), _normalize_header(label)
        if choice.lower() == ColumnRole.ISSUED:
            return ColumnRole.ISSUED, USER_CHOICE_RANK
        if not choice and header in _ISSUE_HEADERS:
            return ColumnRole.ISSUED, 0
        ranked_role = super().get_role(label, unit)
        if not choice and header in _VALID_HEADERS:
            return ColumnRole.DATE, 0
        return ranked_role
