"""Drags, losses, drift and confidence under the referee's simulated annotator.

python benchmarks/drags.py [DATASET...] [--orders 5] [--drift] [--plot docs/images/drags.png]
"""

import argparse
import json
from multiprocessing import Pool

import numpy as np
from shared_data import NAMES, dataset, geometric_mean, referee

from napari_facealign import engine


class Watched(referee.Product):
    """The product, with each proposal's confidence and true errors noted."""

    def __init__(self, data):
        super().__init__(data, "auto")
        self.data, self.confidence, self.wrong, self.recoveries = data, [], [], []

    def propose(self, image, index):
        fit, truth = super().propose(image, index), self.data.truth(index)
        errors = referee.errors(fit.points, truth)
        visible = np.isfinite(errors)
        self.confidence += list(fit.confidence[visible])
        self.wrong += list(errors[visible] > self.data.meta["tolerance"])
        moved, drags = fit, 0
        while np.nanmean(errors) > referee.LOST:
            worst, drags = int(np.nanargmax(errors)), drags + 1
            moved = moved.pin(worst, truth[worst])
            errors = referee.errors(moved.points, truth)
        self.recoveries += [drags] * bool(drags)
        return fit


def run(name, order, images=60):
    engine.set_threads(1)
    tool = Watched(data := dataset(name, order))
    result = referee.label_folder(data, tool, images)
    least_confident = np.argsort(tool.confidence)[: len(tool.wrong) // 5]
    return result | {
        "caught": np.take(tool.wrong, least_confident).sum() / max(1, sum(tool.wrong)),
        "accepted_share": result["accepted_error"] / data.meta["tolerance"],
        "recoveries": tool.recoveries,
    }


def report(results):
    peers = json.loads((referee.DATASETS / "peers.json").read_text())
    print(
        "dataset     peer   drags  fewer | all orders: drags  no refit  lost%"
        "  accepted/tol  variance  caught"
    )
    ratios, caught = [], []
    for name, runs in results.items():
        peer = min(figures["drags"] for figures in peers[name].values())
        ratios.append(referee.fewer_drags(peer, runs[0]["drags"]))
        keys = "drags", "without_refit", "lost", "accepted_share", "variance_kept", "caught"
        drags, manual, lost, accepted, variance, share = (
            np.mean([r[k] for r in runs]) for k in keys
        )
        caught.append(share)
        print(
            f"{name:10} {peer:5.2f} {runs[0]['drags']:7.2f} {ratios[-1]:5.2f}x {drags:19.2f} "
            f"{manual:9.2f} {100 * lost:6.1f} {accepted:13.2f} {variance:9.2f} {share:7.2f}"
        )
    recoveries = np.array([n for runs in results.values() for r in runs for n in r["recoveries"]])
    print(f"fewer drags: {geometric_mean(ratios):.2f}x; caught: {np.mean(caught):.2f}")
    print(
        f"lost objects recovered within two drags: {(recoveries <= 2).sum()} of {len(recoveries)}"
    )


def report_drift(name, result):
    _, middle, last = np.array_split(result["images"], 3)
    for key in ("drags", "accepted_error"):
        before, after = (np.mean([row[key] for row in third]) for third in (middle, last))
        print(
            f"{name} {key}: middle third {before:.4f}, last {after:.4f}, {after / before - 1:+.1%}"
        )


def plot(results, path):
    import matplotlib.pyplot as plt

    figure, axes = plt.subplots(figsize=(7.2, 3.6), layout="constrained")
    for name, runs in results.items():
        shares = np.mean([[row["drags"] / row["by_hand"] for row in r["images"]] for r in runs], 0)
        bins = np.split(np.arange(len(shares)), [1, 2, 4, 7, 12, 20, 30, 44])
        labels = [0, *(part.mean() + 1 for part in bins)]
        axes.plot(labels, [100, *(100 * shares[part].mean() for part in bins)], ".-", label=name)
    axes.set(xlabel="images labelled", ylabel="points dragged on the next image (%)", ylim=(0, 100))
    axes.legend(ncols=4, frameon=False)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("datasets", nargs="*", default=NAMES)
    parser.add_argument("--orders", type=int, default=5)
    parser.add_argument("--drift", action="store_true", help="label all of imm and bioid instead")
    parser.add_argument("--plot")
    args = parser.parse_args()
    with Pool() as pool:
        if args.drift:
            jobs = [("imm", 0, 240), ("bioid", 0, 300)]
            for (name, *_), result in zip(jobs, pool.starmap(run, jobs), strict=True):
                report_drift(name, result)
            return
        jobs = [(name, order) for name in args.datasets for order in range(args.orders)]
        runs = iter(pool.starmap(run, jobs, 1))
    results = {name: [next(runs) for _ in range(args.orders)] for name in args.datasets}
    report(results)
    if args.plot:
        plot(results, args.plot)


if __name__ == "__main__":
    main()
