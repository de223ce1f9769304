"""The options that settle an ambiguity, spelled for the command line and for the API."""

import json
import re
import shlex
from collections.abc import Mapping
from itertools import batched
from typing import Any

from django.utils.translation import gettext as _

from measurements.importing.messages import REMEDIES
from measurements.parsing.types import CodeAnswer, Message

type Arguments = list[str]  # as in `sys.argv`: "--flag", or pairs of "--option" and its value

_MAPPING_FIELDS = {"--map": "columns", "--code": "codes", "--same-station": "stations"}
MAX_SUGGESTED_CODES = 10
INCLUDE_OPTIONS = {"not_water": "include_other_media", "control": "include_controls"}  # by kind of problem
_EXPECTED_EXCLUSIONS = ("", "ignored", "instrument_column", "text_column")


def is_result_column(column: Mapping[str, Any]) -> bool:
    """Return whether a column of the report holds results that are left out without the user's choice."""
    is_excluded = column["role"] == "ignore" and column["count"] > 0
    return is_excluded and column.get("exclusion", "") not in _EXPECTED_EXCLUSIONS


def get_option_name(ambiguity: Message) -> str:
    """Return the field of `ImportOptions` that settles `ambiguity`."""
    return REMEDIES.get(ambiguity.kind, ("columns", ""))[0]


def list_remedies(ambiguity: Message) -> list[Arguments]:
    """Return the alternatives, the likeliest first."""
    details = ambiguity.details
    if ambiguity.kind == "unknown_codes":
        codes = details["codes"][:MAX_SUGGESTED_CODES]
        return [[part for code in codes for part in ("--code", f"{code['key']}={CodeAnswer.FLAG}")]]
    templates = REMEDIES.get(ambiguity.kind, ("", ""))[1]
    # The details are inserted after splitting, since a label may contain quotes or "|".
    remedies = [
        [argument % details if "%" in argument else argument for argument in shlex.split(template)]
        for template in templates.split(" | ")
        if template
    ]
    if ambiguity.kind == "station" and details.get("label"):
        others = [arguments for arguments in remedies if arguments[0] != "--map"]
        return [["--map", f"{details['label']}=station"], *others]
    return remedies


def format_advice(ambiguity: Message, *, is_command: bool) -> str:
    remedies = map(format_command_options if is_command else format_api_fields, list_remedies(ambiguity))
    if not (options := _(" or ").join(remedies)):
        return ""
    advice = _("Settle it with %(option)s.") % {"option": options}
    if ambiguity.kind == "unknown_codes":
        explanation = _("The answers are %(answers)s. The code * stands for all unknown codes of a column.")
        return f"{advice} {explanation % {'answers': ', '.join(CodeAnswer)}}"
    return advice


def format_command_options(arguments: Arguments) -> str:
    return " ".join(
        f'"{argument}"' if "=" in argument and not re.search(r'["$`\\!]', argument) else shlex.quote(argument)
        for argument in arguments
    )


def format_api_fields(arguments: Arguments) -> str:
    fields: dict[str, str] = {}
    mappings: dict[str, dict[str, str]] = {}
    for option, *values in batched(arguments, 2, strict=False):
        if option in _MAPPING_FIELDS:
            key, _separator, value = values[0].rpartition("=")
            mappings.setdefault(_MAPPING_FIELDS[option], {})[key] = value
        else:
            fields[option.removeprefix("--").replace("-", "_")] = values[0] if values else "true"
    fields |= {name: json.dumps(mapping, ensure_ascii=False) for name, mapping in mappings.items()}
    return " ".join(f"{name}={value}" for name, value in fields.items())
