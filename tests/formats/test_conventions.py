"""Small files typed out here, since a round trip hides a missing flip or shift."""

import json

import numpy as np
import pytest
from PIL import Image

import napari_facealign as fa
from napari_facealign.labels import Axes, State

NAN = [np.nan, np.nan]
TWO = [[[1, 2], [3, 4]], [[5, 6], [7, 8]]]
OURS = "image,frame,instance,landmark,x,y,state\n"


def labelme(*shapes):
    entries = [
        {
            "label": label,
            "points": points,
            "group_id": None,
            "shape_type": "point" if len(points) == 1 else "rectangle",
        }
        for label, points in shapes
    ]
    return json.dumps({"shapes": entries, "imagePath": "..\\img\\a.png"})


READINGS = [
    ("a.tps", "lm=2\n1,5 90,5\n-1 -1\nimage=a.png\nscale=0,5", [[[1.5, 9.5], NAN]]),
    ("a.tps", "title\rLM = 2\r1\t90\rNA NA\rIMAGE=a.png\r", [[[1, 10], NAN]]),
    ("a.txt", "LM=1\n1, 90\nID=a.png", [[[1, 10]]]),
    ("a.pts", "version: 1\nn_points: 2\n{\n1 1\n3 4\n}", [[[0, 0], [2, 3]]]),
    (
        "a.ljson",
        '{"version":2,"labels":[],"landmarks":{"points":[[1,2],[null,null]]}}',
        [[[2, 1], NAN]],
    ),
    ("a.ljson", '{"version":1,"groups":[{"label":"g","landmarks":[{"point":[1,2]}]}]}', [[[2, 1]]]),
    ("a.txt", "0 .5 .5 .5 .5 .5 .4 0 0 .6 .7", [[[100, 40], NAN, [120, 70]]]),
    ("a.csv", "index,axis-0,axis-1\n0,1,2\n1,3,4", [[[2, 1], [4, 3]]]),
    ("a.csv", "Wings\n\nID;X1;Y1;X2;Y2\n\na;1,5;2;NA;NA\n;;;;", [[[1.5, 2], NAN]]),
    ("a.csv", "id,x1,y1,x2,y2\n-,px,px,px,px\na,1,2,3,4\nTotal,1,2,3,4", [[[1, 2], [3, 4]]]),
    ("a.csv", "s,s,scorer,note\np,p,bodyparts,ok\ny,x,coords,ok\n2,1,a.png,ok", [[[1, 2]]]),
    ("a.csv", "id,x,y,x,y\na,1,2,3,4", [[[1, 2], [3, 4]]]),
    ("a.csv", "id,X,Y,X.1,Y.1\na,1,2,3,4", [[[1, 2], [3, 4]]]),
    ("a.txt", "1\neye_x eye_y ear_x ear_y\na.jpg  1 2  3 4", [[[1, 2], [3, 4]]]),
    ("a.csv", " ,X,Y,Slice\n1,1,2,1\n2,3,4,2", [[[1, 2]], [[3, 4]]]),
    ("a.txt", "0 0.5 0.5 1 1\n1 0.5 0.5 1 1 0.1 0.1 2", [[[20, 10]]]),
    (
        "a.json",
        '{"images":[{"id":1,"file_name":"a"}],"categories":[{"id":1,"keypoints":["p","p","q"]}],'
        '"annotations":[{"image_id":1,"keypoints":[1,2,2]}]}',
        [[[1, 2]]],
    ),
    (
        "a.xml",
        "<annotations><image name='a'><points label='p' points='1,2'/><points label='p' "
        "points='3,4'/></image><image name='b'><points label='p' points='5,6'/></image>"
        "</annotations>",
        [[[1, 2], [3, 4]], [[5, 6], NAN]],
    ),
    ("a.csv", "id,x1,x10,x2,y1,y10,y2\na,1,10,2,1,10,2", [[[1, 1], [2, 2], [10, 10]]]),
    ("a.tsv", "file\tnoseX\tnoseY\tearX\tearY\na.png\t1\t2\t3\t4", [[[1, 2], [3, 4]]]),
    ("a.csv", "id,landmark,x,y\na,p,1,2\nb,q,7,8\na,q,3,4", [[[1, 2], [3, 4]], [NAN, [7, 8]]]),
    (
        "a.csv",
        "id,lm,x,y\na,1,1,2\na,2,3,4\na,1,5,6\na,2,7,8",
        [[[1, 2], [3, 4]], [[5, 6], [7, 8]]],
    ),
    ("a.csv", " ,Label,X,Y\n1,a.png:1,1,2\n2,a.png:2,3,4", [[[1, 2], [3, 4]]]),
    ("a.csv", "id,x,y,z\n1,1,2,0\n2,3,4,0", [[[1, 2], [3, 4]]]),
    (
        "a.xml",
        "<dataset><images><image file='a'><box><part name='10' x='1' y='2'/></box>"
        "<box><part name='2' x='3' y='4'/></box></image></images></dataset>",
        [[NAN, [1, 2]], [[3, 4], NAN]],
    ),
    (
        "a.xml",
        "<annotations><track label='s'><skeleton frame='3'><points label='a' points='1,2'/>"
        "<points label='b' outside='1' points='9,9'/></skeleton><skeleton frame='4'>"
        "<points label='b' points='3,4'/></skeleton></track></annotations>",
        [[NAN, [1, 2]], [[3, 4], NAN]],
    ),
    (
        "a.json",
        labelme(
            ("b", [[0, 0], [9, 9]]),
            ("b", [[20, 0], [29, 9]]),
            ("p", [[1, 2]]),
            ("q", [[23, 4]]),
            ("q", [[3, 4]]),
        ),
        [[[1, 2], [3, 4]], [NAN, [23, 4]]],
    ),
    ("a.tps", "LM=1,\n1,90\nIMAGE=*a.png,\nSCALE=2,", [[[1, 10]]]),
    ("a.txt", "Id\tRawCoord1\tRawCoord2\tRawCoord3\tRawCoord4\na\t1\t2\t3\t4", [[[1, 2], [3, 4]]]),
    ("a.csv", "id,x_min,y_min,x_max,y_max,x1,y1,x2,y2\na,0,0,9,9,1,2,3,4", [[[1, 2], [3, 4]]]),
    ("a.csv", "image,what,x,y\na,p,1,2\na,q,3,4\nb,q,7,8\nb,p,5,6", TWO),
    ("a.csv", "specimen,n,x,y\na,1,1,2\nb,2,7,8\nb,1,5,6\na,2,3,4", TWO),
    ("a.csv", "image,row,x,y\na,2,1,2\na,1,3,4\nb,3,5,6\nb,4,7,8", TWO),
    ("a.csv", "id,lm,x,y\na,p 1,1,2\na,q,3,4\nb,Q,7,8\nb,p\xa01,5,6", TWO),
    ("a.csv", "id,lm,x,y\na,p,1,2\na,P,3,4\nb,P,7,8\nb,p,5,6", TWO),
    ("a.txt", "x\ty\nnose\t1\t2\near\t3\t4", [[[1, 2], [3, 4]]]),
    (
        "a.csv",
        "scorer,s,s,s\nbodyparts,p,p,p\ncoords,x,y,likelihood\n0,-1,-1,-1\n1,3,4,1",
        [[[3, 4]]],
    ),
    (
        "a.json",
        '{"images":[{"id":1,"file_name":"a"}],"annotations":[{"image_id":1,"keypoints":'
        '[1,2,7,8,5,6]}],"categories":[{"id":1,"keypoints":["p","q","r"],"skeleton":[["p","q"]]}]}',
        [[[1, 2], [7, 8], [5, 6]]],
    ),
    (
        "a.xml",
        "<dataset><images><image file='a'><box><part name='0' x='1' y='2'/>"
        "<part name='1' x='2147483647' y='2147483647'/></box></image></images></dataset>",
        [[[1, 2], NAN]],
    ),
    (
        "a.xml",
        "<annotations><track label='p'><points frame='1' points='1,2'/></track><track label='q'>"
        "<points frame='1' points='3,4'/><points frame='2' points='7,8'/></track>"
        "<track label='p'><points frame='2' points='5,6'/></track></annotations>",
        TWO,
    ),
    (
        "a.xml",
        ("<annotations>" + "<image name='a'>{}{}</image>" * 2 + "</annotations>").format(
            *(
                f"<points label='k' points='{xy}'><attribute name='name'>{n}</attribute></points>"
                for n, xy in [("p", "1,2"), ("q", "3,4"), ("q", "7,8"), ("p", "5,6")]
            )
        ),
        TWO,
    ),
    ("a.txt", "0 .2 .2 .2 .2 .1 .1 .9 0 0 .1 .3 .3 .8 .7", [[[20, 10], NAN, [60, 30]]]),
]


@pytest.mark.parametrize(("name", "text", "points"), READINGS, ids=range(len(READINGS)))
def test_reads(read_text, name, text, points):
    labels = read_text(name, text, image_size=(200, 100))
    np.testing.assert_allclose([instance.points for instance in labels.instances], points)


REFUSALS = [
    ("a.tps", "LM3=1\n1 2 3", "3D"),
    ("a.tps", "LM=3\n1 2\n3 4\nID=a", "line 1 says LM=3, but 2 points"),
    ("a.tps", "LM=1\n1 2\nIMAGE=gone.png", "size of the image 'gone.png'"),
    ("a.tps", "IMAGE=a\nLM=1\n1 2\nIMAGE=b\nLM=1\n3 4", "IMAGE= lines stand above"),
    ("a.asf", "1\n0 4 10 20 0 0 0\na.bmp", "not fractions"),
    ("a.txt", "fly 1\t1\t2\t3\t4", "give --format wide-csv"),
    ("a.csv", "id,x1,y1,x2,y2\na,1,2,3,true", "'true' is not a number"),
    (
        "a.xml",
        "<annotations><meta><source>a</source><source>b</source></meta><track/></annotations>",
        "several videos",
    ),
    ("a.pts", "n_points: 3\n{\n1 2\n", "announces 3"),
    ("a.csv", "id,x1,y1,z1\na,1,2,3\nb,1,2,4", "3D"),
    ("a.csv", "id,x1,y1,x2,y2\na,1,2,3,4\nb,1,2,3,oops", "line 3: 'oops' is not a number"),
    ("a.csv", 'id,x1,y1,x2,y2\na,"1,234",2,3,4', "decimal comma or a thousands"),
    ("a.csv", "id,x1,y1,x2,y2\na,1,5,2,5,3,5,4,5", "line 2 has 9 cells"),
    ("a.csv", "id;x1;y1;x2;y2\na;1.234,5;2;3;4", "thousands separator"),
    ("a.csv", "id,x1,y1,x2,y2,x3\na,1,2,3,4,5", "'3' lacks its x or its y"),
    ("a.csv", OURS + "a,0,0,p,1,2,placed\na,0,0,p,3,4,placed", "'p' more than once"),
    ("a.csv", OURS + "a,0,0,p,1,,placed", "only one coordinate"),
    ("a.csv", OURS + "a,0,0,p,1,2,guessed", "line 2: 'guessed' is not one of"),
    ("a.csv", OURS + "a,0,0,p,inf,2,placed", "infinite"),
    ("a.csv", (OURS + "a,0,0,é,1,2,placed").encode("cp1252"), "UTF-8"),
    ("a.csv", OURS.encode("utf-16"), "UTF-8"),
    ("a.csv", "index,axis-0,axis-1,axis-2\n0,1.5,1,2", "3D"),
    ("a.csv", "x,y\n" + "1,2\n" * 2001, "limit of 2000"),
    ("a.tps", "LM=3000000\n1 2", "limit of 2000"),
    ("a.tem", "3000000\n1 2", "limit of 2000"),
    ("a.asf", "3000000\n1 2", "limit of 2000"),
    ("a.pts", "n_points: 5000\n{\n" + "1 2\n" * 5000, "limit of 2000"),
    ("a.csv", "id" + "".join(f",p{n}_x,p{n}_y" for n in range(20_000)), "limit of 2000"),
    ("a.txt", "0 0.5 0.5 0.2 0.2", "no landmarks"),
    ("a.txt", "0 0.1 0.1 0.2 0.1 0.9 0.9 0.1 0.9", "not a box and the landmarks"),
    ("a.json", '{"images": [', "not valid JSON .line 1"),
    ("a.json", '[{"image_id": 1, "keypoints": [1, 2, 2]}]', "no list of images"),
    ("a.xml", "<dataset><images>", "not valid XML"),
    ("a.xml", '<!DOCTYPE d [<!ENTITY a "b">]><dataset>&a;</dataset>', "XML entity"),
    ("a.xml", '<!DOCTYPE d [<!ENTITY a SYSTEM "a.xml">]><annotations/>', "XML entity"),
]


@pytest.mark.parametrize(("name", "text", "cause"), REFUSALS, ids=[r[2] for r in REFUSALS])
def test_refuses(read_text, name, text, cause):
    with pytest.raises(fa.FaceAlignError, match=f"{name}: .*{cause}"):
        read_text(name, text)


def test_tps_flips_with_each_image_as_displayed(read_text, tmp_path):
    Image.new("L", (30, 100)).save(tmp_path / "tall.png")
    exif = Image.Exif()
    exif[0x0112] = 6  # stored 200 x 40, shown 40 x 200
    Image.new("L", (200, 40)).save(tmp_path / "turned.jpg", exif=exif)
    text = "LM=1\n5.0 95.0\nIMAGE={}tall.png\nID=0\nLM=1\n5.0 195.0\nIMAGE=turned.jpg\nID=1\n"
    labels = read_text("a.tps", text.format("C:\\Users\\me\\"))
    assert [instance.points.tolist() for instance in labels.instances] == [[[5, 5]]] * 2
    fa.write(labels, tmp_path / "b.tps")
    assert (tmp_path / "b.tps").read_text() == text.format("Users/me/")


def test_pts_writes_the_first_pixel_as_one(read_text, tmp_path):
    text = "version: 1\nn_points: 1\n{\n1.0 1.0\n}\n"
    fa.write(read_text("a.pts", text), tmp_path / "b.pts")
    assert (tmp_path / "b.pts").read_text() == text


def test_only_our_tables_say_which_way_y_runs(read_text):
    assert read_text("a.csv", "image,landmark,x,y\na,p,1,2").axes is Axes.UNSTATED
    assert read_text("a.csv", OURS + "a,0,0,p,1,2,placed").axes is Axes.PIXELS


def test_a_record_with_an_odd_count_is_only_proposed(read_text):
    labels = read_text("a.tps", "LM=2\n1 2\n3 4\n" * 2 + "LM=1\n3 4\n")
    assert [one.states.tolist() for one in labels.instances[1:]] == [[2, 2], [State.PROPOSED, 0]]


def test_yolo_finds_its_images_and_names(read_text, tmp_path):
    (tmp_path / "images" / "train").mkdir(parents=True)
    Image.new("L", (50, 20)).save(tmp_path / "images" / "train" / "a.png")
    (tmp_path / "data.yaml").write_text(
        "kpt_shape: [2, 2]\nkpt_names: {0: [l, r]}\nflip_idx: [1, 0]"
    )
    labels = read_text("labels/train/a.txt", "0 0.5 0.5 1 1 0.1 0.5 0.2 1")
    assert labels.instances[0].points.tolist() == [[5, 10], [10, 20]]
    assert labels.schema == fa.Schema(["l", "r"], mirror=[(0, 1)])


@pytest.mark.parametrize("corners", [9, 20, 31])
def test_a_yolo_outline_is_not_taken_for_landmarks_unless_it_has_a_box(read_text, corners):
    ring = 0.6 + 0.5j + 0.1 * np.exp(2j * np.pi * np.arange(corners) / corners)
    values = " ".join(map(str, ring.view(float).round(4)))
    with pytest.raises(fa.FaceAlignError, match="holds no landmarks"):
        read_text("a.txt", f"0 {values}", image_size=(100, 100))
    labels = read_text("a.txt", f"0 .6 .5 .2 .2 {values}", image_size=(100, 100))
    assert len(labels.schema) == corners


def test_each_yolo_class_has_its_own_names(read_text, tmp_path):
    (tmp_path / "pets.yaml").write_text(
        "kpt_shape: [2, 2]\nnames: [cat, dog]\nkpt_names: {cat: [l, r], dog: [r, l]}"
    )
    labels = read_text(
        "a.txt", "0 .5 .5 1 1 .1 .1 .2 .2\n1 .5 .5 1 1 .2 .2 .1 .1", image_size=(9, 9)
    )
    assert [kind.landmarks for kind in labels.categories.values()] == [["l", "r"], ["r", "l"]]


def test_a_table_without_a_header_is_read_when_told(read_text):
    labels = read_text("a.txt", "fly 1;1;2;3;4\nfly 2;5;6;7;8", format="wide-csv")
    assert [one.image for one in labels.instances] == ["fly 1", "fly 2"]
    assert [one.points.tolist() for one in labels.instances] == TWO
    assert labels.axes is Axes.UNSTATED


def test_imagej_counts_frames_from_one(read_text):
    labels = read_text("a.csv", " ,Area,X,Y,Ch,Frame\n1,0,1,2,1,1\n2,0,3,4,1,2")
    assert [one.frame for one in labels.instances] == [0, 1]


def test_coco_confidences_make_proposals(read_text):
    annotations = [{"image_id": 1, "keypoints": [1, 2, 0.9, 3, 4, 0.25]}]
    text = json.dumps({"images": [{"id": 1, "file_name": "a"}], "annotations": annotations})
    (instance,) = read_text("a.json", text).instances
    assert instance.states.tolist() == [State.PROPOSED] * 2
    assert instance.confidence.tolist() == [0.9, 0.25]


def test_yaml_runs_no_code(read_text, tmp_path):
    (tmp_path / "data.yaml").write_text(
        f"kpt_shape: !!python/object/apply:os.mkdir ['{tmp_path}/ran']"
    )
    with pytest.raises(fa.FaceAlignError, match="not valid YAML"):
        read_text("a.txt", "0 0.5 0.5 1 1 0.1 0.5 2")
    assert not (tmp_path / "ran").exists()


def test_a_file_past_the_limit_is_not_opened(tmp_path, monkeypatch):
    monkeypatch.setattr("napari_facealign.formats.source.MAX_FILE_BYTES", 10)
    (tmp_path / "big.csv").write_text(OURS)
    with pytest.raises(fa.FaceAlignError, match="past the limit"):
        fa.read(tmp_path / "big.csv")
