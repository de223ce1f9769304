"""Turn 0.1.0's schemes, which succeeded each other by date at every station, into standards."""

from datetime import date
from typing import Any

from django.db import migrations

BOUND_FIELDS = ("first", "second", "third", "fourth")
SHIPPED_FIELDS = {
    "name": "Turkish surface-water regulation (2012)",
    "name_tr": "Yüzeysel Su Kalitesi Yönetimi Yönetmeliği (2012)",
    "valid_from": date(2012, 11, 30),
    "classes": "High quality\nSlightly polluted\nPolluted\nHeavily polluted",
    "classes_tr": "Yüksek kaliteli\nAz kirlenmiş\nKirlenmiş\nÇok kirlenmiş",
}
# 0.1.0 marked a recalled figure with a star.
CONFIRMED_ROWS = {
    "general T upper 25* 25* 30",
    "general pH range 6.5-8.5 6.5-8.5 6.0-9.0",
    "general EC upper 400* 1000* 3000",
    "oxygen DO lower 8* 6* 3",
    "oxygen DOsat lower 90* 70* 40",
    "oxygen COD upper 25* 50* 70",
    "oxygen BOD5 upper 4* 8* 20",
    "nutrients NH4-N upper 0.2 1 2",
    "nutrients NO2-N upper 0.002 0.01 0.05",
    "nutrients NO3-N upper 5* 10* 20",
    "nutrients TKN upper 0.5* 1.5* 5",
    "nutrients TP upper 0.03 0.16 0.65",
    "metals Hg upper 0.1 0.5 2",
    "metals Pb upper 10* 20* 50",
    "metals Cu upper 20* 50* 200",
}
UNCONFIRMED_ROWS = {
    "metals Cd upper 2* 5* 7",
    "metals Ni upper 20* 50* 200",
    "metals Zn upper 200* 500* 2000",
    "bacteria F-Coli upper 10* 200* 2000",
    "bacteria T-Coli upper 100* 20000* 100000*",
}
OXYGEN_THRESHOLD = 4  # 0.1.0's default


def format_row(criterion: Any) -> str:
    bounds = (getattr(criterion, name) for name in BOUND_FIELDS)
    return " ".join([criterion.group, criterion.parameter.code, criterion.side, *bounds]).strip()


def is_unedited(standard: Any) -> bool:
    return set(map(format_row, standard.criteria.all())) == CONFIRMED_ROWS | UNCONFIRMED_ROWS and all(
        getattr(standard, name) == value for name, value in SHIPPED_FIELDS.items()
    )


def convert_schemes(apps: Any, schema_editor: Any) -> None:
    alias = schema_editor.connection.alias
    standards = list(apps.get_model("quality", "Standard").objects.using(alias).order_by("valid_from"))
    if not standards or (len(standards) == 1 and is_unedited(standards[0])):
        for standard in standards:
            standard.delete()  # its confirmed limits are installed as tr-2012
        return
    previous = None
    for standard in standards:
        for criterion in standard.criteria.all():
            if format_row(criterion) in UNCONFIRMED_ROWS:
                criterion.delete()
                continue
            for name in BOUND_FIELDS:
                setattr(criterion, name, getattr(criterion, name).replace("*", "").strip())
            criterion.save()
        class_count = sum(bool(line.strip()) for line in standard.classes.splitlines())
        standard.code, standard.replaces = f"scheme-{standard.pk}", previous
        standard.target_class = 1 if class_count < 3 else 2
        standard.oxygen_threshold = OXYGEN_THRESHOLD
        standard.save()
        previous = standard
    apps.get_model("quality", "Assignment").objects.using(alias).create(standard=previous, scope="default")


class Migration(migrations.Migration):
    dependencies = [("quality", "0003_criteria_and_assignments")]

    operations = [migrations.RunPython(convert_schemes)]
