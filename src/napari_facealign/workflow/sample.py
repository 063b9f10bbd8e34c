"""The synthetic faces that come with the package."""

import shutil
import tempfile
from pathlib import Path


def sample_folder() -> Path:
    """The originals, which are not to be written to."""
    package = Path(__file__).parents[1]
    installed = package / "sample_faces"
    return installed if installed.is_dir() else package.parents[1] / "sample_data" / "faces"


def copy_sample() -> Path:
    """A fresh, unlabelled copy of the sample in a temporary folder."""
    folder = Path(tempfile.mkdtemp(prefix="facealign-")) / "synthetic faces"
    folder.mkdir()
    for file in sample_folder().iterdir():
        shutil.copyfile(file, folder / file.name)  # not the mode: an install may be read-only
    return folder
