"""The spellings of one date, one time of day and one zone."""

import re
import zoneinfo
from datetime import date
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

from core.common.text import fold_text
from measurements.parsing.text import split_entries

ORDERS = ("dmy", "mdy", "ymd")
DAY = 86_400
MISSING = -(10**9)  # in place of a day, a time or an offset that is not there
_EPOCH = date(1970, 1, 1).toordinal()
_SERIAL_EPOCH = 25_569  # 1970-01-01 in a spreadsheet

_MONTHS = {
    name: number
    for number, line in enumerate(
        split_entries("""
            jan january ocak oca ene enero janeiro janv janvier januar janner
            feb february subat sub febrero fev fevereiro fevr fevrier februar
            mar march mart marzo marco mars marz mrz | apr april nisan nis abr abril avr avril
            may mayis mayo mai maio | jun june haziran haz junio junho juin juni
            jul july temmuz tem julio julho juil juillet juli | aug august agustos agu ago agosto aout
            sep sept september eylul eyl septiembre setiembre set setembro septembre
            oct october ekim eki octubre out outubro octobre okt oktober
            nov november kasim kas noviembre novembro novembre
            dec december aralik ara dic diciembre dez dezembro decembre dezember
        """),
        1,
    )
    for name in line.split()
}
_FILLER_WORD = re.compile(
    r"de|del|of|at|er|st|nd|rd|th|t|(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?"
    r"|pazartesi|sali|carsamba|persembe|cuma|cumartesi|pazar"
)
_ZONES = {
    name: round(float(hours) * 3600)
    for line in split_entries("""
        0 z utc gmt wet | 1 bst cet west mez | 2 cest eet mesz | 3 trt eest
        -3 brt art adt | -2 brst | -2.5 ndt
        -3.5 nst | -4 ast edt | -5 est cdt | -6 cst mdt | -7 mst pdt | -8 pst akdt | -9 akst hadt hdt yst
        -10 hst hast ahst | -11 sst | 10 gst chst aest | 11 aedt | 8 hkt awst | 9 jst | 12 nzst | 13 nzdt
    """)
    for hours, *names in [line.split()]
    for name in names
}
_DAYLIGHT_SAVING_ZONES = {"pst": "Los_Angeles", "mst": "Denver", "cst": "Chicago", "est": "New_York"}
_OFFSET = re.compile(r"(?:gmt|utc)?\s*([+-])(\d{1,2})(?::?([0-5]\d))?")
_QUARTER = re.compile(r"([0-9]{4})[ /_-]?q([1-4])|q([1-4])[ /_-]?([0-9]{4})")
_TIME = re.compile(
    r"[t\s_-]*(\d{1,2})[:h.](\d\d)(?:(?:[:.]|min)(\d\d)(?:[.,]\d+| 0+$|s)?|min)?"
    r"\s*(?:([ap])\.? ?m\b\.?|hs?\b|hrs\b)?\s*(.*)"
)


class Day(NamedTuple):
    """Days since 1970 in each of `ORDERS`. A spelling that leaves no doubt has the same in all three."""

    dmy: int = MISSING
    mdy: int = MISSING
    ymd: int = MISSING
    seconds: int = MISSING  # where the spelling holds the time of day too
    offset: int = MISSING
    dotted: bool = False


def find_time_start(text: str) -> int:
    """Where the time of day starts in a date with a time."""
    colon = text.find(":")
    if colon > 6 and text[colon - 4 : colon].isdigit() and text.count(":") == 3:  # 25MAR2020:10:00:00
        return colon + 1
    return len(text) if colon < 0 else max(colon - 2, 0)


@lru_cache(maxsize=100_000)
def parse_day(text: str) -> Day:
    if not 4 <= len(text) <= 45:
        return Day()
    text = fold_text(text).strip(" ,':")
    if clock := re.search(r" \d\d?h\d\d.*", text):  # 10h30
        return parse_day(text[: clock.start()])._replace(seconds=parse_time(clock[0])[0])
    if re.fullmatch(r"[0-9]+(?:[.,][0-9]+)?", text) and not re.fullmatch(r"\d\d?\.\d{4}", text):
        return _parse_numeric_day(text.replace(",", "."))
    if quarter := _QUARTER.fullmatch(text):
        year, number = quarter[1] or quarter[4], quarter[2] or quarter[3]
        return _make_unambiguous_day(_count_days(year, 3 * int(number) - 2, 1))
    tokens = [token for token in re.findall(r"[0-9]+|[^\W\d_]+", text) if not _FILLER_WORD.fullmatch(token)]
    numbers = [token for token in tokens if token.isascii() and token.isdigit()]
    names = [token for token in tokens if token not in numbers]
    if len(names) == 1 and names[0] in _MONTHS and len(numbers) in (1, 2):
        month = _MONTHS[names[0]]
        if len(numbers) == 1:
            return _make_unambiguous_day(_count_days(numbers[0], month, 1)) if len(numbers[0]) == 4 else Day()
        day, year = numbers[::-1] if len(numbers[0]) == 4 else numbers
        return _make_unambiguous_day(_count_days(year, month, day))
    if names or re.search(r"[^\w\s./,-]", text):
        return Day()
    if len(numbers) == 2 and sorted(map(len, numbers))[1] == 4:
        month_text, year = sorted(numbers, key=len)
        return _make_unambiguous_day(_count_days(year, month_text, 1))
    if len(numbers) == 5 and (seconds := parse_time(":".join(numbers[3:]))[0]) != MISSING:  # 09.02.2021 10.30
        return parse_day(re.sub(r"\D+\d+\D+\d+\D*$", "", text))._replace(seconds=seconds)
    if len(numbers) != 3:
        return Day()
    first, second, third = numbers
    if len(first) == 4:
        return _make_unambiguous_day(_count_days(first, second, third))
    year_first = _count_days(first, second, third) if len(third) <= 2 else MISSING
    return Day(
        _count_days(third, second, first), _count_days(third, first, second), year_first, dotted="." in text
    )


def _make_unambiguous_day(days: int, seconds: int = MISSING, offset: int = MISSING) -> Day:
    return Day(days, days, days, seconds, offset)


def _count_days(year: str, month: str | int, day: str | int) -> int:
    if len(year) not in (2, 4):
        return MISSING
    number = int(year)
    if len(year) == 2:
        number += 2000 if 2000 + number <= date.today().year + 1 else 1900
    try:
        return date(number, int(month), int(day)).toordinal() - _EPOCH
    except ValueError, OverflowError:
        return MISSING


def _parse_numeric_day(text: str) -> Day:
    """A spreadsheet's serial number, Unix time, or digits run together as in 20240115."""
    digits = text.partition(".")[0]
    if len(digits) == 5:
        days, seconds = divmod(round(float(text) * DAY), DAY)
        return _make_unambiguous_day(days - _SERIAL_EPOCH, seconds or MISSING)
    if len(digits) in (9, 10, 13):
        return _make_unambiguous_day(*divmod(int(digits[:10]), DAY), 0)
    if len(digits) in (8, 12, 14):
        seconds = parse_time(":".join(re.findall("..", digits[8:])))[0]
        return _make_unambiguous_day(_count_days(digits[:4], digits[4:6], digits[6:8]), seconds)
    return Day()


@lru_cache(maxsize=100_000)
def parse_time(text: str) -> tuple[int, int]:
    """Seconds since midnight, and the offset from UTC if one is written."""
    text = fold_text(text[:60]).strip()
    if ":" in text:
        text = text[find_time_start(text) :]  # a spreadsheet may put a day of its own before a time
    elif re.fullmatch(r"0?[.,][0-9]{3,}|0[.,][0-9]", text):
        return round(float(text.replace(",", ".")) * DAY), MISSING
    elif re.fullmatch(r"[0-9]{1,4}", text):
        text = f"{text[:-2]}:{text[-2:]}" if len(text) > 2 else f"{text}:00"
    elif re.fullmatch(r"[0-9]{1,2}[.,][0-9]", text):  # 10.30, kept as a number
        text = text.replace(",", ".") + "0"
    match = _TIME.fullmatch(text)
    if not match:
        return MISSING, MISSING
    hour, minute, second = int(match[1]), int(match[2]), int(match[3] or 0)
    if match[4] and hour <= 12:
        hour = hour % 12 + 12 * (match[4] == "p")
    seconds, offset = hour * 3600 + minute * 60 + second, parse_offset(match[5])
    if seconds > DAY or minute > 59 or second > 59 or (match[5] and offset == MISSING):
        return MISSING, MISSING
    return seconds, offset


def parse_offset(text: str) -> int:
    text = text.lower().replace("−", "-").strip(" ()")
    if match := _OFFSET.fullmatch(text):
        seconds = int(match[2]) * 3600 + int(match[3] or 0) * 60
        return MISSING if seconds > 14 * 3600 else seconds if match[1] == "+" else -seconds
    return _ZONES.get(text, MISSING)


def format_offset(seconds: int) -> str:
    return "{}{:02d}:{:02d}".format("-" if seconds < 0 else "+", *divmod(abs(seconds) // 60, 60))


def find_zone(header: str) -> str:
    """The zone that a header such as "Date Time, GMT-04:00" names."""
    if both := re.search(r"\b([pmce]st)/[pmce]dt\b", header.lower()):
        return f"America/{_DAYLIGHT_SAVING_ZONES[both[1]]}"
    match = re.search(
        r"(?<![a-z])(?:(?:gmt|utc)(?:\s*[+-][\d:]+)?|[a-z]{1,3}[sde]t)(?![a-z]|\s*\d)", header.lower()
    )
    return match[0] if match and parse_offset(match[0]) != MISSING else ""


def find_date_order(header: str) -> str:
    """The order that a header such as "Date (MM/DD/YYYY)" or "Tarih (gg.aa.yyyy)" names."""
    patterns = (r"\b(?:dd?\W?mm?|gg\W?aa)\W?(?:y|aa)", r"\bmm?\W?dd?\W?(?:y|aa)", r"\by+\W?mm?\W?d")
    text = header.lower().replace("_", " ")
    return next(
        (order for order, pattern in zip(ORDERS, patterns, strict=True) if re.search(pattern, text)), ""
    )


@cache
def get_zone_names() -> frozenset[str]:
    return frozenset(zoneinfo.available_timezones())


def parse_month(text: str) -> int:
    """0 unless the text is the name of a month."""
    return _MONTHS.get(fold_text(text[:20]).strip(". "), 0)


def is_within_one_year(months: list[int]) -> bool:
    """October to September is a water year, which some countries name by its start and others by its end."""
    wrap_count = sum(later < earlier for earlier, later in pairwise(months))
    return len(set(months)) == len(months) and not (wrap_count == 1 and months[-1] < months[0])


def is_date(text: str) -> bool:
    """Whether a text is a date by its looks alone, as no bare number is."""
    day = text[: find_time_start(text)]
    return not re.fullmatch(r"[\d\s]*[.,]?\d*", day) and max(parse_day(day)[:3]) != MISSING
