"""napari-deeplabcut's step to the next image, timed as feel.py times Enter.

Run it under xvfb-run, in an environment of its own with napari-deeplabcut and PyQt6.
"""

import json
import tempfile
import time
from pathlib import Path

import napari
import numpy as np
import yaml
from PIL import Image
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QApplication

LONDON = Path(__file__).resolve().parents[2] / "shared" / "datasets" / "london"


def steps(project: Path, size: tuple[int, int], count: int) -> list[float]:
    facts = json.loads((LONDON / "truth.json").read_text())
    (folder := project / "labeled-data" / "london").mkdir(parents=True)
    for number, item in enumerate(facts["items"][:count]):
        image = Image.open(LONDON / "images" / item["image"]).resize(size)
        image.save(folder / f"img{number:03}.jpg", quality=92)
    config = {"scorer": "script", "bodyparts": facts["landmarks"], "multianimalproject": False}
    config |= {"dotsize": 8, "pcutoff": 0.6, "colormap": "viridis", "project_path": str(project)}
    (project / "config.yaml").write_text(yaml.safe_dump(config))
    viewer = napari.Viewer()
    viewer.window.set_geometry(0, 0, 1366, 768)
    for path in (folder, project / "config.yaml"):
        viewer.open(path, plugin="napari-deeplabcut")
    widgets = QApplication.allWidgets()
    canvas = next(w for w in widgets if w.inherits("QOpenGLWidget") and w.isVisible())
    frames: list[float] = []
    canvas.frameSwapped.connect(lambda: frames.append(time.perf_counter()))
    seconds = []
    for frame in range(1, count):
        QTest.qWait(300)
        frames.clear()
        start = time.perf_counter()
        viewer.dims.set_current_step(0, frame)
        while not frames:
            QApplication.processEvents()
        seconds.append(frames[0] - start)
    viewer.close()
    return seconds


if __name__ == "__main__":
    for size, count in (((1350, 1350), 30), ((6000, 4000), 10)):
        with tempfile.TemporaryDirectory() as scratch:
            median, high = np.percentile(steps(Path(scratch), size, count), [50, 95]) * 1000
        print(f"{size[0]} x {size[1]}: median {median:.0f}, 95% {high:.0f} ms")
