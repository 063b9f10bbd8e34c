"""The public model: training, updating, aligning and saving."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from numbers import Integral
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ..labels import FaceAlignError, Points, Schema
from . import inputs, storage
from .asm.settings import Settings
from .families import METHODS, new_partner, saved_partner
from .fit import Fit, Guide, Proposer
from .knowledge import Knowledge
from .lesson import Lesson
from .memory import Id, Label, Memory
from .pixels.pyramid import Pyramid
from .runtime import Array, serial_blas
from .shape import ShapeModel, to_xy
from .standing import Standing

if TYPE_CHECKING:
    from .bam.partner import Partner


@dataclass(frozen=True, eq=False)
class Model:
    """Proposes landmarks. A model never changes: `update` and `forget` return new ones.

    With the method "auto", learning returns as soon as the ASM is ready, and leaves BAM `behind`
    until `caught_up` is called.
    """

    schema: Schema
    method: str
    seed: int
    memory: Memory = field(repr=False)
    knowledge: Knowledge = field(repr=False)
    partner: "Partner | None" = field(repr=False)

    @property
    def ids(self) -> tuple[Id, ...]:
        """Of the labels learned, oldest first."""
        return self.memory.ids

    @property
    def shape_model(self) -> ShapeModel:
        return self.knowledge.shape_model

    @property
    def mean_shape(self) -> Points:
        """(K, 2), centred on 0 and with RMS radius 1."""
        return to_xy(self.shape_model.mean)

    @property
    def families(self) -> tuple[str, ...]:
        """Those that can propose: "asm", and "bam" once it has learned."""
        return ("asm", "bam") if self.partner and self.partner.learned else ("asm",)

    @property
    def standing(self) -> Standing:
        return self.partner.standing if self.partner else Standing()

    @property
    def behind(self) -> bool:
        """Whether BAM has labels left to learn."""
        return bool(self.partner and self.partner.unlearned(self.memory.labels))

    def caught_up(self) -> Model:
        """A model whose BAM has learned every label, once both families were tried on them."""
        if not (self.partner and self.behind):
            return self
        seed = self.seed, len(self.ids)
        with serial_blas():
            partner = self.partner.caught_up(
                self.schema, self.memory.labels, self.knowledge, self.method, seed
            )
        return replace(self, partner=partner)

    def align(
        self,
        image: ArrayLike,
        start: ArrayLike | None = None,
        near: ArrayLike | None = None,
        *,
        family: str | None = None,
    ) -> Fit:
        """Find the landmarks: anywhere, from (K, 2) `start` points, or `near` one (x, y).

        A `family` proposes by itself, whatever the method.
        """
        if start is not None and near is not None:
            raise FaceAlignError("Give either start or near, not both.")
        with serial_blas():
            proposer = self._proposer(Pyramid.of(image), family)
            search = proposer.search
            if start is not None:
                found = search.from_shape(inputs.as_start(start, "start", len(self.schema)))
            elif near is not None:
                found = search.near(inputs.as_point(near, "near"))
            else:
                found = search.everywhere()
            return Fit.of(proposer, found)

    def resume(self, image: ArrayLike, points: ArrayLike) -> Fit:
        """A fit that shows these (K, 2) points, ready for pins. Missing points are proposed."""
        return self.align(image, start=points).showing(points)

    def update(
        self,
        images: Iterable[ArrayLike],
        shapes: ArrayLike,
        placed: ArrayLike | None = None,
        ids: Iterable[Any] | None = None,
    ) -> Model:
        """Learn from these labels too, given as for `train`. A repeated id replaces its label."""
        if isinstance(shapes, Sequence) and not shapes:
            return self
        points = inputs.as_points(shapes, "shapes", (None, len(self.schema)))
        new = _labels(points, placed, ids, self.ids)
        return self._revised(new, images, {label.id for label in new}) if new else self

    def forget(self, ids: Iterable[Any]) -> Model:
        """A model on which these labels have no influence. Unknown ids are passed over."""
        gone = set(inputs.as_ids(ids)).intersection(self.ids)
        if gone and self.knowledge.cascade.inherited:
            raise FaceAlignError(
                "A model loaded from a file cannot forget, because the file holds no images "
                "to grow its trees from again. Train a new model on the labels that remain."
            )
        return self._revised([], [], gone) if gone else self

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model as arrays and JSON, without its training crops."""
        parts = self.schema, self.method, self.seed, self.memory, self.knowledge, self.partner
        storage.save(path, storage.Saved(*parts))

    def _proposer(self, pyramid: Pyramid, family: str | None) -> Proposer:
        if family not in (None, *self.families):
            raise FaceAlignError(
                f"This model has no family {family!r}, only {' and '.join(self.families)}. "
                'With the method "auto", BAM learns in caught_up().'
            )
        knowledge, partner = self.knowledge, self.partner
        asm = Proposer(
            "asm", knowledge.search(pyramid), partial(Guide.by_asm, knowledge.calibration)
        )
        if family == "asm" or not (partner and partner.learned):
            return asm
        if family == "bam" or self.method != "auto":
            return partner.alone(knowledge, pyramid)
        return partner.together(knowledge, pyramid, asm)

    def _ready(self) -> Model:
        """Where BAM is the one to propose, it cannot be left behind."""
        return self if self.method == "auto" else self.caught_up()

    def _revised(self, new: list[Label], images: Iterable[ArrayLike], gone: set[Id]) -> Model:
        memory, old = self.memory.without(gone), self.knowledge
        # Trees that saw a withdrawn label are all grown again, where there are crops to do it.
        afresh = len(memory.ids) < len(self.ids) and not old.cascade.inherited
        previous = None if afresh else old
        partner = self.partner and self.partner.without(gone, afresh=afresh)
        with serial_blas():
            lesson = _lesson(self.schema, memory, new, images, previous)
            memory = Memory((*memory.ids, *(label.id for label in new)), lesson.labels)
            if previous and not lesson.new_views and len(gone) == len(memory.ids) - len(self.ids):
                return replace(self, memory=memory)  # nothing in the new labels can be trusted
            trials = old.calibration.trials_without(gone)
            seed = self.seed, len(memory.ids)
            knowledge = Knowledge.learn(lesson, old.cascade.settings, seed, previous, trials)
        return replace(self, memory=memory, knowledge=knowledge, partner=partner)._ready()


def train(
    images: Iterable[ArrayLike],
    shapes: ArrayLike,
    schema: Schema | None = None,
    method: str = "auto",
    seed: int = 0,
    placed: ArrayLike | None = None,
    ids: Iterable[Any] | None = None,
    *,
    settings: Settings | None = None,
) -> Model:
    """Learn from N images of any size and type, which are read one at a time.

    `shapes` is (N, K, 2): x, y in pixels, NaN where missing. `placed` is (N, K): the points that
    a person put there, by default all. `ids` name the labels for `update` and `forget`.
    """
    if method not in METHODS:
        raise FaceAlignError(f"There is no method {method!r}. Choose from {', '.join(METHODS)}.")
    if not isinstance(seed, Integral) or seed < 0:
        raise FaceAlignError(f"The seed must be a whole number from 0 up, not {seed!r}.")
    points = inputs.as_points(shapes, "shapes", (None, None if schema is None else len(schema)))
    schema = Schema.numbered(points.shape[1]) if schema is None else schema
    new = _labels(points, placed, ids, ())
    with serial_blas():
        lesson = _lesson(schema, Memory(), new, images, None)
        knowledge = Knowledge.learn(lesson, settings or Settings(), (seed, len(new)), None, ())
    memory = Memory(tuple(label.id for label in new), lesson.labels)
    return Model(schema, method, int(seed), memory, knowledge, new_partner(method))._ready()


def load_model(path: str | PathLike[str]) -> Model:
    """Read what `Model.save` wrote. Nothing in the file is run."""
    return Model(*storage.load(path, saved_partner))


def _labels(
    points: Array, placed: Any, ids: Iterable[Any] | None, known: Iterable[Id]
) -> list[Label]:
    names, flags = inputs.new_ids(ids, len(points), known), inputs.as_placed(placed, points)
    # Copies, so that a label that is kept does not hold on to the whole array.
    return [
        Label(id, np.copy(shape), np.copy(row))
        for id, shape, row in zip(names, points, flags, strict=True)
    ]


def _lesson(
    schema: Schema,
    memory: Memory,
    new: list[Label],
    images: Iterable[Any],
    previous: Knowledge | None,
) -> Lesson:
    facing = previous.shape_model.mean if previous else None
    lesson = Lesson.prepare(schema, memory.labels, new, inputs.exactly(len(new), images), facing)
    if not (previous or lesson.crops):
        raise FaceAlignError("The model has no image left to learn from. Train a new one.")
    return lesson
