"""Turns a test of one ONNX node into a case."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx

from .case import FILTER_BOUND, Array, Case, step

LAYOUTS = {1: "w", 2: "hw", 3: "ncw", 4: "nchw", 5: "ncdhw"}

# Operator -> step, and the defaults of the attributes that become its keys.
ACTIVATIONS: dict[str, tuple[str, dict[str, float]]] = {
    "Abs": ("abs", {}),
    "Elu": ("elu", {"alpha": 1.0}),
    "Exp": ("exp", {}),
    "HardSigmoid": ("hard_sigmoid", {"alpha": 0.2, "beta": 0.5}),
    "HardSwish": ("hard_swish", {}),
    "LeakyRelu": ("leaky_relu", {"alpha": 0.01}),
    "Log": ("log", {}),
    "Mish": ("mish", {}),
    "Relu": ("relu", {}),
    "Round": ("round", {}),
    "Sigmoid": ("logistic", {}),
    "Softplus": ("softplus", {}),
    "Sqrt": ("sqrt", {}),
    "Swish": ("swish", {"alpha": 1.0}),
    "Tanh": ("tanh", {}),
}
MOVES = {"DepthToSpace": "depth_to_space", "SpaceToDepth": "space_to_depth"}
OPERATORS = ("Resize", "Clip", "Gelu", "Pow", *MOVES, *ACTIVATIONS)

RESIZE_KEYS = {
    "antialias": "antialias",
    "coordinate_transformation_mode": "coordinates",
    "cubic_coeff_a": "cubic_a",
    "exclude_outside": "exclude_outside",
    "extrapolation_value": "fill",
    "keep_aspect_ratio_policy": "aspect",
    "mode": "filter",
    "nearest_mode": "nearest",
}

Operands = Sequence[Array | None]


def attributes_of(node: onnx.NodeProto) -> dict[str, Any]:
    values = {attribute.name: onnx.helper.get_attribute_value(attribute) for attribute in node.attribute}
    return {name: value.decode() if isinstance(value, bytes) else value for name, value in values.items()}


def resize_step(attributes: dict[str, Any], source: Array, operands: Operands, whole_corners: bool) -> str:
    roi, scales, sizes = operands
    axes = list(attributes.pop("axes", range(source.ndim)))

    def spatial(values: Array, absent: Sequence[float]) -> list[Any]:
        """From the order of `axes` to x first."""
        full = list(absent)
        for axis, value in zip(axes, values.tolist(), strict=True):
            full[axis] = value
        if full[:2] != list(absent[:2]):
            raise ValueError("the node resizes the batch or the channels")
        return full[:1:-1]

    keys = {"filter": "nearest"} | {RESIZE_KEYS[name]: value for name, value in attributes.items()}
    if sizes is not None:
        keys["size"] = spatial(sizes, source.shape)
    if scales is not None:
        keys["scale"] = spatial(scales, [1.0] * source.ndim)
        if whole_corners and keys.get("coordinates") == "align_corners":
            keys["recompute_scale"] = 1
    if roi is not None:
        starts, ends = np.split(roi, 2)
        keys["roi"] = spatial(starts, [0.0] * source.ndim) + spatial(ends, [1.0] * source.ndim)
    return step("resize", like="onnx", **keys)


def activation_step(operator: str, attributes: dict[str, Any], operands: Operands) -> str:
    if operator == "Gelu":
        return "gelu_tanh" if attributes.get("approximate") == "tanh" else "gelu"
    if operator in ACTIVATIONS:
        name, defaults = ACTIVATIONS[operator]
        return step(name, **(defaults | attributes))
    first, second, _ = (None if operand is None else operand.item() for operand in operands)
    return step("clip", min=first, max=second) if operator == "Clip" else step("pow", alpha=1, beta=first)


def node_cases(
    name: str, graph: onnx.GraphProto, inputs: Sequence[Array], expected: Array, whole_corners: bool
) -> list[Case]:
    """The case for a graph of one node in OPERATORS, or none.

    `whole_corners` says that the test aligns corners over the output's length, rather than over input times scale.
    """
    if len(graph.node) != 1 or graph.node[0].op_type not in OPERATORS:
        return []
    node = graph.node[0]
    given = dict(zip((value.name for value in graph.input), map(np.asarray, inputs), strict=True))
    source = given[node.input[0]]
    operands = [given.get(operand) for operand in [*node.input[1:], "", "", ""][:3]]
    attributes = attributes_of(node)

    if node.op_type == "Pow" and inputs[1].size > 1:
        print(f"{name} is left out: pow takes one exponent, not an array of them")
        return []
    if node.op_type == "Resize":
        kind, text = "Resize node tests", resize_step(attributes, source, operands, whole_corners)
        bounds = (FILTER_BOUND * float(np.abs(source).max()), 0.0)
    elif node.op_type in MOVES:
        kind, bounds = "DepthToSpace, SpaceToDepth node tests", (0.0, 0.0)
        text = step(MOVES[node.op_type], block=attributes["blocksize"], order=attributes.get("mode", "DCR").lower())
    else:
        kind, text, bounds = "activation node tests", activation_step(node.op_type, attributes, operands), (1e-6, 1e-5)
    return [Case(kind, [text], LAYOUTS[source.ndim], source, expected, *bounds, name=name)]
