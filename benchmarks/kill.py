"""Kill a process at random moments of its work, and check that nothing is lost.

python benchmarks/kill.py [KILLS] [SEED]

The victim edits, imports, undoes imports and changes landmarks without pause, with the real
trainer behind it, and reports each step once it is done. After each kill its project must equal
a twin that made the same steps undisturbed, up to the last one reported or the one after it.
"""

import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
import psutil

import napari_facealign as fa
from napari_facealign.project import Record
from napari_facealign.workflow.sample import sample_folder
from napari_facealign.workflow.trainer import Trainer

IMAGES = 6
FRESH_START_EVERY = 50  # kills
TRAINING_EVERY = 10  # kills; the others come sooner, while the trainer is still starting


def step(project, number):
    """One call that writes, decided only by `number` and what the project holds."""
    rng = np.random.default_rng(number)
    keys, count = project.images(), len(project.schema)
    key = keys[rng.integers(len(keys))]
    points = rng.uniform(40, 120, (count, 2))
    placed = np.full(count, fa.State.PLACED, np.uint8)
    choice = rng.random()
    if count < 4 or (choice < 0.05 and count < 8):
        project.add_landmark(f"added at {number}")
    elif choice < 0.1:
        project.select_landmarks(rng.permutation(count)[1:])
    elif choice < 0.2:
        # Proposals, and enough of them that SQLite writes to the file before it commits.
        instances = [fa.Instance(key.image, points + n, placed, n + 1) for n in range(100)]
        curve = rng.uniform(0, 100, (1000, 2))
        for instance in instances:
            instance.curves = (curve,)
        labels = fa.Labels(project.schema, instances)
        if project.import_titles():
            project.undo_import()
        else:
            project.import_labels(labels, title=str(number), as_proposals=True)
    elif choice < 0.3:
        project.propose(Record.proposal(other, points) for other in keys)
    elif choice < 0.35:
        project.save(key, [])
    else:
        project.load(key)
        project.save(key, [Record(key.image, points, placed).accepted()])


def contents(project):
    records = [(r.id, r.key, r.points.tobytes(), r.states.tobytes()) for r in project.records()]
    return project.schema, project.import_titles(), records


def victim(folder, first):
    project = fa.Project(folder)
    trainer = Trainer(project)
    print("trainer", trainer.pid, flush=True)
    for number in range(first, sys.maxsize):
        step(project, number)
        print("done", number, flush=True)
        trainer.request()
        trainer.poll()
        if trainer.starting:
            time.sleep(0.002)
        else:
            print("training", number, flush=True)


def kill_once(folder, first, delay, during_training):
    """Returns the number of steps reported as done."""
    command = [sys.executable, __file__, "victim", folder, str(first)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        trainer = psutil.Process(int(process.stdout.readline().split()[1]))
        lines = []
        while during_training and not (lines and lines[-1].startswith("training")):
            lines.append(process.stdout.readline())
            assert lines[-1], "the victim stopped by itself"
        time.sleep(delay)
        assert process.poll() is None, "the victim stopped by itself"
        process.kill()
        lines += process.stdout.readlines()
    deadline = time.monotonic() + 30
    while is_running(trainer):
        assert time.monotonic() < deadline, "a trainer was left running"
        time.sleep(0.01)
    return sum(line.startswith("done") for line in lines)


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def new_folder(parent):
    folder = Path(tempfile.mkdtemp(dir=parent))
    for image in [p for p in sorted(sample_folder().iterdir()) if p.suffix != ".csv"][:IMAGES]:
        shutil.copy(image, folder)
    return folder


def series(parent, kills, rng, tally):
    folder, number = new_folder(parent), rng.randrange(10**6)
    with fa.Project(new_folder(parent)) as twin:
        for kill in range(1, kills + 1):
            training = kill % TRAINING_EVERY == 0
            done = kill_once(folder, number, rng.uniform(0, 2 if training else 0.3), training)
            tally["kills"] += 1
            tally["kills with the trainer at work"] += training
            tally["kills inside a commit"] += any(folder.glob("*-journal"))
            tally["steps reported as done"] += done
            for _ in range(done):
                step(twin, number)
                number += 1
            with fa.Project(folder) as project:
                if contents(project) != contents(twin):  # saved, but killed before it could say so
                    step(twin, number)
                    number += 1
                assert contents(project) == contents(twin), f"work was lost near step {number}"
                if training and project.model_path.exists():
                    fa.load_model(project.model_path)


def main(kills=500, seed=0):
    rng, tally = random.Random(seed), Counter()
    for start in range(0, kills, FRESH_START_EVERY):
        with tempfile.TemporaryDirectory() as parent:
            series(parent, min(FRESH_START_EVERY, kills - start), rng, tally)
    print(*(f"{count} {what}" for what, count in tally.items()), "nothing lost", sep="\n")


if __name__ == "__main__":
    if sys.argv[1:2] == ["victim"]:
        victim(sys.argv[2], int(sys.argv[3]))
    else:
        main(*map(int, sys.argv[1:]))
