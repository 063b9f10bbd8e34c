"""BAM behind the window."""

import threading
from queue import SimpleQueue
from types import SimpleNamespace

from napari_facealign import engine
from napari_facealign.workflow.catching_up import CatchUp
from napari_facealign.workflow.families import describe_standing


def test_the_asm_moves_on_while_bam_learns_and_is_never_set_back(lessons, tmp_path, monkeypatch):
    first = engine.train(*lessons([0]))
    second = first.update(*lessons([1]))
    started, overtaken, caught_up = threading.Event(), threading.Event(), engine.Model.caught_up

    def slowly(model):
        started.set()
        assert overtaken.wait(60)
        return caught_up(model)

    monkeypatch.setattr(engine.Model, "caught_up", slowly)
    learner = SimpleNamespace(model=None, project=SimpleNamespace(model_path=tmp_path / "model"))
    told = SimpleQueue()
    catch_up = CatchUp(learner, lambda **event: told.put(event))
    with catch_up.held():
        learner.model = first
    assert started.wait(60)
    with catch_up.held():
        learner.model = second
    overtaken.set()
    assert told.get(timeout=300) == {"model": True}
    saved = engine.load_model(tmp_path / "model")
    assert saved.ids == learner.model.ids == (0, 1) and saved.families == ("asm", "bam")


def test_the_standing_is_put_into_words():
    model = SimpleNamespace(method="auto", standing=((0.02, 0.04, 0.06), (0.03, 0.05, 0.05), 0.25))
    assert describe_standing(model).splitlines()[1:] == [
        "ASM 4.0%, closer on 2",
        "BAM 5.0%, closer on 1",
        "The proposal is 75% ASM and 25% BAM.",
    ]


def test_the_command_line_trains_with_it(labelled, faces, facealign, tmp_path):
    folder = labelled([faces.truth(1), faces.truth(2)])
    code, out, _ = facealign("train", folder, "--method", "sc-bam", "--output", tmp_path / "model")
    assert code == 0 and "sc-bam" in out
    assert engine.load_model(tmp_path / "model").families == ("asm", "bam")
    assert facealign("predict", folder, "--jobs", 1)[0] == 0
