import numpy as np
import pytest

from napari_facealign.labels import FaceAlignError, Schema
from napari_facealign.workflow import geometry
from napari_facealign.workflow.templates import TEMPLATES

FACE = TEMPLATES["Face, 68 points"]


def test_three_pins_carry_a_shape_to_a_known_pose():
    start, target = FACE.on_eyes((40, 40), (60, 40)), FACE.on_eyes((300, 200), (340, 290))
    pins = {index: target[index] for index in geometry.spread_landmarks(start)}
    assert len(pins) == 3
    np.testing.assert_allclose(geometry.bend(start, pins), target, atol=0.1)


def test_a_shape_in_place_bends_only_near_the_pin():
    start = FACE.on_eyes((100, 100), (200, 100))
    bent = geometry.bend(start, {8: start[8] + (0, 20)}, rigidity=0)
    assert bent[8, 1] - start[8, 1] == 20
    assert bent[7, 1] - start[7, 1] > 12
    assert abs(bent[19] - start[19]).max() < 1


def test_turning_keeps_the_centre_and_follows_the_mouse():
    square = np.array([(1.0, 1), (3, 1), (3, 3), (1, 3)])
    turned = geometry.turn(square, np.array([3, 2]), np.array([2, 4]))
    np.testing.assert_allclose(turned, [(4, 0), (4, 4), (0, 4), (0, 0)], atol=1e-9)


@pytest.mark.parametrize("template", TEMPLATES.values(), ids=TEMPLATES)
def test_mirror_pairs_are_found_on_a_tilted_noisy_face(template):
    points = template.on_eyes((100, 100), (190, 140))
    points += np.random.default_rng(0).normal(0, 0.5, points.shape)
    assert geometry.suggest_mirror(points) == list(template.schema.mirror)


def test_a_lopsided_shape_has_no_mirror_pairs():
    assert geometry.suggest_mirror(np.random.default_rng(0).normal(size=(12, 2))) == []


def test_respacing_gives_equal_arcs_on_a_circle():
    def arc(degrees):
        return 100 * np.column_stack([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])

    spaced = geometry.respace(arc([0, 8, 20, 50, 61, 82, 90]))
    np.testing.assert_allclose(spaced, arc(np.linspace(0, 90, 7)), atol=0.1)
    with pytest.raises(FaceAlignError, match="missing"):
        geometry.respace(arc([0, np.nan, 90]))


def test_an_outline_follows_the_edges_or_else_the_numbering():
    assert geometry.outline_between(Schema("abcd", [(0, 3), (3, 1)]), 0, 1) == [0, 3, 1]
    assert geometry.outline_between(Schema("abcd"), 3, 1) == [3, 2, 1]
    assert geometry.outline_between(FACE.schema, 36, 41) == [36, 37, 38, 39, 40, 41]
