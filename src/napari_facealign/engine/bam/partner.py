"""BAM as the ASM's partner in one model: catching up with the labels, and proposing."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from scipy.special import logit

from ...labels import Schema
from ..aligner import Estimate
from ..archive import Archive
from ..confidence import LEAST_CONFIDENCE, Calibration, Trial
from ..fit import Guide, Proposer
from ..knowledge import Knowledge
from ..lesson import Lesson
from ..memory import Id, Label
from ..pixels.pyramid import Pyramid
from ..runtime import parallel_map
from ..search import Search
from ..standing import Standing
from . import storage
from .cascade import Bam
from .opinion import SecondLook, verdict
from .record import ASM, BAM, MOST_CONTESTS, Contest, Record
from .settings import Settings
from .space import Space
from .summit import Summit


@dataclass(frozen=True)
class Learned:
    bam: Bam
    calibration: Calibration
    ids: frozenset[Id]  # of the remembered labels
    rival: Knowledge | None  # the ASM that had learned just the same labels

    def search(self, knowledge: Knowledge, pyramid: Pyramid) -> Search:
        return replace(knowledge, calibration=self.calibration).search(pyramid, aligner=self.bam)

    def guide(self, summit: Estimate) -> Guide:
        assert isinstance(summit, Summit)
        return Guide.calibrated(self.calibration, summit, summit.refit)


@dataclass(frozen=True)
class Partner:
    learned: Learned | None = None
    record: Record = field(default_factory=Record)

    @property
    def standing(self) -> Standing:
        record = self.record
        asm, bam = record.errors(ASM), record.errors(BAM)
        share = 1.0 if record.bam_leads else record.share
        return Standing(tuple(asm.tolist()), tuple(bam.tolist()), share)

    def unlearned(self, labels: Sequence[Label]) -> list[Label]:
        """Those of the labels that BAM has yet to learn, and has the pixels for."""
        known = self.learned.ids if self.learned else ()
        return [label for label in labels if label.crop and label.id not in known]

    def without(self, gone: set[Id], *, afresh: bool) -> Partner:
        """With these labels withdrawn, and with nothing learned if it is to start `afresh`."""
        learned = None if afresh else self.learned
        if learned and gone & learned.ids:
            learned = replace(learned, ids=learned.ids - gone, rival=None)
        record = self.record
        return Partner(learned, record.without(gone) if gone & record.ids else record)

    def caught_up(
        self,
        schema: Schema,
        labels: Sequence[Label],
        knowledge: Knowledge,
        method: str,
        seed: Sequence[int],
    ) -> Partner:
        """Try both families on the labels that are new to BAM, and then learn them."""
        old, new = self.learned, self.unlearned(labels)
        model = knowledge.shape_model
        lesson = Lesson.again(schema, labels, {label.id for label in new}, model.mean)
        ids = frozenset(label.id for label in labels)
        if not lesson.crops or (old and not lesson.new_views):
            # Nothing in the new labels can be trusted.
            return replace(self, learned=old and replace(old, ids=ids, rival=knowledge))
        if old and not old.bam.inherited and (old.bam.prior.shape_model.seen != model.seen).any():
            old = None  # a landmark's first label changes what a shape unit is
        trials, record = list(old.calibration.trials if old else ()), self.record
        if old and old.rival:
            results = parallel_map(partial(_contest, old, old.rival), new[-MOST_CONTESTS:])
            trials += [trial for trial, _ in results]
            record = record.followed_by([contest for _, contest in results])
        space = Space.learn(model, lesson.shapes, lesson.mirror_order, method == "sc-bam")
        bam = Bam.learn(lesson, space, Settings(), seed, old.bam if old else None)
        learned = Learned(bam, Calibration.learn(labels, trials), ids, knowledge)
        return Partner(learned, record).prepared()

    def prepared(self) -> Partner:
        """Works the record out now, so that no proposal has to."""
        _ = self.standing, self.record.authority, self.record.opinion_weights
        return self

    def alone(self, knowledge: Knowledge, pyramid: Pyramid) -> Proposer:
        assert self.learned
        return Proposer("bam", self.learned.search(knowledge, pyramid), self.learned.guide)

    def together(self, knowledge: Knowledge, pyramid: Pyramid, asm: Proposer) -> Proposer:
        """The two families, each with the say that it has earned."""
        record = self.record
        if not self.learned or not record.authority:
            return asm
        if record.bam_leads:
            return self.alone(knowledge, pyramid)
        bam = self.learned.bam
        search = knowledge.search(pyramid, lambda rival: record.authority * verdict(bam, rival))
        return Proposer(
            asm.family, search, lambda found: SecondLook(bam, record, asm.guide(found)).guide()
        )

    def put(self, archive: Archive) -> None:
        storage.put_record(archive, self.record)
        if learned := self.learned:
            storage.put_learned(archive, learned.bam, learned.calibration, learned.ids)

    @classmethod
    def get(cls, archive: Archive, schema: Schema, ids: set[Id], asm: Knowledge) -> Partner:
        """From a model file that remembers the labels with these ids."""
        record = storage.get_record(archive, len(schema))
        if (found := storage.get_learned(archive, schema)) is None:
            return cls(None, record)
        return cls(Learned(*found, asm if ids <= found[2] else None), record).prepared()


def _contest(old: Learned, rival: Knowledge, label: Label) -> tuple[Trial, Contest]:
    """Each family is given the label's pose, since they share the locator."""
    assert label.crop
    found = rival.search(label.crop).from_pose_of(label.shape)
    summit = old.search(rival, label.crop).from_pose_of(label.shape)
    guide = Guide.by_asm(rival.calibration, found)
    look = SecondLook(old.bam, Record(), guide)
    shapes = [one.estimate.to_image(one.posterior.shape) for one in (guide, old.guide(summit))]
    shapes.append(look.summit.pyramid.reflect(look.summit.shape))
    errors = (np.array(shapes) - label.shape) / found.pose.size
    odds = -logit(
        np.clip(guide.confidence(found.posterior), LEAST_CONFIDENCE, 1 - LEAST_CONFIDENCE)
    )
    trial = old.calibration.trial(label, summit)
    return trial, Contest(label.id, errors, odds, look.opinions, trial.dragged)
