"""Runs the built programs in a fresh folder."""

import json
import os
import resource
import struct
import subprocess
import tempfile
import unittest
import zlib
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

BIN = Path(os.environ["KERNCAT_BIN"])
PACK = os.environ["KERNCAT_TEST_PACK"]
NO_DRIVER = {"VK_DRIVER_FILES": "missing.json", "VK_ICD_FILENAMES": "missing.json"}


def noise(*shape: int, dtype: Any = np.uint8) -> np.ndarray:
    random = np.random.default_rng(shape)
    if np.issubdtype(dtype, np.floating):
        return random.uniform(-1, 1, shape).astype(dtype)
    return random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def png_chunk(name: bytes, data: bytes = b"") -> bytes:
    return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))


def rgb_png(width: int, height: int, bits: int, interlaced: bool, rows: list[np.ndarray], chunks: bytes = b"") -> bytes:
    """Pillow writes neither interlaced files nor 16-bit colour."""
    header = png_chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, bits, 2, 0, 0, interlaced))
    pixels = zlib.compress(b"".join(b"\0" + row.astype(f">u{bits // 8}").tobytes() for row in rows))
    return b"\x89PNG\r\n\x1a\n" + header + chunks + png_chunk(b"IDAT", pixels) + png_chunk(b"IEND")


class Usage(NamedTuple):
    status: int
    cpu_seconds: float
    peak_bytes: int


def usage_of(program: str, *words: str, **options: Any) -> Usage:
    """GNU time starts the program, since a child of Python begins with Python's own peak."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with tempfile.NamedTemporaryFile("r") as report:
        timed = ["time", "--quiet", "--format=%M", f"--output={report.name}", str(BIN / program), *words]
        done = subprocess.run(timed, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        return Usage(done.returncode, seconds, int(report.read()) << 10)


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
        files = (path for path in self.folder.rglob("*") if path.is_file())
        return {str(path.relative_to(self.folder)): path.read_bytes() for path in files}

    def refuses(self, status: int, cause: str, *words: str, **options: Any) -> None:
        """`kerncat run` names the cause, and leaves every file as it was."""
        before = self.contents()
        self.assertIn(cause, self.call("kerncat", "run", *words, status=status, **options).stderr)
        self.assertEqual(self.contents(), before)

    def assert_same(self, got: np.ndarray, expected: np.ndarray) -> None:
        np.testing.assert_array_equal(got, expected, strict=True)
