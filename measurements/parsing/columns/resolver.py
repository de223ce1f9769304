"""What labels mean in one import: the user's choices, then the known parameters, then the aliases."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from core.common.text import fold_text
from measurements.parsing import limits
from measurements.parsing.columns.header_roles import RankedRole, find_role
from measurements.parsing.columns.labels import VARIANT_WORDS, ParsedLabel, has_word, parse_label
from measurements.parsing.formats import FORMATS
from measurements.parsing.formats.base import Legend
from measurements.parsing.io.workbook import normalize_text
from measurements.parsing.reference.catalogue import CATALOGUE
from measurements.parsing.reference.chemistry import find_basis_factor
from measurements.parsing.roles import ColumnRole
from measurements.parsing.text import normalize_label
from measurements.parsing.types import ParameterSpec
from measurements.parsing.values.units import find_conversion, find_unit

USER_CHOICE_RANK = -100  # the rank of what the user chose
_ROLES = {role.value: role for role in ColumnRole if role != ColumnRole.ISSUED}
_CATALOGUE_CODES = {spec.code for spec in CATALOGUE}
_LABEL_EXPANDERS = [file_format.expand_label for file_format in FORMATS if file_format.expand_label]
_VARIANT_NAMES = {
    "dis": ("dissolved", "çözünmüş"),
    "sus": ("suspended", "askıda"),
    "max": ("maximum", "en yüksek"),
    "min": ("minimum", "en düşük"),
    "bottom": ("at the bottom", "dipte"),
    "uncompensated": ("not compensated to 25 °C", "25 °C'ye düzeltilmemiş"),
}


@dataclass(frozen=True)
class Target:
    """The parameter that the values under a label belong to, and the conversion to its unit."""

    spec: ParameterSpec
    offset: float = 0
    factor: float = 1
    is_unit_assumed: bool = False


@dataclass(frozen=True)
class LabelContext:
    """What other columns say about a label."""

    unit: str = ""
    modifiers: tuple[str, ...] = ()  # see `CodeMeaning.modifier`
    basis: str = ""
    replacement: str = ""  # the label that a publisher's parameter code stands for


_NO_CONTEXT = LabelContext()


def make_unit_label(label: str, unit: str) -> str:
    """Return the key of `Choices.columns` that applies to `label` in one unit only."""
    return f"{label} [{unit}]" if unit else label


class LabelResolver:
    def __init__(self, known_parameters: Iterable[ParameterSpec], choices: Mapping[str, str]) -> None:
        self.parameters = {spec.code: spec for spec in (*CATALOGUE, *known_parameters)}
        self._custom_codes = {
            fold_text(name): code
            for code, spec in self.parameters.items()
            if code not in _CATALOGUE_CODES
            for name in (spec.name, code)
        }
        self.legend = Legend()
        self.used_choices: set[str] = set()
        self._choices: dict[str, str] = {}
        self.set_choices(choices)

    def set_choices(self, choices: Mapping[str, str]) -> None:
        self._choices = {
            fold_text(normalize_text(label)): normalize_text(text) for label, text in choices.items()
        }

    def get_choice(self, label: str, unit: str = "") -> str:
        for key in (fold_text(make_unit_label(label, unit)), fold_text(label)) if self._choices else ():
            if key in self._choices:
                self.used_choices.add(key)
                return self._choices[key]
        return ""

    def get_role(self, label: str, unit: str = "") -> RankedRole | None:
        if choice := self.get_choice(label, unit):
            role = None if choice in self.parameters else _ROLES.get(choice.lower())
            return (role, USER_CHOICE_RANK) if role else None
        if self.legend.labels.get(label) == ColumnRole.IGNORE:
            return ColumnRole.IGNORE, 0
        return find_role(label)

    def resolve_label(self, label: str, context: LabelContext = _NO_CONTEXT) -> ParsedLabel:
        file_description = self._describe_label(context.replacement or self._expand_label(label), context)
        if not (choice := self.get_choice(label, context.unit)):
            return file_description
        name, bracket, unit = choice.rpartition(" [")
        description = self._describe_label(
            name if bracket else choice, LabelContext(bracket and unit.rstrip("]"))
        )
        if not description.unit:
            description = self._describe_label(
                choice, LabelContext(file_description.unit, (), file_description.basis)
            )
        return replace(description, rank=USER_CHOICE_RANK)

    def _expand_label(self, label: str) -> str:
        expansions = (expand_label(label, self.legend) for expand_label in _LABEL_EXPANDERS)
        return self.legend.labels.get(label) or next(filter(None, expansions), label)

    def _describe_label(self, label: str, context: LabelContext) -> ParsedLabel:
        new_words = [word for word in context.modifiers if not has_word(label, word)]
        variant_words = [word for word in new_words if word in VARIANT_WORDS]
        label = ", ".join([label, *(word for word in new_words if word not in VARIANT_WORDS)])
        description = parse_label(label, context.unit, " ".join(variant_words), context.basis)
        if description.layer:  # an installation may hold the layer as a parameter, such as DO-bottom
            variant = "-".join(filter(None, [description.variant, description.layer]))
            code = f"{description.code}-{variant}"
            if code == label or code in self.parameters:
                return replace(description, variant=variant, layer="")
        is_custom = label in self.parameters and label not in _CATALOGUE_CODES
        if is_custom and not (variant_words or description.variant):
            return ParsedLabel(label, context.unit or description.unit, code=label)
        if description.code:
            return description
        # Beside a unit of its own, a label is all name: "Total microcystins (ADDA)", "Depth to 1 m".
        is_all_name = context.unit and not context.replacement
        name = ", ".join([label if is_all_name else description.name, *variant_words])
        return replace(description, name=name, code=self._custom_codes.get(fold_text(name), ""))

    def can_convert(self, description: ParsedLabel) -> bool:
        """Whether the parameter can be in the unit of `description`, as a new one can be in any."""
        unit, spec = find_unit(description.unit), self.parameters.get(description.code)
        return bool(unit and (not spec or find_conversion(unit, spec)))

    def find_target(self, description: ParsedLabel) -> Target | str:
        """Return the target, or the kind of problem if a catalogued parameter's unit or basis is unknown."""
        unit = find_unit(description.unit)
        unit_text = (
            ""
            if not normalize_label(description.unit) or (unit and unit.dimension == "none")
            else description.unit
        )
        spec = self.parameters.get(
            description.code or self._custom_codes.get(fold_text(description.name), "")
        )
        if spec is None:
            return Target(self._create_parameter(description.name, description.name, unit_text))
        is_unit_assumed, is_catalogued = not unit_text and bool(spec.unit), spec.code in _CATALOGUE_CODES
        if not unit_text or (spec.code == "pH" and not unit):
            unit_text, unit = spec.unit, find_unit(spec.unit or "none")
        if unit and (conversion := find_conversion(unit, spec)):
            has_basis = is_catalogued and unit.dimension in ("mass", "conductance")
            basis_factor = find_basis_factor(spec.code, description.basis) if has_basis else 1
            if basis_factor is None:
                return "unknown_basis"
            offset, factor = conversion
            return Target(
                self._get_variant(spec, description.variant), offset, factor * basis_factor, is_unit_assumed
            )
        if unit is None and is_catalogued:
            return "unknown_unit"
        if unit is None and normalize_label(unit_text) == normalize_label(spec.unit):
            return Target(spec)
        # Chlorophyll in RFU is not chlorophyll in µg/L.
        unit_name = unit.name if unit else unit_text
        return Target(
            self._create_parameter(f"{spec.code} ({unit_name})", f"{spec.name} ({unit_name})", unit_name)
        )

    def _get_variant(self, spec: ParameterSpec, variant: str) -> ParameterSpec:
        if not variant:
            return spec
        english, turkish = map(
            ", ".join, zip(*map(_VARIANT_NAMES.__getitem__, variant.split("-")), strict=True)
        )
        code, name, name_tr = (
            f"{spec.code}-{variant}",
            f"{spec.name}, {english}",
            f"{spec.name_tr}, {turkish}",
        )
        return self.parameters.setdefault(code, replace(spec, code=code, name=name, name_tr=name_tr))

    def _create_parameter(self, code: str, name: str, unit: str) -> ParameterSpec:
        code = code[: limits.MAX_CODE_LENGTH]
        self._custom_codes.setdefault(fold_text(code), code)
        return self.parameters.setdefault(
            code, ParameterSpec(code, name[: limits.MAX_CODE_LENGTH], unit[: limits.MAX_UNIT_LENGTH])
        )
