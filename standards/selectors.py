"""The standards and their assignments, read once for a request."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

from django.forms import model_to_dict
from django.utils.translation import gettext as _

from core.common.exceptions import NotFound
from measurements import oxygen
from measurements.models import Parameter
from measurements.series import get_revisions
from standards.grades import Records
from standards.models import Assignment, Criterion, Group, Scope, Standard, Water
from standards.rules import NUMERALS, Rule
from standards.salinity import find_salt_stations
from standards.samples import get_source_codes
from standards.shipped import FALLBACK_CODE
from standards.summaries import SummaryQuery
from stations.models import Station
from stations.selectors import StationRow

type AnyStation = Station | StationRow
type Target = tuple[str, str]  # a Scope or STATION_SCOPE, and the name or code that it covers
STATION_SCOPE = "station"
DEFAULT_TARGET: Target = (Scope.DEFAULT.value, "")


class StandardRules:
    """A standard, saved or not, with its criteria as rules."""

    def __init__(self, standard: Standard, criteria: Iterable[Criterion]) -> None:
        self.standard, self.code = standard, standard.code
        self.criteria = list(criteria)
        if standard.classes:
            self.criteria.sort(key=lambda criterion: Group.values.index(criterion.group))
        self.parameters = {criterion.parameter.code: criterion.parameter for criterion in self.criteria}

    def __str__(self) -> str:
        return str(self.standard)

    @cached_property
    def rules(self) -> list[Rule]:
        return [criterion.build_rule(self.standard) for criterion in self.criteria]

    @cached_property
    def class_rules(self) -> dict[str, Rule]:
        """A ladder's rules by parameter code. Empty for a pass-or-fail standard."""
        return {rule.parameter: rule for rule in self.rules} if self.standard.classes else {}

    @property
    def classes(self) -> list[tuple[int, str, str]]:
        """Each class's rank, numeral and name."""
        return [(rank, NUMERALS[rank - 1], name) for rank, name in enumerate(self.standard.class_names, 1)]

    @property
    def target_numeral(self) -> str:
        return NUMERALS[self.standard.target_class - 1] if self.standard.classes else ""


@dataclass(frozen=True)
class Lineage:
    """A station's standard and those that it replaced, newest first. Empty where none suits its water."""

    editions: tuple[StandardRules, ...] = ()
    is_fallback: bool = False  # nothing is assigned, and no default was chosen

    def get_rules(self, year: int) -> StandardRules | None:
        """Return the edition in force at the end of `year`. The oldest also applies to earlier years."""
        for edition in self.editions:
            if edition.standard.valid_from.year <= year:
                return edition
        return self.editions[-1] if self.editions else None

    @cached_property
    def has_classes(self) -> bool:
        return any(edition.class_rules for edition in self.editions)

    @cached_property
    def codes(self) -> set[str]:
        return {
            code for edition in self.editions for rule in edition.rules for code in get_source_codes(rule)
        }

    @cached_property
    def digest(self) -> str:
        """Changes with anything that a stored summary or a preview depends on."""
        states = [
            (model_to_dict(edition.standard), edition.rules, *map(model_to_dict, edition.parameters.values()))
            for edition in self.editions
        ]
        return hashlib.sha256(repr(states).encode()).hexdigest()


class StandardSet:
    """All standards and assignments. With `forced_code`, that standard judges every station and year.

    `draft` and `reassigned` apply unsaved changes, for a preview. An empty code removes an assignment.
    """

    def __init__(
        self,
        forced_code: str = "",
        *,
        draft: StandardRules | None = None,
        reassigned: dict[Target, str] | None = None,
    ) -> None:
        criteria = defaultdict(list)
        for criterion in Criterion.objects.select_related("parameter"):
            criteria[criterion.standard_id].append(criterion)
        self.by_code = {row.code: StandardRules(row, criteria[row.pk]) for row in Standard.objects.all()}
        if draft:
            self.by_code[draft.code] = draft
        self._by_id = {rules.standard.pk: rules for rules in self.by_code.values()}
        self.assigned: dict[Target, str] = {
            (row.scope, row.target): self._by_id[row.standard_id].code
            for row in Assignment.objects.select_related("basin")
        } | (reassigned or {})
        self.forced = self.find_rules(forced_code) if forced_code else None
        self._lineages_by_station: dict[int, Lineage] = {}
        self._revisions_by_layer: dict[str, dict[int, int | None]] = {}
        self._lineages_by_codes: dict[tuple[tuple[str, ...], bool], Lineage] = {}

    def find_rules(self, code: str) -> StandardRules:
        if code not in self.by_code:
            raise NotFound(_("There is no standard “%(code)s”.") % {"code": code})
        return self.by_code[code]

    @property
    def has_default(self) -> bool:
        return bool(self.assigned.get(DEFAULT_TARGET))

    @property
    def ladders(self) -> list[StandardRules]:
        return [rules for rules in self.by_code.values() if rules.standard.classes]

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        """The parameters of all standards by code, in the order of their groups."""
        criteria = [criterion for rules in self.by_code.values() for criterion in rules.criteria]
        criteria.sort(key=lambda criterion: Group.values.index(criterion.group))
        return {criterion.parameter.code: criterion.parameter for criterion in criteria}

    @cached_property
    def required_codes(self) -> set[str]:
        """The parameter codes of the series that any standard reads."""
        return Lineage(tuple(self.by_code.values())).codes | set(oxygen.INPUT_PARAMETERS)

    def get_lineages(self, stations: Collection[AnyStation]) -> dict[int, Lineage]:
        """Return the lineages by station id, in a constant number of queries."""
        pending = [station for station in stations if station.pk not in self._lineages_by_station]
        salt_ids = find_salt_stations(pending) if pending else set()
        for station in pending:
            key = self._get_assigned_codes(station), station.pk in salt_ids
            if key not in self._lineages_by_codes:
                self._lineages_by_codes[key] = self._build_lineage(*key)
            self._lineages_by_station[station.pk] = self._lineages_by_codes[key]
        return {station.pk: self._lineages_by_station[station.pk] for station in stations}

    def get_revisions(self, station_ids: Collection[int], layer: str) -> dict[int, int]:
        """Return `get_revisions` of the `required_codes`, as it was when each station was first read."""
        known = self._revisions_by_layer.setdefault(layer, {})
        if pending := [pk for pk in station_ids if pk not in known]:
            known |= dict.fromkeys(pending) | get_revisions(self.required_codes, pending, layer)
        return {pk: revision for pk in station_ids if (revision := known[pk]) is not None}

    def build_query(
        self,
        name: str,
        stations: Collection[AnyStation],
        layer: str,
        compute: Callable[[Records, float | None, Lineage], bytes],
    ) -> SummaryQuery:
        """Return the query of `compute(records, elevation, lineage)` at each of `stations`."""
        lineages = self.get_lineages(stations)
        elevations = {station.pk: station.elevation for station in stations}
        return SummaryQuery(
            f"{name} by {self.forced.code}" if self.forced else name,
            layer,
            self.required_codes,
            self.get_revisions(elevations, layer),
            {pk: (elevation, lineages[pk].digest) for pk, elevation in elevations.items()},
            lambda pk, records: compute(records, elevations[pk], lineages[pk]),
        )

    def get_lineage(self, station: AnyStation) -> Lineage:
        return self.get_lineages([station])[station.pk]

    def get_common_rules(self, stations: Collection[AnyStation], year: int) -> StandardRules | None:
        """Return the standard of `stations` in `year`, or None if they differ."""
        editions = {lineage.get_rules(year) for lineage in self.get_lineages(stations).values()}
        return editions.pop() if len(editions) == 1 else None

    def _get_assigned_codes(self, station: AnyStation) -> tuple[str, ...]:
        """In descending precedence."""
        codes = (
            self.assigned.get((STATION_SCOPE, station.code), station.standard),
            self.assigned.get((Scope.WATER_BODY, station.water_body)),
            self.assigned.get((Scope.BASIN, str(station.basin or ""))),
            self.assigned.get((Scope.WATER_BODY_TYPE, station.water_body_type)),
            self.assigned.get(DEFAULT_TARGET),
        )
        return tuple(code for code in codes if code and code in self.by_code)

    def _build_lineage(self, codes: tuple[str, ...], is_salt: bool) -> Lineage:
        def is_suitable(rules: StandardRules) -> bool:
            return rules.standard.water != (Water.FRESH if is_salt else Water.SALT)

        if self.forced:
            return Lineage((self.forced,) if is_suitable(self.forced) else ())
        candidates = [self.by_code.get(code) for code in codes or [FALLBACK_CODE]]
        edition = next((rules for rules in candidates if rules and is_suitable(rules)), None)
        editions: list[StandardRules] = []
        while edition and is_suitable(edition) and edition not in editions:
            editions.append(edition)
            replaced_id = edition.standard.replaces_id
            edition = self._by_id[replaced_id] if replaced_id else None
        return Lineage(tuple(editions), is_fallback=not codes)


def get_standard_codes() -> list[str]:
    return list(Standard.objects.values_list("code", flat=True))
