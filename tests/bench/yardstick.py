"""Times kerncat beside NPP, PyTorch and CV-CUDA, one after another on one GPU, and prints a Markdown table.

Fails if one of kerncat's outputs is wrong, or a peer that is installed does not run.
"""

import argparse
import importlib.util
import json
import math
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from report import PEERS, Record, add_outputs, publish

ALL_PEERS = [*PEERS, "cvcuda"]


def start(*command: str | Path) -> subprocess.Popen[str]:
    # Rows already compile in parallel, so PyTorch need not start a pool of workers for each.
    environment = {"TORCHINDUCTOR_COMPILE_THREADS": "1", **os.environ}
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment)


def start_script(name: str, *arguments: str) -> subprocess.Popen[str]:
    return start(sys.executable, "-B", Path(__file__).with_name(name), *arguments)


class Run:
    """What the programs have reported so far. Times are device microseconds."""

    def __init__(self) -> None:
        self.rows: dict[str, Record] = {}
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

    def time_kerncat(self, program: Path, filters: list[str]) -> None:
        self.rows = {record["name"]: record for record in self.records(start(program, *filters), program.name)}

    def timed_rows(self) -> list[str]:
        return [name for name, row in self.rows.items() if "kerncat" in row]

    def time_npp(self, program: Path) -> None:
        for record in self.records(start(program, *self.timed_rows()), program.name):
            if record["status"] == 0:
                row = self.rows[record["name"]]
                row |= {"npp": min(record["npp"], row.get("npp", math.inf)), "npp_version": record["version"]}

    def time_torch(self, names: list[str], eager_only: bool) -> None:
        """Compiles the rows side by side, and when all are ready times them one at a time."""
        workers = {name: start_script("torch_peers.py", "--pause", name, *["--eager"] * eager_only) for name in names}
        ready = {name for name, worker in workers.items() if worker.stdout and "ready\n" in worker.stdout}
        for name, worker in workers.items():
            if name in ready:
                print(file=worker.stdin, flush=True)
            for record in self.records(worker, f"PyTorch's {name}"):
                if name == "copy":
                    for row in self.rows.values():
                        row["bytes_per_us"] = round(record["bytes"] / record["eager"])
                else:
                    self.rows[name] |= {way: record[way] for way in PEERS if way in record}
                    self.rows[name]["torch_version"] = record["version"]

    def time_cvcuda(self) -> None:
        """One process takes every row. If a row ends it, another goes on from the next."""
        waiting = self.timed_rows()
        while waiting:
            before = len(waiting)
            for record in self.records(start_script("cvcuda_peers.py", *waiting), "CV-CUDA"):
                name = waiting.pop(0)
                self.rows[name] |= {"cvcuda": record["cvcuda"]} if "cvcuda" in record else {}
                self.rows[name] |= {
                    f"cvcuda_{key}": record[key] for key in ("way", "error", "version") if key in record
                }
                if "error" in record:
                    self.failures.append(f"CV-CUDA's {name}: {record['error']}")
            if len(waiting) == before:
                self.rows[waiting.pop(0)]["cvcuda_error"] = "the process ended"
                if not any("cvcuda_version" in row for row in self.rows.values()):
                    return


def installed(*modules: str) -> bool:
    missing = [module for module in modules if not importlib.util.find_spec(module)]
    if missing:
        print(f"A peer is left out: {sys.executable} does not have {' or '.join(missing)}.", file=sys.stderr)
    return not missing


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bin", type=Path, help="the folder that holds the programs yardstick and, if built, npp_peers")
    parser.add_argument("rows", nargs="*", help="only the rows whose names contain one of these")
    parser.add_argument("--peers", default=",".join(ALL_PEERS), help="some of %(default)s; or none")
    parser.add_argument("--jobs", type=int, default=2 * (os.cpu_count() or 1), help="rows that compile at once")
    add_outputs(parser)
    arguments = parser.parse_intermixed_args()
    programs, peers = arguments.bin.resolve(), set(arguments.peers.split(",")) - {"none"}
    if not (programs / "yardstick").exists() or arguments.jobs < 1:
        parser.error(f"{programs} must hold the program yardstick, and --jobs must be positive")
    if not peers <= set(ALL_PEERS):
        parser.error(f"--peers takes some of {','.join(ALL_PEERS)}, or none")

    run = Run()
    run.time_kerncat(programs / "yardstick", arguments.rows)
    if not run.timed_rows():
        sys.exit("No row ran.")
    if "npp" in peers and (programs / "npp_peers").exists():
        run.time_npp(programs / "npp_peers")
    elif "npp" in peers:
        print("NPP is left out: build with KERNCAT_NPP_ROOT set.", file=sys.stderr)
    if peers & {"eager", "compiled"} and installed("torch"):
        names = ["copy", *run.timed_rows()]
        for first in range(0, len(names), arguments.jobs):
            run.time_torch(names[first : first + arguments.jobs], "compiled" not in peers)
    if "cvcuda" in peers and installed("torch", "cvcuda"):
        run.time_cvcuda()
    publish(run.rows.values(), arguments)
    if run.failures:
        sys.exit("\n".join(run.failures))


if __name__ == "__main__":
    main()
