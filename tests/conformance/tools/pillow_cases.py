"""Image.resize, against like=pillow and against the default resize, which has the same weights."""

from collections.abc import Iterator

import numpy as np
import PIL
from numpy.random import Generator
from PIL import Image

from .case import FILTER_BOUND, Array, Case, Size, channel_counts, noisy_image, random_size, size_pairs, step

TOOL = f"Pillow {PIL.__version__}"
LIKE = "pillow" if int(PIL.__version__.split(".")[0]) >= 13 else "pillow12"

FILTERS = {
    "nearest": Image.Resampling.NEAREST,
    "box": Image.Resampling.BOX,
    "linear": Image.Resampling.BILINEAR,
    "hamming": Image.Resampling.HAMMING,
    "cubic": Image.Resampling.BICUBIC,
    "lanczos": Image.Resampling.LANCZOS,
}


def resized(source: Array, size: Size, name: str, alpha: bool = False) -> Array:
    height, width, channels = source.shape
    if channels == 4 and not alpha:
        image = Image.frombytes("CMYK", (width, height), source.tobytes())
    else:
        image = Image.fromarray(source[..., 0] if channels == 1 else source)
    return np.asarray(image.resize(size, FILTERS[name])).reshape(size[1], size[0], channels)


def byte_cases(random: Generator, name: str) -> Iterator[Case]:
    for (before, after), channels in zip(size_pairs(random, 60), channel_counts(), strict=False):
        source = noisy_image(random, before, channels, np.uint8)
        steps = [step("resize", size=after, filter=name, like=LIKE)]
        yield Case(f"resize {name} u8", steps, "hwc", source, resized(source, after, name))


def alpha_cases(random: Generator, name: str) -> Iterator[Case]:
    for number, (before, after) in enumerate(size_pairs(random, 12)):
        source = noisy_image(random, before, 2 if number % 8 == 2 else 4, np.uint8)
        # A quarter each transparent and opaque, the two values that Pillow does not divide by.
        source[..., -1] = np.clip(source[..., -1].astype(int) * 2 - 128, 0, 255)
        steps = [step("resize", size=after, filter=name, like=LIKE, alpha="straight")]
        yield Case("resize with alpha u8", steps, "hwc", source, resized(source, after, name, alpha=True))


def float_cases(random: Generator, name: str) -> Iterator[Case]:
    for before, after in size_pairs(random, 12):
        source = noisy_image(random, before, 1, np.float32)
        expected = resized(source, after, name)
        steps = [step("resize", size=after, filter=name, like=LIKE)]
        if name == "nearest":
            yield Case("resize nearest f32", steps, "hwc", source, expected)
            continue
        yield Case("resize filters f32", steps, "hwc", source, expected, FILTER_BOUND)
        steps = [step("resize", size=after, filter=name)]
        yield Case("resize filters f32, without like", steps, "hwc", source, expected, FILTER_BOUND)


def word_cases(random: Generator) -> Iterator[Case]:
    """Without cubic and lanczos, whose overshoot Pillow clips between its passes."""
    for name, count in (("nearest", 60), ("linear", 12)):
        for before, after in size_pairs(random, count):
            source = noisy_image(random, before, 1, np.uint16)
            steps = [step("resize", size=after, filter=name, like=LIKE)]
            yield Case(f"resize {name} u16", steps, "hwc", source, resized(source, after, name), int(name != "nearest"))


def earlier_order_cases(random: Generator) -> Iterator[Case]:
    """Any version gives Pillow 12's bits when it is asked for one pass at a time."""
    for before, after in size_pairs(random, 24):
        source = noisy_image(random, before, 3, np.uint8)
        tall = before[1] > 100 * before[0] and after[1] < before[1]
        between = resized(source, (before[0], after[1]) if tall else (after[0], before[1]), "cubic")
        steps = [step("resize", size=after, filter="cubic", like="pillow12")]
        yield Case("resize in Pillow 12's order u8", steps, "hwc", source, resized(between, after, "cubic"))


def classifier_cases(random: Generator) -> Iterator[Case]:
    """The steps after a resize are fused into it, and must still see its rounded bytes."""
    mean, deviation, short, side = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225], 32, 28
    steps = [
        step("resize", short=short, like=LIKE),
        step("crop", size=(side, side)),
        step("normalize", mean=mean, std=deviation),
        step("convert", layout="chw"),
    ]
    for _ in range(12):
        before = random_size(random, 120, shortest=24)
        source = noisy_image(random, before, 3, np.uint8)
        width, height = (short * length // min(before) for length in before)
        left, top = round((width - side) / 2), round((height - side) / 2)
        cropped = resized(source, (width, height), "linear")[top : top + side, left : left + side]
        expected = ((cropped / 255 - mean) / deviation).astype(np.float32).transpose(2, 0, 1)
        yield Case("resize, crop, normalize", steps, "hwc", source, expected, FILTER_BOUND, output_layout="chw")


def cases(random: Generator) -> Iterator[Case]:
    for name in FILTERS:
        yield from byte_cases(random, name)
        yield from float_cases(random, name)
    for name in ("nearest", "linear", "lanczos"):
        yield from alpha_cases(random, name)
    yield from word_cases(random)
    yield from earlier_order_cases(random)
    yield from classifier_cases(random)
