"""What is past a limit is refused by that limit's name, in 1 GiB of address space and before a driver starts."""

import io
import json
import os
import resource
import struct
import unittest
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image
from programs import BIN, NO_DRIVER, ProgramTest, noise, png_chunk, rgb_png, usage_of


class Excess(NamedTuple):
    what: str
    cause: str
    words: list[str]


def capped() -> dict[str, Any]:
    """The options that start a program with 1 GiB and no driver. AddressSanitizer needs terabytes of addresses."""
    environment = os.environ | NO_DRIVER
    if b"__asan_init" in (BIN / "kerncat").read_bytes():
        return {"env": environment | {"ASAN_OPTIONS": "max_allocation_size_mb=1024:hard_rss_limit_mb=1024"}}
    return {"env": environment, "preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))}


def jpeg(**options: Any) -> bytes:
    file = io.BytesIO()
    Image.fromarray(np.full((19, 23), 128, np.uint8)).save(file, "JPEG", **options)
    return file.getvalue()


def file_excesses(folder: Path) -> Iterator[Excess]:
    def run(what: str, cause: str, contents: bytes, length: int = 0) -> Excess:
        (folder / "input").write_bytes(contents)
        os.truncate(folder / "input", max(length, len(contents)))
        return Excess(what, cause, ["kerncat", "run", "input", "output.npy"])

    def jpeg_of(side: int) -> bytes:
        return jpeg().replace(struct.pack(">BHH", 8, 19, 23), struct.pack(">BHH", 8, side, side))

    yield run("A PNG that claims 100,000² pixels", "limit is 1073741824", rgb_png(100_000, 100_000, 8, False, []))
    yield run("A PNG that claims 2³⁰ pixels in a row", "16777216 in a row", rgb_png(1 << 30, 1, 16, False, []))
    yield run("A JPEG that claims 65,500² pixels", "65500x65500 pixels, and the limit", jpeg_of(65500))
    yield run("A JPEG that claims 65,535² pixels", "dimension is 65500", jpeg_of(65535))
    progressive = jpeg(progressive=True)
    last_scan = progressive[progressive.rindex(b"\xff\xda") : -2]
    yield run("A JPEG of 100,000 scans", "more than 500 scans", progressive[:-2] + last_scan * 100_000)
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f4", "fortran_order": False, "shape": (1 << 20, 1 << 20)})
    yield run("A `.npy` header that claims 4 TiB", "it is truncated", header.getvalue())
    yield run("A `.npy` file of 65 GiB", "limit of 68719476736 bytes", header.getvalue(), 65 << 30)


def json_excesses(folder: Path) -> Iterator[Excess]:
    def pack(what: str, cause: str, length: int = 0, **keys: Any) -> Excess:
        (folder / "pack.json").write_text(json.dumps({"format": 1, "name": "p", **keys}))
        if length:
            os.truncate(folder / "pack.json", length)
        return Excess(what, cause, ["catalog-inspect", "verify", "."])

    (folder / "pack.json").write_text("[" * 100_000 + "]" * 100_000)
    match = ["catalog-inspect", "match"]
    for noun, words in [
        ("manifest", ["catalog-inspect", "verify", "."]),
        ("query", [*match, "--query", "pack.json"]),
        ("profile", [*match, "--input", "u8:w:1", "--profile", "pack.json"]),
    ]:
        yield Excess(f"A {noun} nested 100,000 deep", "at most 32 deep", words)
    yield Excess("A query that never ends", "limit of 16777216 bytes", [*match, "--query", "/dev/zero"])
    yield pack("A manifest of 4 GiB", "larger than 16 MiB", 4 << 30)
    yield pack("An object of 100,000 keys", "at most 1024 keys", templates={str(i): {} for i in range(100_000)})
    yield pack("100,000 operations", "at most 1024 operations", operations=[{"name": f"a{i}"} for i in range(100_000)])
    deep = {"name": "a", "output_extents": {"w": "(" * 30_000 + "1" + ")" * 30_000}}
    yield pack("An expression nested 30,000 deep", "more than 256 levels", operations=[deep])
    yield pack(
        "Templates that expand to 2 GB",
        "pass 128 MiB",
        templates={"t": {"summary": "a" * 200_000}},
        descriptors=[{"id": f"p/{i}", "extends": ["t"]} for i in range(10_000)],
    )
    (folder / "large").touch()
    os.truncate(folder / "large", 4 << 30)
    descriptor = {"id": "p/a", "operation": "copy@1", "dtype": ["u8"], "module": "large"}
    yield pack("A module of 4 GiB", "larger than 16 MiB", descriptors=[descriptor])
    yield pack("A table of 4 GiB", "larger than 256 MiB", hashes={"large": ""})


def step_excesses() -> Iterator[Excess]:
    for what, cause, view, steps in [
        ("A radius of a billion", "from 0 to 65535", "u8:hw:9x9", ["box:radius=1000000000"]),
        ("A sigma of a million", "65535", "u8:hw:9x9", ["blur:sigma=1000000"]),
        ("10,000 steps", "at most 1024 steps", "u8:hw:9x9", ["relu"] * 10_000),
        ("An extent of 2³¹", "from 1 to 1073741824", "u8:w:2147483648", []),
        ("A resize to 2³⁰ pixels in a row", "weights", "u8:w:9", ["resize:size=1073741824"]),
        ("A resize to 2⁴⁴ pixels", "at most 2^40", "u8:hw:64x64", ["blur:radius=2", "resize:scale=65536"]),
        ("A resize from 2³⁰ pixels in a row", "weights", "u8:w:1073741824", ["resize:size=9"]),
    ]:
        yield Excess(what, cause, ["catalog-inspect", "match", "--input", view, *steps])


def excesses(folder: Path) -> Iterator[Excess]:
    """Each one's files are in the folder until the next is asked for."""
    yield from file_excesses(folder)
    yield from json_excesses(folder)
    yield from step_excesses()


class Limits(ProgramTest):
    def test_each_excess_is_refused(self) -> None:
        options = capped()
        for what, cause, words in excesses(self.folder):
            with self.subTest(what):
                status = 2 if "--input" in words and "--profile" not in words else 1
                done = self.call(*words, status=status, **options)
                self.assertIn(cause, done.stdout + done.stderr)

    def test_a_pngs_comments_are_not_inflated(self) -> None:
        comment = png_chunk(b"zTXt", b"Comment\0\0" + zlib.compress(b"a" * 7_000_000))
        (self.folder / "a.png").write_bytes(rgb_png(5, 4, 8, False, list(noise(4, 5, 3)), comment * 100))
        decoding = usage_of("kerncat", "run", "a.png", "a.npy", cwd=self.folder, env=os.environ | NO_DRIVER)
        self.assertLess(decoding.peak_bytes, 300 << 20)
        self.assert_same(self.result("a.png"), noise(4, 5, 3))

    @unittest.skipUnless("KERNCAT_TEST_LARGE" in os.environ, "it takes 1.5 GiB of memory")
    def test_files_that_pass_a_gibibyte_together_take_turns(self) -> None:
        side, count = 12_000, 3
        (self.folder / "in").mkdir()
        for i in range(count):
            image = Image.new("P", (side, side))
            image.putpalette([i, 2 * i, 3 * i])
            image.save(self.folder / f"in/{i}.png", transparency=b"\x80", compress_level=1)
        peak = usage_of("kerncat", "run", "in", "b.npy", "crop:size=1x1", cwd=self.folder).peak_bytes
        self.assertEqual(
            np.load(self.folder / "b.npy").reshape(count, 4).tolist(), [[i, 2 * i, 3 * i, 128] for i in range(count)]
        )
        # A software device holds a second copy of the one picture, so two at once would be four times its size.
        self.assertLess(peak, 2.5 * 4 * side * side)
