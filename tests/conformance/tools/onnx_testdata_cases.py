"""ONNX's node tests as files: those of Debian's libonnx-testdata, or of the folder that ONNX_NODE_TESTS names."""

import os
from collections.abc import Iterator
from pathlib import Path

import onnx
from numpy.random import Generator

from .case import Array, Case
from .onnx_nodes import OPERATORS, node_cases

TOOL = "libonnx-testdata"


def read(path: Path) -> Array:
    return onnx.numpy_helper.to_array(onnx.load_tensor(path))


def cases(_: Generator) -> Iterator[Case]:
    folder = Path(os.environ.get("ONNX_NODE_TESTS", "/usr/share/libonnx-testdata/data/node"))
    if not folder.is_dir():
        raise SystemExit(f"{folder} is missing: install libonnx-testdata, or set ONNX_NODE_TESTS")
    for model in sorted(folder.glob("*/model.onnx")):
        graph = onnx.load(model).graph
        if graph.node[0].op_type not in OPERATORS:
            continue  # Its operands may be sequences, which are not tensors.
        for data in sorted(model.parent.glob("test_data_set_*")):
            inputs = [read(path) for path in sorted(data.glob("input_*.pb"))]
            yield from node_cases(model.parent.name, graph, inputs, read(data / "output_0.pb"), whole_corners=False)
