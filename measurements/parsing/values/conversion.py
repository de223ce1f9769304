"""From the number in a cell to a value of a parameter, in that parameter's own unit."""

from dataclasses import dataclass, replace

import numpy as np

from measurements.parsing.columns.labels import ParsedLabel
from measurements.parsing.columns.resolver import (
    USER_CHOICE_RANK,
    LabelResolver,
    Target,
)
from measurements.parsing.io.workbook import Codes, Floats
from measurements.parsing.reference.aliases import TYPICAL_RANGES
from measurements.parsing.reference.headers import ION_CONVENTION_HEADER
from measurements.parsing.roles import ColumnRole
from measurements.parsing.types import (
    ColumnInterpretation,
    Message,
    ParameterSpec,
    ParseResult,
)
from measurements.parsing.values.groups import Group, GroupIndex, iter_group_rows
from measurements.parsing.values.numbers import DecimalStyle, Numbers, round_significant
from measurements.parsing.values.qualifiers import CodeInterpreter
from measurements.parsing.values.units import find_unit

_NUTRIENT_CODES = ("NH4-N", "NO2-N", "NO3-N", "PO4-P")
_FILE_VOTE_WEIGHT = 2.5  # on a column's decimal mark, the whole file counts as this many of its numbers
_MIN_CONDUCTIVITY_PER_SALINITY = 10  # 1 ppt of salt is over 1,400 µS/cm, or 1.4 mS/cm


@dataclass
class _Conversion:
    """What becomes of the numbers of one group."""

    description: ParsedLabel
    target: Target | None = None
    exclusion: str = ""  # the kind of problem for which the group is left out
    parameter: int = 0  # an index into `Converter.specs`
    thousands_styles: tuple[DecimalStyle, ...] = ()  # in which the mark separates thousands

    def convert_values(self, values: Floats, styles: np.ndarray) -> Floats:
        assert self.target
        for style in self.thousands_styles:
            values = np.where(styles == style, np.round(values * 1000), values)
        if (self.target.offset, self.target.factor) == (0, 1):
            return values
        return round_significant((values + self.target.offset) * self.target.factor)


class Converter:
    """Decides once for a whole file how each group is converted, then converts its parts."""

    def __init__(
        self,
        index: GroupIndex,
        resolver: LabelResolver,
        decimal: str,
        decimal_hint: str,
        reading: ParseResult,
    ) -> None:
        self.index, self.workbook, self.resolver, self.reading = index, index.workbook, resolver, reading
        self.decimal, self.decimal_hint = decimal, decimal_hint
        groups = index.list_groups()
        points, commas = (
            sum(group.style_counts[style] for group in groups)
            for style in (DecimalStyle.POINT, DecimalStyle.COMMA)
        )
        self.file_vote = (points - commas) / max(points + commas, 1)  # from -1 for commas to 1 for points
        self.median_salinity = 0.0
        self.unitless_conductivity: dict[str, float] = {}  # label -> median
        self.specs: dict[ParameterSpec, int] = {}
        self._conversions = {group.number: (group.key, self._plan_conversion(group)) for group in groups}
        self._check_conductivity_units()

    def convert_results(
        self, interpreter: CodeInterpreter, group_numbers: np.ndarray, numbers: Numbers, depths: Floats
    ) -> Codes:
        """Convert `numbers` in place. Return the indices into `specs`. A label's depth goes to `depths`."""
        parameters, layers = np.zeros((2, len(depths)), np.int32)
        for number, rows in iter_group_rows(group_numbers, interpreter.row_filter.keep_mask):
            key, conversion = self._conversions[number]
            if conversion.exclusion:
                interpreter.row_filter.drop_indices(conversion.exclusion, rows, subject=key)
                continue
            numbers.value[rows] = conversion.convert_values(numbers.value[rows], numbers.style[rows])
            parameters[rows] = conversion.parameter
            if conversion.description.layer:
                layers[rows] = self.workbook.add_text(conversion.description.layer)
            if conversion.description.depth is not None:
                depths[rows] = conversion.description.depth
        interpreter.add_texts("layer", layers)
        return parameters

    def _plan_conversion(self, group: Group) -> _Conversion:
        conversion = _Conversion(description := self._describe_group(group))
        role = self.resolver.get_role(group.label, group.context.unit)
        is_ignored = role == (ColumnRole.IGNORE, USER_CHOICE_RANK)
        target = "ignored" if is_ignored else self.resolver.find_target(description)
        if isinstance(target, str):
            conversion.exclusion = target
        else:
            conversion.target, conversion.thousands_styles = (
                target,
                self._find_thousands_styles(group, target),
            )
            conversion.exclusion = self._check_values(group, conversion, target)
        examples = tuple(dict.fromkeys(self.workbook.get_texts(np.array(group.first_cells))))[:3]
        column = ColumnInterpretation(
            group.key, ColumnRole.IGNORE, "", description.unit, group.count, examples, group.is_in_rows
        )
        if isinstance(target, str) or conversion.exclusion:
            self.reading.columns.append(replace(column, exclusion="" if is_ignored else conversion.exclusion))
        else:
            conversion.parameter = self.specs.setdefault(target.spec, len(self.specs))
            self.reading.columns.append(replace(column, role="", parameter=target.spec.code))
        return conversion

    def _describe_group(self, group: Group) -> ParsedLabel:
        description = self.resolver.resolve_label(group.label, group.context)
        if group.table_unit and not description.unit:
            alternative = self.resolver.resolve_label(
                group.label, replace(group.context, unit=group.table_unit)
            )
            return alternative if self.resolver.can_convert(alternative) else description
        return description

    def _load_values(self, group: Group, conversion: _Conversion) -> Floats:
        return np.concat([conversion.convert_values(*numbers) for numbers in self.index.iter_numbers(group)])

    def _check_values(self, group: Group, conversion: _Conversion, target: Target) -> str:
        """Report what is assumed of `group`. Return the kind of problem that excludes it, or ""."""
        spec, reading, description = target.spec, self.reading, conversion.description
        details = {"label": group.key, "parameter": spec.code, "unit": spec.unit}
        if target.is_unit_assumed and description.rank != USER_CHOICE_RANK:
            values = self._load_values(group, conversion)
            lowest, highest = TYPICAL_RANGES.get(spec.code, _get_possible_range(spec))
            outliers = values[((values < lowest) | (values > highest)) & (values != 0)]
            if len(outliers) == len(values) or len(outliers) > max(1, len(values) / 10):
                if group.has_any_unit:
                    return "unknown_unit"
                self._add_ambiguity("unit", details, outliers[np.abs(outliers).argmax()])
                return ""
            if spec.code == "EC":
                self.unitless_conductivity[group.key] = float(np.median(values, overwrite_input=True))
        if spec.code == "Sal":
            self.median_salinity = float(
                np.median(self._load_values(group, conversion), overwrite_input=True)
            )
        # A workbook stores a cell that shows 85% as 0.85.
        if (
            spec.code == "DOsat"
            and self.workbook.numbers is not None
            and description.rank != USER_CHOICE_RANK
        ):
            values = self._load_values(group, conversion)
            if len(values) > 1 and values.max() < 2 and np.median(values) > 0.3:
                self._add_ambiguity("share", details, values[0])
        if target.is_unit_assumed:
            reading.notes.append(Message("unit_assumed", details))
        if spec.code in _NUTRIENT_CODES and not description.basis:
            self._assume_basis(group, description, spec)
        if spec.code == "EC" and description.basis == "20c":
            reading.notes.append(Message("conductivity_at_20", details))
        return ""

    def _assume_basis(self, group: Group, description: ParsedLabel, spec: ParameterSpec) -> None:
        """Note that a nutrient is taken as its element, or ask where the custom is to report the ion."""
        unit = find_unit(description.unit) or find_unit(spec.unit)
        if not unit or unit.dimension != "mass":
            return
        ion, _hyphen, element = spec.code.partition("-")
        details = {"label": group.key, "parameter": spec.code, "basis": element}
        if description.rank != USER_CHOICE_RANK and any(map(ION_CONVENTION_HEADER.search, group.headers)):
            self.reading.doubts.append(
                Message("basis", details | {"ion": ion, "unit": unit.name, "file": self.workbook.name})
            )
        else:
            self.reading.notes.append(Message("basis_assumed", details))

    def _add_ambiguity(self, kind: str, details: dict[str, str], example: float) -> None:
        self.reading.doubts.append(
            Message(kind, details | {"example": f"{example:g}", "file": self.workbook.name})
        )

    def _check_conductivity_units(self) -> None:
        """An estuary in mS/cm looks like a soft stream in µS/cm, but its salinity tells them apart."""
        for label, median in self.unitless_conductivity.items():
            if median < _MIN_CONDUCTIVITY_PER_SALINITY * self.median_salinity:
                self._add_ambiguity("unit", {"label": label, "parameter": "EC", "unit": "µS/cm"}, median)

    def _find_thousands_styles(self, group: Group, target: Target) -> tuple[DecimalStyle, ...]:
        """Decide whether 1.250 is over a thousand: by the column's numbers, the file's, then the range."""
        counts, thousands_styles = group.style_counts, []
        vote = counts[DecimalStyle.POINT] - counts[DecimalStyle.COMMA] + _FILE_VOTE_WEIGHT * self.file_vote
        decimal = self.decimal or ("point" if vote > 0 else "comma" if vote < 0 else self.decimal_hint)
        for style, mark in (
            (DecimalStyle.POINT_OR_THOUSANDS, "point"),
            (DecimalStyle.COMMA_OR_THOUSANDS, "comma"),
        ):
            if not counts[style]:
                continue
            if decimal:
                self.reading.notes.append(Message(f"decimal_{decimal}"))
            if decimal == mark or (
                not self.decimal and 2 * self._count_too_large(group, style, target) > counts[style]
            ):
                continue
            if decimal:
                thousands_styles.append(style)
            elif (mark == "comma") != (self.workbook.separator == ";"):
                example = self.workbook.get_text(group.style_examples[style])
                self.reading.doubts.append(
                    Message("decimal", {"example": example, "file": self.workbook.name})
                )
        return tuple(thousands_styles)

    def _count_too_large(self, group: Group, style: DecimalStyle, target: Target) -> int:
        """Count the numbers in `style` that are impossible if their mark separates thousands."""
        highest = _get_possible_range(target.spec)[1]
        return sum(
            int((np.abs(np.round(values[styles == style] * 1000)) * target.factor > highest).sum())
            for values, styles in self.index.iter_numbers(group)
        )


def _get_possible_range(spec: ParameterSpec) -> tuple[float, float]:
    return -np.inf if spec.lowest is None else spec.lowest, np.inf if spec.highest is None else spec.highest
