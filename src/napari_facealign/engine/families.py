"""The one place that knows whether BAM is there: the engine works without its folder."""

from typing import TYPE_CHECKING

from ..labels import Schema
from .archive import Archive
from .knowledge import Knowledge
from .memory import Memory

if TYPE_CHECKING:
    from .bam.partner import Partner

try:
    from .bam import partner as _bam
except ImportError as error:
    if error.name != f"{__package__}.bam":
        raise
    METHODS: tuple[str, ...] = ("auto", "asm")
else:
    METHODS = ("auto", "asm", "bam", "sc-bam")


def new_partner(method: str) -> "Partner | None":
    return _bam.Partner() if "bam" in METHODS and method != "asm" else None


def saved_partner(
    archive: Archive, schema: Schema, method: str, memory: Memory, knowledge: Knowledge
) -> "Partner | None":
    ids = {label.id for label in memory.labels}
    partner = new_partner(method)
    return partner and partner.get(archive, schema, ids, knowledge)
