from hypothesis import given, settings
from hypothesis import strategies as st

from napari_facealign.formats import table
from napari_facealign.formats.source import Source

LINES = [*["a,1,2", "b,3,4"] * 6, "", ",,", "id,x,y", "Total,1,2", "a,1", "a,1,2,", "a, 1,2"]
LINES += [" a,1,2", '"a\nb",1,2', "-,px,px", ",5,6"]


@settings(max_examples=300, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(LINES)), st.sampled_from(["\n", "\r\n", "\r"]), st.integers(1, 30))
def test_blocks_hold_what_rows_do(tmp_path_factory, lines, end, size):
    path = tmp_path_factory.getbasetemp() / "blocks.csv"
    path.write_bytes(end.join(["title", "id,x,y", *lines]).encode())
    found = table.Table(Source(path), ",", 2, ["id", "x", "y"])
    usual, table._BLOCK = table._BLOCK, size
    try:
        rows = [list(row) for block in found.blocks() for row in zip(*block, strict=True)]
    finally:
        table._BLOCK = usual
    assert rows == list(found.rows())
