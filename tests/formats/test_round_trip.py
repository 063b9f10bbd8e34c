import csv
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import napari_facealign as fa
from napari_facealign.formats import FORMATS

SIZE = (120, 80)


def again(labels, folder, name):
    format = FORMATS[name]
    if name == "sleap":
        pytest.importorskip("sleap_io")
    path = folder / (f"out{format.suffix}" if format.file_per == "set" else "out")
    notes = fa.write(labels, path, name, SIZE, overwrite=True)
    return fa.read(path, image_size=SIZE), " ".join(notes)  # the format is recognised


@pytest.mark.parametrize("name", FORMATS)
def test_everything_survives_or_is_reported(make_labels, tmp_path, name):
    labels = make_labels()
    back, notes = again(labels, tmp_path, name)
    pairs = list(
        zip(
            labels.instances,
            sorted(back.instances, key=lambda one: ("sub" in one.image, one.states.all())),
            strict=True,
        )
    )
    for old, new in pairs:
        assert new.image in (old.image, old.image.removesuffix(".png"))
        np.testing.assert_allclose(new.points, old.points, atol=0.5 if name == "dlib" else 1e-7)
    survived = {
        "landmark names": back.schema.landmarks == labels.schema.landmarks,
        "edges": back.schema.edges == labels.schema.edges,
        "mirror pairs": [set(pair) for pair in back.schema.mirror] == [{1, 2}],
        "occluded": pairs[2][1].states[2] == fa.State.OCCLUDED,
        "scale": pairs[0][1].scale == 0.000025,
        "subjects": pairs[0][1].subject == "@mouse",
        "curves": np.array_equal(pairs[0][1].curves, labels.instances[0].curves),
    }
    assert {what: what not in notes for what in survived} == survived


@pytest.mark.parametrize("name", FORMATS)
def test_frames_survive_or_are_refused(make_labels, tmp_path, name):
    labels = make_labels()
    for frame, instance in zip((0, 7, 12), labels.instances, strict=True):
        instance.image, instance.frame = "clip.mp4", frame
    if name in ("tps", "dlib", "deeplabcut", "cvat"):
        with pytest.raises(fa.FaceAlignError, match="which frame"):
            again(labels, tmp_path, name)
        assert not list(tmp_path.iterdir())
    else:
        back, _ = again(labels, tmp_path, name)
        assert sorted(instance.frame for instance in back.instances) == [0, 7, 12]


NAMES = st.lists(
    st.text(st.sampled_from("=+-@'\" ,;\t\n<>&#xX_.1é"), min_size=1, max_size=5),
    min_size=4,
    max_size=4,
    unique=True,
)


@pytest.mark.parametrize(
    "name", [n for n, f in FORMATS.items() if "names" in f.holds and n != "sleap"]
)
@settings(max_examples=25, deadline=None, derandomize=True)
@given(names=NAMES)
def test_any_name_round_trips(make_labels, tmp_path_factory, name, names):
    back, _ = again(make_labels(names), tmp_path_factory.mktemp("names"), name)
    assert back.schema.landmarks == names


@pytest.mark.parametrize("name", [n for n, f in FORMATS.items() if "names" in f.holds])
def test_numbers_as_names_keep_their_order(make_labels, tmp_path, name):
    back, _ = again(make_labels(["10", "2", "1", "3"]), tmp_path, name)
    assert back.schema.landmarks == ["10", "2", "1", "3"]


@pytest.mark.parametrize("name", ["csv", "wide-csv", "deeplabcut"])
def test_no_cell_is_a_formula(make_labels, tmp_path, name):
    fa.write(make_labels(["=1+1", "+a", "-b", "@c"]), tmp_path / "t.csv", name)
    with (tmp_path / "t.csv").open(encoding="utf-8") as file:
        assert not [
            cell for row in csv.reader(file) for cell in row if cell.startswith(tuple("=+-@"))
        ]


def test_dlib_parts_sort_in_schema_order(make_labels, tmp_path):
    fa.write(make_labels(["nose", "eye", "chin", "ear"]), tmp_path / "d.xml")
    parts = [part.get("name") for part in ElementTree.parse(tmp_path / "d.xml").find(".//box")]
    assert parts == sorted(parts) == ["0_nose", "1_eye", "2_chin", "3_ear"]


def test_images_that_share_a_stem_get_a_file_each(make_labels, tmp_path):
    labels = make_labels()
    for instance, image in zip(labels.instances, ["a.png", "a.jpg", "../../b.png"], strict=True):
        instance.image = image
    fa.write(labels, tmp_path / "deep" / "out", "pts")
    written = sorted(p.relative_to(tmp_path).as_posix() for p in tmp_path.rglob("*.pts"))
    assert written == ["deep/out/a.jpg.pts", "deep/out/a.png.pts", "deep/out/b.pts"]


def test_write_keeps_a_file_unless_told(make_labels, tmp_path):
    path = tmp_path / "thesis.csv"
    path.write_text("years of work")
    with pytest.raises(fa.FaceAlignError, match="already there"):
        fa.write(make_labels(), path)
    with pytest.raises(fa.FaceAlignError, match="control character"):
        fa.write(make_labels(["a", "b", "c", "\x01"]), path, "dlib", overwrite=True)
    assert [p.read_text() for p in tmp_path.iterdir()] == ["years of work"]


def test_pycocotools_loads_ours(make_labels, tmp_path):
    coco = pytest.importorskip("pycocotools.coco")
    labels = make_labels()
    fa.write(labels, tmp_path / "c.json", image_size=SIZE)
    dataset = coco.COCO(tmp_path / "c.json")
    assert dataset.cats[1]["keypoints"] == labels.schema.landmarks
    assert dataset.cats[1]["skeleton"] == [[1, 2], [2, 4]]
    first, second = dataset.imgToAnns[2]
    assert (first["keypoints"][:3], first["num_keypoints"]) == ([0, 0, 0], 3)
    assert second["keypoints"][6:9] == [*labels.instances[2].points[2], 1]


def test_sleap_io_loads_ours(make_labels, tmp_path):
    sleap_io = pytest.importorskip("sleap_io")
    labels = make_labels()
    labels.instances[0].states[:] = fa.State.PROPOSED
    fa.write(labels, tmp_path / "s.slp", image_size=SIZE)
    loaded = sleap_io.load_slp(str(tmp_path / "s.slp"), open_videos=False)
    assert loaded.skeleton.node_names == labels.schema.landmarks
    assert [len(frame.user_instances) for frame in loaded] == [0, 2]
    np.testing.assert_array_equal(loaded[1][0].numpy(), labels.instances[1].points)
    assert len(fa.read(tmp_path / "s.slp").instances) == 2
    np.testing.assert_array_equal(loaded[0][0].numpy(), labels.instances[0].points)
    assert len(fa.read(tmp_path / "s.slp", predictions=True).instances) == 3
    corrected = sleap_io.Instance.from_numpy(np.ones((4, 2)), loaded.skeleton)
    corrected.from_predicted = loaded[0][0]
    loaded[0].instances.append(corrected)
    sleap_io.save_slp(loaded, str(tmp_path / "t.slp"))
    assert len(fa.read(tmp_path / "t.slp", predictions=True).instances) == 3
