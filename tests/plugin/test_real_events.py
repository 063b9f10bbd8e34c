"""The whole loop in a process of its own, with the X server's mouse and keyboard."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose


class Driver:
    def __init__(self, process):
        self.process = process

    def look(self, until=lambda shown: True):
        deadline = time.monotonic() + 400  # the first run ever compiles the kernels
        while True:
            print(file=self.process.stdin, flush=True)
            self.shown = shown = json.loads(self.process.stdout.readline())
            if shown["idle"] and until(shown):
                return shown
            assert time.monotonic() < deadline, shown

    def send(self, *words):
        subprocess.run(["xdotool", *map(str, words)], check=True)
        self.look()

    def move(self, xy, *then):
        place = np.multiply(xy, self.shown["zoom"]) + self.shown["origin"]
        self.send("mousemove", *place.round().astype(int), *then)

    def drag(self, landmark, xy):
        self.move(self.shown["points"][landmark], "mousedown", 1)
        self.move(xy)
        self.send("mouseup", 1)
        self.look(lambda shown: shown["symbols"][landmark] == "diamond")


@contextmanager
def killed_afterwards(folder):
    command = [sys.executable, Path(__file__).with_name("driven_window.py"), folder]
    settings = os.environ | {"NAPARI_CONFIG": str(folder.with_name("napari.yaml"))}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, text=True, env=settings, **pipes) as process:
        try:
            yield Driver(process)
        finally:
            process.kill()


@pytest.fixture
def own_display(monkeypatch):
    if not (shutil.which("xdotool") and shutil.which("Xvfb")):
        pytest.skip("real events need Xvfb and xdotool")
    from pyvirtualdisplay import Display

    with Display(backend="xvfb", size=(1366, 768), manage_global_env=False) as display:
        monkeypatch.setenv("DISPLAY", display.new_display_var)
        monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
        yield


def test_label_correct_kill_and_reopen(faces, own_display):
    with killed_afterwards(faces.folder) as user:
        user.look(lambda shown: "face_01" in shown["heading"])
        for point in faces.truth(1):
            user.move(point, "click", 1)
        first = user.look(lambda shown: len(shown["points"]) == 12)["points"]
        assert_allclose(first, faces.truth(1), atol=1)

        user.send("key", "Return")
        shown = user.look(lambda s: "Learned from 1" in s["status"] and s["points"] != first)
        assert "face_02" in shown["heading"] and shown["symbols"] == ["disc"] * 12
        assert np.median(np.linalg.norm(shown["points"] - faces.truth(2), axis=1)) < 8

        target = faces.truth(2)[1] + (0, 12)
        user.drag(1, target)
        second = user.shown["points"]
        assert_allclose(second[1], target, atol=1)
        user.send("key", "Return")
        user.look(lambda shown: "Learned from 2" in shown["status"] and shown["points"])
        user.drag(5, np.add(user.shown["points"][5], 6))
        third = user.look(lambda shown: "saved" in shown["status"])

    with killed_afterwards(faces.folder) as user:
        shown = user.look(lambda shown: "Learned from 2" in shown["status"])
        assert shown["heading"] == third["heading"] == "face_03.jpg  (3 of 6)"
        assert (shown["points"], shown["symbols"]) == (third["points"], third["symbols"])
        assert "2 of 6 done" in shown["status"]
        for name, points in (("face_02", second), ("face_01", first)):
            user.send("key", "a")
            assert user.look(lambda shown, name=name: name in shown["heading"])["points"] == points
