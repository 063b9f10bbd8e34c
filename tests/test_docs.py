"""The manual stays true: its links lead somewhere and its commands exist."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_scripts_exist(page):
    text = page.read_text(encoding="utf-8")
    links = [page.parent / link for link in re.findall(r"\]\(([^):#]+)[#)]", text)]
    scripts = [ROOT / script for script in re.findall(r"benchmarks/[\w/]+\.py", text)]
    assert [path for path in links + scripts if not path.exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_and_their_options_exist(page, facealign):
    text = page.read_text(encoding="utf-8")
    for command, rest in re.findall(r"(?:^|`)facealign ([a-z]+)([^`#\n]*)", text, re.MULTILINE):
        code, usage, _ = facealign(command, "--help")
        assert code == 0, command
        assert [option for option in re.findall(r"--[a-z-]+", rest) if option not in usage] == []


def test_the_project_example_runs(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    text = (ROOT / "docs" / "projects.md").read_text(encoding="utf-8")
    (example,) = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    exec(example, {})
    assert len(list(tmp_path.rglob("corrected.csv"))) == 1
