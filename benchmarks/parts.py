"""Drags and losses when the landmarks cover one small part of the object.

python benchmarks/parts.py [--orders 4] [--images 24]
"""

import argparse
from itertools import product
from multiprocessing import Pool

import numpy as np
from shared_data import dataset, radius, referee

from napari_facealign import engine

PARTS = {  # landmarks, from 0
    ("bioid", "pupils"): [0, 1],
    ("bioid", "mouth"): [2, 3, 17, 18],
    ("ceph", "chin"): [5, 6, 7, 8],
    ("ceph", "teeth and lips"): [10, 11, 12, 13],
    ("imm", "one eye"): range(13, 21),
    ("imm", "nose"): range(47, 58),
    ("lfpw", "eye corners"): [36, 45],
    ("lfpw", "mouth"): range(48, 68, 2),
    ("london", "one eye"): [0, 18, 19, 20, 21, 22],
    ("openfield", "head"): [0, 1, 2],
}


def part_of(data, kept):
    """The dataset with these landmarks alone, and the same tolerance in pixels."""
    meta, kept = data.meta, list(kept)
    shown = {i: data.truth(i) for i in range(len(data)) if np.isfinite(data.truth(i)[kept]).all()}
    shrinkage = np.median([radius(whole) / radius(whole[kept]) for whole in shown.values()])
    pairs = [pair for pair in meta["mirror"] if set(pair) & set(kept)]
    is_symmetric = all(set(pair) <= set(kept) for pair in pairs)
    changes = {
        "landmarks": [meta["landmarks"][k] for k in kept],
        "edges": [],
        "mirror": [[kept.index(k) for k in pair] for pair in pairs if is_symmetric],
        "tolerance": meta["tolerance"] * shrinkage,
        "items": [meta["items"][i] | {"xy": whole[kept].tolist()} for i, whole in shown.items()],
    }
    return referee.Dataset(data.folder, meta | changes)


def run(part, order, images):
    engine.set_threads(1)
    data = part_of(dataset(part[0], order), PARTS[part])
    result = referee.label_folder(data, referee.Product(data, "asm"), images)
    elsewhere = np.mean([row["proposal_error"] > 1 for row in result["images"]])
    seconds = np.mean(result["seconds"]["propose"])
    return result["drags"], 100 * result["lost"], 100 * elsewhere, 1000 * seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--orders", type=int, default=4)
    parser.add_argument("--images", type=int, default=24)
    args = parser.parse_args()
    with Pool() as pool:
        runs = pool.starmap(run, product(PARTS, range(args.orders), [args.images]), 1)
    rows = np.reshape(runs, (len(PARTS), args.orders, -1)).mean(1)
    print("part                   drags  lost%  elsewhere%  propose ms")
    for name, row in zip([*map(" ".join, PARTS), "mean"], [*rows, rows.mean(0)], strict=True):
        print("{:21} {:6.2f} {:6.1f} {:11.1f} {:11.0f}".format(name, *row))


if __name__ == "__main__":
    main()
