"""The folders and conditions under which feel.py and stalls.py time the window."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

CASES = ("68", "189", "24mp", "share", "first-run", "100000")


def run_prepared(script: str, case: str, *, images: int, labels: int) -> None:
    """Run the script again in a process that has imported nothing, on a project of this case."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "slow-share" if case == "share" else "local", "images")
        _prepare(case, folder, images, labels)
        environment = dict(os.environ)
        if case == "share":
            shim = environment["LD_PRELOAD"] = f"{scratch}/slow_files.so"
            source = Path(__file__).with_name("slow_files.c")
            subprocess.run(["cc", "-shared", "-fPIC", "-o", shim, source], check=True)
        elif case == "first-run":
            environment["NUMBA_CACHE_DIR"] = f"{scratch}/kernels"
        command = [sys.executable, script, case, "--prepared", str(folder)]
        subprocess.run(command, env=environment, check=True)


def _prepare(case: str, folder: Path, images: int, labels: int) -> None:
    import numpy as np
    from PIL import Image
    from review_data import Dataset

    data = Dataset("lfpw" if case == "68" else "london")
    truth = data.copy(folder, images)
    if case == "24mp":
        for name, points in truth.items():
            large = Image.new("RGB", (6000, 4000), "lightgrey")
            large.paste(Image.open(folder / name).resize((4000, 4000)), (1000, 0))
            large.save(folder / name, quality=92)
            truth[name] = np.add((points + 0.5) * 4000 / 1350 - 0.5, (1000, 0))
    elif case == "100000":
        for number in range(100_000 - images):
            (folder / f"more_{number}.jpg").hardlink_to(folder / [*truth][number % images])
    data.label(folder, truth, labels)
