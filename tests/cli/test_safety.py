"""No failure damages a file, and no pack's text controls the terminal."""

import os
import resource
import shutil
import signal
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image
from programs import PACK, ProgramTest, noise

# The driver writes smaller files of its own.
DISK_BYTES = 1 << 21


def small_disk(when_full: signal.Handlers) -> Callable[[], None]:
    """A write past the limit fails if its signal is ignored, and otherwise kills the process there and then."""

    def prepare() -> None:
        signal.signal(signal.SIGXFSZ, when_full)
        resource.setrlimit(resource.RLIMIT_FSIZE, (DISK_BYTES, DISK_BYTES))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    return prepare


class Files(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        for folder in "in", "out":
            (self.folder / folder).mkdir()
        Image.fromarray(noise(900, 900, 3)).save(self.folder / "in/a.png", compress_level=0)
        for name in "b.npy", "b.files.json", "b.png", "out/a.png":
            (self.folder / name).write_text("earlier")

    def test_a_full_disk_keeps_the_old_files(self) -> None:
        for words in ["in/a.png", "b.npy"], ["in", "b.npy"], ["in", "out"]:
            with self.subTest(words):
                self.refuses(1, "File too large", *words, preexec_fn=small_disk(signal.SIG_IGN))

    def test_a_kill_while_writing_keeps_the_old_files(self) -> None:
        before = self.contents()
        for words in ["in/a.png", "b.png"], ["in", "b.npy"], ["in", "out"]:
            with self.subTest(words):
                self.call("kerncat", "run", *words, status=-signal.SIGXFSZ, preexec_fn=small_disk(signal.SIG_DFL))
                partial = list(self.folder.rglob(".kerncat-*.tmp"))
                self.assertTrue(partial)
                for path in partial:
                    path.unlink()
                self.assertEqual(self.contents(), before)

    def test_an_output_that_is_an_input_is_refused(self) -> None:
        (self.folder / "alias").symlink_to("in")
        for name in "soft.png", "soft.npy", "c.files.json":
            (self.folder / name).symlink_to("in/a.png")
        os.link(self.folder / "in/a.png", self.folder / "hard.png")
        (self.folder / "out/a.png").unlink()
        (self.folder / "out/a.png").symlink_to("../in/a.png")
        for words in [
            *(
                ["in/a.png", output]
                for output in ("in/a.png", "out/../in/a.png", "alias/a.png", "soft.png", "hard.png")
            ),
            ["soft.png", "in/a.png"],
            ["b.npy", "in/a.png", "--operand", "soft.png", "add:input=1"],
            *(["in", output] for output in ("out", "soft.npy", "c.npy")),
        ]:
            with self.subTest(words):
                self.refuses(2, "would replace the input", *words)
        self.refuses(2, "is the input folder", "in", "alias")

    def test_the_output_may_be_what_a_sum_reads(self) -> None:
        self.save("b.npy", np.array([1, 2], np.float32))
        total = self.result("b.npy", "--onto", self.save("result.npy", np.array([10, 20], np.float32)), "sum")
        self.assertEqual(total.tolist(), [11, 22])


class Terminal(ProgramTest):
    COMMANDS = [
        ["catalog-inspect", "list"],
        ["catalog-inspect", "show", "test/rows"],
        ["catalog-inspect", "match", "--input", "f32:hw:8x8", "blur_pass:radius=1"],
        ["catalog-inspect", "verify", "PACK"],
        ["catalog-inspect", "verify", "PACK", "--json"],
        ["kerncat", "steps"],
        ["kerncat", "run", "a.npy", "b.npy"],
        ["kerncat", "bench", "--input", "f32:hw:8x8"],
    ]

    def setUp(self) -> None:
        super().setUp()
        self.pack = Path(shutil.copytree(PACK, self.folder / "p\x1b\x07"))

    def said(self, program: str, *words: str, status: int) -> str:
        """Decoding is strict, so a byte that is not UTF-8 fails too."""
        done = self.call(program, *words, status=status)
        self.assertNotRegex(done.stdout + done.stderr, "[\x00-\x09\x0b-\x1f\x7f-\x9f]")
        return done.stdout + done.stderr

    def every_command_says(self, spelling: str) -> None:
        for words in self.COMMANDS:
            with self.subTest(words=words, spelling=spelling):
                pack = str(self.pack)
                given = [pack if word == "PACK" else word for word in words]
                said = self.said(*given, *([] if "PACK" in words else ["--pack", pack]), status=1)
                self.assertIn(spelling, said)

    def test_controls_in_a_manifest(self) -> None:
        sound = (self.pack / "pack.json").read_bytes()
        for old, new, spelling in [
            (b"A thread", rb"\u001b[2J", r"\x1b[2J"),
            (b"test/rows", rb"test/\u009b2J", r"\x9b2J"),
            (b"test/rows", "test/\x9b2J".encode(), r"\x9b2J"),
            (b"rows.spv", b"\x9b2J.spv", r"\x9b"),
            (b'"module"', rb'"\r\n"', r"\x0a"),
            (b"A thread", b"\x1b[2J", "<U+001B>"),
        ]:
            (self.pack / "pack.json").write_bytes(sound.replace(old, new))
            self.every_command_says(spelling)

    def test_controls_in_a_module(self) -> None:
        module = self.pack / "rows.spv"
        module.write_bytes(module.read_bytes().replace(b"main\0", b"\x1b[2J\0"))
        self.every_command_says(r"\x1b[2J")
        self.assertIn(r"\x1b[2J", self.said("catalog-inspect", "draft", str(module), status=1))

    def test_controls_in_the_name_of_a_sound_pack(self) -> None:
        self.assertIn(r"p\x1b\x07: 0 problems", self.said("catalog-inspect", "verify", str(self.pack), status=0))
