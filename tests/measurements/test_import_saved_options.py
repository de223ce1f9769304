import pytest

from core.common.exceptions import DomainError
from measurements.models import ImportBatch
from tests.support.files import LONG_HEADER
from tests.support.imports import (
    confirm_preview,
    import_text,
    list_current_values,
    make_upload,
    post_form,
    submit_preview,
)

LOGGER = "date,DO (mg/L)\n"


def preview_text(client, content):
    return post_form(client, "/imports/", file=make_upload(content))


def import_with_options(client, content, **options):
    return confirm_preview(client, submit_preview(client, preview_text(client, content), **options))


def test_command_remembers_columns_but_not_the_date_order(db, tmp_path):
    header = "Wo,date,Wert 7\n"
    options = ["--map", "Wo=station", "--map", "Wert 7=DO", "--date-order", "dmy"]
    import_text(tmp_path, f"{header}A,03/04/2024,8", *options)
    assert "used again" in import_text(tmp_path, f"{header}A,2024-05-01,7")
    assert list_current_values() == [("DO", 7), ("DO", 8)]
    with pytest.raises(DomainError, match="day or the month"):
        import_text(tmp_path, f"{header}A,05/06/2024,7")
    with pytest.raises(DomainError):
        import_text(tmp_path, f"{header}A,2024-06-01,7", "--fresh")


def test_preview_remembers_the_date_order_across_an_unambiguous_file(admin):
    import_with_options(admin, f"{LONG_HEADER}A,03/04/2024,DO,8,mg/L", date_order="dmy")
    for date in ("2024-05-01", "05/06/2024"):
        confirm_preview(admin, preview_text(admin, f"{LONG_HEADER}A,{date},DO,7,mg/L"))
    assert ImportBatch.objects.latest("pk").report["first_day"] == "2024-06-05"


def test_preview_remembers_the_decimal_mark_unless_the_file_shows_another(admin):
    header = "site;date;EC (µS/cm)\n"
    import_with_options(admin, f"{header}A;2024-01-15;1.250", decimal="comma")
    confirm_preview(admin, preview_text(admin, f"{header}A;2024-02-15;1.300"))
    confirm_preview(admin, preview_text(admin, f"{header}A;2024-03-15;1.400\nA;2024-04-15;2.5"))
    assert list_current_values("value") == [(1.4,), (2.5,), (1250,), (1300,)]


def test_preview_remembers_the_station_but_the_command_does_not(admin, tmp_path):
    import_with_options(admin, f"{LOGGER}2024-01-15,8", station="A")
    preview = preview_text(admin, f"{LOGGER}2024-02-15,7")
    assert "The station is A, as for the last file" in preview.text
    confirm_preview(admin, preview)
    assert list_current_values("station__code") == [("A",), ("A",)]
    with pytest.raises(DomainError, match="which station"):
        import_text(tmp_path, f"{LOGGER}2024-03-15,7")


def test_saved_station_replaces_only_the_name_that_it_replaced_before(admin):
    import_with_options(admin, f"{LONG_HEADER}Logger 5,2024-01-15,DO,1,mg/L", station="A")
    confirm_preview(admin, preview_text(admin, f"{LONG_HEADER}Logger 5,2024-02-15,DO,2,mg/L"))
    confirm_preview(admin, preview_text(admin, f"{LONG_HEADER}B,2024-02-15,DO,3,mg/L"))
    assert list_current_values("value", "station__code") == [(1, "A"), (2, "A"), (3, "B")]


def test_reset_options_are_not_applied_to_the_next_file(admin, tmp_path):
    import_text(tmp_path, f"{LONG_HEADER}X,2024-01-15,DO,1,mg/L", "--same-station", "X=A")
    import_with_options(admin, f"{LONG_HEADER}X,2024-02-15,DO,2,mg/L", reset="")
    import_text(tmp_path, f"{LONG_HEADER}X,2024-03-15,DO,3,mg/L")
    assert list_current_values("value", "station__code") == [(1, "A"), (2, "X"), (3, "X")]


def test_repeated_file_after_later_options_changes_nothing(db, tmp_path):
    first = f"{LONG_HEADER}A,2024-01-15,DO,8,mg/L"
    import_text(tmp_path, first)
    assert "1 changed" in import_text(
        tmp_path, f"{LONG_HEADER}X,2024-01-15,DO,9,mg/L", "--same-station", "X=A"
    )
    assert "already in effect" in import_text(tmp_path, first)
    assert (list_current_values(), ImportBatch.objects.count()) == ([("DO", 9)], 2)
