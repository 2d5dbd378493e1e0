"""A fresh folder in which to write packs, and the built programs."""

import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

BUILD = Path(os.environ["KERNCAT_BUILD"])
SOURCE = Path(__file__).resolve().parents[2]
INTERFACES = BUILD / "packs" / "interfaces"


class PackTest(unittest.TestCase):
    """`self.pack` is a copy of the interfaces pack in one file, and `self.manifest` is what `save` writes there."""

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.pack = Path(shutil.copytree(INTERFACES, self.folder / "mes packs" / "café"))
        self.manifest: Any = json.loads((self.pack / "pack.json").read_text())
        self.manifest |= json.loads((self.pack / self.manifest.pop("include")[0]).read_text())

    def descriptor(self, name: str) -> Any:
        return next(each for each in self.manifest["descriptors"] if each["id"] == f"interfaces/{name}")

    def save(self) -> None:
        (self.pack / "pack.json").write_text(json.dumps(self.manifest))

    def call(self, program: str | Path, *words: str | Path, status: int = 0, **variables: str) -> str:
        command = [BUILD / "bin" / program if isinstance(program, str) else program, *words]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, env=os.environ | variables)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout if "--json" in words else done.stdout + done.stderr

    def problems(self, *words: str) -> dict[str, str]:
        """The cause of each problem with the manifest, by its JSON path."""
        self.save()
        report = json.loads(self.call("catalog-inspect", "verify", self.pack, "--json", *words, status=1))
        for problem in report["problems"]:
            self.assertEqual(problem["file"], "pack.json")
            self.assertTrue(problem["remedy"])
        return {problem["path"]: problem["cause"] for problem in report["problems"]}

    def assert_problems(self, expected: dict[str, str], *words: str) -> None:
        found = self.problems(*words)
        self.assertEqual(found.keys(), expected.keys(), found)
        for path, cause in expected.items():
            self.assertIn(cause, found[path])
