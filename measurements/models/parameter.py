import math

from django.core.exceptions import ValidationError
from django.db import models
from django.utils.translation import get_language
from django.utils.translation import gettext_lazy as _


class Parameter(models.Model):
    code = models.CharField(_("code"), max_length=200, unique=True)
    name = models.CharField(_("name"), max_length=300)
    name_tr = models.CharField(_("Turkish name"), max_length=300, blank=True)
    unit = models.CharField(_("unit"), max_length=100, blank=True)
    lowest = models.FloatField(_("lowest possible value"), null=True, blank=True)
    highest = models.FloatField(_("highest possible value"), null=True, blank=True)

    class Meta:
        verbose_name = _("parameter")
        verbose_name_plural = _("parameters")

    def __str__(self) -> str:
        return (self.name_tr if get_language() == "tr" else "") or self.name or self.code

    def clean(self) -> None:
        if self.possible_range[0] >= self.possible_range[1]:
            raise ValidationError(_("The lowest possible value must be under the highest."))

    @property
    def label(self) -> str:
        return f"{self} ({self.unit})" if self.unit else str(self)

    @property
    def possible_range(self) -> tuple[float, float]:
        """What an instrument can report. A value outside it is flagged."""
        return (
            -math.inf if self.lowest is None else self.lowest,
            math.inf if self.highest is None else self.highest,
        )


class ParameterAlias(models.Model):
    """The code of a parameter that was merged into another. Later files may still use it."""

    code = models.CharField(max_length=200, unique=True)
    parameter = models.ForeignKey(Parameter, models.CASCADE, related_name="aliases")
    unit = models.CharField(max_length=100, blank=True)  # of the merged parameter
    factor = models.FloatField(default=1)  # value * factor + offset is in the unit of `parameter`
    offset = models.FloatField(default=0)

    def __str__(self) -> str:
        return self.code
