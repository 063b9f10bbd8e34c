import numpy as np
import pytest

from napari_facealign.labels import State
from napari_facealign.project import Record
from napari_facealign.workflow.review.agreement import agreement
from napari_facealign.workflow.review.tables import blind_figures, blind_notes

MEAN = np.array([0, 3, 5 + 1j, 4 + 2j, 2 + 3j, 1 + 1j, 3 + 1j, 2j])
MEAN = (MEAN - MEAN.mean()) / MEAN.std()


def noise(rng, sd, count):
    return rng.normal(0, sd, (count, len(MEAN), 2)) @ (1, 1j)


def posed(rng, labels, twins, reflect=0.0):
    """Each pair at its own place, size and angle. The first is upright."""
    pairs, states = [], np.full(len(MEAN), State.PLACED, np.uint8)
    for pair in np.stack([labels, twins], axis=1):
        if pairs:
            pair = pair.conj() if rng.random() < reflect else pair
            pair = pair * np.exp(1j * rng.uniform(0, 7))
        pair = pair * rng.uniform(50, 300) + rng.uniform(0, 900)
        pairs.append(tuple(Record("a", np.c_[z.real, z.imag], states) for z in pair))
    return pairs


@pytest.mark.parametrize("reflect", [0, 0.3])
def test_a_known_bias_scatter_and_repeatability_are_recovered(reflect):
    rng = np.random.default_rng(0)
    truth = MEAN + noise(rng, 0.03, 300)
    labels, twins = truth + noise(rng, 0.01, 300), truth + noise(rng, 0.01, 300)
    labels[:, 2] += 0.008
    result = agreement(posed(rng, labels, twins, reflect), may_reflect=True)
    np.testing.assert_allclose(result.bias[2], (0.008, 0), atol=0.002)
    assert np.flatnonzero(result.biased).tolist() == [2]
    assert np.median(result.scatter) == pytest.approx(0.01 * 2**0.5, rel=0.05)
    assert result.overall_repeatability == pytest.approx(0.9, abs=0.015)
    assert result.ratio_interval[0] < 1 < result.ratio_interval[1]


def test_a_shift_of_the_whole_shape_is_a_bias():
    rng = np.random.default_rng(1)
    truth = MEAN + noise(rng, 0.03, 20)
    result = agreement(posed(rng, truth + 0.02j, truth + noise(rng, 0.003, 20)), may_reflect=False)
    np.testing.assert_allclose(result.bias, [(0, 0.02)] * 8, atol=0.004)


def test_the_interval_covers_a_known_pull_and_chance_is_seldom_called_bias():
    rng, covered, alarms = np.random.default_rng(2), 0, 0
    for _ in range(60):
        own = noise(rng, 0.03, 10)
        labels, twins = (MEAN + pull * own + noise(rng, 0.01, 10) for pull in (0.8, 1))
        result = agreement(posed(rng, labels, twins), may_reflect=False)
        covered += result.ratio_interval[0] < (0.64 * 9 + 1) / 10 < result.ratio_interval[1]
        alarms += result.biased.any()
    assert covered >= 53 and alarms <= 7


def test_scarce_landmarks_get_no_figures_and_identical_points_no_error():
    rng = np.random.default_rng(3)
    truth = MEAN + noise(rng, 0.03, 3)
    pairs = posed(rng, truth, truth)
    pairs[0][1].points[4] = np.nan
    result, names = agreement(pairs, may_reflect=False), ["=a", *"bcdefgh"]
    lines = blind_figures(result, names).csv().splitlines()
    assert (lines[1], lines[5]) == ("'=a,3,0,0,1,0,1,1", "e,2,,,,,,")
    assert "have 1.00 of" in blind_notes(result, names)[0]
    assert agreement(pairs[:2], may_reflect=False) is None
