"""A case, and the seeded inputs that every tool's cases draw on."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]
Size = tuple[int, int]  # Width and height.

TYPE_NAMES = {"uint8": "u8", "uint16": "u16", "float32": "f32"}

# The accuracy contract for filters, on inputs below 1.
FILTER_BOUND = 1e-5

# Sizes where tools have a path of their own, or where a window meets both edges.
SPECIAL_PAIRS: list[tuple[Size, Size]] = [
    ((1, 1), (5, 4)),
    ((7, 5), (1, 1)),
    ((2, 3), (31, 29)),
    ((16, 12), (16, 12)),
    ((16, 12), (16, 7)),
    ((16, 12), (21, 12)),
    ((32, 24), (16, 12)),
    ((36, 24), (12, 6)),
    ((16, 12), (32, 24)),
    ((3, 401), (2, 37)),
    ((1999, 2), (3001, 3)),
    ((3001, 3), (1999, 2)),
]


@dataclass(frozen=True)
class Case:
    """Passes if every element is within `absolute + relative * |expected|`."""

    kind: str  # Cases of one kind share a line of the report.
    steps: list[str]
    layout: str
    input: Array
    expected: Array
    absolute: float = 0
    relative: float = 0
    output_layout: str = ""
    name: str = ""


def step(operation: str, **keys: object) -> str:
    """Spells a step. A list of integers is a size, and a key that is None is left out."""

    def text(value: object) -> str:
        if not isinstance(value, list | tuple):
            return str(value)
        return ("x" if isinstance(value[0], int) else ",").join(map(str, value))

    return ":".join([operation, *(f"{key}={text(value)}" for key, value in keys.items() if value is not None)])


def lengths(random: Generator, count: int, longest: int, shortest: int = 1) -> tuple[int, ...]:
    return tuple(int(length) for length in random.integers(shortest, longest + 1, count))


def random_size(random: Generator, longest: int = 72, shortest: int = 1) -> Size:
    width, height = lengths(random, 2, longest, shortest)
    return width, height


def size_pairs(random: Generator, count: int) -> Iterator[tuple[Size, Size]]:
    """The special pairs, then `count` random ones."""
    yield from SPECIAL_PAIRS
    for _ in range(count):
        # Each new number of taps compiles a pipeline, so the steepest ratios are left to the special pairs.
        yield random_size(random, shortest=12), random_size(random, shortest=12)


def factors(random: Generator, count: int) -> list[float]:
    """Scales from 0.3 to 3 that leave most lengths fractional."""
    return [round(float(0.3 * 10 ** random.random()), 2) for _ in range(count)]


def channel_counts() -> Iterator[int]:
    """Mostly RGB, as each count compiles its own pipelines."""
    return itertools.cycle((3, 3, 1, 3, 3, 4, 3))


def noise(random: Generator, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """Over the whole range of an integer type, or from 0 to 1. No image is harder on a filter."""
    if np.issubdtype(dtype, np.integer):
        return random.integers(0, 256 ** np.dtype(dtype).itemsize, shape).astype(dtype)
    return random.random(shape).astype(dtype)


def noisy_image(random: Generator, size: Size, channels: int, dtype: DTypeLike) -> Array:
    """In layout hwc."""
    return noise(random, (size[1], size[0], channels), dtype)


def f32_position_bound(source: Array) -> float:
    """The contract, plus what a tool loses by holding positions in f32."""
    return FILTER_BOUND + float(max(source.shape)) * 2.0**-22
