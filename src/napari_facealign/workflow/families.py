"""The two families in the loop: the other one's proposal, and how each is doing."""

from typing import TYPE_CHECKING

import numpy as np

from ..images import Pixels
from ..labels import FaceAlignError
from ..project import Record
from . import proposing
from .editor import Editor
from .proposing import Proposal

if TYPE_CHECKING:
    from ..engine import Model


def flip_family(editor: Editor) -> str:
    """Let the family that is not on show propose the points that are not pinned. Returns it."""
    page, model, record = editor.session.page, editor.session.model, editor.record
    if model is None or "bam" not in model.families:
        raise FaceAlignError("There is no other proposal: BAM is off, or has learned nothing yet.")
    if page is None or page.picture is None or record is None or not record.pending.any():
        raise FaceAlignError("There are no proposed points here.")
    usual = "bam" if model.method != "auto" or model.standing.bam_share == 1 else "asm"
    shown = getattr(page.guides.get(editor.active), "family", usual)
    family, pixels = "bam" if shown == "asm" else "asm", page.picture.pixels
    editor.adopt(lambda: _proposed_by(family, model, record, pixels))
    return family


def _proposed_by(family: str, model: "Model", record: Record, pixels: Pixels) -> Proposal:
    """It searches afresh around the same object, since the present points would sway it."""
    centre = np.nanmean(record.points, 0) if record.states.any() else None
    fit = model.align(pixels, near=centre, family=family)
    return proposing.propose_pending(model, record, pixels, fit)


def describe_standing(model: "Model | None") -> str:
    if model is None:
        return "There is no model yet."
    if model.method == "asm":
        return "Only the ASM is trained."
    asm, bam, share = model.standing
    if not asm:
        return "Both are scored on each image that you accept from now on."
    closer = int(np.less(bam, asm).sum())
    lines = [
        f"Distance from your last {len(asm)} label(s), as a share of the object's radius:",
        f"ASM {np.median(asm):.1%}, closer on {len(asm) - closer}",
        f"BAM {np.median(bam):.1%}, closer on {closer}",
    ]
    if model.method == "auto":
        blend = f"The proposal is {1 - share:.0%} ASM and {share:.0%} BAM."
        lines.append({0.0: "The ASM proposes.", 1.0: "BAM proposes."}.get(share, blend))
    return "\n".join(lines)
