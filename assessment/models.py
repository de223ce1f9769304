from django.db import models
from django.urls import reverse
from django.utils.translation import gettext_lazy as _


class MapLayer(models.Model):
    """Rivers, lakes or boundaries, drawn under the stations."""

    name = models.CharField(_("name"), max_length=200, unique=True)
    shown = models.BooleanField(_("shown when the map opens"), default=True)
    changed_at = models.DateTimeField(auto_now=True)
    geojson = models.TextField(editable=False)  # as `geojson.clean_geojson` returns it

    class Meta:
        ordering = ["name"]
        verbose_name = _("map layer")
        verbose_name_plural = _("map layers")

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        """The URL includes `changed_at`, so browsers may cache the response."""
        return f"{reverse('assessment:layer', args=[self.pk])}?v={self.changed_at.timestamp()}"
