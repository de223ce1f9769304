from typing import Any

from django import forms
from django.http import HttpRequest

from core.common.exceptions import DomainError


class Form(forms.Form):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        kwargs.setdefault("label_suffix", "")
        super().__init__(*args, **kwargs)


def parse_query_params(form: type[forms.Form], request: HttpRequest) -> dict[str, Any]:
    """A page's query string, read by a form. A bad value is a domain error that names its field."""
    bound = form(request.GET)
    if not bound.is_valid():
        raise DomainError(format_form_errors(bound))
    return bound.cleaned_data


def format_form_errors(form: forms.BaseForm) -> str:
    field_errors = [f"{field.label}: {error}" for field in form for error in field.errors]
    return " ".join([*map(str, form.non_field_errors()), *field_errors])
