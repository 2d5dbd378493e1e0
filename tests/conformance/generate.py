"""Runs real tools on seeded inputs, and writes a folder of cases for test-conformance to replay."""

import argparse
import importlib
import json
from pathlib import Path
from typing import Any

import numpy as np
from tools.case import Case

FORMAT = 1
TOOLS = ("pillow", "opencv", "onnx", "onnx_testdata", "torch")


def save(case: Case, folder: Path, number: int) -> dict[str, Any]:
    files = {"input": f"{number}-input.npy", "expected": f"{number}-expected.npy"}
    np.save(folder / files["input"], np.ascontiguousarray(case.input))
    np.save(folder / files["expected"], np.ascontiguousarray(case.expected))
    return {
        "kind": case.kind,
        "name": case.name,
        "steps": case.steps,
        "layout": case.layout,
        "output_layout": case.output_layout or case.layout,
        "absolute": case.absolute,
        "relative": case.relative,
        **files,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("tools", nargs="+", choices=TOOLS)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()

    options.folder.mkdir(parents=True, exist_ok=True)
    index = options.folder / "cases.json"
    index.unlink(missing_ok=True)  # It must never describe arrays that this run has replaced.
    entries: list[dict[str, Any]] = []
    for name in options.tools:
        # Imported only now, so that a machine needs no more than the tools it is asked for.
        tool = importlib.import_module(f"tools.{name}_cases")
        before = len(entries)
        for case in tool.cases(np.random.default_rng(options.seed)):
            entries.append({"tool": tool.TOOL, **save(case, options.folder, len(entries))})
        if len(entries) == before:
            raise SystemExit(f"{tool.TOOL} gave no cases")
        print(f"{tool.TOOL}: {len(entries) - before} cases")

    partial = index.with_suffix(".partial")
    partial.write_text(json.dumps({"format": FORMAT, "cases": entries}, indent=1), encoding="utf-8")
    partial.replace(index)


if __name__ == "__main__":
    main()
