"""Writes a pack of COUNT descriptors over 100 modules, each for one exact shape of blur_pass.

many_descriptors.py ROWS.spv FOLDER COUNT, where ROWS.spv is that of the interfaces pack.
"""

import json
import shutil
import sys
from pathlib import Path
from typing import Any

MODULES = 100
PER_FILE = 10_000


def descriptor(number: int) -> dict[str, Any]:
    height, width = number // 100 + 1, number % 100 + 1
    operand = {"extents": {"h": height, "w": width}, "layout": ["planar"]}
    return {
        "id": f"many/{number}",
        "extends": ["rows"],
        "module": f"{number % MODULES}.spv",
        "let": {"H": height, "W": width},
        "inputs": [{"name": "src", **operand}, {"name": "taps", "extents": {"w": "2*radius+1"}}],
        "outputs": [{"name": "dst", **operand}],
    }


def write(module: Path, folder: Path, count: int) -> None:
    folder.mkdir(exist_ok=True)
    for number in range(MODULES):
        shutil.copy(module, folder / f"{number}.spv")
    parts = {f"{first}.json": range(first, min(first + PER_FILE, count)) for first in range(0, count, PER_FILE)}
    for name, numbers in parts.items():
        (folder / name).write_text(json.dumps({"descriptors": [descriptor(number) for number in numbers]}))
    rows = json.loads((module.parent / "pack.json").read_text())["descriptors"][-1]
    manifest = {"format": 1, "name": "many", "include": list(parts), "templates": {"rows": rows}}
    (folder / "pack.json").write_text(json.dumps(manifest))


if __name__ == "__main__":
    write(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]))
