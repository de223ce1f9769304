"""Known data written in random ways is read back exactly, and any bytes give data or a message."""

import csv
import gzip
import io
import random
import zipfile
from datetime import date, timedelta

import pytest

from measurements.importing.messages import ISSUE_MESSAGES, format_message
from measurements.parsing import limits
from measurements.parsing.reader import read_measurements, read_stations
from measurements.parsing.types import ImportOptions, UnreadableFileError
from tests.support.files import LONG_HEADER, get_rows, make_archive, make_workbook, read_file

HEADERS = {
    "en": [
        "Station",
        "Date",
        "Parameter",
        "Result",
        "Unit",
        "Dissolved oxygen",
        "Water temperature",
        "Conductivity",
    ],
    "tr": ["İstasyon", "Tarih", "Parametre", "Sonuç", "Birim", "Çözünmüş Oksijen", "Sıcaklık", "İletkenlik"],
    "es": [
        "Estación",
        "Fecha",
        "Parámetro",
        "Valor",
        "Unidad",
        "Oxígeno disuelto",
        "Temperatura",
        "Conductividad",
    ],
    "pt": [
        "Estação",
        "Data",
        "Parâmetro",
        "Valor",
        "Unidade",
        "Oxigênio Dissolvido",
        "Temperatura",
        "Condutividade",
    ],
}
STATIONS = {
    "en": ["007", "Mill Weir"],
    "tr": ["Şeker Fabrikası", "Dağ"],
    "es": ["Río Luján", "T1"],
    "pt": ["São João", "7"],
}
CODES, UNITS = ["DO", "T", "EC"], ["mg/L", "°C", "µS/cm"]
DATES = [
    "%Y-%m-%d",
    "%d.%m.%Y",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d/%m/%y",
    "%Y/%m/%d",
    "%d %b %Y",
    "%B %d, %Y",
    "%Y%m%d",
]


def make_values(rng, stations):
    """Values or None by station, day and parameter. The first day shows its order, oxygen its mark."""
    days = [date(2021, 3, 25) + timedelta(37 * step) for step in range(rng.randint(1, 6))]
    draws = [
        lambda: rng.randint(1, 140) / 10 + 0.05,
        lambda: rng.randint(-9, 300) / 10,
        lambda: rng.randint(50, 30_000),
    ]
    data_values = {}
    for key in ((station, day, parameter) for station in stations for day in days for parameter in range(3)):
        value = round(draws[key[2]](), 2)
        data_values[key] = value if key[2] == 0 else rng.choice([value] * 6 + [None, f"<{abs(value):g}"])
    return data_values


def make_rows(rng, data_values, words, format_day, format_value):
    station, day, parameter, value, unit, *names = (rng.choice([str, str.upper])(word) for word in words)
    stations, days = (list(dict.fromkeys(key[i] for key in data_values)) for i in (0, 1))
    labels = [
        rng.choice(["{} ({})", "{} [{}]", "{}, {}", "{} {}"]).format(*pair)
        for pair in zip(names, UNITS, strict=True)
    ]
    layout = rng.choice(["long", "wide", "units row", "units above", "blocks", "sections", "across"])
    if layout == "sections":
        rows = [[day, *labels]]
        for s in stations:
            rows += [
                [f"{station}: {s}"],
                *([format_day(d), *(format_value(data_values[s, d, p]) for p in range(3))] for d in days),
            ]
        return rows
    if layout == "across":
        body = [
            [format_day(d), labels[p], *(format_value(data_values[s, d, p]) for s in stations)]
            for d in days
            for p in range(3)
        ]
        return [[day, parameter, *stations], *body]
    if layout == "blocks":
        rows = []
        for s in stations:
            rows += [[station, s], [day, *map(format_day, days)]]
            rows += [[labels[p], *(format_value(data_values[s, d, p]) for d in days)] for p in range(3)] + [
                []
            ] * rng.randint(0, 2)
        return rows
    if layout == "long":
        head = [[station, day, parameter, value, unit]]
        body = [
            [s, format_day(d), names[p], format_value(v), UNITS[p]]
            for (s, d, p), v in data_values.items()
            if v is not None
        ]
    else:
        head = [[station, day, *labels]] if layout == "wide" else [[station, day, *names], ["", "", *UNITS]]
        head = head[::-1] if layout == "units above" else head
        body = [
            [s, format_day(d), *(format_value(data_values[s, d, p]) for p in range(3))]
            for s in stations
            for d in days
        ]
    rng.shuffle(body)
    order = rng.sample(range(5), 5)
    rows = [[row[i] for i in order] for row in head + body]
    rows.insert(rng.randint(len(head), len(rows)), [])
    return rows


def make_file(rng):
    language = rng.choice(list(HEADERS))
    data_values = make_values(rng, STATIONS[language])
    as_workbook, comma, grouped, spelling = (
        rng.random() < 0.1,
        rng.random() < 0.5,
        rng.random() < 0.5,
        rng.choice(DATES),
    )

    def format_value(value):
        if value is None or (as_workbook and not isinstance(value, str)):
            return value
        written = value if isinstance(value, str) else f"{value:,}" if grouped else str(value)
        return written.translate(str.maketrans(".,", ",.")) if comma else written

    rows = make_rows(
        rng,
        data_values,
        HEADERS[language],
        lambda day: day if as_workbook else day.strftime(spelling),
        format_value,
    )
    rows = (
        rng.choice([[], [["Annual report, part 2"], []]]) + rows + rng.choice([[], [[], ["End of report"]]])
    )
    if as_workbook:
        return data_values, make_workbook({"Notes": [["Read me"]], "Data": rows})
    out = io.StringIO()
    style = {"delimiter": rng.choice(",;\t|"), "quoting": rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])}
    csv.writer(out, lineterminator=rng.choice(["\n", "\r\n", "\r"]), **style).writerows(rows)
    encoding = rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1254" if language == "tr" else "cp1252"])
    return data_values, rng.choice([bytes, gzip.compress, lambda data: make_archive({"a.csv": data})])(
        out.getvalue().encode(encoding)
    )


@pytest.mark.parametrize("seed", range(5))
def test_random_layouts_round_trip(seed):
    rng = random.Random(seed)
    for _ in range(50):
        data_values, content = make_file(rng)
        expected = [(s, d.isoformat(), CODES[p], v) for (s, d, p), v in data_values.items() if v is not None]
        assert get_rows(read_file(content)) == sorted(expected), content


CORRUPTIONS = [
    b",",
    b";",
    b'"',
    b"\n",
    b"\t",
    b"\0",
    b"\xff",
    b"<",
    b"-",
    b":",
    b"1e999",
    b"date",
    b"DO",
    b"#",
    b"9" * 30,
]


def corrupt_bytes(rng, content):
    data = bytearray(content)
    for _ in range(rng.randint(1, 8)):
        at, other = (rng.randint(0, len(data)) for _ in range(2))
        piece = rng.choice(
            [rng.choice(CORRUPTIONS), rng.randbytes(rng.randint(0, 3)), data[other : other + 60]]
        )
        data[at : at + rng.choice([0, 1, 1, len(piece), 40])] = piece
    return bytes(data)


@pytest.mark.parametrize("seed", range(4))
def test_corrupted_bytes_give_values_or_a_cause(seed):
    rng = random.Random(seed)
    outcomes = set()
    for _ in range(100):
        files = [("f", corrupt_bytes(rng, make_file(rng)[1]))]
        try:
            reading = read_measurements(files, ImportOptions(station=rng.choice(["", "A"])))
            read_stations(files)
        except UnreadableFileError:
            outcomes.add("message")
        else:
            outcomes.add("data" if len(reading.values) else "nothing")
            assert len(reading.values) or reading.doubts
            assert all(map(format_message, reading.doubts + reading.notes))
            assert {problem.kind for problem in reading.problems} <= ISSUE_MESSAGES.keys()
            assert reading.values.empty or reading.values["value"].abs().max() < float("inf")
    assert outcomes >= {"data", "message"}


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (b"", "empty"),
        (b"\n , \n", "empty"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 4, "not_a_table"),
        (gzip.compress(LONG_HEADER.encode() * 99)[:-20], "damaged"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "damaged"),
        (make_archive({"xl/workbook.xml": "<"}), "damaged"),
        (
            f'{LONG_HEADER}A,2024-01-15,DO,"8,mg/L\nA,2024-02-15,DO,9,mg/L\nA,2024-03-15,DO,7,mg/L\n'.encode(),
            "open_quote",
        ),
    ],
    ids=lambda argument: argument if isinstance(argument, str) else "",
)
def test_non_tabular_file_is_refused_with_cause(content, kind):
    with pytest.raises(UnreadableFileError) as refusal:
        read_file(content)
    assert refusal.value.remark.kind == kind


def test_multiline_comment_is_not_an_open_quote():
    assert (
        len(
            get_rows(
                read_file(
                    'site,date,pH,note\nA,2024-01-15,7,"cold,\nwet, grey, still, dark"\nA,2024-02-15,8,'
                )
            )
        )
        == 2
    )


@pytest.mark.parametrize(
    ("limit", "content", "kind"),
    [
        ("MAX_BYTES", bytes(2000), "too_large"),
        ("MAX_BYTES", gzip.compress(bytes(2000)), "too_large"),
        ("MAX_BYTES", make_archive({"a": bytes(600), "b": bytes(600)}), "too_large"),
        ("MAX_CELLS", b"a" + b",a" * 99 + b"\na" * 99, "too_many_cells"),
        (
            "MAX_WORKBOOK_CELLS",
            make_workbook({"S": [["a"]] + [[]] * 99 + [[""] * 99 + ["a"]]}),
            "workbook_too_large",
        ),
        ("MAX_FILES", make_archive({f"{n}.csv": "a,b" for n in range(1001)}), "too_many_files"),
    ],
    ids=lambda argument: argument if isinstance(argument, str) else "",
)
def test_files_past_a_limit_are_refused(monkeypatch, limit, content, kind):
    monkeypatch.setattr(limits, limit, 1000)
    with pytest.raises(UnreadableFileError) as refusal:
        read_file(content)
    assert refusal.value.remark.kind == kind


def test_workbook_with_distant_cell_is_refused():
    content = make_workbook({"S": [["a"], *[[]] * 1_000_000, [*[""] * 16_000, "a"]]})
    with pytest.raises(UnreadableFileError) as refusal:
        read_file(content)
    assert refusal.value.remark.kind == "workbook_too_large"


@pytest.mark.parametrize("length", [40_000, 200_000])
def test_text_cell_past_length_limit_is_refused(length):
    with pytest.raises(UnreadableFileError) as refusal:
        read_file(f"site,date,pH,note\nA,2024-01-15,7,{'x' * length}")
    assert refusal.value.remark.kind == "cell_too_long"


def test_workbook_cell_past_length_limit_is_refused():
    with zipfile.ZipFile(io.BytesIO(make_workbook({"S": [["Site", "PLACEHOLDER"]]}))) as source:
        members = {
            name: source.read(name).replace(b"PLACEHOLDER", b"x" * 20_000_000) for name in source.namelist()
        }
    with pytest.raises(UnreadableFileError) as refusal:
        read_file(make_archive(members))
    assert refusal.value.remark.kind == "cell_too_long"
