from datetime import tzinfo

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from core.menus import Menu, get_menu_items
from stations.zones import parse_zone, validate_zone


def _make_range_validators(minimum: float, maximum: float) -> list[MinValueValidator | MaxValueValidator]:
    return [MinValueValidator(minimum), MaxValueValidator(maximum)]


def get_default_zone() -> str:
    return settings.TIME_ZONE


class Basin(models.Model):
    name = models.CharField(_("name"), max_length=200, unique=True)

    class Meta:
        ordering = ["name"]
        verbose_name = _("basin")
        verbose_name_plural = _("basins")

    def __str__(self) -> str:
        return self.name


class Station(models.Model):
    code = models.CharField(_("code"), max_length=200, unique=True)
    name = models.CharField(_("name"), max_length=300, blank=True)
    latitude = models.FloatField(
        _("latitude"), null=True, blank=True, validators=_make_range_validators(-90, 90)
    )
    longitude = models.FloatField(
        _("longitude"), null=True, blank=True, validators=_make_range_validators(-180, 180)
    )
    elevation = models.FloatField(
        _("elevation (m)"), null=True, blank=True, validators=_make_range_validators(-500, 7000)
    )
    water_body_type = models.CharField(_("type of water body"), max_length=100, blank=True)
    water_body = models.CharField(_("water body"), max_length=200, blank=True)
    basin = models.ForeignKey(
        Basin, models.SET_NULL, null=True, blank=True, related_name="stations", verbose_name=_("basin")
    )
    order = models.FloatField(
        _("order along the river"), null=True, blank=True, help_text=_("Rises from upstream to downstream.")
    )
    time_zone = models.CharField(
        _("time zone"),
        max_length=64,
        default=get_default_zone,
        validators=[validate_zone],
        help_text=_("Days are cut in this zone: a name such as Europe/Istanbul, or +03:00."),
    )
    # The code of the station's own standard; see `standard_codes`.
    standard = models.CharField(
        _("standard"), max_length=60, blank=True, editable=False, db_default="", default=""
    )

    class Meta:
        verbose_name = _("station")
        verbose_name_plural = _("stations")

    def __str__(self) -> str:
        return self.name or self.code

    def get_absolute_url(self) -> str:
        """Return the URL of the first registered station tab."""
        return reverse(get_menu_items(Menu.STATION)[0].url_name, args=[self.code])

    def clean(self) -> None:
        if alias := StationAlias.objects.filter(code=self.code).exclude(station=self.pk).first():
            message = gettext("“%(code)s” is a former code of the station %(station)s.")
            raise ValidationError(message % {"code": self.code, "station": alias.station.code})

    @property
    def zone(self) -> tzinfo:
        return parse_zone(self.time_zone)

    @property
    def is_located(self) -> bool:
        return self.latitude is not None and self.longitude is not None


class StationAlias(models.Model):
    """The former code of a station that was renamed or merged. Later files and links may still use it."""

    code = models.CharField(max_length=200, unique=True)
    station = models.ForeignKey(Station, models.CASCADE, related_name="aliases")

    def __str__(self) -> str:
        return self.code
