import sys

import pytest

from napari_facealign.images import ImageError, find_images, fingerprint


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def test_images_come_in_the_order_that_people_count_in(tmp_path):
    names = ["a/2.png", "a/10.png", "a b.webp", "b1.JPG", "B2.tiff", "b10.jpeg", "é.bmp", "图.pgm"]
    touch(tmp_path, *names, "notes.txt", "._b1.JPG", ".cache/1.png", "@eaDir/b1.JPG/thumb.jpg")
    assert find_images(tmp_path) == names


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege on Windows")
def test_links_are_followed_outward_but_never_in_a_circle(tmp_path):
    touch(tmp_path, "here/sub/a.png", "there/b.png")
    for link, target in [("here/out", "there"), ("here/again", "here/sub"), ("there/up", ".")]:
        (tmp_path / link).symlink_to(tmp_path / target)
    assert find_images(tmp_path / "here") == ["out/b.png", "sub/a.png"]


def test_an_absent_folder_is_named(tmp_path):
    with pytest.raises(ImageError, match="gone"):
        find_images(tmp_path / "gone")


def test_the_fingerprint_recipe_is_fixed(tmp_path):
    (tmp_path / "a").write_bytes(bytes(range(251)) * 200)
    assert fingerprint(tmp_path / "a") == "947de1e02ac19c7772a162fdbc2bccf3"
