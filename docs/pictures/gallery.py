"""Draws the README's pictures from what the example programs find in generated input.

After ./dev build: python3 docs/pictures/gallery.py build/bin. It needs NumPy and Pillow.
"""

import argparse
import colorsys
import io
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

Array = NDArray[np.float64]
Colour = tuple[int, ...]
SIDE = 320
Y, X = np.mgrid[:SIDE, :SIDE].astype(float)


@dataclass(frozen=True)
class Programs:
    folder: Path
    scratch: Path

    def run(self, name: str, pixels: Array, *flags: str) -> str:
        """Gives the program the pixels as 8-bit frames, and returns what it prints."""
        np.save(self.scratch / "input.npy", as_bytes(pixels))
        command = [str(self.folder / name), "input.npy", "--backend", "cpu", *flags]
        return subprocess.run(command, cwd=self.scratch, check=True, stdout=subprocess.PIPE, text=True).stdout

    def table(self, name: str, pixels: Array, *flags: str) -> Array:
        return np.loadtxt(io.StringIO(self.run(name, pixels, *flags)), delimiter=",", skiprows=1, ndmin=2)

    def picture(self, name: str, pixels: Array, *flags: str) -> Image.Image:
        self.run(name, pixels, *flags, "-o", f"{name}.png")
        return Image.open(self.scratch / f"{name}.png").convert("L")


def as_bytes(pixels: Array) -> NDArray[np.uint8]:
    return np.asarray(np.clip(np.rint(pixels), 0, 255), np.uint8)


def spot(x: float, y: float, sigma: float) -> Array:
    return np.outer(np.exp(-(((Y[:, 0] - y) / sigma) ** 2) / 2), np.exp(-(((X[0] - x) / sigma) ** 2) / 2))


def with_lines(pixels: Array, lines: list[tuple[Array, Colour]], width: float) -> Image.Image:
    """The lines are drawn larger and then shrunk, which smooths them."""
    zoom = 4
    canvas = Image.fromarray(as_bytes(pixels)).resize((zoom * SIDE,) * 2, Image.Resampling.NEAREST).convert("RGB")
    for points, colour in lines:
        ImageDraw.Draw(canvas).line((zoom * (points + 0.5)).ravel().tolist(), colour, round(zoom * width), "curve")
    return canvas.reduce(zoom)


def balls_on_tiles() -> Array:
    """Traces rays from a camera one unit above the floor, four to a pixel."""
    down, right = (np.mgrid[: 2 * SIDE, : 2 * SIDE] / SIDE - 1) * 0.5
    rays = np.stack([right, down + 0.62, np.ones_like(down)], axis=-1)
    rays /= np.linalg.norm(rays, axis=-1, keepdims=True)
    depth = 1 / rays[..., 1]
    tiles = np.floor(depth[..., None] * (rays @ np.array([[2.4, -1.5], [0, 0], [1.5, 2.4]]))).sum(axis=-1) % 2
    shade = 70 + 70 * tiles
    for x, z, radius in [(-0.55, 2.0, 0.27), (0.0, 1.2, 0.21), (0.65, 2.1, 0.3)]:
        centre = np.array([x, 1 - radius, z])
        along = rays @ centre
        inside = radius**2 - centre @ centre + along**2
        distance = along - np.sqrt(np.abs(inside))
        normals = (distance[..., None] * rays - centre) / radius
        stripes = np.floor(normals @ np.array([1.6, 2.0, -0.4])) % 2
        hit = (inside > 0) & (distance < depth)
        shade = np.where(hit, (0.8 + 0.2 * normals @ np.array([-0.5, -0.7, -0.5])) * (250 - 215 * stripes), shade)
        depth = np.where(hit, distance, depth)
    return np.asarray(shade.reshape(SIDE, 2, SIDE, 2).mean(axis=(1, 3)))


def edges(programs: Programs) -> Image.Image:
    """A scene on the left, and its edges on the right."""
    scene = balls_on_tiles()
    found = np.asarray(programs.picture("edges", scene, "--sigma", "0.8", "--low", "40", "--high", "100"))
    return Image.fromarray(as_bytes(np.where(X < SIDE / 2, scene, found)))


def rim(x: float, y: float, a: float, b: float, angle: float) -> Array:
    phase = np.linspace(0, 2 * np.pi, 90)
    points = complex(x, y) + np.exp(1j * angle) * (a * np.cos(phase) + 1j * b * np.sin(phase))
    return np.column_stack([points.real, points.imag])


def shapes(programs: Programs) -> Image.Image:
    """Ellipses in orange and circles in green, of which some hide each other, among bars that are neither."""
    random = np.random.default_rng(3)
    scene = 35 + X / 10
    for index in range(16):
        x, y = 48 + 75 * np.array([index % 4, index // 4]) + random.uniform(-14, 14, 2)
        a = random.uniform(24, 46)
        b = a if index % 3 == 0 else a * random.uniform(0.4, 0.7)
        turned = (X - x + 1j * (Y - y)) * np.exp(1j * random.uniform(0, np.pi))
        along, across = np.abs(turned.real) / a, np.abs(turned.imag) / b
        reach = 1.3 * np.maximum(along, across) if index in (2, 8, 13) else np.hypot(along, across)
        scene += (random.uniform(95, 215) - scene) * np.clip(0.5 + (1 - reach) * b, 0, 1)
    scene += random.normal(0, 3, scene.shape)
    circles = programs.table("circles", scene, "--radius", "10:60", "--min-score", "0.5")
    ellipses = programs.table("ellipses", scene, "--radius", "8:60")
    lines: list[tuple[Array, Colour]] = [(rim(*row[:5]), (255, 150, 30)) for row in ellipses]
    lines += [(rim(x, y, radius, radius, 0), (40, 230, 110)) for x, y, radius, _ in circles]
    return with_lines(scene, lines, 2)


def tracks(programs: Programs) -> Image.Image:
    """Particles in four eddies, with each track in a colour of its own."""
    random = np.random.default_rng(1)
    places = random.uniform(0, SIDE, (330, 2))
    frames = []
    for _ in range(14):
        sines, cosines = np.sin(2 * np.pi * places / SIDE), np.cos(2 * np.pi * places / SIDE)
        places += 2.4 * sines * cosines[:, ::-1] * [1, -1] + random.normal(0, 0.15, places.shape)
        frames.append(15 + 220 * np.sum([spot(x, y, 1.2) for x, y in places], axis=0))
    noisy = frames + random.normal(0, 2, np.shape(frames))
    found = programs.table("track_objects", noisy, "--radius", "3", "--max-step", "4")
    lines: list[tuple[Array, Colour]] = []
    for track in np.unique(found[:, 1]):
        colour = tuple(round(255 * part) for part in colorsys.hsv_to_rgb(0.618 * track % 1, 0.7, 1))
        lines.append((found[found[:, 1] == track, 2:4], colour))
    return with_lines(frames[-1], lines, 1.2)


def mover(programs: Programs) -> Image.Image:
    """A source whose peak is as high as the noise, in one frame and in the stack of all."""
    random = np.random.default_rng(2)
    frames = np.array([100 + 8 * spot(25 + 0.7 * time, 60 - 0.4 * time, 1)[:96, :96] for time in range(64)])
    noisy = frames + random.normal(0, 8, frames.shape)
    return programs.picture("find_movers", noisy, "--psf", "1", "--max-speed", "1.2", "--no-align")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder of the example programs")
    folder = parser.parse_args().programs.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        for draw in (edges, shapes, tracks, mover):
            picture = draw(Programs(folder, Path(scratch)))
            picture.quantize(64).save(Path(__file__).with_name(f"gallery_{draw.__name__}.png"), optimize=True)


if __name__ == "__main__":
    main()
