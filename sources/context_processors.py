from collections.abc import Callable

from django.http import HttpRequest

from sources.models import Source, SourceKind


def get_credit_context(request: HttpRequest) -> dict[str, Callable[[], list[str]]]:
    """Name the templates that credit the providers of data. Only a page that shows them runs the query."""

    def list_credit_templates() -> list[str]:
        has_weather = Source.objects.filter(kind=SourceKind.OPEN_METEO, is_draft=False).exists()
        return ["sources/open_meteo_credit.html"] if has_weather else []

    return {"credit_templates": list_credit_templates}
