import pytest

import napari_facealign as fa


def test_mirror_order_swaps_each_pair_and_keeps_the_rest():
    schema = fa.Schema("abcde", mirror=[(0, 4), [1, 3]])
    assert schema.mirror_order().tolist() == [4, 3, 2, 1, 0]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"names": "aba"}, "'a' is used more than once"),
        ({"names": "ab", "edges": [(0, 2)]}, "past the 2 landmarks"),
        ({"names": "ab", "edges": [(0, -1)]}, "past the 2 landmarks"),
        ({"names": "ab", "edges": [("a", "b")]}, "not two landmark indices"),
        ({"names": "abc", "mirror": [(0, 1), (1, 2)]}, "'b' is in more than one mirror pair"),
        ({"names": range(2001)}, "limit of 2000"),
    ],
)
def test_a_bad_schema_is_refused_with_its_cause(arguments, cause):
    with pytest.raises(fa.FaceAlignError, match=cause):
        fa.Schema(**arguments)
