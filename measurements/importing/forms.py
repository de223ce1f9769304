"""The form in which a preview's options are corrected."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from core.common.forms import Form
from measurements.importing.conflicts import ConflictResolution
from measurements.importing.messages import CODE_ANSWERS, ROLE_NAMES
from measurements.importing.remedies import INCLUDE_OPTIONS, is_result_column
from measurements.importing.saved_options import SerializedOptions, merge_options
from measurements.models import BatchKind, ImportBatch, Parameter

MAX_COLUMNS, MAX_STATIONS, MAX_CODES = 400, 100, 1000
MAX_MEANING_LENGTH, MAX_UNIT_LENGTH = 300, 40
# Each field, with the `choice` of the ambiguity that it settles.
FORMAT_FIELDS = {
    "station": "station",
    "station_from": "station",
    "date_order": "date_order",
    "decimal": "decimal",
}
STATION_LIST_ROLES = (
    *("station", "name", "latitude", "longitude", "easting", "northing", "elevation", "elevation_unit"),
    *("water_body_type", "water_body", "order", "basin", "zone", "ignore"),
)


class ImportOptionsForm(Form):
    """Besides its fields, it reads `meaning-N`, `unit-N`, `same-N`, `code-N` and `station_column`."""

    station = forms.CharField(
        label=_("Station"),
        required=False,
        max_length=100,
        widget=forms.TextInput({"list": "stations", "autocomplete": "off"}),
        help_text=_("Its code, if the file names none"),
    )
    station_from = forms.ChoiceField(
        label=_("Or take the station from"),
        required=False,
        choices=[
            ("", _("The table")),
            ("sheet", _("The name of each sheet")),
            ("file", _("The name of each file")),
        ],
    )
    date_order = forms.ChoiceField(
        label=_("Order of dates"),
        required=False,
        choices=[
            ("", _("As the file shows")),
            ("dmy", _("Day first: 31/01/2024")),
            ("mdy", _("Month first: 01/31/2024")),
            ("ymd", _("Year first: 24/01/31")),
        ],
    )
    decimal = forms.ChoiceField(
        label=_("Decimal mark"),
        required=False,
        choices=[
            ("", _("As the file shows")),
            ("point", _("Point: 1,250.5")),
            ("comma", _("Comma: 1.250,5")),
        ],
    )
    include_other_media = forms.BooleanField(
        label=_("Also take samples that are not of surface water"), required=False
    )
    include_controls = forms.BooleanField(label=_("Also take quality-control samples"), required=False)
    conflicts = forms.ChoiceField(
        label=_("On importing"),
        required=False,
        choices=[("", _("Keep the corrections, and decide later")), *ConflictResolution.choices],
    )

    def __init__(self, batch: ImportBatch, data: Any = None) -> None:
        super().__init__(data, initial=batch.choices)
        self.batch, self.report = batch, batch.report
        self.ambiguities = self.report.get("doubts", [])
        self.unsettled_options = {ambiguity["choice"] for ambiguity in self.ambiguities}
        self.column_meanings = self._list_column_meanings()
        self.columns = self._list_columns()
        self.codes = self._list_codes()
        new_stations = self.report.get("new_stations", ())
        self.similar_stations = [station for station in new_stations if station["similar"]][:MAX_STATIONS]

    @property
    def unsettled_format_fields(self) -> list[forms.BoundField]:
        return [self[name] for name, option in FORMAT_FIELDS.items() if option in self.unsettled_options]

    @property
    def settled_format_fields(self) -> list[forms.BoundField]:
        if self.batch.kind == BatchKind.STATIONS:
            return []
        return [self[name] for name, option in FORMAT_FIELDS.items() if option not in self.unsettled_options]

    @property
    def include_fields(self) -> list[forms.BoundField]:
        """The options that apply to something in the files, or that are set."""
        problem_kinds = {problem["kind"] for problem in self.report.get("problems", ())}
        return [
            self[name]
            for kind, name in INCLUDE_OPTIONS.items()
            if kind in problem_kinds or name in self.unsettled_options or name in self.batch.choices
        ]

    @property
    def column_groups(self) -> dict[str, list[dict[str, Any]]]:
        groups: dict[str, list[dict[str, Any]]] = {}
        for column in self.columns:
            groups.setdefault(column["group"], []).append(column)
        return groups

    def get_options(self) -> SerializedOptions:
        """Return the batch's options, with the changes made in the form."""
        options = merge_options(self.batch.choices, {"columns": self._read_columns()})
        for index, station in enumerate(self.similar_stations):
            if (code := self.data.get(f"same-{index}")) in {other["code"] for other in station["similar"]}:
                options = merge_options(options, {"stations": {station["code"]: code}})
        answers = dict(options.pop("codes", {}))
        for index, entry in enumerate(self.codes):
            answers[entry["key"]] = self.data.get(f"code-{index}", entry["answer"])
        codes = {key: answer for key, answer in answers.items() if answer in CODE_ANSWERS}
        fields = {name: value for name, value in self.cleaned_data.items() if name != "conflicts"}
        return merge_options(options, fields | {"codes": codes})

    def _read_columns(self) -> dict[str, str]:
        meanings = {}
        for column in self.columns:
            index, label = column["index"], column["label"]
            meaning = self.data.get(f"meaning-{index}", column["meaning"])[:MAX_MEANING_LENGTH]
            unit = self.data.get(f"unit-{index}", column["unit"]).strip()[:MAX_UNIT_LENGTH]
            kind, _separator, name = meaning.partition(":")
            if self.data.get("station_column") == str(index):
                meanings[label] = "station"
            elif kind == "role" and meaning != column["meaning"] and name in ROLE_NAMES:
                meanings[label] = name
            elif kind != "role" and (meaning, unit) != (column["meaning"], column["unit"]):
                name = name or label.removesuffix(f" [{column['unit']}]")
                meanings[label] = f"{name} [{unit}]" if unit else name
        return meanings

    def _list_column_meanings(self) -> dict[str, str]:
        """Return the label of each option of a column's select, by its value."""
        if self.batch.kind == BatchKind.STATIONS:
            return {f"role:{role}": str(ROLE_NAMES[role]) for role in STATION_LIST_ROLES}
        parameters = {row.code: row.label for row in sorted(Parameter.objects.all(), key=str)}
        for parameter in self.report.get("parameters", ()):
            parameters.setdefault(parameter["code"], parameter["name"])
        roles = {f"role:{role}": str(name) for role, name in ROLE_NAMES.items()}
        if self.batch.kind != BatchKind.FORECASTS:
            del roles["role:issued"]
        return roles | {f"parameter:{code}": name for code, name in parameters.items()}

    def _list_columns(self) -> list[dict[str, Any]]:
        """Return the report's columns, each with its `group`. Those that need attention come first."""
        ambiguity_kinds = {ambiguity["label"]: ambiguity["kind"] for ambiguity in self.ambiguities}
        new_codes = {parameter["code"] for parameter in self.report.get("parameters", ()) if parameter["new"]}
        columns = []
        for column in self.report.get("columns", ()):
            ambiguity_kind = ambiguity_kinds.get(column["label"], "")
            conditions = {
                "station": ambiguity_kind == "station",
                "ambiguous": ambiguity_kind not in ("", "unknown_codes"),
                "excluded": is_result_column(column),
                "new": column["parameter"] in new_codes,
                "used": column["role"] != "ignore",
                "unused": True,
            }
            rank, group = next((rank, name) for rank, name in enumerate(conditions) if conditions[name])
            meaning = f"role:{column['role']}" if column["role"] else f"parameter:{column['parameter']}"
            meaning_label = self.column_meanings.get(meaning) or ROLE_NAMES.get(
                column["role"], column["parameter"]
            )
            columns.append(
                column | {"rank": rank, "group": group, "meaning": meaning, "meaning_label": meaning_label}
            )
        columns.sort(key=lambda column: (column["rank"], not column["role"]))
        return [column | {"index": index} for index, column in enumerate(columns[:MAX_COLUMNS])]

    def _list_codes(self) -> list[dict[str, Any]]:
        """Return the unknown codes with their counts over all files, then those that have an answer."""
        entries: dict[str, dict[str, Any]] = {}
        for ambiguity in self.ambiguities:
            for code in ambiguity.get("codes", ()):
                entry = code | {"label": ambiguity["label"], "count": 0, "answer": ""}
                entries.setdefault(code["key"], entry)["count"] += code["count"]
        for key, answer in sorted(self.batch.choices.get("codes", {}).items()):
            label, _separator, code = key.rpartition(":")
            entries.setdefault(
                key, {"key": key, "label": label, "code": code, "count": None, "answer": answer}
            )
        return [entry | {"index": index} for index, entry in enumerate(list(entries.values())[:MAX_CODES])]
