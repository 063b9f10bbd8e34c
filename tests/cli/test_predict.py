import csv
import shutil
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from queue import SimpleQueue

import numpy as np
import pytest

import napari_facealign as fa
from napari_facealign.project import ImageKey, Project
from napari_facealign.workflow import batch_pools
from napari_facealign.workflow.batch import current_model, predict_project
from napari_facealign.workflow.sample import sample_folder


@pytest.fixture(scope="module")
def truth():
    labels = fa.read(sample_folder() / "landmarks.csv")
    for instance in labels.instances:
        instance.points, instance.states = instance.points[::6], instance.states[::6]
    return labels.instances


@pytest.fixture(scope="module")
def trained(truth, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    for instance in truth:
        shutil.copy(sample_folder() / instance.image, folder)
    with Project(folder) as project:
        project.import_labels(fa.Labels(fa.Schema("abcdefghijkl"), truth[:4]))
        current_model(project)
    return folder


@pytest.fixture
def folder(trained, tmp_path):
    return shutil.copytree(trained, tmp_path / "faces")


def points_of(folder):
    with Project(folder) as project:
        return {record.image: record.points.tolist() for record in project.records()}


def test_proposes_on_the_rest_and_survives_a_bad_image(folder, truth, facealign, tmp_path):
    (folder / "broken.jpg").write_bytes(b"not a picture")
    with Project(folder) as project:
        project.import_labels(fa.Labels(project.schema, truth[4:5]), as_proposals=True)
    code, out, error = facealign("predict", folder)
    assert code == 0 and "on 25 images" in out and "broken.jpg" in error
    points = points_of(folder)
    assert all(points[one.image] == one.points.tolist() for one in truth[:5])
    errors = [
        np.hypot(*(points[one.image] - one.points).T).mean() / one.points.std(0).mean()
        for one in truth[5:]
    ]
    assert np.median(errors) < 0.15
    facealign("export", folder, tmp_path / "out.csv", "--include-proposals")
    last = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))[-1]
    assert last["state"] == "proposed" and 0 <= float(last["confidence"]) <= 1 and last["score"]


def test_resumes_after_ctrl_c_with_the_same_result(folder, trained, facealign, tmp_path):
    def interrupt(done, total):
        if (done, total) == (7, 26):
            raise KeyboardInterrupt

    with Project(folder) as project:
        report = predict_project(project, progress=interrupt)
    assert (report.interrupted, report.proposed) == (True, 7)
    assert "on 19 images.\n7 had" in facealign("predict", folder, "--jobs", 3)[1]
    other = shutil.copytree(trained, tmp_path / "other")
    facealign("predict", other, "--jobs", 1)
    assert points_of(folder) == points_of(other)


def test_another_projects_model_seeds_a_new_one(trained, faces, facealign, tmp_path):
    (tmp_path / "bad.npz").write_text("no model")
    assert facealign("predict", faces.folder, "--model", tmp_path / "bad.npz")[0] == 1
    assert not (faces.folder / "landmarks.facealign").exists()
    assert "on 6 images" in facealign("predict", faces.folder, "--model", trained)[1]
    assert "on 0 images" in facealign("predict", faces.folder, "--model", trained)[1]
    with Project(faces.folder) as project:
        assert project.schema.landmarks == list("abcdefghijkl")
        project.select_landmarks([0, 1])
    assert "are not the project's 2" in facealign("predict", faces.folder, "--model", trained)[2]


def test_a_cluster_that_loses_a_worker_gives_the_same_result(folder, trained, tmp_path):
    distributed = pytest.importorskip("distributed")
    psutil = pytest.importorskip("psutil")
    for number in range(20):
        shutil.copy(folder / f"face_{number % 20 + 10}.jpg", folder / f"more_{number}.jpg")
    other = shutil.copytree(folder, tmp_path / "other")
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            silence_logs=50,
        ) as cluster,
        Project(folder) as project,
    ):
        victim = psutil.Process(cluster.workers[0].pid)

        def kill_midway(done, total):
            if done == 9:
                victim.kill()

        report = predict_project(project, scheduler=cluster.scheduler_address, progress=kill_midway)
    assert not victim.is_running()
    assert (report.proposed, report.failures) == (46, [])
    with Project(other) as project:
        predict_project(project, jobs=1)
    assert points_of(folder) == points_of(other)


def test_another_process_gives_the_same_result(trained):
    keys, free = [ImageKey("face_09.jpg"), ImageKey("absent.jpg")], SimpleQueue()
    with Project(trained) as project, ProcessPoolExecutor(1, get_context("spawn")) as pool:
        batch_pools._offer(pool, project.model_path.read_bytes(), trained, free)
        there, failure = free.get(timeout=300)(keys)
        here, _ = batch_pools.on_cores(current_model(project), project.model_path, trained, keys, 1)
    assert (there.points.tolist(), there.score) == (here.points.tolist(), here.score)
    assert "absent.jpg" in failure.message


def test_a_cluster_that_lacks_the_package_is_named(facealign, folder, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr("napari_facealign.workflow.batch_pools._PACKAGE_NAME", "not_installed")
    options = {"n_workers": 1, "processes": False, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(**options) as cluster:
        code, _, error = facealign("predict", folder, "--scheduler", cluster.scheduler_address)
    assert (code, "need napari-facealign installed" in error) == (1, True)
