"""Every string has its Turkish, and the compiled catalogue is the one that the source gives."""

import gettext
import re
import shutil
import subprocess
import sys

from tests.support.servers import ROOT
from tests.support.services import require_executable

CATALOGUE = "waterquality/locale/tr/LC_MESSAGES/django"


def read_compiled_catalogue(path):
    with path.open("rb") as file:
        return {key: text for key, text in gettext.GNUTranslations(file)._catalog.items() if key}


def test_every_marked_string_is_translated_and_compiled(tmp_path):
    msgfmt = require_executable("msgfmt")
    for package in ROOT.glob("*/__init__.py"):
        if package.parent.name != "tests":
            shutil.copytree(package.parent, tmp_path / package.parent.name)
    shutil.copytree(ROOT / "templates", tmp_path / "templates")
    extract = ["makemessages", "--locale", "tr", "--no-obsolete"]
    subprocess.run([sys.executable, "-m", "waterquality", *extract], cwd=tmp_path, check=True)

    missing = subprocess.run(
        [require_executable("msgattrib"), "--untranslated", f"{CATALOGUE}.po"],
        cwd=tmp_path,
        capture_output=True,
        check=True,
    )
    assert missing.stdout.decode() == ""
    assert "#, fuzzy" not in (tmp_path / f"{CATALOGUE}.po").read_text()
    subprocess.run([msgfmt, "--check-format", "-o", "fresh.mo", f"{CATALOGUE}.po"], cwd=tmp_path, check=True)
    assert read_compiled_catalogue(tmp_path / "fresh.mo") == read_compiled_catalogue(
        ROOT / f"{CATALOGUE}.mo"
    ), "Run `make messages`."


def test_templates_contain_no_unmarked_text():
    """Only symbols and abbreviations may stand outside the marks."""
    hidden = r"{% blocktrans.*?{% endblocktrans\w* %}|{%.*?%}|{{.*?}}|{#.*?#}|&\w+;"
    hidden += r'|<(code|script)\b.*?</\1>|(?<=lang="en">)\w+'
    unmarked = {}
    for template in ROOT.glob("templates/**/*.html"):
        text = re.sub(hidden, " ", template.read_text(), flags=re.DOTALL)
        attribute_texts = re.findall(r'\b(?:aria-label|alt|title|placeholder)="([^"]*)"', text)
        if words := re.findall(r"[a-z]{4,}", " ".join([re.sub(r"<[^>]*>", " ", text), *attribute_texts])):
            unmarked[template.name] = words
    assert unmarked == {}
