"""The standards that ship with the product. Every limit here was read in the source that it cites."""

from datetime import date
from typing import Any

from django.db import transaction

from measurements.models import Parameter
from standards.models import Criterion, Standard

FALLBACK_CODE = "tr-2012"  # judges stations until a default is chosen
MIN_SPOT_SAMPLES = 4  # for a 1-day minimum to pass. The EPA names no number; this is a quarterly programme

# Group, parameter, side and bounds. Cd, Ni, Zn and the bacteria were illegible in the source.
_TURKEY_2012 = """
    general    T       upper  25       25       30
    general    pH      range  6.5-8.5  6.5-8.5  6.0-9.0
    general    EC      upper  400      1000     3000
    oxygen     DO      lower  8        6        3
    oxygen     DOsat   lower  90       70       40
    oxygen     COD     upper  25       50       70
    oxygen     BOD5    upper  4        8        20
    nutrients  NH4-N   upper  0.2      1        2
    nutrients  NO2-N   upper  0.002    0.01     0.05
    nutrients  NO3-N   upper  5        10       20
    nutrients  TKN     upper  0.5      1.5      5
    nutrients  TP      upper  0.03     0.16     0.65
    metals     Hg      upper  0.1      0.5      2
    metals     Pb      upper  10       20       50
    metals     Cu      upper  20       50       200
"""
_TURKEY_2021 = """
    general    pH      range  6-9   6-9
    general    EC      upper  400   1000
    general    Oil     upper  0.2   0.3
    oxygen     DO      lower  8     6
    oxygen     COD     upper  25    50
    oxygen     BOD5    upper  4     8
    nutrients  NH4-N   upper  0.2   1
    nutrients  NO3-N   upper  3     10
    nutrients  TKN     upper  0.5   1.5
    nutrients  TN      upper  3.5   11.5
    nutrients  PO4-P   upper  0.05  0.16
    nutrients  TP      upper  0.08  0.2
"""

type Fields = dict[str, Any]  # keyword arguments of a model, with codes for its foreign keys


def _parse_ladder(table: str) -> list[Fields]:
    names = ("group", "parameter", "side", *Criterion.BOUND_FIELDS)
    return [dict(zip(names, line.split(), strict=False)) for line in table.strip().splitlines()]


def _build_epa_standard(
    name: str, name_tr: str, minimum: str, *rolling_limits: tuple[str, int, str]
) -> tuple[Fields, list[Fields]]:
    """Each of `rolling_limits` is a statistic, its window in days and its limit in mg/L."""
    fields = {
        "name": f"US EPA oxygen criteria (1986), {name}",
        "name_tr": f"ABD EPA oksijen ölçütleri (1986), {name_tr}",
        "source": "US EPA, Ambient Water Quality Criteria for Dissolved Oxygen (1986), water column, "
        "from copies of fact sheet EPA 841F21007B.",
        "source_tr": "ABD EPA, Ambient Water Quality Criteria for Dissolved Oxygen (1986), su sütunu; "
        "EPA 841F21007B bilgi notunun kopyalarından.",
        "valid_from": date(1986, 4, 1),
    }
    oxygen = {"parameter": "DO", "group": "oxygen", "side": "lower"}
    criteria = [
        oxygen | {"statistic": statistic, "argument": days, "first": limit, "min_samples": days}
        for statistic, days, limit in rolling_limits
    ]
    return fields, [
        *criteria,
        oxygen | {"statistic": "minimum", "first": minimum, "min_samples": MIN_SPOT_SAMPLES},
    ]


SHIPPED: dict[str, tuple[Fields, list[Fields]]] = {
    "tr-2012": (
        {
            "name": "Turkish surface-water regulation (2012)",
            "name_tr": "Yüzeysel Su Kalitesi Yönetimi Yönetmeliği (2012)",
            "source": "Official Gazette 28483, 30 November 2012. Figures illegible in the copy that was read "
            "are from the tables of 2004 and, for conductivity, 2021. Cd, Ni, Zn and bacteria are left out.",
            "source_tr": "30 Kasım 2012 tarihli ve 28483 sayılı Resmî Gazete. Okunan kopyada seçilemeyen "
            "değerler 2004 ve (iletkenlik için) 2021 tablolarındandır. Cd, Ni, Zn ve bakteriler yoktur.",
            "valid_from": date(2012, 11, 30),
            "classes": "High quality\nSlightly polluted\nPolluted\nHeavily polluted",
            "classes_tr": "Yüksek kaliteli\nAz kirlenmiş\nKirlenmiş\nÇok kirlenmiş",
        },
        _parse_ladder(_TURKEY_2012),
    ),
    "tr-2021": (
        {
            "name": "Turkish surface-water regulation (2021)",
            "name_tr": "Yerüstü Su Kalitesi Yönetmeliği (2021)",
            "source": "The amendment of June 2021, from the partial table of Fanack Water. "
            "The amendment of February 2023 is not included.",
            "source_tr": "Haziran 2021 değişikliği; Fanack Water'ın kısmi tablosundan. "
            "Şubat 2023 değişikliği dahil değildir.",
            "valid_from": date(2021, 6, 16),
            "replaces": "tr-2012",
            "classes": "Very good\nGood\nModerate",
            "classes_tr": "Çok iyi\nİyi\nOrta",
        },
        _parse_ladder(_TURKEY_2021),
    ),
    "us-epa-1986-coldwater": _build_epa_standard(
        "cold water", "soğuk su", "4.0", ("rolling_mean", 30, "6.5"), ("rolling_minimum", 7, "5.0")
    ),
    "us-epa-1986-warmwater": _build_epa_standard(
        "warm water", "ılık su", "3.0", ("rolling_mean", 30, "5.5"), ("rolling_minimum", 7, "4.0")
    ),
    "us-epa-1986-coldwater-early-life": _build_epa_standard(
        "cold water, early life stages", "soğuk su, erken yaşam evreleri", "8.0", ("rolling_mean", 7, "9.5")
    ),
    "us-epa-1986-warmwater-early-life": _build_epa_standard(
        "warm water, early life stages", "ılık su, erken yaşam evreleri", "5.0", ("rolling_mean", 7, "6.0")
    ),
}


def install_shipped_standards() -> None:
    """Add those that are missing."""
    stored = Standard.objects.in_bulk(SHIPPED, field_name="code")
    if len(stored) == len(SHIPPED):
        return
    parameters = {parameter.code: parameter for parameter in Parameter.objects.all()}
    with transaction.atomic():
        for code, (fields, criteria) in SHIPPED.items():
            defaults = fields | {"replaces": stored.get(fields.get("replaces"))}
            stored[code], is_created = Standard.objects.get_or_create(code=code, defaults=defaults)
            if is_created:
                Criterion.objects.bulk_create(
                    Criterion(standard=stored[code], **row | {"parameter": parameters[row["parameter"]]})
                    for row in criteria
                )
