"""The dock's words: where the user is, what to do next, and how the work stands."""

from ..labels import State
from ..project import Stage
from ..workflow import edits
from ..workflow.session import Session
from .bench import Bench
from .widgets import key_of

_YOUNG = 10  # labels, up to which one more makes a clearly better model


def heading(session: Session) -> str:
    worklist, key = session.worklist, session.key
    if key is None:
        return session.project.folder.name
    row = worklist.row(key)
    place = "" if row is None else f"  ({row + 1:,} of {len(worklist.shown):,})"
    return worklist.title(key) + place


def hint(bench: Bench) -> str:
    editor, session = bench.editor, bench.session
    page, record, worklist = session.page, editor.record, session.worklist
    if not bench.canvas.in_front and page is not None:
        return "The mouse and keys belong to the selected layer. Select “Image” to go on labelling."
    if bench.prompt is not None:
        return f"{bench.prompt.texts[len(bench.prompt.answers)]} Esc cancels."
    if session.catalogue.listed and len(worklist.unreadable) == len(worklist.keys):
        return "This folder has no images that can be read. Open another."
    if page is None:
        return "Loading…"
    if not bench.canvas.overlay.visible:
        return f"The points are hidden. {key_of('Hide points')} shows them."
    if page.content.skipped:
        return f"Skipped. {key_of('Skip')} takes it back."
    if (landmark := editor.next_to_place) is not None:
        name = session.schema.landmarks[landmark]
        return f"Click landmark “{name}”, or press {key_of('Missing')} if it is not there."
    if editor.defining:
        if not session.schema.landmarks:
            return "Click your landmarks one by one, or start from a template."
        return f"Click landmark {len(session.schema) + 1}, or press Enter if that was the last."
    if record is None:
        if page.content.provisional and session.model is not None:
            return "Looking for the object…"
        return f"No points here. {key_of('Add instance')} adds an instance."
    if page.content.provisional and session.trainer.trouble:
        return f"{session.trainer.trouble} Meanwhile, drag this copy of the last shape."
    if page.content.provisional:
        wait = (
            "is starting, which takes a minute the first time"
            if session.trainer.starting
            else "is learning"
        )
        return f"The model {wait}. Wait for its proposal, or drag this copy of the last shape."
    if page.details is not None and page.details.replaced:
        return "This file has changed since it was labelled. Check the points, then press Enter."
    if all(r.accepted_at and not r.pending.any() for r in page.records):
        if worklist.next_open(page.key) is None:
            return "Every image in the list is finished. Export the labels below."
        return "Accepted. Enter goes to the next unfinished image."
    if record.accepted_at:
        return "A landmark was added since. Check the proposed point, then press Enter."
    advice = "Drag the worst point first: the others follow. Press Enter when all are right."
    if (model := session.model) and len(model.ids) <= _YOUNG and record.model_version:
        from ..workflow.training import model_version

        if record.model_version != model_version(model) and edits.is_untouched(record):
            advice += f" {key_of('Propose again')} tries the newer model."
    return advice


def selection(bench: Bench) -> str:
    editor, page = bench.editor, bench.session.page
    if page is None or (record := editor.record) is None:
        return ""
    parts = [f"Instance {editor.active + 1} of {len(page.records)}"] if page.records[1:] else []
    if (index := editor.selected) is not None:
        state = State(record.states[index])
        parts.append(f"{bench.session.schema.landmarks[index]}: {state.name.lower()}")
        if state is State.PROPOSED and record.confidence is not None:
            parts.append(f"confidence {record.confidence[index]:.2f}")
    return " · ".join(parts)


def status(session: Session) -> str:
    worklist, trainer = session.worklist, session.trainer
    work = [f"{worklist.counts[Stage.DONE]:,} of {len(worklist.keys):,} done"]
    for stage, words in ((Stage.REVIEW, "to review"), (Stage.SKIPPED, "skipped")):
        if worklist.counts[stage]:
            work.append(f"{worklist.counts[stage]:,} {words}")
    work.append("saving…" if session.saver.pending else "saved")
    model = [f"Learned from {len(session.model.ids):,}" if session.model else "No model yet"]
    if trainer.busy and worklist.accepted:
        model[0] = f"{model[0]}…" if session.model else "Learning…"
    if (drags := session.catalogue.recent_drags) is not None:
        model.append(f"{drags:.1f} drags per image")
    if session.settings["follow"] is False:
        model.append("no live refit")
    return f"{' · '.join(work)}\n{' · '.join(model)}"
