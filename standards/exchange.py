"""A standard as a JSON document, for export, import and copying."""

import json
from typing import IO, Any

from django.forms import model_to_dict
from django.utils.translation import gettext as _

from core.common.exceptions import DomainError
from measurements.models import Parameter
from standards.forms import MAX_CRITERIA, CriterionForm, StandardForm
from standards.selectors import StandardRules

FORMAT = "waterquality-standard/1"
MAX_FILE_BYTES = 2**20

type Document = dict[str, Any]  # the fields of StandardForm, and under "criteria" those of CriterionForm


def serialize_standard(rules: StandardRules) -> Document:
    replaced = rules.standard.replaces
    criteria = [
        {"parameter": criterion.parameter.code, "unit": criterion.parameter.unit}
        | model_to_dict(criterion, CriterionForm.Meta.fields)
        for criterion in rules.criteria
    ]
    for criterion in criteria:
        if isinstance(criterion["argument"], float) and criterion["argument"].is_integer():
            criterion["argument"] = int(criterion["argument"])
    return (
        {"format": FORMAT}
        | model_to_dict(rules.standard, StandardForm.Meta.fields)
        | {"replaces": replaced and replaced.code, "criteria": criteria}
    )


def parse_document(file: IO[bytes]) -> Document:
    """Check the structure, parameters and units. The editor's forms validate the rest."""
    try:
        document = json.loads(file.read(MAX_FILE_BYTES))
    except ValueError, RecursionError:
        document = None
    match document:
        case {"format": str(name), "criteria": list(criteria), **fields} if (
            name == FORMAT and len(criteria) <= MAX_CRITERIA and all(map(_is_flat, [fields, *criteria]))
        ):
            _validate_parameters(criteria)
            return document
    raise DomainError(_("This is not a file of a standard. Export one to see the format."))


def _is_flat(fields: object) -> bool:
    return isinstance(fields, dict) and not any(isinstance(value, list | dict) for value in fields.values())


def _validate_parameters(criteria: list[dict[str, Any]]) -> None:
    units = dict(Parameter.objects.values_list("code", "unit"))
    for criterion in criteria:
        code = criterion.get("parameter", "")
        if code not in units:
            message = _("The file has a limit for “%(code)s”, which is not a parameter here.")
            raise DomainError(message % {"code": code})
        if criterion.get("unit") != units[code]:
            message = _("The file gives %(code)s in “%(given)s”, but its unit here is “%(unit)s”.")
            raise DomainError(
                message % {"code": code, "given": criterion.get("unit", ""), "unit": units[code]}
            )
