"""The manual stays true: its links lead somewhere, its commands exist and its examples run."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

import napari_facealign as fa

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


def shell_examples(page):
    """Without their optional parts. A cluster and the window have tests of their own."""
    lines = re.findall(r"^facealign (?!demo|open)(.*)", page.read_text(encoding="utf-8"), re.M)
    plain = [re.sub(r"\[.*?]", "", line) for line in lines if "--scheduler" not in line]
    return [shlex.split(line, comments=True) for line in plain]


@pytest.mark.parametrize("page", [*filter(shell_examples, PAGES)], ids=lambda page: page.name)
def test_shell_examples_run(page, faces, labelled, facealign, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(faces.folder, "NEW_FOLDER")
    folder = labelled([faces.truth(1), faces.truth(2)], 3).rename(tmp_path / "FOLDER")
    with fa.Project(folder) as project:
        fa.write(project.labels(), folder / "wings.tps")
    (folder / "wings.tps").rename("wings.tps")
    (folder / "s3").mkdir()
    (folder / "face_03.jpg").rename(folder / "s3" / "11-6m.jpg")
    Path("who.csv").write_text("image,subject\nface_01.jpg,11\n")
    facealign("train", folder, "--method", "asm", "--output", "shared.npz")
    shutil.copytree(folder, "OLD_FOLDER")
    for arguments in shell_examples(page):
        if arguments[0] == "restore":
            (folder / "landmarks.facealign").unlink()
        code, _, error = facealign(*arguments)
        assert code == 0, (arguments, error)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    names = {}
    for example in re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL):
        exec(example, names)
        assert "fa" in names, "an example must import all that it uses"
