"""What BAM costs: training on 400 images, one update, and `auto` beside `asm`.

    python benchmarks/bam_speed.py [DATASET...]

Times are of the processor on one thread, and for the update also of the clock on all cores.
A set with fewer images repeats them.
"""

import sys

import numpy as np
from shared_data import dataset, labels, train
from timing import seconds
from timing import with_processor_seconds as timed

from napari_facealign import engine

LABELS = 400


def turnaround(data):
    """Seconds for `update` and `align` with each method, taking turns, once BAM has a record."""
    asm = train(data, range(8), method="asm").update(*labels(data, range(8, 16)))
    auto = train(data, range(8)).caught_up().update(*labels(data, range(8, 16))).caught_up()
    spent = np.zeros((2, 2))
    for index in range(16, 26):
        label, images = labels(data, [index]), labels(data, [index + 10, index + 20])[0]
        for row, model in zip(spent, (asm, auto), strict=True):
            newer, learning = timed(model.update, *label)
            row += learning, np.mean([timed(newer.align, image)[1] for image in images])
    return spent / 10


def main(names):
    engine.set_threads(1)
    engine.compile_kernels()
    for name in names or ("imm", "bioid"):
        data = dataset(name)
        model, training = timed(
            train, data, np.resize(range(5, len(data)), LABELS), method="sc-bam"
        )
        updating = np.median([timed(model.update, *labels(data, [i]))[1] for i in range(3)])
        engine.set_threads(engine.CORES)
        waiting = np.median([seconds(model.update, *labels(data, [i])) for i in range(3)])
        engine.set_threads(1)
        asm, auto = 1000 * turnaround(data)
        print(
            f"{name}: sc-bam trains in {training:.1f} s and updates in {updating:.2f} s"
            f" ({waiting:.2f} s on all cores)."
            f" update: asm {asm[0]:.0f} ms, auto {auto[0]:.0f} ms."
            f" align: asm {asm[1]:.1f} ms, auto {auto[1]:.1f} ms."
        )


if __name__ == "__main__":
    main(sys.argv[1:])
