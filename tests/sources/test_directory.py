import os
import time

import pytest

from sources.connectors.text_files import strip_partial_line
from tests.support.imports import list_current_values
from tests.support.sources import create_source, make_csv, run_pull


@pytest.fixture
def root(db, settings, tmp_path):
    settings.SOURCE_DIRECTORY = str(tmp_path / "root")
    (tmp_path / "root").mkdir()
    return tmp_path / "root"


def write_file(path, text, age=60):
    path.write_text(text)
    os.utime(path, (time.time() - age,) * 2)


def test_pull_takes_only_settled_files_and_complete_lines(root):
    source, text = create_source("folder"), "station,date,DO (mg/L)\nA,2024-05-01,8\nA,2024-05-02,1"
    write_file(root / "a.csv", text, age=0)
    write_file(root / "b.csv.part", make_csv(3, station="B"))
    run_pull(source)
    assert list_current_values() == []
    write_file(root / "a.csv", text)
    run_pull(source)
    assert list_current_values() == [("DO", 8)]
    write_file(root / "a.csv", f"{text}0.5", age=600)
    run_pull(source)
    assert list_current_values() == [("DO", 8), ("DO", 10.5)]


def test_pull_bad_file_does_not_block_others(root):
    source = create_source("folder")
    write_file(root / "a.csv", "Date,DO (mg/L)\n2024-05-01,8\n", age=90)
    write_file(root / "b.csv", make_csv(7))
    assert "which station" in run_pull(source).question
    assert list_current_values() == [("DO", 7)]


def test_pull_copy_of_old_file_does_not_revert_correction(root):
    source = create_source("folder")
    for name, value in (("a.csv", 8), ("b.csv", 7), ("copy of a.csv", 8)):
        write_file(root / name, make_csv(value))
        run_pull(source)
    assert list_current_values() == [("DO", 7)]


def test_pull_reads_nothing_outside_root(root, settings):
    write_file(root.parent / "outside.csv", make_csv(8))
    (root / "link.csv").symlink_to(root.parent / "outside.csv")
    (root / "parent").symlink_to(root.parent)
    assert run_pull(create_source("folder")).status == "ok"
    for directory in ("..", "parent", str(root.parent)):
        assert run_pull(create_source("folder", directory=directory)).error_code == "outside_root_directory"
    assert run_pull(create_source("folder", directory="absent")).error_code == "unreadable_path"
    settings.SOURCE_DIRECTORY = ""
    assert run_pull(create_source("folder")).error_code == "no_root_directory"
    assert list_current_values() == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_strip_partial_line_keeps_complete_lines(encoding):
    assert strip_partial_line("a\r\nb\r\nc".encode(encoding)) == "a\r\nb\r\n".encode(encoding)
