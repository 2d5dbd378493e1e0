"""PNG and JPEG files in and out, against Pillow and OpenCV."""

import os
import unittest
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageOps
from programs import ProgramTest, noise, rgb_png

# For each pass of an interlaced PNG: the first row and column, and their steps.
ADAM7 = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2), (1, 0, 2, 1)]


def pixels_of(path: Path) -> np.ndarray:
    """A PNG as Pillow reads it, or as OpenCV does where Pillow would cut 16 bits to 8."""
    bits, colour_type = path.read_bytes()[24:26]
    with Image.open(path) as image:
        key = image.info.get("transparency")
        has_alpha, has_colour = colour_type & 4 or key is not None, colour_type & 2
        if bits < 16:
            mode = ("RGB" if has_colour else "L") + ("A" if has_alpha else "")
            pixels = np.atleast_3d(ImageOps.exif_transpose(image).convert(mode))
        else:
            pixels = np.atleast_3d(np.asarray(cv2.imread(str(path), cv2.IMREAD_UNCHANGED)))
            pixels = pixels[..., ([2, 1, 0] if has_colour else [0]) + ([-1] if has_alpha else [])]
    if colour_type == 0 and key is not None and bits > 1:
        # OpenCV ignores a transparent grey, and Pillow does not scale it as it does the pixels.
        grey, white = pixels[..., 0], np.iinfo(pixels.dtype).max
        pixels = np.dstack([grey, (grey != key * white // (2**bits - 1)) * grey.dtype.type(white)])
    return pixels


class Images(ProgramTest):
    def picture(self, name: str, mode: str = "RGB", **options: Any) -> str:
        Image.fromarray(noise(19, 23, 4)).convert("RGBA" if "A" in mode else "RGB").convert(mode).save(
            self.folder / name, **options
        )
        return name

    def open(self, name: str) -> Image.Image:
        return self.enterContext(Image.open(self.folder / name))

    def converted(self, source: str, name: str, *words: str) -> Image.Image:
        self.call("kerncat", "run", source, name, *words)
        return self.open(name)

    def test_each_kind_of_png_keeps_its_pixels(self) -> None:
        grey, colour = int(noise(19, 23, 4)[0, 0, 0]), tuple(noise(19, 23, 4)[0, 0, :3].tolist())
        kinds = [(mode, {}, mode) for mode in ("L", "LA", "RGB", "RGBA")] + [
            ("1", {}, "L"),
            ("P", {}, "RGB"),
            ("P", {"transparency": bytes(range(0, 250, 2))}, "RGBA"),
            ("L", {"transparency": grey}, "LA"),
            ("RGB", {"transparency": colour}, "RGBA"),
        ]
        for mode, options, expanded in kinds:
            with self.subTest(mode=mode, options=list(options)):
                source = self.picture("a.png", mode, **options)
                self.assert_same(
                    np.array(self.converted(source, "b.png")), np.array(self.open(source).convert(expanded))
                )

    def test_interlaced_png_of_16_bits(self) -> None:
        pixels = noise(19, 23, 3, dtype=np.uint16)
        rows = [row for y, x, down, across in ADAM7 for row in pixels[y::down, x::across]]
        (self.folder / "a.png").write_bytes(rgb_png(23, 19, 16, True, rows))
        self.assert_same(self.result("a.png"), pixels)
        self.converted("a.png", "b.png")
        self.assert_same(cv2.imread(str(self.folder / "b.png"), cv2.IMREAD_UNCHANGED)[..., ::-1], pixels)

    @unittest.skipUnless("KERNCAT_TEST_PNGS" in os.environ, "it needs a folder of PNG files, such as PngSuite's")
    def test_a_folder_of_pngs_decodes_as_in_pillow_or_opencv(self) -> None:
        source = Path(os.environ["KERNCAT_TEST_PNGS"]).resolve()
        self.call("kerncat", "run", str(source), "out", "--format", "npy")
        for path in sorted(source.glob("*.png")):
            with self.subTest(path.name):
                self.assert_same(np.atleast_3d(np.load(self.folder / "out" / f"{path.stem}.npy")), pixels_of(path))

    def test_each_kind_of_jpeg_decodes_as_in_pillow(self) -> None:
        for mode, progressive in ("RGB", False), ("RGB", True), ("L", False), ("CMYK", False):
            with self.subTest(mode=mode, progressive=progressive):
                inks = noise(19, 23, Image.getmodebands(mode))
                Image.frombytes(mode, (23, 19), inks.tobytes()).save(self.folder / "a.jpg", progressive=progressive)
                self.assert_same(
                    self.result("a.jpg"), np.array(self.open("a.jpg").convert("L" if mode == "L" else "RGB"))
                )

    def test_jpeg_output_is_pillows_at_the_same_quality(self) -> None:
        for mode, quality, words in ("RGB", 95, []), ("L", 40, ["--quality", "40"]):
            with self.subTest(mode):
                expected = self.open(self.picture("expected.jpg", mode, quality=quality, subsampling=0))
                got = self.converted(self.picture("a.png", mode), "b.jpg", *words)
                self.assert_same(np.array(got), np.array(expected))

    def test_exif_orientation_is_applied(self) -> None:
        for name, orientation in [("a.jpg", each) for each in range(1, 9)] + [("a.png", 6)]:
            with self.subTest(name=name, orientation=orientation):
                exif = Image.Exif()
                exif[ExifTags.Base.Orientation] = orientation
                upright = ImageOps.exif_transpose(self.open(self.picture(name, exif=exif)))
                self.assert_same(np.array(self.converted(name, "b.png")), np.array(upright))

    def test_the_colour_profile_is_kept_where_it_fits(self) -> None:
        profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
        for source, target in ("a.jpg", "b.png"), ("a.png", "b.jpg"):
            with self.subTest(source):
                got = self.converted(self.picture(source, icc_profile=profile), target)
                self.assertEqual(got.info["icc_profile"], profile)
        inks = self.picture("a.jpg", "CMYK", icc_profile=profile[:16] + b"CMYK" + profile[20:])
        self.assertNotIn("icc_profile", self.converted(inks, "c.jpg").info)

    def test_alpha_weights_colour(self) -> None:
        Image.fromarray(np.array([[[200, 0, 0, 254], [0, 200, 0, 0]]], np.uint8)).save(self.folder / "a.png")
        self.assertEqual(self.result("a.png", "resize:size=1x1").tolist(), [[[200, 0, 0, 127]]])

    def test_writing_an_image_rescales_from_white(self) -> None:
        levels = noise(3, 6, 5)
        self.save("a.npy", levels.astype(np.float32) / 255)
        self.assert_same(np.array(self.converted("a.npy", "b.png", "--layout", "chw")), levels.transpose(1, 2, 0))
        self.save("a.npy", levels[0])
        self.assert_same(np.array(self.converted("a.npy", "c.png", "convert:dtype=f32")), levels[0])
        self.assert_same(np.array(self.converted("a.npy", "d.png", "convert:dtype=u16")), levels[0] * np.uint16(257))
        self.save("a.npy", np.full((8, 8), 100 * 257, np.uint16))
        self.assert_same(np.array(self.converted("a.npy", "e.jpg")), np.full((8, 8), 100, np.uint8))

    def test_packed_pixels_are_rgba(self) -> None:
        pixels = noise(6, 5, 4)
        self.assert_same(np.array(self.converted(self.save("a.npy", pixels.view("<u4")[..., 0]), "b.png")), pixels)

    def test_content_decides_the_input_and_extension_the_output(self) -> None:
        (self.folder / self.picture("a.png")).rename(self.folder / "vraiment un été.jpg")
        self.assertEqual(self.converted("vraiment un été.jpg", "Ça va.JPEG").format, "JPEG")
        self.refuses(2, ".png, .jpg, .jpeg or .npy", "Ça va.JPEG", "b.gif")

    def test_what_an_image_cannot_hold(self) -> None:
        self.refuses(2, "write a PNG", self.picture("a.png", "RGBA"), "b.jpg")
        self.refuses(2, "write a .npy", self.save("a.npy", noise(2, 3, 5, 7)), "b.png")
        self.refuses(2, "write a .npy", self.save("a.npy", noise(5, 7, 6)), "b.png")
        self.refuses(2, "65500 pixels a side", self.save("a.npy", noise(1, 70000)), "b.jpg")

    def test_a_truncated_file_is_an_error(self) -> None:
        for name, options in ("a.png", {}), ("a.jpg", {}), ("a.jpg", {"progressive": True}):
            with self.subTest(name=name, options=options):
                path = self.folder / self.picture(name, **options)
                path.write_bytes(path.read_bytes()[:-60])
                self.refuses(1, "truncated", name, "b.png")

    def test_a_file_that_ends_properly_but_lacks_rows_is_an_error(self) -> None:
        (self.folder / "a.png").write_bytes(rgb_png(23, 19, 8, False, list(noise(18, 23, 3))))
        self.refuses(1, "Not enough image data", "a.png", "b.png")
        for progressive in False, True:
            path = self.folder / self.picture("a.jpg", progressive=progressive)
            path.write_bytes(path.read_bytes()[:-40] + b"\xff\xd9")
            self.refuses(1, "premature end of data", "a.jpg", "b.png")
