"""Times kerncat beside NPP and PyTorch, one after another on one GPU, and prints a Markdown table.

Fails if one of kerncat's outputs is wrong, or a peer that is installed does not run.
"""

import argparse
import importlib.util
import json
import math
import os
import statistics
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Record = dict[str, Any]

PEERS = {"npp": "NPP", "eager": "Eager", "compiled": "Compiled"}


class Run:
    """What the programs have reported so far. Times are device microseconds."""

    def __init__(self) -> None:
        self.rows: dict[str, Record] = {}
        self.setting: list[str] = []
        self.bytes_per_us: float | None = None
        self.failures: list[str] = []

    def records(self, process: subprocess.Popen[str], name: str) -> Iterator[Record]:
        """A program's JSON lines, echoed as progress."""
        assert process.stdout
        with process:
            for line in process.stdout:
                print(line, end="", file=sys.stderr, flush=True)
                if line.startswith("{"):
                    yield json.loads(line)
        if process.returncode:
            self.failures.append(f"{name} ended with status {process.returncode}")

    def mention(self, text: str) -> None:
        if text not in self.setting:
            self.setting.append(text)

    def time_kerncat(self, program: Path, filters: list[str]) -> None:
        for record in self.records(start(program, *filters), program.name):
            self.mention(f"{record.pop('device')}, {record.pop('driver')}")
            self.rows[record["name"]] = record

    def timed_rows(self) -> list[str]:
        return [name for name, row in self.rows.items() if "kerncat" in row]

    def time_npp(self, program: Path) -> None:
        for record in self.records(start(program, *self.timed_rows()), program.name):
            self.mention(f"NPP {record['version']}")
            if record["status"] == 0:
                row = self.rows[record["name"]]
                row["npp"] = min(record["npp"], row.get("npp", math.inf))

    def time_torch(self, names: list[str], eager_only: bool) -> None:
        """Compiles the rows side by side, and when all are ready times them one at a time."""
        command = [sys.executable, str(Path(__file__).with_name("torch_peers.py")), "--pause"]
        workers = {name: start(*command, name, *["--eager"] * eager_only) for name in names}
        ready = {name for name, worker in workers.items() if worker.stdout and "ready\n" in worker.stdout}
        for name, worker in workers.items():
            if name in ready:
                print(file=worker.stdin, flush=True)
            for record in self.records(worker, f"PyTorch's {name}"):
                self.mention(f"PyTorch {record['version']}")
                if name == "copy":
                    self.bytes_per_us = record["bytes"] / record["eager"]
                    self.mention(f"copies at {self.bytes_per_us / 1e6:.2f} TB/s")
                else:
                    self.rows[name] |= {way: record[way] for way in PEERS if way in record}

    def compare(self) -> None:
        for name in self.timed_rows():
            row = self.rows[name]
            row["floor"] = round(row["bytes"] / self.bytes_per_us, 1) if self.bytes_per_us else None
            row["peer"] = min((row[way] for way in PEERS if way in row), default=None)
            row["ratio"] = round(row["peer"] / row["kerncat"], 3) if row["peer"] and not row["wrong"] else None


def start(*command: str | Path) -> subprocess.Popen[str]:
    # Rows already compile in parallel, so PyTorch need not start a pool of workers for each.
    environment = {"TORCHINDUCTOR_COMPILE_THREADS": "1", **os.environ}
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment)


def table_line(row: Record) -> str:
    def cell(key: str) -> str:
        if row.get(key) is None:
            return "–"
        return f"**{row[key]:.0f}**" if key in PEERS and row[key] == row["peer"] else f"{row[key]:.0f}"

    verdict = f"{row['ratio']:.2f}×" if row.get("ratio") else "–"
    if "kerncat" not in row:
        verdict = "not run"
    elif row["wrong"]:
        verdict = "WRONG OUTPUT"
    return "| " + " | ".join([row["name"], *map(cell, ["floor", *PEERS, "kerncat"]), verdict]) + " |"


def report(run: Run) -> str:
    lines = [f"Device microseconds on {'; '.join(run.setting)}.", ""]
    lines += [f"| Workload | Floor | {' | '.join(PEERS.values())} | kerncat | Ratio |", "|---|" + "--:|" * 6]
    lines += map(table_line, run.rows.values())
    for row in run.rows.values():
        if wall := row.get("wall_with_new_sizes"):
            lines += ["", f"With new sizes on every call, {row['name']} takes {wall:.0f} µs of wall time."]
    if ratios := [row["ratio"] for row in run.rows.values() if row.get("ratio")]:
        mean, median = statistics.geometric_mean(ratios), statistics.median(ratios)
        lines += ["", f"Over {len(ratios)} rows, the geometric mean is {mean:.2f}× and the median {median:.2f}×."]
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bin", type=Path, help="the folder that holds the programs yardstick and, if built, npp_peers")
    parser.add_argument("rows", nargs="*", help="only the rows whose names contain one of these")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write a JSON line for each row to this file")
    parser.add_argument("--torch", choices=["compiled", "eager", "none"], default="compiled", help="how much to time")
    parser.add_argument("--jobs", type=int, default=2 * (os.cpu_count() or 1), help="rows that compile at once")
    arguments = parser.parse_intermixed_args()
    programs = arguments.bin.resolve()
    if not (programs / "yardstick").exists() or arguments.jobs < 1:
        parser.error(f"{programs} must hold the program yardstick, and --jobs must be positive")

    run = Run()
    run.time_kerncat(programs / "yardstick", arguments.rows)
    if not run.timed_rows():
        sys.exit("No row ran.")
    if (programs / "npp_peers").exists():
        run.time_npp(programs / "npp_peers")
    else:
        print("NPP is left out: build with KERNCAT_NPP_ROOT set.", file=sys.stderr)
    if arguments.torch != "none" and importlib.util.find_spec("torch"):
        names = ["copy", *run.timed_rows()]
        for first in range(0, len(names), arguments.jobs):
            run.time_torch(names[first : first + arguments.jobs], arguments.torch == "eager")
    elif arguments.torch != "none":
        print(f"PyTorch is left out: {sys.executable} does not have it.", file=sys.stderr)
    run.compare()
    print(report(run))
    if arguments.json:
        partial = arguments.json.with_name(arguments.json.name + ".tmp")
        partial.write_text("".join(json.dumps(row) + "\n" for row in run.rows.values()))
        partial.replace(arguments.json)
    if run.failures:
        sys.exit("\n".join(run.failures))


if __name__ == "__main__":
    main()
