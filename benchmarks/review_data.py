"""The shared datasets, as the window and reviewing benchmarks need them."""

import shutil
from pathlib import Path

import numpy as np
import shared_data

from napari_facealign.labels import Instance, Labels, Points, Schema, State
from napari_facealign.project import Project


class Dataset:
    def __init__(self, name: str) -> None:
        data = shared_data.dataset(name)
        facts, self.folder = data.meta, data.folder / "images"
        self.schema = Schema(facts["landmarks"], facts["edges"], facts["mirror"])
        self.name, self.tolerance = name, facts["tolerance"]
        self.images = [item["image"] for item in facts["items"]]
        self.subjects = [item["subject"] for item in facts["items"]]
        self.shapes = np.array([data.truth(index) for index in range(len(data))])

    def project(self, folder: Path, shapes: Points) -> Project:
        """A project in `folder` whose first images have these shapes as finished labels."""
        shutil.copytree(self.folder, folder, copy_function=shutil.copyfile)
        folder.chmod(0o755)
        return self._labelled(folder, self.images, shapes)

    def copy(self, folder: Path, count: int) -> dict[str, Points]:
        """Put the first images in `folder`, numbered in order, and return their true points."""
        folder.mkdir(parents=True)
        truth = {}
        for number, image in enumerate(self.images[:count]):
            copy = f"{self.name}_{number + 1:02}{Path(image).suffix}"
            shutil.copyfile(self.folder / image, folder / copy)
            truth[copy] = self.shapes[number]
        return truth

    def label(self, folder: Path, truth: dict[str, Points], count: int) -> None:
        """Finish the first images of a copy."""
        self._labelled(folder, list(truth), list(truth.values())[:count]).close()

    def _labelled(self, folder: Path, images: list[str], shapes: Points) -> Project:
        instances = [
            Instance(
                image,
                points,
                np.where(np.isnan(points[:, 0]), State.MISSING, State.PLACED).astype(np.uint8),
                subject=subject,
            )
            for image, points, subject in zip(images, shapes, self.subjects, strict=False)
        ]
        project = Project(folder)
        project.import_labels(Labels(self.schema, instances))
        return project
