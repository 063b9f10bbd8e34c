"""Look ahead at the images that nobody has labelled yet."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from ...images import ImageError, Pixels
from ...labels import Progress
from ...project import ImageKey, Record, Stage
from ..proposing import propose

if TYPE_CHECKING:
    from ...engine import Model

UNTOUCHED = (Stage.EMPTY, Stage.PROPOSED)

Read = Callable[[ImageKey], Pixels]


def readable(
    read: Read, keys: Sequence[ImageKey], progress: Progress
) -> Iterator[tuple[ImageKey, Pixels]]:
    """An unreadable image is passed over here; the loop names it on getting there."""
    for done, key in enumerate(keys):
        progress(done, len(keys))
        with suppress(ImageError):
            yield key, read(key)


def proposals(
    read: Read, model: "Model", keys: Sequence[ImageKey], progress: Progress
) -> dict[ImageKey, Record]:
    """These are not stored, since a stored proposal would stand in the way of a better model's."""
    return {
        key: propose(model, key, pixels)[0].record for key, pixels in readable(read, keys, progress)
    }
