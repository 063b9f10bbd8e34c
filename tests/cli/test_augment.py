import json

import numpy as np
import pytest
import tifffile
from PIL import Image

import napari_facealign as fa
from napari_facealign.formats import FORMATS
from napari_facealign.images import read_image
from napari_facealign.project import Project

POINTS = np.array([[20.0, 20], [44, 20], [32, 36]])
GEOMETRY = [f"--set={name}=0" for name in ("light", "blur", "noise", "occluders")]


@pytest.fixture
def folder(tmp_path):
    """Four 16-bit images of two subjects, and a stack of two. Each point has its own grey."""
    (folder := tmp_path / "images").mkdir()
    pixels = np.zeros((56, 64), np.uint16)
    for number, (x, y) in enumerate(POINTS.astype(int), 1):
        pixels[y - 4 : y + 5, x - 4 : x + 5] = 1000 * number
    tifffile.imwrite(folder / "stack.tif", np.stack([pixels] * 2), photometric="minisblack")
    states = np.array([fa.State.PLACED, fa.State.OCCLUDED, fa.State.PLACED], np.uint8)
    instances = [fa.Instance("stack.tif", POINTS, states, frame) for frame in (0, 1)]
    for number, name in enumerate(["a.png", "a.tif", "a_copy1.png", "b.png"]):
        Image.fromarray(pixels).save(folder / name)
        instances.append(fa.Instance(name, POINTS, states, scale=2, subject=f"s{number % 2}"))
    with Project(folder) as project:
        project.import_labels(fa.Labels(fa.Schema("lrn", mirror=[(0, 1)]), instances))
    return folder


def manifest(out):
    return json.loads((out / "manifest.json").read_text())["images"]


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_describes_its_images(folder, facealign, tmp_path, name):
    out = tmp_path / "out"
    assert facealign("augment", folder, out, "--copies", 2, "--format", name, *GEOMETRY)[0] == 0
    labels, entries = fa.read(out), {entry["image"]: entry for entry in manifest(out)}
    assert len(labels.instances) == len(entries) == 18
    for instance in labels.instances:
        pixels, transform = read_image(out / instance.image), entries[instance.image]["transform"]
        mirrored = bool(transform and transform["mirrored"])
        x, y = instance.points.round().astype(int).T
        assert pixels.dtype == np.uint16
        assert pixels[y, x].tolist() == ([2000, 1000, 3000] if mirrored else [1000, 2000, 3000])
        if name == "dlib":
            assert np.abs(instance.box[:2] - instance.points.min(axis=0)).max() < 4
        if name == "csv":
            assert instance.states[0 if mirrored else 1] == fa.State.OCCLUDED
            if instance.scale and transform:
                assert instance.scale == pytest.approx(2 / transform["scale"])


def test_the_seed_alone_fixes_the_result(folder, tmp_path):
    def run(name, **options):
        fa.augment(folder, tmp_path / name, 2, **options)
        return {p.name: p.read_bytes() for p in (tmp_path / name).rglob("*") if p.is_file()}

    assert run("a", jobs=1) == run("b", jobs=3) != run("a", seed=1)


@pytest.mark.parametrize("seed", range(4))
def test_a_split_keeps_subjects_and_stacks_together(folder, tmp_path, seed):
    fa.augment(folder, tmp_path / "out", 1, seed=seed, validation=0.3)
    aside = [e for e in manifest(tmp_path / "out") if e["image"].startswith("validation/")]
    families = [["stack.tif"] * 2, ["a.png", "a_copy1.png"], ["a.tif", "b.png"]]
    assert [entry["source"] for entry in aside] in families
    assert len(fa.read(tmp_path / "out" / "train").instances) == 8


def test_a_yolo_split_of_extracted_frames(tmp_path):
    names = [f"labeled-data/{video}/img{frame}.png" for video in "ab" for frame in range(4)]
    for name in names:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (64, 56)).save(tmp_path / name)
    states = np.full(3, fa.State.PLACED, np.uint8)
    labels = fa.Labels(fa.Schema("lrn"), [fa.Instance(n, POINTS, states) for n in names], tmp_path)
    fa.augment(labels, out := tmp_path / "out", 0, "yolo", validation=0.25)
    assert [e["source"] for e in manifest(out) if "validation/" in e["image"]] in (
        names[:4],
        names[4:],
    )
    (settings,) = out.rglob("*.yaml")
    assert "train: train/images\nval: validation/images" in settings.read_text()
    assert fa.read(out / "validation" / "labels").schema == labels.schema


def test_bad_images_and_bad_requests(folder, facealign, tmp_path):
    assert "inside the project" in facealign("augment", folder, folder / "more")[2]
    assert facealign("augment", folder, tmp_path / "out", "--set", "spin=3")[0] == 2
    labels = fa.Labels(fa.Schema("lrn"), folder=folder)
    labels.instances = [fa.Instance(n, POINTS, np.full(3, 2, np.uint8)) for n in ("a.png", "z.png")]
    report = fa.augment(labels, tmp_path / "out", 20)
    assert report[0].startswith("Wrote 21 images from 1 ") and "z.png" in report[-1]


def test_a_turned_jpeg_is_written_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (80, 50)).save(tmp_path / "a.jpg", exif=exif)
    instance = fa.Instance("a.jpg", POINTS, np.full(3, 2, np.uint8))
    fa.augment(fa.Labels(fa.Schema("lrn"), [instance], tmp_path), tmp_path / "out", 0)
    with Image.open(tmp_path / "out" / "images" / "a.jpg") as image:
        assert (image.size, image.getexif().get(0x0112)) == ((50, 80), None)
