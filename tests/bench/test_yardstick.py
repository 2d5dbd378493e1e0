"""The arithmetic of the yardstick's report, on stand-ins for the programs that it runs."""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

from report import BEGIN, END, Record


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

        command = [sys.executable, "yardstick.py", str(folder), "--peers", "npp", "--json", str(folder / "rows.jsonl")]
        done = subprocess.run(command, capture_output=True, text=True)
        self.assertEqual(done.returncode, 1)
        self.assertIn("| a |  | – | **200** | – | – | 100 | 2.00× | – | – |", done.stdout)
        self.assertRegex(done.stdout, r"\| bad .* WRONG OUTPUT \|.*\n.*\n\| future .* not run \|")
        self.assertIn("over 2 rows, the geometric mean is 4.00×, the median 5.00× and the least 2.00×.", done.stdout)
        rows = map(json.loads, (folder / "rows.jsonl").read_text().splitlines())
        self.assertEqual([row.get("peer") for row in rows], [200, 800, 900, None, None])

    def test_saved_rows_make_the_page_and_the_chart(self) -> None:
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        row = {"name": "a<b", "kerncat": 100, "wrong": 0, "bytes": 6e6, "device": "Card", "driver": "1"}
        peers = {"eager": 400, "cvcuda": 40, "cvcuda_version": "0.19", "bytes_per_us": 3e5}
        (folder / "peers.jsonl").write_text(json.dumps(row | peers))
        (folder / "newer.jsonl").write_text(json.dumps(row | {"kerncat": 50}))
        (folder / "page.md").write_text(f"Before\n{BEGIN}\nStale\n{END}\nAfter\n")

        report = Path("report.py").resolve()
        command = [sys.executable, str(report), "peers.jsonl", "newer.jsonl", "--page", "page.md"]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        page = (folder / "page.md").read_text(encoding="utf-8")
        self.assertRegex(page, r"(?s)^Before\n.*\(page.svg\).*Card, 1; CV-CUDA 0.19.*\nAfter\n$")
        self.assertNotIn("Stale", page)
        self.assertIn("| 20 | – | **400** | – | 50 | 8.00× | 40 | 0.80× |", page)
        self.assertLessEqual(
            {"a<b", "8.00×", "0.80×"}, set(ElementTree.parse(folder / "page.svg").getroot().itertext())
        )
