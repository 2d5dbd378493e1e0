"""Makes the yardstick's table and chart from its JSON lines. It needs no GPU."""

import argparse
import json
import math
import re
import statistics
import sys
from collections.abc import Iterable
from html import escape
from pathlib import Path
from typing import Any

Record = dict[str, Any]

# The ratio is over the fastest of these. CV-CUDA has columns of its own, outside the mean.
PEERS = {"npp": "NPP", "eager": "Eager", "compiled": "Compiled"}
VERSIONS = {"npp_version": "NPP", "torch_version": "PyTorch", "cvcuda_version": "CV-CUDA"}

BEGIN, END = "<!-- Made by ./dev bench -->", "<!-- End of what ./dev bench makes -->"

WHAT = {
    "blur-u8c3-r2": "Gaussian, 8K RGB8, radius 2",
    "blur-u8c3-r7": "radius 7",
    "blur-u8c4-r15": "four channels, radius 15",
    "blur-f32-r4": "8192² f32, radius 4",
    "blur-pass-x-f32-r8": "one pass along x",
    "blur-pass-y-f32-r8": "one pass along y",
    "bilinear-f32-up": "4096² → 8192² f32",
    "bilinear-u8c3-down": "16 × 4K → 1440p RGB8",
    "bilinear-u8c3-up": "16 × 1080p → 4K RGB8",
    "bicubic-u8c3-up": "the same, cubic",
    "bicubic-aa-u8c3-thumb": "64 × 1080p → 480×270, antialiased",
    "area-u8c3-thumb": "the same, area",
    "letterbox-rgb": "64 × 720p → 640² f16 NCHW",
    "letterbox-nv12": "the same from NV12",
    "classify-uniform": "256 photos → 224² f16 NCHW",
    "classify-ragged": "the same, of 256 sizes",
    "resample-nhwc-f16-sum-relu": "64 channels doubled, `sum`, `relu`",
    "trilinear-f32": "volumes doubled on each axis",
    "depth-to-space-f16": "block 2",
    "upscaler-tail": "block 4, scale, clamp → 4K RGB8",
    "logistic-f16": "2²⁷ elements",
}


def replace(path: Path, text: str) -> None:
    partial = path.with_name(path.name + ".tmp")
    partial.write_text(text, encoding="utf-8")
    partial.replace(path)


def compared(row: Record) -> Record:
    """The row with its floor, its fastest peer and its ratios. A wrong output has no ratio."""

    def ratio(time: float | None) -> float | None:
        return round(time / row["kerncat"], 3) if time and "kerncat" in row and not row["wrong"] else None

    peer = min((row[way] for way in PEERS if way in row), default=None)
    floor = round(row["bytes"] / row["bytes_per_us"], 1) if {"bytes", "bytes_per_us"} <= row.keys() else None
    return row | {"floor": floor, "peer": peer, "ratio": ratio(peer), "cvcuda_ratio": ratio(row.get("cvcuda"))}


def distinct(rows: list[Record], key: str) -> str:
    return " and ".join(dict.fromkeys(str(row[key]) for row in rows if key in row))


def setting(rows: list[Record]) -> str:
    peers = [f"{name} {version}" for key, name in VERSIONS.items() if (version := distinct(rows, key))]
    return "; ".join([f"{distinct(rows, 'device')}, {distinct(rows, 'driver')}", *peers])


def table_line(row: Record) -> str:
    def time(key: str) -> str:
        if row.get(key) is None:
            return "failed" if f"{key}_error" in row else "–"
        return f"**{row[key]:.0f}**" if key in PEERS and row[key] == row["peer"] else f"{row[key]:.0f}"

    def ratio(key: str) -> str:
        return f"{row[key]:.2f}×" if row[key] else "–"

    verdict = "not run" if "kerncat" not in row else "WRONG OUTPUT" if row["wrong"] else ratio("ratio")
    times = map(time, ["floor", *PEERS, "kerncat"])
    cells = [row["name"], WHAT.get(row["name"], ""), *times, verdict, time("cvcuda"), ratio("cvcuda_ratio")]
    return f"| {' | '.join(cells)} |"


def table(rows: list[Record]) -> str:
    speeds = [row["bytes_per_us"] / 1e6 for row in rows if "bytes_per_us" in row]
    lines = [f"Device microseconds on {setting(rows)}."]
    lines += [f"The floor is the operands' bytes at the {speeds[0]:.2f} TB/s of a copy."] if speeds else []
    heads = ["Workload", "What", "Floor", *PEERS.values(), "kerncat", "Ratio", "CV-CUDA", "Ratio"]
    lines += ["", f"| {' | '.join(heads)} |", "|---|---|" + "--:|" * (len(heads) - 2), *map(table_line, rows), ""]
    for key, peer in (("ratio", "the faster of NPP and PyTorch"), ("cvcuda_ratio", "CV-CUDA")):
        if ratios := [row[key] for row in rows if row[key]]:
            mean, median = statistics.geometric_mean(ratios), statistics.median(ratios)
            lines += [
                f"- Against {peer}, over {len(ratios)} rows, the geometric mean is {mean:.2f}×, "
                f"the median {median:.2f}× and the least {min(ratios):.2f}×."
            ]
    for row in rows:
        if wall := row.get("wall_with_new_sizes"):
            lines += [f"- With new sizes on every call, {row['name']} takes {wall:.0f} µs of wall time."]
    return "\n".join(lines)


def chart(rows: list[Record]) -> str:
    """An SVG with a bar for each ratio, on a logarithmic axis that is centred on a tie."""
    series = [("ratio", "the faster of NPP and PyTorch", "#1f6fb2"), ("cvcuda_ratio", "CV-CUDA", "#e08a1e")]
    rows = sorted((row for row in rows if row["ratio"] or row["cvcuda_ratio"]), key=lambda row: -(row["ratio"] or 0))
    powers = [math.log2(row[key]) for row in rows for key, _, _ in series if row[key]]
    low, high = math.floor(min([-1, *powers])), math.ceil(max([1, *powers]))
    width, left, top, pitch = 860, 200, 78, 28
    bottom = top + pitch * len(rows)

    def x_of(ratio: float) -> float:
        return round(left + (math.log2(ratio) - low) / (high - low) * (width - left - 50), 1)

    def text(x: float, y: float, words: str, style: str = "") -> str:
        return f'<text x="{x:g}" y="{y:g}" {style}>{escape(words)}</text>'

    def bar(x: float, y: float, length: float, colour: str) -> str:
        return f'<rect x="{x:g}" y="{y:g}" width="{length:g}" height="11" fill="{colour}"/>'

    parts = ['<rect width="100%" height="100%" fill="white"/>']
    parts += [text(16, 24, "How many times as fast kerncat is", 'font-size="16" font-weight="bold"')]
    parts += [text(16, 43, setting(rows), 'fill="#555"')]
    for i, (_, name, colour) in enumerate(series):
        parts += [bar(left + 300 * i, 56, 22, colour), text(left + 300 * i + 28, 66, f"against {name}")]
    for ratio in (2.0**power for power in range(low, high + 1)):
        parts += [f'<path d="M{x_of(ratio):g} {top}V{bottom}" stroke="{"#222" if ratio == 1 else "#e4e4e4"}"/>']
        parts += [text(x_of(ratio), bottom + 16, f"{ratio:g}×", 'text-anchor="middle"')]
    for index, row in enumerate(rows):
        parts += [text(left - 10, top + pitch * index + 18, row["name"], 'text-anchor="end"')]
        bars = [(row[key], colour) for key, _, colour in series if row[key]]
        for i, (ratio, colour) in enumerate(bars):
            y = top + pitch * index + (pitch - 12 * len(bars)) / 2 + 12 * i
            start, end = sorted([x_of(1), x_of(ratio)])
            label = f"{ratio:.2f}×" if ratio < 10 else f"{ratio:.0f}×"
            parts += [bar(start, y, end - start, colour), text(end + 4, y + 9.5, label, 'font-size="10"')]
    head = f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{bottom + 28}"'
    return "\n".join([head + ' font-family="sans-serif" font-size="12" fill="#222">', *parts, "</svg>\n"])


def add_outputs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", type=Path, metavar="FILE", help="write a JSON line for each row to this file")
    parser.add_argument(
        "--page", type=Path, metavar="FILE", help="put the table in this Markdown page, and the chart beside it"
    )


def publish(records: Iterable[Record], arguments: argparse.Namespace) -> None:
    rows = [compared(record) for record in records]
    print(table(rows))
    if arguments.json:
        replace(arguments.json, "".join(json.dumps(row) + "\n" for row in rows))
    if page := arguments.page:
        picture = page.with_suffix(".svg")
        made = f"{BEGIN}\n![kerncat's speed over its peers', row by row]({picture.name})\n\n{table(rows)}\n{END}"
        old = page.read_text(encoding="utf-8") if page.exists() else ""
        new, found = re.subn(f"{re.escape(BEGIN)}.*{re.escape(END)}", lambda _: made, old, flags=re.DOTALL)
        replace(picture, chart(rows))
        replace(page, new if found else f"{old}\n{made}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+", help="a later file's figures take the place of an earlier one's")
    add_outputs(parser)
    arguments = parser.parse_args()
    rows: dict[str, Record] = {}
    for path in arguments.files:
        try:
            for record in map(json.loads, filter(str.strip, path.read_text(encoding="utf-8-sig").splitlines())):
                rows.setdefault(record["name"], {}).update(record)
        except (OSError, ValueError, KeyError, TypeError) as error:
            sys.exit(f"{path} does not hold the yardstick's JSON lines: {error!r}")
    publish(rows.values(), arguments)


if __name__ == "__main__":
    main()
