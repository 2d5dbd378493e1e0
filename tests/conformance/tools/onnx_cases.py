"""The onnx package's node tests, and its reference Resize on attributes that those tests never combine."""

import dataclasses
import importlib
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
import onnx
from numpy.random import Generator
from onnx.backend.test.case import node as node_tests
from onnx.reference import ReferenceEvaluator

from .case import Array, Case, factors, lengths, noise
from .onnx_nodes import OPERATORS, node_cases

TOOL = f"ONNX {onnx.__version__}"

COORDINATES = (
    "half_pixel",
    "half_pixel_symmetric",
    "pytorch_half_pixel",
    "align_corners",
    "asymmetric",
    "tf_crop_and_resize",
)
FILTERS: list[dict[str, Any]] = [
    {"mode": "linear"},
    {"mode": "linear", "antialias": 1},
    {"mode": "linear", "antialias": 1, "exclude_outside": 1},
    {"mode": "cubic"},
    {"mode": "cubic", "cubic_coeff_a": -0.5, "exclude_outside": 1},
    {"mode": "cubic", "antialias": 1},
]


def packaged_cases() -> Iterator[Case]:
    # Importing an operator's module registers its tests. collect_testcases would compute those of every operator.
    for operator in OPERATORS:
        importlib.import_module(f"{node_tests.__name__}.{operator.lower()}")
    for test in node_tests._NodeTestCases:
        assert test.model is not None and test.data_sets is not None
        for inputs, outputs in test.data_sets:
            arrays = [np.asarray(value) for value in inputs]
            yield from node_cases(test.name, test.model.graph, arrays, np.asarray(outputs[0]), whole_corners=True)


def reference_cases(operands: dict[str, Array], attributes: dict[str, Any]) -> Iterator[Case]:
    names = [name if name in operands else "" for name in ("X", "roi", "scales", "sizes")]
    node = onnx.helper.make_node("Resize", names, ["Y"], axes=range(2, operands["X"].ndim), **attributes)
    declare = onnx.helper.make_empty_tensor_value_info
    graph = onnx.helper.make_graph([node], "resize", [declare(name) for name in operands], [declare("Y")])
    (expected,) = ReferenceEvaluator(onnx.helper.make_model(graph)).run(None, operands)
    for case in node_cases("", graph, list(operands.values()), np.asarray(expected), whole_corners=True):
        yield dataclasses.replace(case, kind="reference Resize")


def combined_cases(random: Generator) -> Iterator[Case]:
    """Nearest is not among them: the reference breaks exact ties by its rounding errors."""
    targets = ("stretch", "not_larger", "not_smaller", "scales")
    for coordinates, weights, target in itertools.product(COORDINATES, FILTERS, targets):
        spans_corners = coordinates in ("align_corners", "tf_crop_and_resize")
        if target == "scales" and spans_corners:
            continue  # Releases of ONNX disagree on these, and the node tests of both sides are run.
        rank = int(random.integers(1, 4))
        # Powers of two keep the scale exact. The reference misplaces a window that lies one ulp past a pixel.
        shape = [2**power for power in lengths(random, rank, 4, shortest=2)]
        operands = {"X": noise(random, (1, 2, *shape), np.float32)}
        attributes = weights | {"coordinate_transformation_mode": coordinates}
        if target == "scales":
            operands["scales"] = np.array(factors(random, rank), np.float32)
        else:
            operands["sizes"] = np.array(lengths(random, rank, 20, shortest=1 if target == "stretch" else 4))
            attributes["keep_aspect_ratio_policy"] = target
        if coordinates == "tf_crop_and_resize":
            operands["roi"] = random.uniform(-0.3, 1.3, 2 * rank)  # Past the edges, and half of them backwards.
            attributes["extrapolation_value"] = 0.25
        yield from reference_cases(operands, attributes)


def cases(random: Generator) -> Iterator[Case]:
    yield from packaged_cases()
    yield from combined_cases(random)
