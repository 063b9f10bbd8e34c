"""Drags per image under the shared referee, with BAM catching up after each lesson as it does
behind the window.

    python benchmarks/bam_drags.py METHOD [DATASET...]
"""

import sys

import numpy as np
from scipy.stats import rankdata
from shared_data import NAMES, dataset, referee
from timing import with_processor_seconds

from napari_facealign import engine


class BothFamilies(referee.Product):
    def __init__(self, dataset, method):
        super().__init__(dataset, method)
        self.dataset = dataset
        self.seconds = {"catch up": [], "align": []}
        self.confidences, self.wrong = [], []

    def timed(self, name, call, *args, **options):
        result, seconds = with_processor_seconds(call, *args, **options)
        self.seconds[name].append(seconds)
        return result

    def learn(self, images, shapes, placed):
        super().learn(images, shapes, placed)
        self.model = self.timed("catch up", self.model.caught_up)

    def propose(self, image, index):
        fit = self.timed("align", self.model.align, image)
        error = referee.errors(fit.points, self.dataset.truth(index))
        self.confidences += list(fit.confidence[np.isfinite(error)])
        self.wrong += list(error[np.isfinite(error)] > self.dataset.meta["tolerance"])
        return fit

    def ranking(self):
        """The chance that a point that is wrong has less confidence than one that is right."""
        wrong = np.array(self.wrong)
        ranks = rankdata(self.confidences)[~wrong]
        return (ranks.mean() - (len(ranks) + 1) / 2) / wrong.sum()


def main(method, *names):
    engine.set_threads(1)
    engine.compile_kernels(method)
    print("dataset     drags  lost%  ranking  BAM share  align ms  catch-up ms  (processor time)")
    for name in names or NAMES:
        tool = BothFamilies(dataset(name), method)
        result = referee.label_folder(tool.dataset, tool)
        align, catch_up = (1000 * np.median(tool.seconds[key]) for key in ("align", "catch up"))
        print(
            f"{name:10} {result['drags']:6.2f} {100 * result['lost']:6.1f} {tool.ranking():8.3f}"
            f" {tool.model.standing.bam_share:10.2f} {align:9.1f} {catch_up:12.0f}"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
