"""The manual stays true: its links lead somewhere, its commands exist and its examples run."""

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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    names = {}
    for example in re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL):
        exec(example, names)
        assert "fa" in names, "an example must import all that it uses"
