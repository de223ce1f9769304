import pytest
from django import forms
from django.forms.renderers import DjangoTemplates
from django.test.html import parse_html

from core.common.form_renderer import FormRenderer

CHOICES = [("", "-"), ('<"a">', "<b>&"), ("<Group>", [(1, 1.5), (2, "two")])]


@pytest.mark.parametrize(("widget", "value"), [(forms.Select, '<"a">'), (forms.SelectMultiple, [1, 2])])
def test_select_equals_djangos_markup(widget, value):
    select = widget({"required": True, "disabled": False, "data-name": '"x"'}, CHOICES)
    actual, expected = (select.render("n", value, renderer=cls()) for cls in (FormRenderer, DjangoTemplates))
    assert parse_html(actual) == parse_html(expected)
