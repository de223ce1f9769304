"""Applying the codes beside each result: qualifiers, media, fractions, statistics and layers.

A code is looked up in the user's answers, then in its publisher's list, then in the generic lists.
One that is in none of them flags its results and is reported as an ambiguity.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from core.common.text import fold_text
from measurements.parsing.columns.labels import parse_label
from measurements.parsing.formats import find_coded_column
from measurements.parsing.io.workbook import Codes, Mask, group_rows, normalize_text
from measurements.parsing.reference import codes
from measurements.parsing.reference.codes import LOOKUPS, CodeLookup, CodeMeaning
from measurements.parsing.roles import CODED_ROLES, ColumnRole
from measurements.parsing.types import ANY_CODE, CodeAnswer, ImportOptions, Message, make_code_key
from measurements.parsing.values.melt import Key
from measurements.parsing.values.row_filter import RowFilter

MAX_LISTED_CODES = 50
_MAX_CODE_LENGTH = 200
_ANSWERS: dict[str, CodeMeaning] = {
    CodeAnswer.CLEAN: codes.CLEAN,
    CodeAnswer.FLAG: codes.FLAGGED,
    CodeAnswer.NON_DETECT: codes.BELOW,
    CodeAnswer.ABOVE: codes.ABOVE,
    CodeAnswer.LEAVE_OUT: CodeMeaning(exclusion="ignored"),
}
_LIST_ROLES = (ColumnRole.QUALIFIER, ColumnRole.REMARK, ColumnRole.STATUS)  # a cell may hold several codes
_LIST_SEPARATOR = re.compile(r"[;:,|]")
# In a column of remarks, anything else is free text.
_CODE_LIKE = re.compile(r"\S{1,2}|[^a-zß-ÿ\s]{1,4}|(?=.*\d)[^a-z\s]{5,6}")
_TEXT_FIELDS = ("layer", "modifier", "basis", "parameter")


@dataclass
class _Interpretation:
    """The meaning of one distinct cell of one column."""

    label: str
    meaning: CodeMeaning
    unknown_codes: list[str]
    is_free_text: bool = False


class CodeInterpreter:
    """Accumulates the effects of the coded columns on the results of one part."""

    def __init__(self, row_filter: RowFilter, choices: ImportOptions) -> None:
        self.row_filter, self.workbook, self.results = row_filter, row_filter.workbook, row_filter.results
        self.answers = {
            fold_text(normalize_text(key)): _ANSWERS[answer]
            for key, answer in choices.codes.items()
            if answer in _ANSWERS
        }
        self.included_kinds = {
            "not_water" * choices.include_other_media,
            "control" * choices.include_controls,
        }
        self.marks = np.zeros(len(self.results.row), np.int8)
        # By name: "flag", "raw_qualifier", "comment", "intermediate" and `_TEXT_FIELDS`.
        self._texts: dict[str, list[Codes]] = defaultdict(list)
        self._unknown: list[tuple[list[_Interpretation], Codes]] = []

    def apply_coded_columns(self) -> None:
        for role in CODED_ROLES:
            for key in self.results.get_keys(role):
                self.apply_column(key, self.results.cells[key], LOOKUPS[role])

    def apply_column(self, key: Key, cells: Codes, lookup: CodeLookup) -> None:
        if not cells.any():
            return
        texts, positions = self.workbook.factorize_cells(cells)
        labels = [source.get_label(key) for source in self.results.sources]
        label_indices = {label: index for index, label in enumerate(dict.fromkeys(labels))}
        label_column = np.repeat([label_indices[label] for label in labels], np.diff(self.results.starts))
        first_rows, groups = group_rows(label_column, positions)
        distinct_labels = list(label_indices)
        interpretations = [
            self._interpret_cell(key[0], distinct_labels[label_column[row]], texts[positions[row]], lookup)
            for row in first_rows.tolist()
        ]
        self._apply_interpretations(key, cells, interpretations, groups)

    def get_texts(self, name: str) -> Codes | None:
        """Return for each result the joined texts under `name`, or None if no result has any."""
        return self.workbook.concatenate_cells(self._texts[name])

    def add_texts(self, name: str, cells: Codes | None) -> None:
        if cells is not None:
            self._texts[name].append(cells)

    def count_unknown_codes(self, mask: Mask) -> Counter[tuple[str, str]]:
        """Return by column label and code the number of results in `mask` that have that unknown code."""
        counts: Counter[tuple[str, str]] = Counter()
        for interpretations, groups in self._unknown:
            group_sizes = np.bincount(groups[mask], minlength=len(interpretations)).tolist()
            for interpretation, size in zip(interpretations, group_sizes, strict=True):
                for code in interpretation.unknown_codes if size else ():
                    counts[interpretation.label, code] += size
        return counts

    def _interpret_cell(self, role: ColumnRole, label: str, text: str, lookup: CodeLookup) -> _Interpretation:
        coded_column = find_coded_column(label)

        def find_meaning(code: str) -> CodeMeaning | None:
            answer = self.answers.get(fold_text(make_code_key(label, code))) if self.answers else None
            listed_meaning = answer or (coded_column.lookup(code) if coded_column else None)
            return listed_meaning or codes.is_placeholder(code) or lookup(code)

        text = text[:_MAX_CODE_LENGTH].strip()
        if meaning := find_meaning(text) if text else codes.CLEAN:
            is_free_text = role == ColumnRole.REMARK and not (meaning.mark or _CODE_LIKE.fullmatch(text))
            return _Interpretation(label, meaning, [], is_free_text)
        parts = _split_codes(text, find_meaning) if role in _LIST_ROLES else [text]
        meanings = {part: find_meaning(part) for part in parts}
        unknown_codes = [part for part, meaning in meanings.items() if meaning is None]
        is_free_text = role == ColumnRole.REMARK and not all(map(_CODE_LIKE.fullmatch, unknown_codes))
        default = codes.CLEAN if is_free_text else self.answers.get(fold_text(make_code_key(label, ANY_CODE)))
        meaning = _merge_meanings([meaning or default or codes.FLAGGED for meaning in meanings.values()])
        return _Interpretation(label, meaning, [] if default else unknown_codes, is_free_text)

    def _apply_interpretations(
        self, key: Key, cells: Codes, interpretations: list[_Interpretation], groups: Codes
    ) -> None:
        meanings = [interpretation.meaning for interpretation in interpretations]

        def add_cells(name: str, selected: list[bool]) -> None:
            if any(selected):
                self._texts[name].append(np.where(np.array(selected)[groups], cells, 0))

        for kind in sorted({meaning.exclusion for meaning in meanings} - {"", *self.included_kinds}):
            mask = np.array([meaning.exclusion == kind for meaning in meanings])[groups]
            if codes.AIR in meanings:  # air temperature belongs to a record of the water
                is_air = np.array([meaning == codes.AIR for meaning in meanings])[groups]
                names = self.results[ColumnRole.PARAMETER]
                mask &= ~is_air | (
                    self.workbook.map_cells(names, lambda name: parse_label(name).code == "AirT") == 0
                )
            self.row_filter.drop_mask(kind, mask, key)
        np.maximum(
            self.marks, np.array([meaning.mark for meaning in meanings], np.int8)[groups], out=self.marks
        )
        add_cells("flag", [meaning.is_flagged for meaning in meanings])
        add_cells("intermediate", [meaning == codes.INTERMEDIATE for meaning in meanings])
        if key[0] in (ColumnRole.QUALIFIER, ColumnRole.REMARK):
            add_cells("comment", [interpretation.is_free_text for interpretation in interpretations])
            is_code = np.array([not interpretation.is_free_text for interpretation in interpretations])[
                groups
            ]
            is_code &= self.workbook.map_cells(cells, lambda text: text not in ("", "<", ">", "=")) > 0
            self._texts["raw_qualifier"].append(np.where(is_code, cells, 0))
        for name in _TEXT_FIELDS:
            texts = [getattr(meaning, name) for meaning in meanings]
            if any(texts):
                self._texts[name].append(np.array([*map(self.workbook.add_text, texts)], np.int32)[groups])
        if any(interpretation.unknown_codes for interpretation in interpretations):
            self._unknown.append((interpretations, groups))


def describe_unknown_codes(counts: Counter[tuple[str, str]], file_name: str) -> list[Message]:
    """Return an ambiguity for each column, from the sum of `count_unknown_codes` over a file's parts."""
    counts_by_label: dict[str, Counter[str]] = defaultdict(Counter)
    for (label, code), count in sorted(counts.items()):
        counts_by_label[label][code] = count
    return [_make_ambiguity(label, code_counts, file_name) for label, code_counts in counts_by_label.items()]


def _make_ambiguity(label: str, counts: Counter[str], file_name: str) -> Message:
    commonest = counts.most_common(MAX_LISTED_CODES)
    entries = [{"code": code, "count": count, "key": make_code_key(label, code)} for code, count in commonest]
    summary = ", ".join(
        [f"“{code}” ({count})" for code, count in commonest] + ["…"] * (len(counts) > len(commonest))
    )
    details = {"label": label, "file": file_name, "summary": summary}
    return Message("unknown_codes", details | {"codes": entries, "key": entries[0]["key"]})


def _split_codes(text: str, find_meaning: Callable[[str], CodeMeaning | None]) -> list[str]:
    """Split "H;U", "['ICE', 'ESTIMATED']" or "P e". Spaces separate only codes that are all known."""
    parts = [part.strip("[]'\" ") for part in _LIST_SEPARATOR.split(text)]
    words = text.split()
    if len(parts) == 1 and all(_CODE_LIKE.fullmatch(word) and find_meaning(word) for word in words):
        parts = words
    return list(filter(None, parts))


def _merge_meanings(meanings: list[CodeMeaning]) -> CodeMeaning:
    return replace(
        max(meanings, key=lambda meaning: meaning.exclusion, default=codes.CLEAN),
        mark=max((meaning.mark for meaning in meanings), default=codes.CLEAN.mark),
        is_flagged=any(meaning.is_flagged for meaning in meanings),
    )
