"""Times trackpy on the work of tracking_benchmark: python trackpy_peer.py DATA_DIRECTORY."""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import trackpy
from matplotlib.image import imread


def least_seconds(work: Callable[[], object]) -> float:
    """The first run also compiles trackpy's kernels, so the best of several counts."""
    seconds = []
    for _ in range(4):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def main() -> None:
    trackpy.quiet()
    files = sorted(Path(sys.argv[1], "objects/colloids/frames").glob("*.png"))[:8]
    frames = [np.rint(255 * imread(file)).astype(np.uint8) for file in files]
    seconds = least_seconds(lambda: [trackpy.locate(frame, 11, invert=True) for frame in frames])
    print(f"finding a colloid frame's spots: {1000 * seconds / len(frames):.1f} ms")

    count = 16_000
    random = np.random.default_rng(1)
    places = random.uniform(0, (count * 640 * 424 / 608) ** 0.5, (count, 2))
    walks = places + np.cumsum(random.normal(0, 0.6, (12, count, 2)), axis=0)
    points = [frame[random.uniform(size=count) >= 0.05] for frame in walks]
    seconds = least_seconds(lambda: list(trackpy.link_iter(iter(points), 5, memory=3)))
    print(f"linking a frame of {count} points: {1000 * seconds / (len(points) - 1):.1f} ms")


if __name__ == "__main__":
    main()
