"""Work that a web process would otherwise do during its first requests."""

from importlib import import_module

from django.conf import settings
from django.forms.renderers import get_default_renderer
from django.template.loader import get_template
from django.urls import URLResolver, get_resolver
from django.utils import translation
from django.utils.formats import get_format
from django.utils.module_loading import autodiscover_modules

# Views import these lazily, so that commands start quickly.
LAZY_MODULES = ("pandas", "numpy.ma", "xlsxwriter")
WIDGET_TEMPLATES = ("text", "number", "checkbox", "hidden", "input", "attrs")


def preload_application() -> None:
    """Load the views, their libraries, the menus, the templates and each language. Makes no query."""
    for name in LAZY_MODULES:
        import_module(name)
    autodiscover_modules("menus", "slots")
    for language, _name in settings.LANGUAGES:
        with translation.override(language):
            get_format("DECIMAL_SEPARATOR")
            _load_resolver(get_resolver())
    directory = settings.BASE_DIR / "templates"
    for path in directory.rglob("*.html"):
        get_template(path.relative_to(directory).as_posix())
    for name in WIDGET_TEMPLATES:
        get_default_renderer().get_template(f"django/forms/widgets/{name}.html")


def _load_resolver(resolver: URLResolver) -> None:
    """Compile the patterns, which Django does for each language and namespace on first use."""
    for _prefix, child in resolver.namespace_dict.values():
        _load_resolver(child)
