import os
import subprocess
import sys

KERNELS = """
from napari_facealign.engine.runtime import kernel
from . import (
    factors,
)

@kernel
def scaled(value):
    return factors.FACTOR * value
"""
REPORT = "from demo.kernels import scaled; print(scaled(1), len(scaled.stats.cache_hits))"


def test_a_kernel_is_cached_until_anything_that_it_imports_changes(tmp_path):
    (package := tmp_path / "demo").mkdir()
    (package / "__init__.py").touch()
    (package / "kernels.py").write_text(KERNELS)
    (package / "factors.py").write_text("from .constants import FACTOR")

    def result_and_hits(factor):
        (package / "constants.py").write_text(f"FACTOR = {factor}")
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, "-B", "-c", REPORT]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    assert [result_and_hits(factor) for factor in (2, 2, 3)] == [["2", "0"], ["2", "1"], ["3", "0"]]
