"""cv2.resize, GaussianBlur, blur and sepFilter2D."""

import itertools
from collections.abc import Iterator

import cv2
import numpy as np
from numpy.random import Generator

from .case import (
    FILTER_BOUND,
    TYPE_NAMES,
    Array,
    Case,
    channel_counts,
    f32_position_bound,
    factors,
    noisy_image,
    random_size,
    size_pairs,
    step,
)

TOOL = f"OpenCV {cv2.__version__}"

FILTERS = {
    "nearest": cv2.INTER_NEAREST,
    "linear": cv2.INTER_LINEAR,
    "cubic": cv2.INTER_CUBIC,
    "lanczos": cv2.INTER_LANCZOS4,
    "area": cv2.INTER_AREA,
}
BORDERS = {
    "reflect101": cv2.BORDER_REFLECT_101,
    "reflect": cv2.BORDER_REFLECT,
    "replicate": cv2.BORDER_REPLICATE,
    "constant": cv2.BORDER_CONSTANT,
}


def image_case(kind: str, text: str, source: Array, result: Array, bound: float) -> Case:
    """OpenCV drops the channel axis of a grey image."""
    return Case(f"{kind} {TYPE_NAMES[source.dtype.name]}", [text], "hwc", source, np.atleast_3d(result), bound)


def resize_bound(name: str, source: Array) -> float:
    if name == "nearest" or (name == "linear" and source.dtype == np.uint8):
        return 0
    return f32_position_bound(source) if source.dtype == np.float32 else 1


def resize_cases(random: Generator, name: str, dtype: str, count: int) -> Iterator[Case]:
    for (before, after), depth in zip(size_pairs(random, count), channel_counts(), strict=False):
        source = noisy_image(random, before, depth, dtype)
        result = cv2.resize(source, after, interpolation=FILTERS[name])
        text = step("resize", size=after, filter=name, like="opencv")
        yield image_case(f"resize {name}", text, source, result, resize_bound(name, source))
    for _ in range(count // 4):
        source = noisy_image(random, random_size(random, shortest=4), 3, dtype)
        scale = factors(random, 2)
        result = cv2.resize(source, None, fx=scale[0], fy=scale[1], interpolation=FILTERS[name])
        text = step("resize", scale=scale, filter=name, like="opencv")
        yield image_case(f"resize {name}", text, source, result, resize_bound(name, source))


def reframed_cases(random: Generator) -> Iterator[Case]:
    """Crops and flips fold into a resize's tables, and must leave its bits alone, at the edges too."""
    for _ in range(12):
        source = noisy_image(random, random_size(random, 24), 3, np.uint8)
        width, height = random_size(random, shortest=12)
        resize = step("resize", size=(width, height), like="opencv")
        result = cv2.resize(source, (width, height))
        crop = step("crop", size=(width - 3, height - 1), x=3, y=1)
        for steps, expected in (
            ([resize, crop], result[1:, 3:]),
            ([resize, "flip:axis=y"], result[::-1]),
            (["flip:axis=y", resize], cv2.resize(source[::-1], (width, height))),
        ):
            yield Case("resize linear with crop or flip u8", steps, "hwc", source, expected)


def gaussian_cases(random: Generator, dtype: str, channels: tuple[int, ...]) -> Iterator[Case]:
    """From sigma alone, from the radius alone (up to 4 the kernels are fixed), and from both."""
    settings: list[tuple[float | None, int | None]] = [(sigma, None) for sigma in (0.1, 0.3, 0.75, 1.0, 1.25, 2.5, 7.0)]
    settings += [(None, radius) for radius in (0, 1, 2, 3, 4, 5, 8)]
    settings += [(0.8, 1), (0.8, 2), (5.0, 3), (1.5, 8)]
    variants = itertools.cycle(zip(itertools.cycle(channels), BORDERS))
    for (sigma, radius), (depth, border) in zip(settings, variants, strict=False):
        for longest in (4, 72, 72):
            source = noisy_image(random, random_size(random, longest), depth, dtype)
            side = 0 if radius is None else 2 * radius + 1
            result = cv2.GaussianBlur(source, (side, side), sigma or 0, borderType=BORDERS[border])
            text = step("blur", sigma=sigma, radius=radius, border=border, like="opencv")
            yield image_case("Gaussian", text, source, result, 0 if dtype == "uint8" else FILTER_BOUND)


def box_cases(random: Generator, dtype: str) -> Iterator[Case]:
    for border, (radius, depth) in zip(BORDERS, ((1, 3), (2, 1), (8, 4), (3, 3)), strict=True):
        for longest in (4, 72, 72):
            source = noisy_image(random, random_size(random, longest), depth, dtype)
            result = cv2.blur(source, (2 * radius + 1, 2 * radius + 1), borderType=BORDERS[border])
            text = step("box", radius=radius, border=border, like="opencv")
            yield image_case("box", text, source, result, 1 if dtype == "uint8" else FILTER_BOUND)


def primitive_cases(random: Generator) -> Iterator[Case]:
    for before, after in size_pairs(random, 12):
        source = noisy_image(random, before, 1, np.float32)
        text = step("resize_bilinear", size=after)
        yield image_case("resize_bilinear", text, source, cv2.resize(source, after), f32_position_bound(source))
    for axis, radius, longest in itertools.product("xy", (1, 4), (3, 72)):
        source = noisy_image(random, random_size(random, longest), 1, np.float32)
        taps = random.uniform(-0.5, 0.5, 2 * radius + 1)  # Lopsided, to tell a correlation from a convolution.
        along_x, along_y = (taps, np.ones(1)) if axis == "x" else (np.ones(1), taps)
        result = cv2.sepFilter2D(source, -1, along_x, along_y, borderType=cv2.BORDER_REPLICATE)
        yield image_case("blur_pass", step("blur_pass", axis=axis, taps=taps.tolist()), source, result, FILTER_BOUND)


def cases(random: Generator) -> Iterator[Case]:
    for name in FILTERS:
        yield from resize_cases(random, name, "uint8", 120 if name in ("nearest", "linear") else 40)
        yield from resize_cases(random, name, "float32", 12)
    yield from reframed_cases(random)
    yield from gaussian_cases(random, "uint8", (1, 3, 4))
    yield from gaussian_cases(random, "float32", (1,))
    yield from box_cases(random, "uint8")
    yield from box_cases(random, "float32")
    yield from primitive_cases(random)
