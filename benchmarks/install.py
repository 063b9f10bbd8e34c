"""Install the committed package as users do, and run it from outside the checkout.

python benchmarks/install.py PYTHON...

For each Python it makes four new environments: from a wheel and from a git URL, with PySide6 and
with PyQt6. In each it uses the command line on the sample, and opens the demo. The installed
folders are made read-only, which shows that the kernels are then cached elsewhere. It needs uv
and, on Linux with no screen, xvfb-run.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from itertools import product
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
BINDINGS = {"PySide6": "napari-facealign[qt]", "PyQt6": "napari[pyqt6]"}

COPY_SAMPLE = """
import shutil
from napari_facealign.workflow.sample import sample_folder
assert "site-packages" in sample_folder().parts
shutil.copytree(sample_folder(), "faces")
"""

KERNELS_ARE_CACHED = """
import napari_facealign as fa
from napari_facealign.engine.asm.maps import gaussian as any_kernel
from napari_facealign.images import read_image
from numba.core import event

with event.install_recorder("numba:run_pass") as compiling:
    fa.load_model("model.npz").align(read_image("faces/face_01.jpg"))
assert not compiling.buffer
print("kernels are cached in", any_kernel.stats.cache_path)
"""

# The real command, with a watcher that closes the window once the first image is shown.
DEMO = """
import napari, qtpy
from qtpy.QtCore import QTimer
from napari_facealign.cli import main

def watch():
    viewer = napari.current_viewer()
    (dock,) = viewer.window.dock_widgets.values()
    session = dock.bench.session if dock.bench.is_open else None
    if session is None or session.page is None or session.trainer.starting:
        QTimer.singleShot(200, watch)
    else:
        print("demo shows", session.key.image, "with", qtpy.API_NAME, flush=True)
        viewer.close()

run = napari.run
napari.run = lambda: (QTimer.singleShot(0, watch), run())
main(["demo"])
"""


def try_install(base_python, url, qt, work):
    """Each takes the same path, so that they share the kernels."""
    environment, here = work / "env", Path(tempfile.mkdtemp(dir=work))
    programs = environment / ("Scripts" if os.name == "nt" else "bin")
    python, facealign = programs / "python", programs / "facealign"
    subprocess.run(["uv", "venv", "--quiet", "--python", base_python, environment], check=True)
    for requirement in (url, qt):
        subprocess.run(["uv", "pip", "install", "-q", "--python", python, requirement], check=True)

    def run(*command):
        scratch = {"XDG_CACHE_HOME": str(work / "cache"), "TMPDIR": str(here)}
        subprocess.run(command, cwd=here, env=os.environ | scratch, check=True, timeout=1200)

    run(python, "-c", COPY_SAMPLE)
    folders = list(next(environment.rglob("napari_facealign")).glob("**/"))
    for folder in folders:
        folder.chmod(0o555)
    run(facealign, "import", "faces", "faces/landmarks.csv")
    run(facealign, "train", "faces", "--output", "model.npz")
    run(facealign, "import", "faces", "--undo")
    run(facealign, "predict", "faces", "--model", "model.npz")
    run(facealign, "export", "faces", "proposals.csv", "--include-proposals")
    run(facealign, "status", "faces")
    run(python, "-c", KERNELS_ARE_CACHED)
    run(python, "-c", DEMO)
    for folder in folders:
        folder.chmod(0o755)
    shutil.rmtree(environment)


def main(pythons, work):
    subprocess.run(["git", "clone", "--quiet", CHECKOUT, clone := work / "clone"], check=True)
    subprocess.run(["uv", "build", "--quiet", "--out-dir", work, clone], check=True)
    urls = {"wheel": next(work.glob("*.whl")), "git URL": f"git+{clone.as_uri()}"}
    for python, source, binding in product(pythons, urls, BINDINGS):
        try_install(python, urls[source], BINDINGS[binding], work)
        print(f"{python}, {source}, {binding}: all ran", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as work:
        main(sys.argv[1:], Path(work))
