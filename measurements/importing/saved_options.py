"""The options of one import are applied again to the next file with the same headers."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

from django.db.models import Max

from measurements.models import BatchState, ImportBatch
from measurements.parsing.types import ANY_CODE, ImportOptions, ParseResult, make_code_key

type SerializedOptions = dict[str, Any]  # the fields of `ImportOptions` that are set

MIN_HEADER_SIMILARITY = 0.8  # Jaccard index
# Another laboratory or logger may use the same headers with another value of these options, so they
# are applied only when a user sees the preview.
PREVIEW_ONLY_OPTIONS = (
    "date_order",
    "decimal",
    "station",
    "station_from",
    "include_other_media",
    "include_controls",
)


def serialize_options(options: ImportOptions) -> SerializedOptions:
    return {name: value for name, value in asdict(options).items() if value}


def merge_options(base: Mapping[str, Any], overrides: Mapping[str, Any]) -> SerializedOptions:
    """Merge the mapping options key by key. A false value in `overrides` unsets its option."""
    merged = dict(base)
    for name, value in overrides.items():
        merged[name] = {**base.get(name, {}), **value} if isinstance(value, dict) else value
    return {name: value for name, value in merged.items() if value}


def compute_options_digest(batch: ImportBatch) -> int | None:
    """Equal for batches that save the same options for the same headers. None if `batch` saves none."""
    if batch.sender or not (batch.choices or batch.report.get("reviewed")):
        return None
    content = [batch.choices, *map(batch.report.get, ("headers", "reviewed", "named_stations"))]
    return int(hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:15], 16)


@dataclass(frozen=True)
class _SavedImport:
    options: SerializedOptions
    headers: set[str]
    is_reviewed: bool  # confirmed in a preview, so an absent option was declined
    named_stations: set[str]  # the station that its files named, if only one


class SavedOptionsLookup:
    """The reader's `recall` callback. It records the options that it returned."""

    def __init__(self, kind: str, *, is_previewed: bool) -> None:
        self.kind, self.is_previewed = kind, is_previewed
        self.applied: SerializedOptions = {}

    def __call__(self, headers: set[str]) -> ImportOptions | None:
        saved = self._find_options(headers)
        options = {name: value for name, value in saved.items() if name not in ("station", "station_from")}
        self.applied = merge_options(self.applied, options)
        return ImportOptions(**options) if options else None

    def merge_applied(self, options: ImportOptions, reading: ParseResult) -> ImportOptions:
        """Return explicit options that reproduce `reading`: `options`, over the saved ones that were used."""
        applied = dict(self.applied)
        note_kinds = {note.kind for note in reading.notes}
        orders = {kind.removeprefix("order_") for kind in note_kinds if kind.startswith("order_")}
        if orders != {applied.get("date_order")}:
            applied.pop("date_order", None)
        if {"decimal_point", "decimal_comma"} & note_kinds - {f"decimal_{applied.get('decimal')}"}:
            applied.pop("decimal", None)
        return ImportOptions(**merge_options(applied, serialize_options(options)))

    def add_saved_station(self, options: ImportOptions, reading: ParseResult) -> ImportOptions:
        """Add the saved station to `options`, if `reading` names none or the same one as that import's."""
        matches = self._find_imports(reading.headers)
        if not (self.is_previewed and matches) or options.station or options.station_from:
            return options
        saved = matches[0]
        if station_from := saved.options.get("station_from"):
            return replace(options, station_from=station_from)
        if reading.stations and {spec.code for spec in reading.stations} <= {"", *saved.named_stations}:
            return replace(options, station=saved.options.get("station", ""))
        return options

    def _find_options(self, headers: set[str]) -> SerializedOptions:
        matches = self._find_imports(headers)
        options: SerializedOptions = {}
        for saved in matches:
            options = merge_options(saved.options, options)
            if saved.is_reviewed:
                break
        # A wildcard answered for the codes of one file. Applying it again would hide a new code.
        wildcard = make_code_key("", ANY_CODE)
        codes = {
            key: answer for key, answer in options.pop("codes", {}).items() if not key.endswith(wildcard)
        }
        options = merge_options(options, {"codes": codes})
        if not self.is_previewed:
            return {name: value for name, value in options.items() if name not in PREVIEW_ONLY_OPTIONS}
        # A file with unambiguous dates stores no order, which must not discard an earlier one.
        orders = (saved.options["date_order"] for saved in matches if "date_order" in saved.options)
        return merge_options(options, {"date_order": next(orders, "")})

    def _find_imports(self, headers: set[str]) -> list[_SavedImport]:
        return [
            saved
            for saved in self._imports
            if saved.headers
            and len(headers & saved.headers) >= MIN_HEADER_SIMILARITY * len(headers | saved.headers)
        ]

    @cached_property
    def _imports(self) -> list[_SavedImport]:
        """The distinct combinations of options and headers, newest first."""
        batches = ImportBatch.objects.filter(
            state=BatchState.PUBLISHED, kind=self.kind, options_digest__isnull=False
        )
        last_ids = batches.values("options_digest").annotate(last_id=Max("pk")).values("last_id")
        rows = (
            ImportBatch.objects.filter(pk__in=last_ids)
            .values_list("choices", "report__headers", "report__reviewed", "report__named_stations")
            .order_by("-pk")
        )
        return [
            _SavedImport(options, set(headers or ()), bool(is_reviewed), set(named_stations or ()))
            for options, headers, is_reviewed, named_stations in rows
        ]
