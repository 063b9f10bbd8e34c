"""Random edits, undo, redo, imports, landmark changes and reopening, against plain dictionaries."""

import tempfile
from copy import deepcopy

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from napari_facealign.labels import Instance, Labels, Schema, State
from napari_facealign.project import ImageKey, Project, Record

images = st.sampled_from(["a.png", "b.png"])
numbers = st.integers(0, 99)


class ProjectMachine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.project = Project(self.folder.name)
        self.names = {}  # a token that is never reused: its name
        self.tokens = 0
        self.points = {"a.png": [], "b.png": []}  # for each instance, token: (x, state)
        self.undone, self.done = [], []
        self.add_landmark()
        self.done.clear()

    def teardown(self):
        self.project.close()
        self.folder.cleanup()

    def snapshot(self, image):
        """What restores an image, or with None the landmarks, in the project and in the model."""
        if image is None:
            return None, (self.project.schema, self.project.landmark_ids), dict(self.names)
        return image, self.project.load(image), deepcopy(self.points[image])

    def remember(self, image):
        self.done.append(self.snapshot(image))
        self.undone.clear()

    def step(self, source, target):
        image, stored, model = source.pop()
        target.append(self.snapshot(image))
        if image is None:
            self.project.set_schema(*stored)
            self.names = model
        else:
            self.project.save(image, stored)
            self.points[image] = model

    @precondition(lambda self: self.done)
    @rule()
    def undo(self):
        self.step(self.done, self.undone)

    @precondition(lambda self: self.undone)
    @rule()
    def redo(self):
        self.step(self.undone, self.done)

    @rule(image=images, x=numbers)
    def add_instance(self, image, x):
        self.remember(image)
        record = Record.proposal(ImageKey(image), np.full((len(self.names), 2), x))
        self.project.save(image, [*self.project.load(image), record.accepted()])
        self.points[image].append(dict.fromkeys(self.names, (x, State.ACCEPTED)))

    @rule(image=images, which=numbers, landmark=numbers, x=numbers, state=st.sampled_from(State))
    def edit(self, image, which, landmark, x, state):
        if records := self.project.load(image):
            self.remember(image)
            which, landmark = which % len(records), landmark % len(self.names)
            records[which].points[landmark], records[which].states[landmark] = x, state
            self.project.save(image, records)
            self.points[image][which][list(self.names)[landmark]] = (x, state)

    @rule(image=images)
    def delete_instance(self, image):
        self.remember(image)
        self.project.save(image, self.project.load(image)[1:])
        del self.points[image][:1]

    @rule()
    def add_landmark(self):
        self.remember(None)
        self.tokens += 1
        self.names[self.tokens] = f"new {self.tokens}"
        self.project.add_landmark(self.names[self.tokens])

    @rule(landmark=numbers)
    def rename_landmark(self, landmark):
        self.remember(None)
        landmark %= len(self.names)
        self.names[list(self.names)[landmark]] += "'"
        self.project.rename_landmark(landmark, list(self.names.values())[landmark])

    @rule(data=st.data(), drop=st.booleans())
    def reorder_and_remove(self, data, drop):
        self.remember(None)
        order = data.draw(st.permutations(range(len(self.names))))
        order = order[drop:] or order
        self.project.select_landmarks(order)
        self.names = dict(list(self.names.items())[i] for i in order)

    @rule(image=images)
    def import_and_undo(self, image):
        instance = Instance(image, np.ones((1, 2)), np.array([State.PLACED], np.uint8))
        self.project.import_labels(Labels(Schema(["imported"]), [instance]), overwrite=True)
        self.project.undo_import()

    @rule()
    def reopen(self):
        self.project.close()
        self.project = Project(self.folder.name)

    @invariant()
    def project_matches_model(self):
        assert self.project.schema.landmarks == list(self.names.values())
        for image, instances in self.points.items():
            for record, model in zip(self.project.load(image), instances, strict=True):
                expected = [model.get(token, (0, State.MISSING)) for token in self.names]
                assert record.states.tolist() == [state for _, state in expected]
                xs = [x if state else np.nan for x, state in expected]
                np.testing.assert_array_equal(record.points[:, 0], xs)


TestProject = ProjectMachine.TestCase
TestProject.settings = settings(
    max_examples=25, stateful_step_count=30, deadline=None, derandomize=True
)
