import os
import shutil
import unicodedata

import numpy as np
import pytest
from PIL import Image

from napari_facealign.project import ImageKey, Project, Record, ScanReport, Stage


@pytest.fixture
def labelled(project, label):
    project.save("a.bmp", [label("a.bmp", 1)])
    project.save("b.bmp", [label("b.bmp", 2)])
    return project


def propose(project, image):
    project.propose([Record.proposal(ImageKey(image), np.full((3, 2), 50))])


def repaint(path, shade=99):
    Image.new("L", (31, 21), shade).save(path)


def test_labels_follow_a_moved_file(labelled, folder, starts):
    labelled.position = ImageKey("a.bmp")
    (folder / "sub").mkdir()
    (folder / "a.bmp").rename(folder / "sub/new.bmp")
    propose(labelled, "sub/new.bmp")
    assert labelled.scan() == ScanReport(renamed={"a.bmp": "sub/new.bmp"})
    assert starts(labelled) == {"sub/new.bmp": [1], "b.bmp": [2]}
    assert labelled.position == ("sub/new.bmp", 0)
    assert labelled.scan() == ScanReport()


def test_labels_follow_files_that_swap_names(folder, project, label, starts):
    repaint(folder / "a.bmp")
    project.save("a.bmp", [label("a.bmp", 1)])
    project.save("b.bmp", [label("b.bmp", 2)])
    for old, new in ["ax", "ba", "xb"]:
        (folder / f"{old}.bmp").rename(folder / f"{new}.bmp")
    assert project.scan() == ScanReport(renamed={"a.bmp": "b.bmp", "b.bmp": "a.bmp"})
    assert starts(project) == {"a.bmp": [2], "b.bmp": [1]}


def test_a_file_renamed_over_another_loses_neither_label(folder, project, label, starts):
    repaint(folder / "a.bmp")
    project.save("a.bmp", [label("a.bmp", 1)])
    project.save("b.bmp", [label("b.bmp", 2)])
    (folder / "a.bmp").replace(folder / "b.bmp")
    (lost,) = project.scan().missing
    assert starts(project) == {"b.bmp": [1], lost: [2]}


def test_a_deleted_file_is_named_and_its_labels_wait_for_it(labelled, folder, tmp_path, starts):
    propose(labelled, "c.bmp")
    (folder / "c.bmp").unlink()
    (folder / "a.bmp").rename(tmp_path / "away.bmp")
    assert labelled.scan() == ScanReport(missing=["a.bmp"])
    (tmp_path / "away.bmp").rename(folder / "back.bmp")
    labelled.scan()
    assert starts(labelled)["back.bmp"] == [1]


def test_a_replaced_file_is_not_trained_on_until_reviewed(labelled, folder):
    repaint(folder / "a.bmp")
    assert labelled.details("a.bmp").replaced
    assert labelled.scan() == ScanReport(replaced=["a.bmp"])
    assert (labelled.summary("a.bmp").stage, len(labelled.label_stamps())) == (Stage.REVIEW, 1)
    labelled.save("a.bmp", [record.accepted() for record in labelled.load("a.bmp")])
    assert (labelled.scan(), len(labelled.label_stamps())) == (ScanReport(), 2)


def test_a_replaced_file_loses_only_its_proposals(project, folder, starts):
    propose(project, "c.bmp")
    repaint(folder / "c.bmp")
    assert (project.scan(), starts(project)) == (ScanReport(), {})


def test_labels_made_after_a_replacement_stay_with_the_new_file(project, folder, label, starts):
    propose(project, "c.bmp")
    (folder / "c.bmp").rename(folder / "old.bmp")
    repaint(folder / "c.bmp")
    project.save("c.bmp", [label("c.bmp", 3)])
    assert (project.scan(), starts(project)) == (ScanReport(), {"c.bmp": [3]})


def test_identical_files_keep_their_own_labels(project, folder, label, starts):
    (folder / "sub").mkdir()
    for start, name in enumerate(["x.bmp", "y.bmp"]):
        shutil.copy(folder / "a.bmp", folder / name)
        project.save(name, [label(name, start)])
        (folder / name).rename(folder / "sub" / name)
    project.scan()
    assert starts(project) == {"sub/x.bmp": [0], "sub/y.bmp": [1]}


def test_labels_of_a_deleted_file_do_not_jump_to_a_look_alike(project, folder, label, starts):
    for number, name in enumerate("xyz"):
        pixels = np.zeros((400, 400), np.uint8)
        pixels[100, number] = 255  # where the fingerprint does not look
        Image.fromarray(pixels).save(folder / f"{name}.bmp")
        os.utime(folder / f"{name}.bmp", (number, number))
    project.save("x.bmp", [label("x.bmp", 1)])
    (folder / "x.bmp").rename(folder / "zz.bmp")
    assert project.scan() == ScanReport(renamed={"x.bmp": "zz.bmp"})
    (folder / "zz.bmp").unlink()
    assert project.scan() == ScanReport(missing=["zz.bmp"])


def test_the_folder_moves_to_a_system_with_other_times_and_accents(
    labelled, folder, tmp_path, starts
):
    (folder / "a.bmp").rename(folder / "é.bmp")
    labelled.scan()
    labelled.close()
    moved = shutil.copytree(folder, tmp_path / "moved", copy_function=shutil.copyfile)
    (moved / "é.bmp").rename(moved / unicodedata.normalize("NFD", "é.bmp"))
    with Project(moved) as project:
        report = project.scan()
        assert report.missing == report.replaced == []
        assert starts(project) == {"b.bmp": [2], project.images()[-1].image: [1]}


def test_a_first_label_follows_a_file_that_was_renamed_on_screen(project, folder, label, starts):
    project.read_image("a.bmp")
    (folder / "a.bmp").rename(folder / "z.bmp")
    project.save("a.bmp", [label("a.bmp", 1)])
    assert project.scan() == ScanReport(renamed={"a.bmp": "z.bmp"})
    assert starts(project) == {"z.bmp": [1]}


def test_a_label_of_what_was_on_screen_is_not_taken_for_its_successor(project, folder, label):
    project.read_image("a.bmp")
    repaint(folder / "a.bmp")
    project.save("a.bmp", [label("a.bmp", 1)])
    assert project.scan() == ScanReport(replaced=["a.bmp"])
    project.save("a.bmp", [label("a.bmp", 2)])
    assert project.scan() == ScanReport()


def test_a_survey_counts_only_what_is_in_the_folder(labelled, folder):
    frames = [Image.new("L", (9, 9), shade) for shade in range(3)]
    frames[0].save(folder / "stack.tif", save_all=True, append_images=frames[1:])
    labelled.set_details([ImageKey("stack.tif", 2), ImageKey("stack.tif", 3)], skipped=True)
    (folder / "b.bmp").unlink()
    assert labelled.survey() == (
        ScanReport(missing=["b.bmp"]),
        {Stage.DONE: 1, Stage.SKIPPED: 1, Stage.EMPTY: 3},
    )
