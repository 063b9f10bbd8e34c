"""Which of a project's images, and which of its landmarks, a label file means."""

import posixpath
import unicodedata
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from enum import StrEnum

from ..images import is_image
from ..labels import FaceAlignError, Labels, Schema


class LandmarkRule(StrEnum):
    """What to do with a file whose landmarks are not the project's."""

    POSITION = "position"  # its first is the project's first, and so on
    ADD = "add"  # its other names become new landmarks


class LandmarkError(FaceAlignError):
    """The file names landmarks that the project lacks, and a `LandmarkRule` must be chosen."""

    def __init__(self, names: list[str]) -> None:
        self.cause = f"The project has no landmark named {', '.join(map(repr, names[:5]))}."
        super().__init__(
            f"{self.cause} Nothing was imported. Give --landmarks position to match by order, "
            "or --landmarks add."
        )


@dataclass
class ImageMatches:
    found: dict[str, str] = field(default_factory=dict)  # the file's path: the project's
    unmatched: list[str] = field(default_factory=list)
    ambiguous: dict[str, list[str]] = field(default_factory=dict)  # with the images it could mean


def match_images(written: Collection[str], images: Collection[str]) -> ImageMatches:
    """Match by relative path, then by name, preferring the longest shared end of the path."""
    if set(images).issuperset(written):
        return ImageMatches({name: name for name in written})
    exact: dict[str, list[str]] = defaultdict(list)
    tails: dict[str, list[str]] = defaultdict(list)
    whole: dict[str, list[str]] = defaultdict(list)
    for image in images:
        for form in (image, image.rpartition(".")[0]):  # many files leave the suffix out
            exact[form].append(image)
            ends = _ends(form)
            whole[ends[0]].append(image)
            for end in ends:
                tails[end].append(image)
    matches = ImageMatches()
    claims: dict[str, list[tuple[float, str]]] = defaultdict(list)
    for name in written:
        if name in exact:
            strength, candidates = float("inf"), exact[name]
        elif (shared := next((end for end in _ends(name) if end in tails), None)) is not None:
            strength, candidates = shared.count("/"), tails[shared]
            if strength or "/" not in name:
                candidates = whole.get(shared, candidates)
        else:
            matches.unmatched.append(name)
            continue
        if len(candidates) > 1:
            matches.ambiguous[name] = candidates
        else:
            claims[candidates[0]].append((strength, name))
    for image, rivals in claims.items():
        _settle(image, rivals, matches)
    return matches


def _settle(image: str, rivals: list[tuple[float, str]], matches: ImageMatches) -> None:
    """video1/img0.png and video2/img0.png are two pictures, even if only one img0.png is here."""
    best = max(rivals)[0]
    winners = [name for strength, name in rivals if strength == best]
    if len(winners) > 1 and len({_plain(name) for name in winners}) > 1:
        matches.ambiguous |= {name: [image] for _, name in rivals}
        return
    for _, name in rivals:
        if name == winners[0] or _plain(name) == _plain(winners[0]):
            matches.found[name] = image
        else:
            matches.unmatched.append(name)


def _fold(text: str) -> str:
    """Windows ignores case, and macOS stores accents apart from their letters."""
    return unicodedata.normalize("NFC", text).casefold()


def _plain(name: str) -> str:
    return _fold(posixpath.splitext(name)[0] if is_image(name) else name)


def _ends(path: str) -> list[str]:
    parts = _fold(path).split("/")[-32:]
    return ["/".join(parts[start:]) for start in range(len(parts))]


def match_landmarks(labels: Labels, project: Schema, rule: LandmarkRule | None) -> Schema:
    """The file's schema under the project's names."""
    theirs = labels.schema
    if not len(project) or not len(theirs):
        return theirs
    known = {_fold(name): name for name in project.landmarks} | {n: n for n in project.landmarks}
    names = [known.get(name) or known.get(_fold(name), name) for name in theirs.landmarks]
    strangers = [name for name in names if name not in known]
    # Numbers may count from 0 or from 1, so unless they are all known they are only positions.
    counted = bool(strangers) and all(name.isdecimal() for name in theirs.landmarks)
    if rule is LandmarkRule.POSITION or (rule is None and (counted or not labels.named)):
        if len(theirs) != len(project):
            raise FaceAlignError(
                f"The file has {len(theirs)} landmarks without matching names, and the project "
                f"has {len(project)}. Nothing says which is which, so nothing was imported."
            )
        names = project.landmarks
    elif strangers and rule is None:
        raise LandmarkError(strangers)
    return Schema(names, theirs.edges, theirs.mirror)
