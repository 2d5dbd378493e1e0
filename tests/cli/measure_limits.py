"""Prints the measurements of docs/limits.md: what each refusal costs, and how cost grows below the limits."""

import contextlib
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from programs import PACK, Usage, noise, usage_of
from test_limits import capped, excesses

# Writes the files for a size into the current folder, and gives the command.
Work = Callable[[int], list[str]]

MATCH = ["catalog-inspect", "match", "--input"]


def picture(extension: str) -> Work:
    def work(megapixels: int) -> list[str]:
        pixels = np.tile(noise(1000, 1000, 3) // 16, (1, megapixels, 1))
        if extension == "npy":
            np.save("a.npy", pixels)
        else:
            Image.fromarray(pixels).save(f"a.{extension}")
        return ["kerncat", "run", f"a.{extension}", f"b.{extension}", "flip"]

    return work


def folder(count: int) -> list[str]:
    os.mkdir("in")
    Image.fromarray(noise(48, 64, 3)).save("a.jpg")
    for i in range(count):
        os.link("a.jpg", f"in/{i}.jpg")
    return ["kerncat", "run", "in", "b.npy", "resize:size=16x16"]


def blur(radius: int) -> list[str]:
    np.save("a.npy", noise(1000, 1000))
    return ["kerncat", "run", "a.npy", "b.npy", f"blur:radius={radius}"]


def pack(name: str, count: int, changes: Any = None, **keys: Any) -> str:
    """A pack of `count` descriptors."""
    manifest = json.loads(Path(shutil.copytree(PACK, name), "pack.json").read_text())
    manifest |= {"name": name, "templates": {"rows": manifest["descriptors"][0]}, **keys}
    manifest["descriptors"] = [{"id": f"{name}/{i}", "extends": ["rows"], **(changes or {})} for i in range(count)]
    Path(name, "pack.json").write_text(json.dumps(manifest))
    return name


def descriptors(count: int) -> list[str]:
    return [*MATCH, "f32:hw:9x9", "blur_pass:radius=1", "--pack", pack("p", count)]


def packs(count: int) -> list[str]:
    return ["catalog-inspect", "list", *(f"--pack={pack(f'p{i}', 10)}" for i in range(count))]


def lets(count: int) -> list[str]:
    names = {f"a{i}": f"ceil_div(W + {i}, rows) * a{i // 2}" if i else 1 for i in range(count)}
    return ["catalog-inspect", "verify", pack("p", 300, {"let": names})]


def operations(count: int) -> list[str]:
    lender = {"name": "lender", "parameters": [{"name": f"key{i}", "type": "real"} for i in range(10)]}
    borrowers = [{"name": f"a{i}", "parameters_from": {"operation": "lender"}} for i in range(count)]
    return ["catalog-inspect", "verify", pack("p", 0, operations=[*borrowers, lender])]


def steps(count: int) -> list[str]:
    return [*MATCH, "u8:hwc:1080x1920x3", *["blur:sigma=1", "relu", "flip", "resize:scale=1"] * (count // 4)]


def resize(length: int) -> list[str]:
    return [*MATCH, f"u8:w:{length}", "resize:scale=0.7:filter=lanczos"]


GROWTH: list[tuple[str, int, Work]] = [
    ("Megapixels of a PNG, read, flipped and written", 2, picture("png")),
    ("The same for JPEG", 2, picture("jpg")),
    ("The same for `.npy`", 2, picture("npy")),
    ("Small files in a folder, made into a batch", 1000, folder),
    ("The radius of a blur of one megapixel", 50, blur),
    ("Steps, planned and explained", 100, steps),
    ("The length of a row to resize, planned", 100_000, resize),
    ("Descriptors, loaded and explained", 2000, descriptors),
    ("`let` names in each of 300 descriptors", 32, lets),
    ("Operations", 100, operations),
    ("Packs of ten descriptors", 30, packs),
]


def cheapest(words: list[str], succeeds: bool, **options: Any) -> Usage:
    usage = min(usage_of(*words, **options) for _ in range(3))
    if (usage.status == 0) != succeeds:
        sys.exit(f"status {usage.status} from {' '.join(words[:8])}")
    return usage


def cells(usage: Usage) -> str:
    return f"{usage.cpu_seconds * 1000:,.0f} ms | {usage.peak_bytes / 2**20:,.0f} MiB"


def growth(work: Work, size: int) -> str:
    with tempfile.TemporaryDirectory() as place, contextlib.chdir(place):
        return cells(cheapest(work(size), True))


def main() -> None:
    print("| Refused | CPU time | Peak memory |\n|---|--:|--:|")
    with tempfile.TemporaryDirectory() as place:
        for what, _, words in excesses(Path(place)):
            print(f"| {what} | {cells(cheapest(words, False, cwd=place, **capped()))} |", flush=True)
    print("\n| What grows | Size | CPU time | Peak memory | Time at ten times | Memory at ten times |")
    print("|---|--:|--:|--:|--:|--:|")
    for what, size, work in GROWTH:
        print(f"| {what} | {size:,} | {growth(work, size)} | {growth(work, 10 * size)} |", flush=True)


if __name__ == "__main__":
    main()
