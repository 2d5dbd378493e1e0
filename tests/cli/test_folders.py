"""`kerncat run` on folders, against Pillow."""

import json
import os
import pty
import signal
import subprocess
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageOps
from programs import BIN, NO_DRIVER, ProgramTest, noise

MEAN, STD = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)
CLASSIFY = [
    "resize:short=256:like=pillow",
    "crop:size=224x224",
    "normalize:mean=0.485,0.456,0.406:std=0.229,0.224,0.225",
    "convert:layout=nchw",
]


def turned(orientation: int) -> Image.Exif:
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    return exif


def classifier_input(image: Image.Image) -> np.ndarray:
    """torchvision's Resize(256), CenterCrop(224), ToTensor and Normalize."""
    width, height = (int(256 * side / min(image.size)) for side in image.size)
    left, top = round((width - 224) / 2), round((height - 224) / 2)
    crop = image.resize((width, height), Image.Resampling.BILINEAR).crop((left, top, left + 224, top + 224))
    return np.transpose((np.array(crop, np.float32) / 255 - MEAN) / STD, (2, 0, 1))


class Folders(ProgramTest):
    def put(self, name: str, pixels: np.ndarray | None = None, **options: Any) -> None:
        path = self.folder / "in" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(noise(6, 8, 3) if pixels is None else pixels).save(path, **options)

    def open(self, name: str) -> Image.Image:
        return self.enterContext(Image.open(self.folder / name))

    def run_on(self, output: str, *words: str, status: int = 0) -> str:
        return self.call("kerncat", "run", "in", output, *words, status=status).stderr

    def batch(self) -> tuple[np.ndarray, list[Any]]:
        return np.load(self.folder / "b.npy"), json.loads((self.folder / "b.files.json").read_text())["rows"]

    def names(self, folder: str) -> list[str]:
        root = self.folder / folder
        return sorted(path.relative_to(root).as_posix() for path in root.rglob("*") if path.is_file())

    def test_the_classifier_recipe_is_torchvisions(self) -> None:
        sizes = [(375, 500), (500, 333), (256, 256), (97, 131), (259, 256), (256, 261), (700, 901)]
        for i, size in enumerate(sizes):
            self.put(f"{i}.jpg", noise(*size, 3))
        self.put("grey.jpg", noise(300, 280))
        self.put("turned.jpg", noise(300, 411, 3), exif=turned(6))
        self.put("wide range.png", noise(230, 240, dtype=np.uint16))
        self.assertRegex(self.run_on("b.npy", *CLASSIFY, status=1), "grey.jpg: .*add convert:channels=rgb")
        self.run_on("b.npy", "convert:channels=rgb", *CLASSIFY)
        batch, rows = self.batch()
        self.assertEqual(batch.shape, (10, 3, 224, 224))
        for got, row in zip(batch[:-1], rows[:-1], strict=True):
            image = ImageOps.exif_transpose(self.open("in/" + row["file"])).convert("RGB")
            np.testing.assert_allclose(got, classifier_input(image), atol=1e-5, rtol=0, err_msg=row["file"])

    def test_rows_are_in_natural_order_across_parts(self) -> None:
        names = ["1.png", "a.PNG", "B 02.png", "b 3.png", *(f"c{i}.png" for i in range(300)), "été.png"]
        for i, name in enumerate(names):
            self.put(name, np.full((2 + i % 5, 2 + i % 7), i, np.uint16))
        for name in ".hidden.png", ".cache/a.png", "sub/a.png", "a.gif":
            self.put(name)
        said = self.run_on("b.npy", "resize:size=2x2", "--explain")
        batch, rows = self.batch()
        self.assertEqual(rows, [{"file": name} for name in names])
        self.assert_same(batch, np.arange(305, dtype=np.uint16).repeat(4).reshape(305, 2, 2))
        for text in "skipped a.gif:", "skipped sub: subfolders need --recursive", "2 dispatches for 305 files":
            self.assertIn(text, said)
        self.assertLess(len(said.splitlines()), 10)
        self.assertNotIn("of 305 files", said)

    def test_mixed_kinds_make_one_batch(self) -> None:
        grey, deep = np.array([[1, 2, 3], [4, 5, 6]], np.uint8), noise(3, 2, dtype=np.uint16)
        self.put("a.png", grey, exif=turned(6))
        self.put("b.png", noise(3, 2, 3))
        self.put("c.png", noise(3, 2, 4))
        self.put("d.png", deep)
        self.refuses(2, "add convert:channels=rgb", "in", "b.npy")
        self.run_on("b.npy", "convert:channels=rgb")
        shallow = np.array(
            [np.dstack([[[4, 1], [5, 2], [6, 3]]] * 3), noise(3, 2, 3), noise(3, 2, 4)[..., :3]], np.uint16
        )
        self.assert_same(self.batch()[0], np.stack([*shallow * 257, np.dstack([deep] * 3)]))
        self.run_on("b.npy", "convert:channels=rgb", "normalize", "convert:dtype=u8:scale=255")
        self.assert_same(self.batch()[0][:3], shallow.astype(np.uint8))

    def test_a_bad_file_keeps_its_row(self) -> None:
        for name in "a.png", "b.png", "c.png", "e.png":
            self.put(name, noise(20, 20, 3))
        self.put("d.png", noise(3, 3, 3))
        (self.folder / "in/b.png").write_bytes((self.folder / "in/b.png").read_bytes()[:-60])
        (self.folder / "in/f.jpg").write_text("<html>")
        said = self.run_on("b.npy", "crop:size=4x4", status=1)
        batch, rows = self.batch()
        self.assertEqual(["error" in row for row in rows], [False, True, False, True, False, True])
        self.assert_same(batch[::2], np.stack([noise(20, 20, 3)[8:12, 8:12]] * 3))
        self.assertFalse(batch[1::2].any())
        for text in "b.png: cannot decode", "d.png: crop", "f.jpg: it is not", "3 of 6 files failed":
            self.assertIn(text, said)
        self.run_on("out", "crop:size=4x4", status=1)
        self.assertEqual(self.names("out"), ["a.png", "c.png", "e.png"])

    def test_letterboxes_are_recorded(self) -> None:
        self.put("a.png", noise(10, 40, 3))
        self.put("b.png", noise(10, 5))
        self.run_on("b.npy", "convert:channels=rgb", "letterbox:size=20x20")
        keys = "source_width", "width", "height", "left", "scale_x"
        wide, tall = (row["letterboxes"][0] for row in self.batch()[1])
        self.assertEqual([wide[key] for key in keys] + [wide["top"]], [40, 20, 5, 0, 0.5, 7])
        self.assertEqual([tall[key] for key in keys] + [tall["top"]], [5, 10, 20, 5, 2, 0])

    def test_images_keep_their_names_formats_and_profiles(self) -> None:
        profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes() + bytes(70_000)
        self.put("a.JPG", icc_profile=profile)
        self.put("a.png", noise(5, 7, 4))
        self.put("l'été 1/b.png", noise(4, 9))
        for _ in range(2):
            self.run_on("in/out", "flip:axis=x", "--recursive")
            self.assertEqual(self.names("in/out"), ["a.JPG", "a.png", "l'été 1/b.png"])
        self.assertEqual(self.open("in/out/a.JPG").info["icc_profile"], profile)
        self.assert_same(np.array(self.open("in/out/a.png")), noise(5, 7, 4)[:, ::-1])
        self.assert_same(np.array(self.open("in/out/l'été 1/b.png")), noise(4, 9)[:, ::-1])

    def test_the_format_can_be_chosen(self) -> None:
        self.put("a.1.jpg")
        self.run_on("out", "--format", "PNG")
        self.assert_same(np.array(self.open("out/a.1.png")), np.array(self.open("in/a.1.jpg")))
        self.put("a.1.png")
        self.refuses(2, "a.1.jpg and a.1.png would both be written", "in", "out", "--format", "png")

    def test_mistakes_write_nothing(self) -> None:
        (self.folder / "in").mkdir()
        self.refuses(1, "in has no .png", "in", "b.npy")
        self.put("a.png")
        self.put("b.png", noise(5, 5, 3))
        self.put("in/a.png")
        self.save("b.npy", noise(3))
        self.refuses(2, "add a resize, crop or letterbox", "in", "b.npy")
        self.refuses(2, "unknown step", "in", "b.npy", "shrink")
        self.refuses(2, "is the input folder", "in", "./in/")
        self.refuses(2, "would replace the input in/a.png", "in", ".", "--recursive")
        self.refuses(2, "a folder or one .npy batch", "in", "b.png")
        self.refuses(2, "are for one file", "in", "out", "--operand", "b.npy")
        self.refuses(2, "are for a folder", "in/a.png", "b.png", "--recursive")
        self.refuses(1, "Vulkan", "in", "b.npy", "resize:size=2x2", env=os.environ | NO_DRIVER)

    def test_a_terminal_shows_progress_and_ctrl_c_keeps_the_old_batch(self) -> None:
        self.put("0.jpg", noise(600, 600, 3))
        for i in range(1, 1000):
            os.link(self.folder / "in/0.jpg", self.folder / f"in/{i}.jpg")
        self.save("b.npy", noise(3))
        before = self.contents()
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        with subprocess.Popen(
            [BIN / "kerncat", "run", "in", "b.npy", "resize:size=8x8:filter=nearest"],
            cwd=self.folder,
            stderr=terminal,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process:
            os.close(terminal)
            shown = b""
            while b"finished" not in shown:
                shown += os.read(screen, 4096)
            process.send_signal(signal.SIGINT)
        self.assertEqual(process.returncode, -signal.SIGINT)
        self.assertIn(b"of 1000 files", shown)
        self.assertEqual(self.contents(), before)
