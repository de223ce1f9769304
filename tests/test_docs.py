"""The manual's examples run as they are written, and its links lead somewhere."""

import re
import shlex
import subprocess
import sys

import pytest

from tests.support.servers import ROOT, Installation
from tests.support.services import require_executable

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def list_anchors(path):
    """The fragment identifiers that GitHub gives to the headings of a Markdown file."""
    headings = re.findall(r"^#+ (.+)", path.read_text(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("manual", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda path: path.name)
def test_relative_links_point_to_existing_files_and_headings(manual):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", manual.read_text()):
        target = manual.parent / name if name else manual
        assert target.exists(), name
        assert not anchor or anchor in list_anchors(target), f"{name}#{anchor}"


def test_readme_links_to_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_api_and_command_examples_run_on_demo(tmp_path):
    text = "".join((ROOT / "docs" / name).read_text() for name in ("api.md", "commands.md"))
    script = "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL))
    installation = Installation(tmp_path / "data")
    names = f'waterquality() {{ {shlex.join(installation.command)} "$@"; }}\n'
    require_executable("curl")
    with installation.serve("--demo") as server:
        result = subprocess.run(
            [
                require_executable("bash"),
                "-ec",
                names + script.replace("http://127.0.0.1:8000", server.address),
            ],
            env=installation.env | {"no_proxy": "*"},
            cwd=tmp_path,
            capture_output=True,
            encoding="utf-8",
        )
    assert result.returncode == 0, result.stderr
    assert '"title":"Forecast BOD5' in result.stdout
    assert (tmp_path / "forecasts.csv").read_text().count("\n") == 1 + 8 * 4 + 2 * 14  # with two sondes


def test_engine_examples_run_without_django():
    text = (ROOT / "docs" / "engine.md").read_text()
    script = "".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL))
    script += "import sys; assert 'django' not in sys.modules and not refusals"
    result = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, encoding="utf-8")
    assert result.returncode == 0, result.stderr
    assert "SkillAssessment(" in result.stdout
