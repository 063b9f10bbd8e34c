"""Disks, shares and files that let the project down."""

import errno
import ntpath
import os
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from napari_facealign.formats.paths import file_stem
from napari_facealign.labels import FaceAlignError
from napari_facealign.project import (
    DamagedProjectError,
    Project,
    ProjectError,
    backups,
    database,
    list_backups,
    restore,
)

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX files and limits")


@pytest.fixture
def file(project, label):
    """A closed project with one label."""
    project.save("a.bmp", [label("a.bmp", 1)])
    project.close()
    return project.path


def run_sql(file, script):
    with closing(sqlite3.connect(file)) as db:
        db.executescript(script)


def overwrite(file, place, data):
    with file.open("rb+") as opened:
        opened.seek(place)
        opened.write(data)


DAMAGE = {
    "emptied": lambda file: file.write_bytes(b""),
    "truncated": lambda file: file.write_bytes(file.read_bytes()[:20_000]),
    "header": lambda file: overwrite(file, 0, b"garbage"),
    "a deep page": lambda file: overwrite(file, file.stat().st_size - 8192, b"\xff" * 8192),
    "a table": lambda file: run_sql(file, "DROP TABLE instance"),
    "a blob": lambda file: run_sql(file, "UPDATE instance SET points = x'010203'"),
    "one coordinate": lambda file: file.write_bytes(
        file.read_bytes().replace(np.float64(6).tobytes(), np.float64(7).tobytes())
    ),
    "a landmark": lambda file: run_sql(file, "UPDATE landmark SET id = 1e12 WHERE id = 1"),
    "a frame": lambda file: run_sql(file, "UPDATE image SET frame = 'x'"),
    "a time": lambda file: run_sql(file, "UPDATE instance SET accepted_at = 1e300"),
    "a count": lambda file: run_sql(file, "UPDATE instance SET drags = 'x'"),
    "a video": lambda file: run_sql(file, "INSERT INTO frame_count VALUES ('a.avi', 1, 1, 4e12)"),
    "an import": lambda file: run_sql(file, "INSERT INTO import VALUES (1, '', 0, '7')"),
    "a path": lambda file: run_sql(file, "UPDATE image SET path = '../../a.bmp'"),
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_project_is_left_alone_and_restored(file, damage, label, starts):
    damage(file)
    damaged = file.read_bytes()
    with pytest.raises(DamagedProjectError, match="facealign restore"), Project(file) as project:
        project.labels()
        project.save("b.bmp", [label("b.bmp")])
    assert file.read_bytes() == damaged

    _, kept = restore(file.parent)
    assert kept.read_bytes() == damaged
    with Project(file) as project:
        assert starts(project) == {"a.bmp": [1]}


def test_random_damage_never_gives_a_traceback(file, label):
    sound = np.frombuffer(file.read_bytes(), np.uint8)
    rng = np.random.default_rng(0)
    for _ in range(150):
        data = sound.copy()
        data[rng.choice(np.flatnonzero(sound), 2)] = rng.integers(0, 256, 2)
        file.write_bytes(data.tobytes())
        try:
            with Project(file) as project:
                project.scan(), project.images(), project.overview(), project.labels()
                project.position, project.details("a.bmp"), project.load("a.bmp")
        except FaceAlignError as error:
            assert file.name in str(error)


def test_a_damaged_backup_is_passed_over(file, label, starts):
    with Project(file) as project:
        project.save("b.bmp", [label("b.bmp", 2)])
    DAMAGE["a deep page"](list_backups(file)[0].path)
    file.unlink()
    restore(file)
    with Project(file) as project:
        assert starts(project) == {"a.bmp": [1]}


def test_a_sound_project_goes_back_only_to_a_named_backup(file):
    with pytest.raises(ProjectError, match="not damaged"):
        restore(file)
    used, kept = restore(file, list_backups(file)[-1].path)
    assert used.read_bytes() == file.read_bytes()
    assert kept.exists()


def test_backups_roll_but_keep_earlier_days_and_earlier_projects(file, label):
    latest = list_backups(file)[0].path
    for day in range(1, 7):
        shutil.copy(latest, latest.with_name(f"2020-01-0{day}_12{latest.name[13:]}"))
    other = shutil.copy(latest, latest.with_name("2019-01-01_12-00-00.000000Z-7.backup"))
    for start in range(4):
        with Project(file) as project:
            project.save("b.bmp", [label("b.bmp", start)])
    kept = list_backups(file)
    assert [b.made_at.day for b in kept[backups.KEPT_LATEST : -1]] == [6, 5, 4]
    assert kept[-1].path == other


def test_a_project_from_a_newer_version_is_refused_untouched(file):
    run_sql(file, "PRAGMA user_version = 2; DROP TABLE link")
    before = file.read_bytes()
    for attempt in (Project, restore):
        with pytest.raises(ProjectError, match="newer"):
            attempt(file)
    assert file.read_bytes() == before


def test_a_read_only_folder_keeps_its_project_elsewhere(folder, monkeypatch):
    touch = Path.touch

    def refuse(path):
        if path.parent == folder:
            raise OSError(errno.EROFS, "Read-only file system")
        touch(path)

    monkeypatch.setattr(Path, "touch", refuse)
    with Project(folder) as project:
        project.add_landmark("tip")
    assert len(list(folder.iterdir())) == 3
    for path in (folder, project.path):
        with Project(path) as again:
            assert (again.folder, again.schema.landmarks) == (folder, ["tip"])


@posix_only
def test_a_full_disk_is_reported_and_the_edit_can_be_tried_again(file, label, starts):
    import resource

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with Project(file) as project:
        many = [label("b.bmp", 2)] * 300
        resource.setrlimit(resource.RLIMIT_FSIZE, (file.stat().st_size, limits[1]))
        try:
            with pytest.raises(ProjectError, match="full"):
                project.save("b.bmp", many)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert starts(project) == {"a.bmp": [1]}
        project.save("b.bmp", many)
        assert len(project.load("b.bmp")) == 300


@posix_only
def test_a_share_that_vanishes_is_reported_and_taken_up_again(file, folder, label, starts):
    with Project(file) as project:
        away = folder.rename(folder.with_name("away"))
        for _ in range(2):
            with pytest.raises(ProjectError, match=file.name):
                project.save("b.bmp", [label("b.bmp", 2)])
        assert not folder.exists()
        shutil.copytree(away, folder)  # as after mounting again: the same names, new handles
        project.save("b.bmp", [label("b.bmp", 3)])
    with Project(file) as project:
        assert starts(project) == {"a.bmp": [1], "b.bmp": [3]}


def test_a_lock_that_never_lifts_is_reported(file, label, monkeypatch):
    monkeypatch.setattr(database, "BUSY_SECONDS", 0.01)
    with Project(file) as project, closing(sqlite3.connect(file)) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(ProjectError, match="locked"):
            project.save("b.bmp", [label("b.bmp")])


@pytest.mark.parametrize("change", ["PRAGMA user_version = 2", "UPDATE project SET id = id + 1"])
def test_a_project_that_is_swapped_while_open_is_not_written_to(file, label, change):
    with Project(file) as project:
        run_sql(file, change)
        before = file.read_bytes()
        with pytest.raises(ProjectError, match="replaced while open"):
            project.save("b.bmp", [label("b.bmp")])
    assert file.read_bytes() == before


def test_names_from_other_systems_are_no_damage_on_windows(project, label, starts, monkeypatch):
    project.save("A:left.png", [label("A:left.png", 1)])
    monkeypatch.setattr("os.path.splitdrive", ntpath.splitdrive)
    assert starts(project) == {"A:left.png": [1]}
    with pytest.raises(ProjectError, match="inside"):
        project.save("C:/left.png", [label("C:/left.png")])


def test_no_value_that_a_script_passes_can_damage_a_project(project, label):
    project.set_details(["a.bmp"], subject=np.int64(7))
    assert project.details("a.bmp").subject == "7"
    record = label("a.bmp")
    record.accepted_at *= 1000  # milliseconds
    with pytest.raises(ProjectError, match="Unix time"):
        project.save("a.bmp", [record])


@pytest.mark.parametrize("image", ["D:a.png", "x/D:../a.png", "x\\..\\..\\a.png"])
def test_no_name_leads_a_label_file_out_of_its_folder_on_windows(image, label, monkeypatch):
    with monkeypatch.context() as windows:
        windows.setattr(os, "path", ntpath)
        stem = file_stem(label(image), 0, keep_suffix=False)
    assert not {"..", ":", "\\"} & {*stem.split("/"), *stem}
