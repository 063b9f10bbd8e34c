"""The datasets, the referee and the peers, which live in ../shared beside the checkout."""

import sys
from pathlib import Path

SHARED = Path(__file__).resolve().parents[2] / "shared"
if not (SHARED / "referee.py").exists():
    sys.exit(f"This benchmark needs the datasets and the referee in {SHARED}.")
sys.path.append(str(SHARED))
sys.dont_write_bytecode = True

import numpy as np  # noqa: E402
import referee  # noqa: E402

NAMES = sorted(path.parent.name for path in referee.DATASETS.glob("*/truth.json"))


def dataset(name: str, order: int = 0) -> referee.Dataset:
    return referee.Dataset.open(referee.DATASETS / name, order)


def labels(
    data: referee.Dataset, indices: range | list[int]
) -> tuple[list[np.ndarray], np.ndarray]:
    """The images and true shapes at these indices."""
    return [data.image(i) for i in indices], np.array([data.truth(i) for i in indices])


def train(data: referee.Dataset, indices: range | list[int], **options: object) -> object:
    import napari_facealign as fa

    schema = fa.Schema(data.meta["landmarks"], data.meta["edges"], data.meta["mirror"])
    shapes = [data.truth(i) for i in indices]
    return fa.train(map(data.image, indices), shapes, schema, **options)


def radius(points: np.ndarray) -> float:
    """The RMS radius of (K, 2) points, which is the referee's unit of length."""
    return float(np.sqrt(np.nanvar(points, axis=0).sum()))


def geometric_mean(values: list[float]) -> float:
    return float(np.exp(np.mean(np.log(values))))
