from datetime import date

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse
from django.utils.translation import get_language
from django.utils.translation import gettext_lazy as _

from measurements.models import Parameter
from standards.rules import NUMERALS, ROLLING_STATISTICS, Bound, Rule, Season, Statistic
from stations.models import Basin

MAX_WINDOW_DAYS = 365
COUNT_UNIT = "/100 mL"


class Water(models.TextChoices):
    FRESH = "fresh", _("Fresh water")
    SALT = "salt", _("Salt water")
    ANY = "any", _("Fresh and salt water")


class Standard(models.Model):
    """A ladder of classes or, with no class names, a set of pass-or-fail criteria."""

    code = models.SlugField(
        _("code"), max_length=60, unique=True, help_text=_("Names the standard in station lists and the API.")
    )
    name = models.CharField(_("name"), max_length=200)
    name_tr = models.CharField(_("Turkish name"), max_length=200, blank=True)
    source = models.TextField(_("source of the limits"), help_text=_("The report cites it."))
    source_tr = models.TextField(_("source, in Turkish"), blank=True)
    water = models.CharField(_("applies to"), max_length=10, choices=Water, default=Water.FRESH)
    valid_from = models.DateField(_("in force from"))
    replaces = models.ForeignKey(
        "self",
        models.PROTECT,
        null=True,
        blank=True,
        related_name="successors",
        verbose_name=_("replaces"),
        help_text=_("It judges the years that ended before this one came into force."),
    )
    classes = models.TextField(
        _("class names"),
        blank=True,
        help_text=_("One on each line, from the best to the worst. Leave empty for pass-or-fail criteria."),
    )
    classes_tr = models.TextField(_("Turkish class names"), blank=True)
    target_class = models.PositiveSmallIntegerField(
        _("worst class that passes"), choices=list(enumerate(NUMERALS[:-1], 1)), default=2
    )
    oxygen_threshold = models.FloatField(
        _("oxygen threshold (mg/L)"),
        null=True,
        blank=True,
        validators=[MinValueValidator(0), MaxValueValidator(100)],
        help_text=_("For the map, forecasts and alerts. Leave empty to take it from the oxygen criteria."),
    )

    class Meta:
        ordering = ["code"]
        verbose_name = _("standard")
        verbose_name_plural = _("standards")

    def __str__(self) -> str:
        return _choose_language(self.name, self.name_tr)

    def get_absolute_url(self) -> str:
        return reverse("standards:detail", args=[self.code])

    def clean(self) -> None:
        count = len(_split_lines(self.classes))
        if count == 1 or count > len(NUMERALS):
            raise ValidationError({"classes": _("Name two to five classes.")})
        if len(_split_lines(self.classes_tr)) not in (0, count):
            raise ValidationError({"classes_tr": _("Name every class in Turkish, or none.")})
        if count and self.target_class >= count:
            raise ValidationError({"target_class": _("The last class cannot pass. Choose a better one.")})
        if self.replaces and self.valid_from and self.replaces.valid_from >= self.valid_from:
            raise ValidationError({"replaces": _("A standard can replace only an older one.")})
        if self.pk and self.valid_from and self.successors.filter(valid_from__lte=self.valid_from).exists():
            raise ValidationError({"valid_from": _("A standard can replace only an older one.")})

    @property
    def class_names(self) -> list[str]:
        return _split_lines(_choose_language(self.classes, self.classes_tr))

    @property
    def citation(self) -> str:
        return _choose_language(self.source, self.source_tr)

    @property
    def bound_count(self) -> int:
        return max(len(_split_lines(self.classes)) - 1, 1)


def _choose_language(english: str, turkish: str) -> str:
    return (turkish if get_language() == "tr" else "") or english


def _split_lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


class Group(models.TextChoices):
    GENERAL = "general", _("General")
    OXYGEN = "oxygen", _("Oxygen")
    NUTRIENTS = "nutrients", _("Nutrients")
    METALS = "metals", _("Metals")
    BACTERIA = "bacteria", _("Bacteria")
    OTHER = "other", _("Other")


class Side(models.TextChoices):
    UPPER = "upper", _("At most")
    LOWER = "lower", _("At least")
    RANGE = "range", _("Between")


STATISTIC_LABELS = {
    Statistic.MEAN.value: _("Mean"),
    Statistic.MINIMUM.value: _("Minimum"),
    Statistic.MAXIMUM.value: _("Maximum"),
    Statistic.PERCENTILE.value: _("Percentile n"),
    Statistic.GEOMETRIC_MEAN.value: _("Geometric mean"),
    Statistic.EXCEEDANCE_SHARE.value: _("At most n percent outside the limit"),
    Statistic.ROLLING_MEAN.value: _("n-day mean"),
    Statistic.ROLLING_MINIMUM.value: _("n-day mean of daily minima"),
    Statistic.ROLLING_MAXIMUM.value: _("n-day mean of daily maxima"),
}
_ALLOWED_SIDES: dict[str, list[Side]] = {
    Statistic.MINIMUM: [Side.LOWER],
    Statistic.ROLLING_MINIMUM: [Side.LOWER],
    Statistic.MAXIMUM: [Side.UPPER],
    Statistic.ROLLING_MAXIMUM: [Side.UPPER],
    Statistic.ROLLING_MEAN: [Side.LOWER, Side.UPPER],
}


class Criterion(models.Model):
    """Bounds on one statistic of a parameter. They are stored as the text that was entered."""

    BOUND_FIELDS = ("first", "second", "third", "fourth")

    standard = models.ForeignKey(Standard, models.CASCADE, related_name="criteria")
    parameter = models.ForeignKey(Parameter, models.PROTECT, related_name="+", verbose_name=_("parameter"))
    group = models.CharField(_("group"), max_length=10, choices=Group, default=Group.GENERAL)
    statistic = models.CharField(_("statistic"), max_length=20, choices=STATISTIC_LABELS, default="mean")
    argument = models.FloatField("n", null=True, blank=True)
    side = models.CharField(_("kind of bound"), max_length=10, choices=Side, default=Side.UPPER)
    first = models.CharField("I", max_length=40)
    second = models.CharField("II", max_length=40, blank=True)
    third = models.CharField("III", max_length=40, blank=True)
    fourth = models.CharField("IV", max_length=40, blank=True)
    season_start = models.CharField(_("season from"), max_length=5, blank=True)  # MM-DD
    season_end = models.CharField(_("season until"), max_length=5, blank=True)
    min_samples = models.PositiveSmallIntegerField(
        _("least samples"), default=1, validators=[MinValueValidator(1), MaxValueValidator(366)]
    )

    class Meta:
        ordering = ["id"]
        verbose_name = _("criterion")
        verbose_name_plural = _("criteria")

    def __str__(self) -> str:
        return f"{self.standard}: {self.parameter.label}"

    def clean(self) -> None:
        bound_count = self.standard.bound_count
        if [bool(getattr(self, name)) for name in self.BOUND_FIELDS] != [
            index < bound_count for index in range(len(self.BOUND_FIELDS))
        ]:
            if self.standard.classes:
                raise ValidationError(_("Give a bound for every class but the last, which lies beyond them."))
            raise ValidationError(_("A pass-or-fail criterion has exactly one limit."))
        try:
            rule = Rule("", self.group, self.bounds)
        except ValueError as error:
            message = _("“%(text)s” is not a bound of this kind. Write 2000 or 0.5, or 6.5-8.5 for a range.")
            raise ValidationError(message % {"text": error}) from None
        if not rule.is_nested:
            raise ValidationError(_("Each class must admit all that the better classes admit."))
        if self.side not in (sides := _ALLOWED_SIDES.get(self.statistic, list(Side))):
            message = _("This statistic takes a bound of the kind: %(kinds)s.")
            raise ValidationError(message % {"kinds": ", ".join(str(side.label) for side in sides)})
        self._validate_argument()
        try:
            self.parse_season()
        except ValueError:
            message = _("Give both ends of the season as month and day, such as 06-01 and 09-30.")
            raise ValidationError(message) from None

    def _validate_argument(self) -> None:
        number = self.argument
        if self.statistic in ROLLING_STATISTICS:
            if number not in range(2, MAX_WINDOW_DAYS + 1):
                message = _("n must be a whole number of days from 2 to %(most)d.")
                raise ValidationError(message % {"most": MAX_WINDOW_DAYS})
        elif self.statistic in (Statistic.PERCENTILE, Statistic.EXCEEDANCE_SHARE):
            if number is None or not 0 <= number <= 100:
                raise ValidationError(_("n must be a percentage from 0 to 100."))
        elif number is not None:
            raise ValidationError(_("This statistic takes no n. Leave it empty."))

    @property
    def bounds(self) -> tuple[Bound, ...]:
        return tuple(
            Bound.parse(text, self.side) for name in self.BOUND_FIELDS if (text := getattr(self, name))
        )

    def parse_season(self) -> Season | None:
        """Return None for the whole year. Raises ValueError."""
        if not self.season_start and not self.season_end:
            return None
        first, last = (
            date.strptime(f"2000-{text}", "%Y-%m-%d") for text in (self.season_start, self.season_end)
        )
        return 100 * first.month + first.day, 100 * last.month + last.day

    def build_rule(self, standard: Standard) -> Rule:
        return Rule(
            self.parameter.code,
            self.group,
            self.bounds,
            Statistic(self.statistic),
            self.argument or 0,
            self.parse_season(),
            self.min_samples,
            is_count=self.parameter.unit.endswith(COUNT_UNIT),
            target_rank=min(standard.target_class, standard.bound_count),
        )


class Scope(models.TextChoices):
    """What an assignment covers, in descending precedence. `Station.standard` outranks them all."""

    WATER_BODY = "water_body", _("Water body")
    BASIN = "basin", _("Basin")
    WATER_BODY_TYPE = "water_body_type", _("Type of water body")
    DEFAULT = "default", _("Default")


class Assignment(models.Model):
    standard = models.ForeignKey(Standard, models.PROTECT, related_name="assignments")
    scope = models.CharField(max_length=20, choices=Scope)
    name = models.CharField(max_length=200, blank=True)  # of the water body or its type
    basin = models.OneToOneField(Basin, models.CASCADE, null=True, blank=True, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["scope", "name"], condition=models.Q(basin=None), name="assignment_unique_target"
            )
        ]

    def __str__(self) -> str:
        return f"{self.scope} {self.target}"

    @property
    def target(self) -> str:
        return self.basin.name if self.basin else self.name


class StationSummary(models.Model):
    """A result that `standards.summaries` computed from a station's series. Any row may be deleted."""

    key = models.TextField()
    station = models.BigIntegerField()  # not a foreign key, so that a deletion does not archive the row
    fingerprint = models.BigIntegerField()
    packed = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["key", "station"], name="one_station_summary")]

    def __str__(self) -> str:
        return f"{self.key} of station {self.station}"
