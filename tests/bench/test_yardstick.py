"""The arithmetic of the yardstick's report, on stand-ins for the programs that it runs."""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from yardstick import Record


def stand_in(path: Path, records: list[Record], status: int = 0) -> None:
    path.write_text(
        "#!/bin/sh\n" + "".join(f"echo '{json.dumps(record)}'\n" for record in records) + f"exit {status}\n"
    )
    path.chmod(0o755)


class Report(unittest.TestCase):
    def test_only_right_rows_and_working_peers_count(self) -> None:
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        ours: list[Record] = [
            {"name": name, "kerncat": 100, "wrong": name == "bad"} for name in ("a", "b", "bad", "alone")
        ]
        ours.append({"name": "future", "unknown_step": "sharpen"})
        stand_in(folder / "yardstick", [{**row, "device": "Card", "driver": "1"} for row in ours], status=1)
        ways = [("a", 300, 0), ("a", 200, 0), ("a", 1, -9), ("b", 800, 0), ("bad", 900, 0)]
        stand_in(folder / "npp_peers", [{"name": n, "npp": t, "status": s, "version": "13"} for n, t, s in ways])

        command = [sys.executable, "yardstick.py", str(folder), "--torch", "none", "--json", str(folder / "rows.jsonl")]
        done = subprocess.run(command, capture_output=True, text=True)
        self.assertEqual(done.returncode, 1)
        self.assertIn("| a | – | **200** | – | – | 100 | 2.00× |", done.stdout)
        self.assertRegex(done.stdout, r"\| bad .* WRONG OUTPUT \|\n.*\n\| future .* not run \|")
        self.assertIn("Over 2 rows, the geometric mean is 4.00× and the median 5.00×.", done.stdout)
        rows = map(json.loads, (folder / "rows.jsonl").read_text().splitlines())
        self.assertEqual([row.get("peer") for row in rows], [200, 800, 900, None, None])
