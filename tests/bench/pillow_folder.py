"""pillow_folder.py FOLDER OUTPUT.npy: prepares images for a classifier in a threaded Pillow loop."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

THREADS = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
MEAN = np.array([0.485, 0.456, 0.406], np.float32).reshape(3, 1, 1)
STD = np.array([0.229, 0.224, 0.225], np.float32).reshape(3, 1, 1)


def fit_256(width: int, height: int) -> tuple[tuple[int, int], tuple[int, int, int, int]]:
    """The size whose short side is 256, and the box of its middle 224²."""
    w, h = (256 * side // min(width, height) for side in (width, height))
    left, top = round((w - 224) / 2), round((h - 224) / 2)
    return (w, h), (left, top, left + 224, top + 224)


def cropped(image: Image.Image) -> Any:
    size, box = fit_256(*image.size)
    return np.asarray(image.resize(size, Image.Resampling.BILINEAR).crop(box))


def main(folder: str, output: str) -> None:
    paths = sorted(Path(folder).iterdir())
    batch = np.empty((len(paths), 3, 224, 224), np.float16)

    def prepare(index: int) -> None:
        with Image.open(paths[index]) as image:
            batch[index] = (cropped(image).transpose(2, 0, 1).astype(np.float32, order="C") / 255 - MEAN) / STD

    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(prepare, range(len(paths))))
    np.save(output, batch)


if __name__ == "__main__":
    main(*sys.argv[1:])
