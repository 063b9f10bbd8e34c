import time
from contextlib import closing

from PIL import Image

from napari_facealign.images import fingerprint
from napari_facealign.workflow import headers


def test_another_process_reads_ahead_and_faults_are_still_named(tmp_path, monkeypatch):
    names = [f"{width}.png" for width in range(1, 6)]
    for width, name in enumerate(names, 1):
        Image.new("L", (width, 9)).save(tmp_path / name)
    (tmp_path / "bad.png").write_text("no image")
    monkeypatch.setattr(headers, "_WORTH_A_PROCESS", 2)
    monkeypatch.setattr(headers, "_CHUNK", 2)
    with closing(headers.Headers(tmp_path)) as reader:
        reader.read_ahead([*names, "bad.png"], sizes=True, identities=True)
        deadline = time.monotonic() + 60
        while len(reader.identities) < 6 and time.monotonic() < deadline:
            time.sleep(0.02)
        assert reader.identities["2.png"].fingerprint == fingerprint(tmp_path / "2.png")
        for name in names:
            (tmp_path / name).unlink()
        assert [reader.get(name).width for name in names] == [1, 2, 3, 4, 5]
        assert reader.get("bad.png") is None
        assert list(reader.faults) == ["bad.png"]
