"""Times one peer for speed.py, in whichever Python has it, and prints the times as JSON."""

import json
import sys
import warnings

import numpy as np
from shared_data import dataset, labels
from timing import seconds

LABELS = 15  # the median number at the referee's updates
ROUNDS = 3
PATIENCE = 1.5  # seconds; a slower peer is timed only once
WARM_UP = "openfield"  # the quickest dataset, which pays for the peer's lazy imports


def turnaround(tool, data):
    """Learn the newest label and propose the next image, for a tool that has `LABELS` less one."""
    times = []
    for newest in range(LABELS - 1, LABELS - 1 + ROUNDS):
        images, shapes = labels(data, [newest])
        following = data.image(newest + 1)
        placed = np.isfinite(shapes[..., 0])
        learning = seconds(tool.learn, images, shapes, placed)
        times.append(learning + seconds(tool.propose, following, newest + 1))
        if times[-1] > PATIENCE:
            break
    return float(np.median(times))


def time_peer(peer, name):
    from peers import PEERS

    data = dataset(name)
    tool = PEERS[peer](data)
    # The earlier labels are only cropped, since a peer trains afresh each time anyway.
    for image, shape in zip(*labels(data, range(LABELS - 1)), strict=True):
        pixels, box, origin, scale = tool.crop(image, shape)
        tool.crops.append((pixels, box, (shape - origin + 0.5) * scale - 0.5))
    result = {"turnaround": turnaround(tool, data)}
    crops = [tool.crop(data.image(i), data.truth(i), seed=i)[:2] for i in range(30, 36)]
    return result | {"from_start": float(np.median([seconds(tool.predict, *c) for c in crops]))}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    peer, name = sys.argv[1:]
    time_peer(peer, WARM_UP)
    print(json.dumps(time_peer(peer, name)))
