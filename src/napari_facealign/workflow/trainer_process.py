"""The program that trains behind the window.

Each line on its input is the number of a request to catch up with the labels. Each line on its
output is a JSON event. It ends the moment that its input closes, so it cannot outlive its parent.
"""

import json
import os
import sys
import threading
from queue import SimpleQueue
from typing import TextIO


def lower_priority() -> None:
    """So that the window and its refits come first."""
    if sys.platform != "win32":  # there the parent sets the priority
        os.nice(10)


def main(path: str) -> None:
    lower_priority()
    # The pipes move to private descriptors: a stray print must not reach the parent, and on
    # Windows a pending read of standard input blocks the loading of libraries.
    incoming, outgoing = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.dup2(nothing, 1)
    requests: SimpleQueue[int] = SimpleQueue()
    threading.Thread(target=_listen, args=(incoming, requests), daemon=True).start()
    _serve(path, requests, outgoing)


def _listen(incoming: TextIO, requests: SimpleQueue[int]) -> None:
    for line in incoming:
        requests.put(int(line))
    os._exit(0)


def _serve(path: str, requests: SimpleQueue[int], outgoing: TextIO) -> None:
    from .. import engine
    from ..labels import FaceAlignError
    from ..project import Project
    from .catching_up import CatchUp
    from .training import Learner

    def tell(**event: object) -> None:
        print(json.dumps(event), file=outgoing, flush=True)

    engine.set_threads(engine.CORES - 1)  # leave a core for the window
    engine.compile_kernels("asm")
    learner = Learner(Project(path, create=False))
    learner.resume()
    tell(model=learner.model is not None)
    catch_up, told = CatchUp(learner, tell), set[str]()
    while True:
        request = requests.get()
        while not requests.empty():
            request = requests.get()
        with catch_up.held():
            try:
                while learner.step():
                    tell(model=learner.model is not None)
            except FaceAlignError as error:
                tell(problem=f"The model could not learn. {error}")
            if causes := [cause for cause in learner.unreadable.values() if cause not in told]:
                tell(problem=f"The model left out {len(causes)} labelled image(s). {causes[0]}")
                told.update(causes)
            tell(answered=request)


if __name__ == "__main__":
    main(sys.argv[1])
