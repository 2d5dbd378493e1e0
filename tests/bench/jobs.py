"""Times whole jobs, host memory to host memory, beside OpenCV and Pillow on this machine's CPU. Prints Markdown."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import PIL
from PIL import Image, ImageFilter
from pillow_folder import MEAN, STD, THREADS, cropped, fit_256

Form = Callable[[Any], Any]

TO_MODEL = "convert:dtype=f16:layout=nchw"
LETTERBOX = f"letterbox:size=640x640:like=opencv normalize:mean=0:std=1 {TO_MODEL}"
CLASSIFY = (
    f"resize:short=256:like=pillow crop:size=224x224 normalize:mean=0.485,0.456,0.406:std=0.229,0.224,0.225 {TO_MODEL}"
)


def opencv_planes(image: Any, mean: Any, std: Any) -> Any:
    """A table for each channel is several times as fast as arithmetic, since NumPy is slow to make f16."""
    tables = ((np.arange(256, dtype=np.float32) / 255 - mean) / std).astype(np.float16).view(np.uint16).reshape(3, 256)
    planes = np.empty((3, *image.shape[:2]), np.uint16)
    for channel, table, plane in zip(cv2.split(image), tables, planes, strict=True):
        cv2.LUT(channel, table, plane)
    return planes.view(np.float16)


def opencv_letterbox(image: Any) -> Any:
    canvas = cv2.copyMakeBorder(cv2.resize(image, (640, 360)), 140, 140, 0, 0, cv2.BORDER_CONSTANT, value=(114,) * 3)
    return opencv_planes(canvas, 0 * MEAN, 1)


def pillow_letterbox(image: Image.Image) -> Any:
    canvas = Image.new("RGB", (640, 640), (114,) * 3)
    canvas.paste(image.resize((640, 360), Image.Resampling.BILINEAR), (0, 140))
    return opencv_planes(np.asarray(canvas), 0 * MEAN, 1)


def opencv_classified(image: Any) -> Any:
    """OpenCV does not antialias here, so it has less to do than the others."""
    size, (left, top, right, bottom) = fit_256(image.shape[1], image.shape[0])
    return opencv_planes(cv2.resize(image, size)[top:bottom, left:right], MEAN, STD)


def pillow_classified(image: Image.Image) -> Any:
    return opencv_planes(cropped(image), MEAN, STD)


# The shape is that of a batch of RGB8 images. Then come kerncat's steps, OpenCV's form and Pillow's.
JOBS: dict[str, tuple[tuple[int, int, int], str, Form, Form]] = {
    "Letterbox a 1080p frame": ((1, 1080, 1920), LETTERBOX, opencv_letterbox, pillow_letterbox),
    "Letterbox 16 of them": ((16, 1080, 1920), LETTERBOX, opencv_letterbox, pillow_letterbox),
    "A photo for a classifier": ((1, 375, 500), CLASSIFY, opencv_classified, pillow_classified),
    "64 of them": ((64, 375, 500), CLASSIFY, opencv_classified, pillow_classified),
    "12 megapixels to 1280×960, Lanczos": (
        (1, 3024, 4032),
        "resize:size=1280x960:filter=lanczos:like=pillow",
        lambda image: cv2.resize(image, (1280, 960), interpolation=cv2.INTER_AREA),  # Its only one that antialiases.
        lambda image: image.resize((1280, 960), Image.Resampling.LANCZOS),
    ),
    "Blur a 4K frame, σ = 3": (
        (1, 2160, 3840),
        "blur:sigma=3:like=opencv",
        lambda image: cv2.GaussianBlur(image, (0, 0), 3),
        lambda image: image.filter(ImageFilter.GaussianBlur(3)),
    ),
}


def median_seconds(run: Callable[[], object], budget: float, before: Callable[[], object] = lambda: None) -> float:
    """Of at least three runs, and as many more as fit the budget."""
    times: list[float] = []
    while len(times) < 3 or sum(times) < budget:
        before()
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def peer_ms(form: Form, images: list[Any]) -> float:
    """A batch has a thread for each core. OpenCV also has its own threads, and takes the faster of the two."""
    with ThreadPoolExecutor(THREADS) as pool:
        pooled = median_seconds(lambda: list(pool.map(form, images)), 0.15) if len(images) > 1 else float("inf")
    if len(images) > 1 and isinstance(images[0], Image.Image):
        return 1e3 * pooled
    return 1e3 * min(pooled, median_seconds(lambda: [form(image) for image in images], 0.15))


class Kerncat:
    def __init__(self, program: Path, device: str) -> None:
        self.program, self.options = program, ["--device", device] if device else []

    def __call__(self, *arguments: str | Path) -> str:
        return subprocess.run(
            [self.program, *arguments, *self.options], check=True, stdout=subprocess.PIPE
        ).stdout.decode()

    def bench(self, shape: tuple[int, ...], steps: str, *options: str) -> Any:
        view = "u8:nhwc:" + "x".join(map(str, (*shape, 3)))
        return json.loads(self("bench", "--json", "--host", "--input", view, *steps.split(), *options))


def time_images(kerncat: Kerncat, _: argparse.Namespace) -> None:
    print("| Job, in ms | OpenCV | Pillow | kerncat | Its kernels | Ratio |\n|---|--:|--:|--:|--:|--:|")
    for name, (shape, steps, opencv_form, pillow_form) in JOBS.items():
        arrays = list(np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8))
        peers = [peer_ms(opencv_form, arrays), peer_ms(pillow_form, [Image.fromarray(array) for array in arrays])]
        report = kerncat.bench(shape, steps)
        ours = report["host_us"] / 1e3
        times = " | ".join(f"{ms:.3g}" for ms in (*peers, ours, report["device_us"] / 1e3))
        print(f"| {name} | {times} | {min(peers) / ours:.2f}× |", flush=True)
    print(f"\nOn {report['device']}, beside OpenCV {cv2.__version__} and Pillow {PIL.__version__} on {THREADS} cores.")


def make_photos(folder: Path, count: int) -> None:
    """JPEGs of about ImageNet's sizes, and about as hard to decode."""
    random = np.random.default_rng(0)
    smooth = cv2.resize(random.integers(0, 256, (64, 64, 3), np.uint8), (1200, 1200), interpolation=cv2.INTER_CUBIC)
    scene = np.clip(smooth + random.normal(0, 8, smooth.shape), 0, 255).astype(np.uint8)

    def make(index: int) -> None:
        h, w, y, x = np.random.default_rng(index).integers((280, 320, 0, 0), (600, 720, 400, 400))
        cv2.imwrite(str(folder / f"{index:05}.jpg"), scene[y : y + h, x : x + w], [cv2.IMWRITE_JPEG_QUALITY, 90])

    folder.mkdir()
    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(make, range(count)))


def time_folder(kerncat: Kerncat, arguments: argparse.Namespace) -> None:
    """Each side is a new process that reads the folder and writes one .npy file."""
    with tempfile.TemporaryDirectory() as scratch:
        photos, ours, theirs = (Path(scratch, name) for name in ("photos", "kerncat.npy", "pillow.npy"))
        make_photos(photos, arguments.photos)

        def seconds(output: Path, run: Callable[[], object]) -> float:
            return median_seconds(run, budget=0, before=partial(output.unlink, missing_ok=True))

        mine = seconds(ours, partial(kerncat, "run", photos, ours, *CLASSIFY.split()))
        loop: list[str | Path] = [sys.executable, Path(__file__).with_name("pillow_folder.py"), photos, theirs]
        peer = seconds(theirs, partial(subprocess.run, loop, check=True))
        rows = zip(np.load(ours, mmap_mode="r"), np.load(theirs, mmap_mode="r"), strict=True)
        unequal = sum(np.count_nonzero(x.view(np.uint16) != y.view(np.uint16)) for x, y in rows)
    print(
        f"A folder of {arguments.photos:,} JPEGs takes {mine:.2f} s, and {peer:.2f} s in a Pillow loop on {THREADS} "
        f"threads: {peer / mine:.2f}×. {unequal} of the values differ."
    )


def time_light_load(kerncat: Kerncat, _: argparse.Namespace) -> None:
    print("| Letterbox of a 1080p frame, in µs | Device | Launch and wait | Host to host |\n|---|--:|--:|--:|")
    for name, options in {"Back to back": [], "30 frames a second": ["--fps", "30"]}.items():
        report = kerncat.bench((1, 1080, 1920), LETTERBOX, *options)
        print(f"| {name} | {report['device_us']:.0f} | {report['wall_us']:.0f} | {report['host_us']:.0f} |", flush=True)


PARTS = {"images": time_images, "folder": time_folder, "light": time_light_load}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bin", type=Path, help="the folder that holds the program kerncat")
    parser.add_argument("parts", nargs="*", help=f"some of {', '.join(PARTS)}; by default all")
    parser.add_argument("--device", default="", help="part of a device's name, such as llvmpipe")
    parser.add_argument("--photos", type=int, default=2000, help="how many the folder holds")
    arguments = parser.parse_intermixed_args()
    if not set(arguments.parts) <= PARTS.keys() or arguments.photos < 1:
        parser.error(f"the parts are {', '.join(PARTS)}, and --photos must be positive")
    for part in arguments.parts or PARTS:
        PARTS[part](Kerncat(arguments.bin.resolve() / "kerncat", arguments.device), arguments)
        print(flush=True)


if __name__ == "__main__":
    main()
