"""Runs the built programs in a fresh folder."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

import numpy as np

BIN = Path(os.environ["KERNCAT_BIN"])
PACK = os.environ["KERNCAT_TEST_PACK"]
NO_DRIVER = {"VK_DRIVER_FILES": "missing.json", "VK_ICD_FILENAMES": "missing.json"}


def noise(*shape: int, dtype: Any = np.uint8) -> np.ndarray:
    random = np.random.default_rng(shape)
    if np.issubdtype(dtype, np.floating):
        return random.uniform(-1, 1, shape).astype(dtype)
    return random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


class ProgramTest(unittest.TestCase):
    environment: dict[str, str] = {}

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def call(self, program: str, *words: str, status: int = 0, **options: Any) -> subprocess.CompletedProcess[str]:
        options.setdefault("env", os.environ | self.environment)
        done = subprocess.run([BIN / program, *words], cwd=self.folder, capture_output=True, text=True, **options)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done

    def call_json(self, program: str, *words: str, status: int = 0) -> Any:
        return json.loads(self.call(program, *words, "--json", status=status).stdout)

    def save(self, name: str, array: np.ndarray) -> str:
        np.save(self.folder / name, array)
        return name

    def result(self, source: str, *words: str) -> np.ndarray:
        """What `kerncat run` makes of a file, as an array."""
        self.call("kerncat", "run", source, "result.npy", *words)
        return np.load(self.folder / "result.npy")

    def contents(self) -> dict[str, bytes]:
        return {path.name: path.read_bytes() for path in self.folder.iterdir() if path.is_file()}

    def refuses(self, status: int, cause: str, *words: str, **options: Any) -> None:
        """`kerncat run` names the cause, and leaves every file as it was."""
        before = self.contents()
        self.assertIn(cause, self.call("kerncat", "run", *words, status=status, **options).stderr)
        self.assertEqual(self.contents(), before)

    def assert_same(self, got: np.ndarray, expected: np.ndarray) -> None:
        np.testing.assert_array_equal(got, expected, strict=True)
