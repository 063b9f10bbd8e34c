"""Install the committed package as users do, and run it from outside the checkout.

python benchmarks/install.py {wheel,git} {PySide6,PyQt6}

It makes a new environment with the Python that runs it, uses the command line on the sample, and
opens the demo. On Linux with no screen, run it under xvfb-run.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]

COPY_SAMPLE = """
import shutil
from napari_facealign.workflow.sample import sample_folder
assert "site-packages" in sample_folder().parts
shutil.copytree(sample_folder(), "faces")
"""

# The real command, with a watcher that closes the window once the first image is shown.
DEMO = """
import napari, qtpy
from qtpy.QtCore import QTimer
from napari_facealign.cli import main

def watch():
    viewer = napari.current_viewer()
    (dock,) = viewer.window.dock_widgets.values()
    session = dock.bench.session
    if session is None or session.page is None or session.trainer.starting:
        QTimer.singleShot(200, watch)
    else:
        print("demo shows", session.key.image, "with", qtpy.API_NAME, flush=True)
        viewer.close()

run = napari.run
napari.run = lambda: (QTimer.singleShot(0, watch), run())
main(["demo"])
"""


def main(source, binding, work):
    def run(program, *arguments):
        subprocess.run([program, *arguments], cwd=work, check=True, timeout=1200)

    run(sys.executable, "-m", "venv", "env")
    programs = work / "env" / ("Scripts" if os.name == "nt" else "bin")
    python, facealign = programs / "python", programs / "facealign"
    url = f"git+{CHECKOUT.as_uri()}"
    if source == "wheel":
        run(python, "-m", "pip", "wheel", "--quiet", "--no-deps", url)
        url = next(work.glob("*.whl")).as_uri()
    run(python, "-m", "pip", "install", "--quiet", url)
    qt = {"PySide6": "napari-facealign[qt]", "PyQt6": "napari[pyqt6]"}[binding]
    run(python, "-m", "pip", "install", "--quiet", qt)

    run(python, "-c", COPY_SAMPLE)
    run(facealign, "import", "faces", "faces/landmarks.csv")
    run(facealign, "train", "faces", "--output", "model.npz")
    run(facealign, "import", "faces", "--undo")
    run(facealign, "predict", "faces", "--model", "model.npz")
    run(facealign, "export", "faces", "proposals.csv", "--include-proposals")
    run(facealign, "status", "faces")
    run(python, "-c", DEMO)
    print(f"Python {sys.version.split()[0]}, {source}, {binding}: all ran")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as work:
        main(*sys.argv[1:], Path(work))
