"""A file that is read a few results at a time gives what it gives when read whole."""

import errno
import gzip
import io
import tempfile
from dataclasses import replace

import pytest

from measurements.parsing import limits
from measurements.parsing.io import delimited
from measurements.parsing.io.unquoted import split_unquoted
from measurements.parsing.reader import read_input_forecasts
from measurements.parsing.reference.catalogue import CATALOGUE
from measurements.parsing.types import ImportOptions, UnreadableFileError
from measurements.parsing.values import row_filter
from tests.support.files import LONG_HEADER, get_ambiguity_kinds, get_exclusions, get_rows, read_file

PART_SIZE = 2
FILLER = [f"A,2024-01-{day:02d},T,{day},°C" for day in range(1, 6)]
LONG = LONG_HEADER.strip()
# By case: the header, the rows, and what only the whole file shows.
CASES = {
    "date_order": (
        LONG,
        [*(f"A,0{day}/02/2024,DO,8,mg/L" for day in range(1, 6)), "A,25/02/2024,DO,8,mg/L"],
        lambda result: get_rows(result)[0][1] == "2024-02-01",
    ),
    "date_order_from_midnight": (
        "site,Date,DO (mg/L)",
        ["A,02/01/2024 23:00,8", "A,02/01/2024 23:30,8", "A,02/02/2024 00:00,8", "A,02/02/2024 00:30,8"],
        # Newest first, no clock runs on through midnight.
        lambda result: (
            get_ambiguity_kinds(result) == ["date_order"] or get_rows(result)[0][1] == "2024-02-01 23:00"
        ),
    ),
    "decimal_mark": (
        "site;Date;EC (µS/cm);DO (mg/L)",
        [*(f"A;2024-01-0{day};1.25{day};8" for day in range(1, 6)), "A;2024-01-06;900;8,5"],
        lambda result: ("A", "2024-01-01", "EC", 1251) in get_rows(result),
    ),
    "unit_of_another_row": (
        LONG,
        ["A,2024-01-01,DO,8000,", *FILLER, "A,2024-01-02,DO,7000,µg/L"],
        lambda result: get_rows(result)[0] == ("A", "2024-01-01", "DO", 8),
    ),
    "assumed_unit": (
        "site,Date,DO",
        [f"A,2024-01-0{day},{value}" for day, value in enumerate([8, 95, 8, 8, 8, 97], 1)],
        lambda result: get_ambiguity_kinds(result) == ["unit"],
    ),
    "unknown_codes": (
        f"{LONG},qualifier",
        [f"{row},{code}" for row, code in zip(FILLER, ["ZZ", "YY", "", "XQ", "ZZ"], strict=True)],
        lambda result: result.doubts[0].details["summary"] == "“ZZ” (2), “XQ” (1), “YY” (1)",
    ),
    "two_sensors": (
        f"{LONG},Sensor ID",
        ["A,2024-01-01,DO,8,mg/L,s1", *(f"{row},t" for row in FILLER), "A,2024-01-02,DO,7,mg/L,s2"],
        lambda result: result.doubts[0].details["summary"] == "“s1” (1), “s2” (1)",
    ),
    "blank_stations": (
        LONG,
        [*(row[1:] for row in FILLER), "A,2024-01-09,T,9,°C"],
        # They are left out above the named row, and filled down below it.
        lambda result: len(get_rows(result)) == (1 if "no_station" in get_exclusions(result) else 6),
    ),
    "problems_and_texts": (
        f"{LONG},method,depth",
        ["A,2024-01-01,DO,x,mg/L,m1,1", "B,never,DO,8,mg/L,,", *FILLER, "B,2024-01-01,DO,<1,mg/L,m2,2,extra"],
        lambda result: get_exclusions(result).keys() == {"not_a_number", "bad_date", "overlong"},
    ),
    "commonest_offset": (
        LONG,
        [f"A,2024-01-0{day}T10:00+0{hours}:00,DO,8,mg/L" for day, hours in enumerate([2, 2, 3, 1, 3, 3], 1)],
        lambda result: result.stations[0].timezone == "+03:00",
    ),
    "repeated_hour": (
        "site,Date,Time zone,DO (mg/L),T (°C)",
        [
            f"A,2024-11-03 {time},America/New_York,8,9"
            for time in ["00:30", "01:00", "01:30", "01:00", "01:30", "02:00"]
        ],
        lambda result: len(set(get_rows(result))) == 12,
    ),
}


@pytest.fixture
def use_small_parts(monkeypatch):
    def patch_sizes():
        monkeypatch.setattr(limits, "PART_SIZE", PART_SIZE)
        monkeypatch.setattr(delimited, "_CHUNK_CELL_COUNT", 10)
        monkeypatch.setattr(delimited, "_BLOCK_SIZE", 50)

    return patch_sizes


def describe_result(result):
    return replace(result, parts=None), result.values.to_csv()


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("case", CASES)
def test_reading_in_parts_equals_reading_whole(case, step, use_small_parts, monkeypatch):
    monkeypatch.setattr(row_filter, "MAX_LISTED_CELLS", 3)
    header, rows, is_expected = CASES[case]
    content = "\n".join([header, *rows[::step]])
    expected = read_file(content)
    use_small_parts()
    result = read_file(content)
    assert describe_result(result) == describe_result(expected)
    assert max(map(len, result.parts)) <= PART_SIZE
    assert is_expected(result)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1254", "utf-16"])
def test_encoding_that_only_the_last_block_shows_is_detected(encoding, use_small_parts):
    use_small_parts()
    content = LONG_HEADER + "A,2024-01-01,DO,8,mg/L\n" * 9 + "Çağlayan ırmağı,2024-01-01,DO,8,mg/L\n"
    result = read_file(gzip.compress(content.encode(encoding)))
    assert [spec.code for spec in result.stations] == ["A", "Çağlayan ırmağı"]


@pytest.mark.parametrize("line_break", ["\n", "\r\n", "\r"])
def test_file_without_quotation_marks_is_split_as_the_csv_reader_splits_it(line_break, use_small_parts):
    use_small_parts()
    content = line_break.join([LONG, "", *FILLER, " B , 2024-01-01,T, x ", "", "B,2024-01-01,T,1,°C,,9", ","])
    result = read_file(content.encode())
    assert describe_result(result) == describe_result(read_file(f'{content}""'.encode()))
    assert get_exclusions(result) == {"not_a_number": ["D8"], "overlong": ["D10"]}


def test_split_unquoted_tells_apart_cells_with_a_common_prefix():
    cells = [f"{'ş' * size}{ending}" for size in range(40) for ending in ("", "a", "b", "ab")] * 2
    texts, positions, lengths = split_unquoted(";".join(cells), ";")
    assert ([texts[position] for position in positions], lengths.tolist()) == (cells, [len(cells)])
    assert texts.count("şşşşab") == 1


def test_issue_date_in_the_last_part_settles_the_order_of_all_dates(use_small_parts):
    use_small_parts()
    rows = [f"A,0{day}/02/2024,0{day + 1}/02/2024,T,9,°C" for day in range(1, 5)]
    content = "\n".join(["station,issued,date,parameter,value,unit", *rows, "A,31/01/2024,01/02/2024,T,9,°C"])
    values = read_input_forecasts([("file", content.encode())], ImportOptions(), (), None).values
    assert (values["time"] - values["issued"]).tolist() == [86_400] * 5


def test_oversized_cell_is_refused_before_the_later_rows_are_split(monkeypatch):
    monkeypatch.setattr(delimited.SheetBuilder, "add_rows", None)
    monkeypatch.setattr(delimited, "_CHUNK_CELL_COUNT", 20)
    for length in (limits.MAX_CELL_LENGTH + 1, 3_000_000):
        with pytest.raises(UnreadableFileError, match="cell_too_long"):
            read_file(f"{LONG_HEADER}A,2024-01-01,DO,{'9' * length},mg/L\n" + "\n".join(FILLER * 9))


def test_full_temporary_directory_is_not_reported_as_a_damaged_file(use_small_parts, monkeypatch):
    class FullFile(io.BytesIO):
        def write(self, _data):
            raise OSError(errno.ENOSPC, "No space left on device")

    use_small_parts()
    monkeypatch.setattr(tempfile, "TemporaryFile", FullFile)
    with pytest.raises(OSError, match="No space"):
        read_file("\n".join([LONG, *FILLER]))


def test_each_catalogue_code_in_its_own_unit_is_read_unchanged():
    result = read_file(
        LONG_HEADER + "".join(f"A,2024-01-01,{spec.code},5,{spec.unit}\n" for spec in CATALOGUE)
    )
    assert get_rows(result) == sorted(("A", "2024-01-01", spec.code, 5) for spec in CATALOGUE)
