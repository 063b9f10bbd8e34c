"""The Face Research Lab London Set (DeBruine and Jones 2017, CC BY 4.0), fetched on request."""

import shutil
import tempfile
from pathlib import Path

from ..labels import FaceAlignError, Progress

CREDIT = (
    "Face Research Lab London Set: DeBruine and Jones 2017, CC BY 4.0. "
    "The people shown consented to public use."
)
URL = (
    "https://raw.githubusercontent.com/debruine/webmorphR.stim/"
    "fa8b78fda2d659bb74ce62fcd99c4407551d2a77/inst/neutral_front/"
)
CHECKSUMS = Path(__file__).with_suffix(".txt")


def copy_london(progress: Progress | None = None) -> Path:
    """A fresh, unlabelled copy in a temporary folder. Each file is downloaded only once.

    The set's own landmarks go in the subfolder `templates`, ready to be imported.
    """
    import platformdirs
    import pooch

    cache = platformdirs.user_cache_path("napari-facealign", appauthor=False) / "london"
    store = pooch.create(cache, URL)
    store.load_registry(CHECKSUMS)
    fetched = []
    for name in store.registry:
        try:
            fetched.append(Path(store.fetch(name)))
        except (OSError, ValueError) as error:  # the latter for a wrong checksum
            raise FaceAlignError(f"Cannot download {name} of the London set: {error}") from None
        if progress is not None:
            progress(len(fetched), len(store.registry))
    folder = Path(tempfile.mkdtemp(prefix="facealign-")) / "London faces"
    (folder / "templates").mkdir(parents=True)
    (folder / "README.md").write_text(CREDIT + "\n", encoding="utf-8")
    for file in fetched:
        shutil.copyfile(file, folder / ("templates" if file.suffix == ".tem" else "") / file.name)
    return folder
