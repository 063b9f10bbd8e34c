"""Time the image readers on a large photo, a long stack and a video.

python benchmarks/images.py
"""

import tempfile
from pathlib import Path

import av
import numpy as np
import tifffile
from PIL import Image
from timing import timed

from napari_facealign.images import image_info, read_image

RNG = np.random.default_rng(0)


def texture(width, height):
    noise = RNG.integers(0, 256, (height // 16, width // 16, 3), np.uint8)
    return np.asarray(Image.fromarray(noise).resize((width, height)))


def write_video(path, frames):
    picture = texture(1280, 720)
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", rate=30, options={"preset": "veryfast"})
        stream.codec_context.width, stream.codec_context.height = 1280, 720
        for number in range(frames):
            moved = np.roll(picture, number, axis=1)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(moved, format="rgb24")))
        container.mux(stream.encode())


def measure_frames(path, title):
    with timed(f"{title}: count the frames"):
        frames = image_info(path).frames
    for order, numbers in {
        "next": range(100),
        "previous": range(200, 160, -1),
        "any": RNG.integers(frames, size=20).tolist(),
    }.items():
        with timed(f"{title}: {order} frame", len(numbers)):
            for number in numbers:
                read_image(path, number)


def main(folder):
    Image.fromarray(texture(6000, 4000)).save(folder / "photo.jpg", quality=90)
    with timed("24-megapixel JPEG", 3):
        for _ in range(3):
            read_image(folder / "photo.jpg")
    stack = np.zeros((10_000, 128, 128), np.uint16)
    tifffile.imwrite(folder / "stack.tif", stack, ome=True, metadata={"axes": "TYX"})
    measure_frames(folder / "stack.tif", "OME stack")
    write_video(folder / "video.mp4", 750)
    measure_frames(folder / "video.mp4", "720p H.264")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        main(Path(folder))
