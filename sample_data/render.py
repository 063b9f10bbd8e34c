"""Draw the synthetic sample faces and their exact landmarks: python sample_data/render.py"""

import csv
from pathlib import Path

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFilter
from scipy.interpolate import make_interp_spline
from scipy.ndimage import gaussian_filter
from scipy.spatial.transform import Rotation

from napari_facealign.labels import Points
from napari_facealign.workflow.templates import TEMPLATES

COUNT = 30
OVERSAMPLE = 3
TEMPLATE = TEMPLATES["Face, 68 points"]
JAW, BRIDGE, NOSE_BASE = slice(0, 17), slice(27, 31), slice(31, 36)
BROWS, EYES = (slice(17, 22), slice(22, 27)), (slice(36, 42), slice(42, 48))
OUTER_LIP, INNER_LIP = slice(48, 60), slice(60, 68)
SKINS = np.array([(250, 215, 190), (226, 176, 138), (180, 125, 88), (118, 78, 56)])
HAIRS = np.array([(28, 24, 24), (74, 46, 28), (140, 70, 34), (176, 140, 78), (130, 130, 134)])
IRISES = np.array([(70, 44, 24), (60, 104, 150), (70, 110, 70), (40, 30, 26)])


def random_head(rng: Generator) -> Points:
    """(68, 3): one person with one expression, facing the camera. z points at the camera."""
    head = np.column_stack([TEMPLATE.points, np.zeros(68)])
    x, y, z = head.T
    x[JAW] *= rng.uniform(0.92, 1.08) + rng.uniform(-0.07, 0.1) * y[JAW]
    y[JAW] *= rng.uniform(0.96, 1.08)
    y[17:27] += rng.uniform(-0.09, 0.04) + rng.uniform(-0.15, 0.15) * (abs(x[17:27]) - 0.55)
    y[36:48] *= rng.uniform(0.8, 1.5)
    x[17:27] *= (spacing := rng.uniform(0.93, 1.06))
    x[36:48] *= spacing
    x[NOSE_BASE] *= rng.uniform(0.8, 1.25)
    y[27:36] *= rng.uniform(0.88, 1.08)
    y[48:] = 1.16 + (y[48:] - 1.16) * rng.uniform(0.75, 1.2) - rng.uniform(-0.2, 0.7) * x[48:] ** 2
    x[48:] *= rng.uniform(0.85, 1.2)
    gape = max(0.0, rng.uniform(-0.15, 0.2))
    y[[55, 56, 57, 58, 59, 65, 66, 67]] += gape
    y[JAW] += 0.6 * gape * np.sin(np.linspace(0, np.pi, 17)) ** 2
    z[:] = -0.35 * x**2
    z[JAW] = -0.7 * x[JAW] ** 2
    z[BRIDGE] += np.linspace(0.08, 0.42, 4)
    z[NOSE_BASE] += 0.16
    z[48:] += 0.08
    return head


def muted(rng: Generator) -> Points:
    return rng.uniform(80, 210) + rng.uniform(-35, 35, 3)


def smooth(points: Points) -> Points:
    """A curve that passes through every point."""
    spline = make_interp_spline(np.arange(len(points)), points, k=min(3, len(points) - 1))
    return np.asarray(spline(np.linspace(0, len(points) - 1, 12 * len(points))))


def almond(loop: Points) -> Points:
    """The outline of an eye or of lips, with a sharp corner at each end."""
    half = len(loop) // 2
    return np.vstack([smooth(loop[: half + 1]), smooth(np.vstack([loop[half:], loop[:1]]))])


class Painter:
    """Paints in the coordinates of the head, as posed in one picture."""

    def __init__(self, rng: Generator) -> None:
        self.size = rng.integers(240, 300, 2)
        self.unit = rng.uniform(42, 58)
        self.centre = self.size / 2 + rng.uniform(-22, 22, 2) - (0, 0.4 * self.unit)
        self.pose = Rotation.from_euler("xyz", rng.uniform(-1, 1, 3) * (10, 20, 16), degrees=True)
        wash = muted(rng) + rng.normal(0, 22, (3, 3, 1))
        self.image = Image.fromarray(wash.clip(0, 255).astype(np.uint8)).resize(
            tuple(self.size * OVERSAMPLE), Image.Resampling.BICUBIC
        )

    def project(self, points: Points) -> Points:
        return np.asarray(self.pose.apply(points)[:, :2] * self.unit + self.centre)

    def mask(self, points: Points, width: float = 0, blur: float = 0) -> Image.Image:
        """A filled outline, or a stroke where a width is given."""
        mask = Image.new("L", self.image.size)
        path = ((self.project(points) + 0.5) * OVERSAMPLE).ravel().tolist()
        pixels = self.unit * OVERSAMPLE
        if width:
            ImageDraw.Draw(mask).line(path, 255, round(width * pixels), joint="curve")
        else:
            ImageDraw.Draw(mask).polygon(path, 255)
        return mask.filter(ImageFilter.GaussianBlur(blur * pixels))

    def paint(self, colour: Points, mask: Image.Image, within: Image.Image | None = None) -> None:
        if within is not None:
            mask = Image.fromarray(np.minimum(np.asarray(mask), np.asarray(within)))
        self.image.paste(tuple(int(value) for value in np.clip(colour, 0, 255)), mask=mask)


def oval(centre: Points | tuple[float, float, float], across: float, down: float) -> Points:
    turn = np.linspace(0, 2 * np.pi, 60)
    return np.column_stack([across * np.cos(turn), down * np.sin(turn), 0 * turn]) + centre


def paint_head(painter: Painter, head: Points, skin: Points, hair: Points, rng: Generator) -> None:
    paint, mask = painter.paint, painter.mask
    for _ in range(rng.integers(0, 9)):
        clutter = np.column_stack([rng.uniform(-4, 4, (3, 2)), np.zeros(3)])
        paint(muted(rng), mask(clutter, blur=rng.uniform(0.02, 0.2)))
    length = rng.choice([1.15, 1.25, 1.8])
    paint(hair, mask(oval((0, length - 1.55, -0.9), rng.uniform(1.25, 1.45), length), blur=0.02))
    paint(muted(rng) * 0.7, mask(oval((0, 4.1, -0.9), 2.4, 1.9)))
    paint(skin * 0.74, mask(oval((0, 1.6, -0.8), 0.68, 1.1)))
    for temple in head[[0, 16]]:
        paint(skin * 0.84, mask(oval(np.add(temple, (0, 0.25, -0.1)), 0.16, 0.32)))
    top = rng.uniform(-1.15, -0.8)
    hairline = [(0.98, -0.6, -0.6), (rng.uniform(-0.4, 0.4), top, -0.2), (-0.98, -0.6, -0.6)]
    outline = np.vstack([smooth(head[JAW]), smooth(np.vstack([head[16], hairline, head[0]]))])
    paint(skin, face := mask(outline))
    paint(skin * 0.84, mask(outline, width=0.25, blur=0.14), within=face)
    for side in (-1, 1):
        cheek = oval((0.62 * side, 0.65, -0.1), 0.2, 0.16)
        paint(skin * (1, 0.9, 0.88), mask(cheek, blur=0.14), within=face)


def paint_features(
    painter: Painter, head: Points, skin: Points, hair: Points, rng: Generator
) -> None:
    paint, mask = painter.paint, painter.mask
    iris, gaze, brow_width = rng.choice(IRISES), rng.uniform(-0.05, 0.05), rng.uniform(0.06, 0.12)
    for brow, eye in zip(BROWS, EYES, strict=True):
        centre = head[eye].mean(axis=0)
        pupil = np.add(centre, (gaze, 0, 0))
        paint(skin * 0.76, mask(oval(centre, 0.3, 0.19), blur=0.09))
        paint(hair * 0.6, mask(smooth(head[brow]), width=brow_width, blur=0.012))
        paint(np.array([232, 228, 222]), white := mask(almond(head[eye])))
        paint(iris, mask(oval(pupil, 0.1, 0.1)), within=white)
        paint(iris * 0.2, mask(oval(pupil, 0.045, 0.045)), within=white)
        paint(skin * 0.25, mask(almond(head[eye]), width=0.022))
    for wing in head[[31, 35]]:
        flank = np.array([head[27] + (wing[0] / 2, 0.1, -0.08), wing * (0.8, 0.65, 0.8), wing])
        paint(skin * 0.78, mask(smooth(flank), width=0.05, blur=0.04))
    paint(skin * 1.12, mask(head[BRIDGE], width=0.09, blur=0.035))
    paint(skin * 0.6, mask(smooth(head[NOSE_BASE]), width=0.035, blur=0.012))
    for nostril in head[[32, 34]]:
        paint(skin * 0.3, mask(oval(np.add(nostril, (0, -0.035, 0)), 0.055, 0.03), blur=0.01))
    paint(skin * (0.84, *[rng.uniform(0.45, 0.62)] * 2), mask(almond(head[OUTER_LIP]), blur=0.006))
    paint(np.array([56, 22, 26]), gap := mask(almond(head[INNER_LIP])))
    if head[66, 1] - head[62, 1] > 0.09:
        paint(np.array([230, 226, 214]), mask(smooth(head[60:65]), width=0.12), within=gap)


def photograph(painter: Painter, rng: Generator) -> Image.Image:
    """Add side light, a colour cast, blur and grain."""
    pixels = np.asarray(painter.image.reduce(OVERSAMPLE), dtype=float)
    rows, columns = np.indices(pixels.shape[:2])
    offset = (np.dstack([columns, rows]) - painter.centre) / painter.unit
    light = rng.uniform(0.8, 1.08) + 0.24 * np.tanh(offset @ rng.uniform(-0.8, 0.8, 2))
    pixels *= light[..., None] * rng.uniform(0.97, 1.03, 3)
    pixels = gaussian_filter(pixels, rng.uniform(0.2, 0.7), axes=(0, 1))
    pixels += rng.normal(0, rng.uniform(1, 4), (*light.shape, 1))
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def render(seed: int) -> tuple[Image.Image, Points]:
    rng = np.random.default_rng(seed)
    painter, head = Painter(rng), random_head(rng)
    skin, hair = rng.choice(SKINS) * rng.uniform(0.92, 1.0), rng.choice(HAIRS)
    paint_head(painter, head, skin, hair, rng)
    paint_features(painter, head, skin, hair, rng)
    return photograph(painter, rng), painter.project(head)


def main() -> None:
    folder = Path(__file__).parent / "faces"
    with (folder / "landmarks.csv").open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(["image", "frame", "instance", "landmark", "x", "y", "state"])
        for number in range(1, COUNT + 1):
            image, points = render(number)
            name = f"face_{number:02}.jpg"
            image.save(folder / name, quality=88)
            for landmark, (x, y) in zip(TEMPLATE.schema.landmarks, points, strict=True):
                table.writerow([name, 0, 0, landmark, f"{x:.2f}", f"{y:.2f}", "placed"])


if __name__ == "__main__":
    main()
