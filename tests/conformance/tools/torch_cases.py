"""PyTorch's interpolate, pixel_shuffle and activations on the CPU, and torchvision's sizes."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch.nn import functional
from torchvision.transforms.v2 import functional as transforms

from .case import Array, Case, f32_position_bound, factors, lengths, noise, size_pairs, step

TOOL = f"PyTorch {torch.__version__}"

LAYOUTS = {3: "ncw", 4: "nchw", 5: "ncdhw"}
LINEAR_MODES = {3: "linear", 4: "bilinear", 5: "trilinear"}

ALIGNED = {"coordinates": "align_corners"}
ANTIALIASED = {"antialias": 1}

# Kind -> the step's keys, interpolate's arguments, and the numbers of spatial axes that it takes.
Mode = tuple[dict[str, Any], dict[str, Any], tuple[int, ...]]
MODES: dict[str, Mode] = {
    "nearest": ({"filter": "nearest"}, {"mode": "nearest"}, (1, 2, 3)),
    "nearest-exact": ({"filter": "nearest", "coordinates": "half_pixel"}, {"mode": "nearest-exact"}, (1, 2, 3)),
    "area": ({"filter": "area"}, {"mode": "area"}, (1, 2, 3)),
    "linear": ({}, {}, (1, 2, 3)),
    "linear, aligned": (ALIGNED, {"align_corners": True}, (1, 2, 3)),
    "linear, antialiased": (ANTIALIASED, {"antialias": True}, (2,)),
    "linear, aligned, antialiased": (ALIGNED | ANTIALIASED, {"align_corners": True, "antialias": True}, (2,)),
    "cubic": ({"filter": "cubic"}, {"mode": "bicubic"}, (2,)),
    "cubic, aligned": ({"filter": "cubic"} | ALIGNED, {"mode": "bicubic", "align_corners": True}, (2,)),
    "cubic, antialiased": ({"filter": "cubic"} | ANTIALIASED, {"mode": "bicubic", "antialias": True}, (2,)),
}

ACTIVATIONS: dict[str, Callable[[torch.Tensor], torch.Tensor]] = {
    "gelu": functional.gelu,
    "gelu_tanh": lambda x: functional.gelu(x, approximate="tanh"),
    "swish": functional.silu,
    "mish": functional.mish,
    "hard_swish": functional.hardswish,
    "bounded_relu:max=6": functional.relu6,
    "softplus:alpha=2": lambda x: functional.softplus(x, beta=2),
}


def interpolated(kind: str, source: Array, keys: dict[str, Any], target: dict[str, Any]) -> Case:
    mode_keys, arguments, _ = MODES[kind]
    arguments = {"mode": LINEAR_MODES[source.ndim]} | arguments | target
    expected = functional.interpolate(torch.from_numpy(source), **arguments).numpy()
    steps = [step("resize", like="torch", **mode_keys, **keys)]
    bound = 0 if kind.startswith("nearest") else f32_position_bound(source)
    return Case(f"interpolate {kind}", steps, LAYOUTS[source.ndim], source, expected, bound)


def disagrees_with_itself(case: Case, by_scale: bool) -> bool:
    """Whether PyTorch's result depends on which of its kernels it picks. docs/conformance.md lists these."""
    if case.layout != "nchw":
        return False
    before, after = case.input.shape[2:], case.expected.shape[2:]
    if case.kind.endswith("antialiased"):
        return bool(after[1] == 1 and after[0] > 1)
    whole = any(new in (old, 2 * old) for old, new in zip(before, after, strict=True))
    return case.kind.endswith("nearest") and by_scale and whole


def interpolate_cases(random: Generator, kind: str) -> Iterator[Case]:
    for before, after in size_pairs(random, 30):
        source = noise(random, (1, 2, *before[::-1]), np.float32)
        yield interpolated(kind, source, {"size": after}, {"size": after[::-1]})
    for rank, _ in itertools.product(MODES[kind][2], range(6)):
        source = noise(random, (2, 3, *lengths(random, rank, 20, shortest=4)), np.float32)
        size = lengths(random, rank, 30)
        yield interpolated(kind, source, {"size": size}, {"size": size[::-1]})
        # Just past 1 and 2, the sizes alone suggest a copy or a doubling.
        for scale, recompute in itertools.product((factors(random, rank), [1.04, 2.04, 1.5][:rank]), (0, 1)):
            target = {"scale_factor": scale[::-1], "recompute_scale_factor": bool(recompute)}
            yield interpolated(kind, source, {"scale": scale, "recompute_scale": recompute}, target)


def torchvision_cases(random: Generator) -> Iterator[Case]:
    steps = [step("resize", short=32, like="torch", antialias=1), step("crop", size=(28, 28))]
    for dtype, _ in itertools.product(("float32", "uint8"), range(20)):
        source = noise(random, (3, *lengths(random, 2, 120, shortest=24)), dtype)
        expected = transforms.center_crop(transforms.resize(torch.from_numpy(source), [32]), [28, 28]).numpy()
        bound = 1 if dtype == "uint8" else f32_position_bound(source)
        yield Case(f"torchvision resize, crop {dtype}", steps, "chw", source, expected, bound)


def shuffle_cases(random: Generator) -> Iterator[Case]:
    for block in (1, 2, 3, 4):
        deep = noise(random, (2, 3 * block * block, *lengths(random, 2, 9)), np.float32)
        wide = functional.pixel_shuffle(torch.from_numpy(deep), block).numpy()
        yield Case("pixel_shuffle", [step("depth_to_space", block=block, order="crd")], "nchw", deep, wide)
        yield Case("pixel_shuffle", [step("space_to_depth", block=block, order="crd")], "nchw", wide, deep)


def activation_cases(random: Generator) -> Iterator[Case]:
    source = np.concatenate([random.normal(0, 3, 2000), random.normal(0, 100, 200)]).astype(np.float32)
    for text, function in ACTIVATIONS.items():
        expected = function(torch.from_numpy(source).double()).float().numpy()
        yield Case("activations", [text], "w", source, expected, 1e-6, 1e-5)


def cases(random: Generator) -> Iterator[Case]:
    for kind in MODES:
        for case in interpolate_cases(random, kind):
            if disagrees_with_itself(case, by_scale=case.steps[0].endswith("recompute_scale=0")):
                print(f"{case.steps[0]} on {case.input.shape} is left out: PyTorch's own kernels differ on it")
            else:
                yield case
    yield from torchvision_cases(random)
    yield from shuffle_cases(random)
    yield from activation_cases(random)
