"""The shared datasets, as the reviewing benchmarks need them."""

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
        self.tolerance = facts["tolerance"]
        self.images = [item["image"] for item in facts["items"]]
        self.subjects = [item["subject"] for item in facts["items"]]
        self.shapes = np.array([data.truth(index) for index in range(len(data))])

    def project(self, folder: Path, shapes: Points) -> Project:
        """A project in `folder` whose first images have these shapes as finished labels."""
        shutil.copytree(self.folder, folder, copy_function=shutil.copyfile)
        folder.chmod(0o755)
        instances = [
            Instance(
                image,
                points,
                np.where(np.isnan(points[:, 0]), State.MISSING, State.PLACED).astype(np.uint8),
                subject=subject,
            )
            for image, points, subject in zip(self.images, shapes, self.subjects, strict=False)
        ]
        project = Project(folder)
        project.import_labels(Labels(self.schema, instances))
        return project
