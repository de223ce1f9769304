"""The conversion of 0.1.0's schemes. tests/operations opens a whole 0.1.0 backup."""

from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection

from measurements.models import Parameter
from standards.models import Assignment, Criterion, Standard

migration = import_module("standards.migrations.0004_convert_schemes")


@pytest.fixture
def scheme(db):
    Standard.objects.update(replaces=None)
    Standard.objects.all().delete()
    scheme = Standard.objects.create(code="old", **migration.SHIPPED_FIELDS)
    for row in migration.CONFIRMED_ROWS | migration.UNCONFIRMED_ROWS:
        group, code, side, *bounds = row.split()
        fields = dict(zip(migration.BOUND_FIELDS, bounds, strict=False))
        scheme.criteria.create(parameter=Parameter.objects.get(code=code), group=group, side=side, **fields)
    return scheme


def run_conversion():
    migration.convert_schemes(apps, SimpleNamespace(connection=connection))


def test_conversion_of_unedited_scheme_leaves_the_default_unchosen(scheme):
    run_conversion()
    assert not Standard.objects.exists() and not Assignment.objects.exists()


def test_conversion_keeps_edits_and_the_order_of_schemes(scheme):
    scheme.criteria.filter(parameter__code="Cd").update(second="4")
    later = Standard.objects.create(code="later", valid_from="2021-06-16", classes="Good\nPoor")
    run_conversion()
    limits = {row.parameter.code: (row.first, row.second) for row in Criterion.objects.all()}
    assert (limits["Cd"], limits["DO"], "Zn" in limits) == (("2", "4"), ("8", "6"), False)
    default = Assignment.objects.get(scope="default").standard
    assert (default, default.replaces, default.target_class, default.oxygen_threshold) == (
        later,
        scheme,
        1,
        4,
    )
