"""Times the yardstick's rows in CV-CUDA, on a CUDA device.

Prints a JSON line for each row, in device microseconds. Every way that a row can be written is tried and compared
with PyTorch's result, and the fastest that agrees is the peer. `ways` has each one's time, or why it has none.
"""

import argparse
import itertools
import json
import statistics
from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any, TypeAlias

import cvcuda
import torch
import torch.nn.functional as F
import torch_peers
from torch import Tensor

LINEAR, CUBIC = cvcuda.Interp.LINEAR, cvcuda.Interp.CUBIC

# Of the root mean square difference, as a share of the result's deviation. On noise, another cubic coefficient gives
# 0.08, and a shift or a missing filter several times as much.
TOLERANCE = 0.12

# CV-CUDA has BT.601 in limited range and BT.709 in full range. Either costs what BT.709 in limited range would.
TOLERANCES = {"letterbox-nv12": 0.3}


def exported(x: Tensor) -> SimpleNamespace:
    """PyTorch names no stream, and CV-CUDA would then synchronise the whole device."""
    stream = torch.cuda.current_stream().cuda_stream
    return SimpleNamespace(
        owner=x, __cuda_array_interface__=x.__cuda_array_interface__ | {"version": 3, "stream": stream}
    )


def wrapped(x: Tensor) -> Any:
    layout = {2: "NC", 3: "HWC", 4: "NHWC" if x.shape[-1] <= 4 else "NCHW", 5: "NDHWC"}[x.dim()]
    return cvcuda.as_tensor(exported(x), layout)


def images(xs: Any) -> Any:
    return cvcuda.as_images([exported(x) for x in xs], cvcuda.Format.RGB8)


def empty(*shape: int, dtype: torch.dtype = torch.uint8) -> Tensor:
    return torch.zeros(shape, dtype=dtype, device="cuda")


class Chain:
    """Calls on operands that are allocated and wrapped beforehand."""

    def __init__(self) -> None:
        self.calls: list[Callable[[], object]] = []
        self.stream = cvcuda.as_stream(torch.cuda.current_stream().cuda_stream)

    def add(self, operator: str, dst: Any, *arguments: Any, **keywords: Any) -> Any:
        operands = [wrapped(x) if isinstance(x, Tensor) else x for x in (dst, *arguments)]
        self.calls.append(partial(getattr(cvcuda, operator + "_into"), *operands, **keywords, stream=self.stream))
        return dst

    def __call__(self) -> None:
        for call in self.calls:
            call()


# A stage adds its calls to a chain, and returns what they will write. A `Ways` has alternatives, by name.
Stage: TypeAlias = Callable[[Chain, Any], Any]
Ways: TypeAlias = dict[str, Stage]


def then(*stages: Ways) -> Ways:
    def run(parts: tuple[tuple[str, Stage], ...], chain: Chain, x: Any) -> Any:
        for _, stage in parts:
            x = stage(chain, x)
        return x

    combinations = itertools.product(*(ways.items() for ways in stages))
    return {" ".join(name for name, _ in parts if name): partial(run, parts) for parts in combinations}


def view(function: Callable[[Any], Any]) -> Ways:
    return {"": lambda _, x: function(x)}


def gaussian(radius: int, x: bool = True, y: bool = True) -> Ways:
    size, sigma = (1 + 2 * radius * x, 1 + 2 * radius * y), (radius / 2, radius / 2)
    border = cvcuda.Border.REFLECT101
    return {f"gaussian{size}": lambda c, src: c.add("gaussian", torch.empty_like(src), src, size, sigma, border)}


def blur(radius: int) -> Ways:
    return gaussian(radius) | then(gaussian(radius, y=False), gaussian(radius, x=False))


def resize(size: tuple[int, ...], interp: Any, antialias: bool = False) -> Ways:
    def way(operator: str, *arguments: Any, **keywords: Any) -> Ways:
        def stage(chain: Chain, x: Tensor) -> Any:
            dst = empty(len(x), *size, x.shape[-1], dtype=x.dtype)
            return chain.add(operator, dst, x, *arguments, **keywords)

        return {operator: stage}

    if interp == cvcuda.Interp.AREA:
        return way("resize", interp) | way("pillowresize", cvcuda.Format.RGB8, cvcuda.Interp.BOX)
    ways = way("hq_resize", antialias=antialias, interpolation=interp)
    if len(size) == 2:
        ways |= way("tvresize", interp, antialias)
        ways |= way("pillowresize", cvcuda.Format.RGB8, interp) if antialias else way("resize", interp)
    return ways


def planes(dtype: torch.dtype, size: tuple[int, int] | None = None, scale: float = 1) -> Ways:
    """The fused operator, to NCHW. Without a size it only converts."""

    def stage(chain: Chain, x: Tensor) -> Any:
        h, w = size or x.shape[1:3]
        dst = empty(len(x), 3, h, w, dtype=dtype)
        interp = LINEAR if size else cvcuda.Interp.NEAREST
        return chain.add("resize_crop_convert_reformat", dst, x, (w, h), interp, (0, 0), scale=scale)

    return {f"fused({dtype})": stage}


def convert(dtype: torch.dtype, scale: float = 1) -> Ways:
    return {f"convertto({dtype})": lambda c, x: c.add("convertto", empty(*x.shape, dtype=dtype), x, scale)}


REFORMAT: Ways = {"reformat": lambda c, x: c.add("reformat", empty(*torch_peers.chw(x).shape, dtype=x.dtype), x)}


def letterbox() -> Ways:
    def onto_canvas(chain: Chain, x: Tensor) -> Tensor:
        canvas = empty(len(x), 3, 640, 640, dtype=torch.float16)
        chain.calls += [partial(bar.fill_, 114 / 255) for bar in (canvas[:, :, :140], canvas[:, :, 500:])]
        chain.add("resize_crop_convert_reformat", canvas[:, :, 140:500], x, (640, 360), LINEAR, (0, 0), scale=1 / 255)
        return canvas

    def border(chain: Chain, x: Tensor) -> Any:
        dst, fill = empty(len(x), 640, 640, x.shape[-1]), [114.0] * x.shape[-1]
        return chain.add("copymakeborder", dst, x, cvcuda.Border.CONSTANT, fill, top=140, left=0)

    pad: Ways = {"copymakeborder": border}
    pad_planes = then(view(lambda x: x.view(-1, 360, 640, 1)), pad, view(lambda x: x.view(-1, 3, 640, 640)))
    to_half = convert(torch.float16, 1 / 255)
    return (
        {"fused onto a canvas, whose bars PyTorch fills": onto_canvas}
        | then(planes(torch.uint8, (360, 640)), pad_planes, to_half)
        | then(resize((360, 640), LINEAR), pad, planes(torch.float16, scale=1 / 255) | then(REFORMAT, to_half))
    )


def from_nv12() -> Ways:
    def way(operator: str, *arguments: Any) -> Ways:
        code = cvcuda.ColorConversion.YUV2RGB_NV12
        return {operator: lambda c, x: c.add(operator, empty(64, 720, 1280, 3), x, code, *arguments)}

    stacked = view(lambda yuv: torch.cat([yuv[0], yuv[1].view(64, 360, 1280)], 1)[..., None])
    return then(stacked, way("cvtcolor") | way("advcvtcolor", cvcuda.ColorSpec.BT709))


def short_side_256(x: Tensor) -> tuple[int, int, int, int]:
    """The resized height and width, and the top and left of the crop."""
    h, w = x.shape[-3:-1]
    rh, rw = (256, 256 * w // h) if h <= w else (256 * h // w, 256)
    return rh, rw, round((rh - 224) / 2), round((rw - 224) / 2)


def region(x: Tensor) -> tuple[float, ...]:
    """The crop in the source's coordinates."""
    rh, rw, top, left = short_side_256(x)
    sy, sx = x.shape[-3] / rh, x.shape[-2] / rw
    return top * sy, left * sx, (top + 224) * sy, (left + 224) * sx


def crop_and_normalize(dtype: torch.dtype) -> Ways:
    """The fused operator that takes the middle 224² of each image of a list."""

    def stage(chain: Chain, xs: Any) -> Any:
        boxes = [[round((x.shape[1] - 224) / 2), round((x.shape[0] - 224) / 2), 224, 224] for x in xs]
        rects = torch.tensor(boxes, dtype=torch.int32, device="cuda").view(-1, 1, 1, 4)
        no_flip = torch.full((len(xs), 1), 2, dtype=torch.int32, device="cuda")
        base, scale = (v.view(1, 1, 1, 3) for v in (255 * torch_peers.MEAN, 1 / (255 * torch_peers.STD)))
        dst = empty(len(xs), 3, 224, 224, dtype=dtype)
        return chain.add("crop_flip_normalize_reformat", dst, images(xs), rects, no_flip, base, scale)

    ways: Ways = {f"crop_flip_normalize_reformat({dtype})": stage}
    return ways if dtype == torch.float16 else then(ways, convert(torch.float16))


def classify(ragged: bool) -> Ways:
    def normalize(chain: Chain, x: Tensor) -> Any:
        base, scale = (v.flatten().tolist() for v in (255 * torch_peers.MEAN, 1 / (255 * torch_peers.STD)))
        return chain.add("normalize", empty(*x.shape, dtype=torch.float16), x, base, scale)

    def regions(chain: Chain, xs: Any) -> Tensor:
        dst = empty(len(xs), 224, 224, 3)
        operands = (images(dst), images(xs), [region(x) for x in xs]) if ragged else (dst, xs, region(xs))
        chain.add("hq_resize", *operands[:2], roi=operands[2], antialias=True, interpolation=LINEAR)
        return dst

    def whole(operator: str, chain: Chain, xs: list[Tensor]) -> list[Tensor]:
        dst = [empty(*short_side_256(x)[:2], 3) for x in xs]
        chain.add(operator, images(dst), images(xs), LINEAR)
        return dst

    fused = crop_and_normalize(torch.float16) | crop_and_normalize(torch.float32)
    to_planes = REFORMAT | planes(torch.float16) | then(REFORMAT, convert(torch.float16))
    in_steps = then(to_planes, {"normalize": normalize})
    ways = then({"hq_resize(roi)": regions}, fused | in_steps)
    if ragged:
        resized: Ways = {operator: partial(whole, operator) for operator in ("tvresize", "pillowresize")}
        return then(view(lambda xs: [x[0] for x in xs]), ways | then(resized, fused))
    cropped = view(lambda x: x[:, 16:240, 58:282])
    return ways | then(resize((256, 341), LINEAR, antialias=True), fused | then(cropped, in_steps))


def one_channel(ways: Ways) -> Ways:
    """Takes each plane or volume of an NCHW or NCDHW tensor as a sample."""
    return then(view(lambda x: x.flatten(0, 1)[..., None]), ways)


ROWS: dict[str, Callable[[], Ways]] = {
    "blur-u8c3-r2": lambda: blur(2),
    "blur-u8c3-r7": lambda: blur(7),
    "blur-u8c4-r15": lambda: blur(15),
    "blur-f32-r4": lambda: blur(4),
    "blur-pass-x-f32-r8": lambda: gaussian(8, y=False),
    "blur-pass-y-f32-r8": lambda: gaussian(8, x=False),
    "bilinear-f32-up": lambda: one_channel(resize((8192, 8192), LINEAR)),
    "bilinear-u8c3-down": lambda: resize((1440, 2560), LINEAR),
    "bilinear-u8c3-up": lambda: resize((2160, 3840), LINEAR),
    "bicubic-u8c3-up": lambda: resize((2160, 3840), CUBIC),
    "bicubic-aa-u8c3-thumb": lambda: resize((270, 480), CUBIC, antialias=True),
    "area-u8c3-thumb": lambda: resize((270, 480), cvcuda.Interp.AREA),
    "letterbox-rgb": letterbox,
    "letterbox-nv12": lambda: then(from_nv12(), letterbox()),
    "classify-uniform": lambda: classify(ragged=False),
    "classify-ragged": lambda: classify(ragged=True),
    "trilinear-f32": lambda: one_channel(resize((128, 192, 192), LINEAR)),
}


def reference(row: str) -> tuple[list[Tensor], Tensor]:
    if row == "area-u8c3-thumb":
        x = torch_peers.u8(64, 1080, 1920, 3)
        return [x], torch_peers.hwc(F.avg_pool2d(torch_peers.chw(x).float(), 4))
    make_inputs, forms = torch_peers.ROWS[row]
    inputs = make_inputs()
    return inputs, forms[0](*inputs).float()


def device_us(chain: Chain, rounds: int, calls: int = 5) -> float:
    """CV-CUDA refuses graph capture. So the device spins while the calls are queued, which keeps their cost out."""
    times: list[float] = []
    for _ in range(rounds):
        start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        torch.cuda._sleep(20_000_000)
        start.record()
        for _ in range(calls):
            chain()
        end.record()
        end.synchronize()
        times.append(start.elapsed_time(end) * 1e3 / calls)
    return round(statistics.median(times), 1)


def reason(error: Exception) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())[:160]}"


def measure(row: str) -> dict[str, Any]:
    inputs, expected = reference(row)
    ways: dict[str, float | str] = {}
    working: list[tuple[float, str, Chain]] = []
    for name, stage in ROWS[row]().items():
        try:
            chain = Chain()
            output = stage(chain, inputs[0] if len(inputs) == 1 else inputs)
            chain()
            difference = (output.float().view(expected.shape) - expected).square().mean().sqrt().item()
            rounding = 0 if output.is_floating_point() else 0.6
            if not difference <= TOLERANCES.get(row, TOLERANCE) * expected.std().item() + rounding:
                raise ValueError(f"differs from PyTorch by {difference:.3g}, as a root mean square")
            ways[name] = time = device_us(chain, rounds=2)
            working.append((time, name, chain))
        except Exception as error:
            ways[name] = reason(error)
    if not working:
        return {"error": "no way works", "ways": ways}
    _, name, chain = min(working)
    return {"cvcuda": device_us(chain, rounds=7), "way": name, "ways": ways}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", default=list(ROWS), help="by default, all that CV-CUDA has operators for")
    torch.cuda.synchronize()
    torch.cuda.set_stream(torch.cuda.Stream())
    for row in parser.parse_args().rows:
        try:
            record = measure(row) if row in ROWS else {}
        except Exception as error:
            record = {"error": reason(error)}
        print(json.dumps({"name": row, **record, "version": cvcuda.__version__}), flush=True)
        torch.cuda.synchronize()  # Ends the process if the row has left the context unusable.


if __name__ == "__main__":
    main()
