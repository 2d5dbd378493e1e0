"""Times one of the yardstick's rows in PyTorch, eager and compiled, on a CUDA device.

Prints a JSON line, in device microseconds. Where a row can be written several ways, the fastest is the peer.
"""

import argparse
import fcntl
import json
import statistics
import sys
from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import torch
import torch.nn.functional as F
from torch import Tensor

Form: TypeAlias = Callable[..., Tensor]

MEAN = torch.tensor([0.485, 0.456, 0.406], device="cuda").view(1, 3, 1, 1)
STD = torch.tensor([0.229, 0.224, 0.225], device="cuda").view(1, 3, 1, 1)


def u8(*shape: int) -> Tensor:
    return torch.randint(0, 256, shape, dtype=torch.uint8, device="cuda")


def f32(*shape: int) -> Tensor:
    return torch.randn(shape, dtype=torch.float32, device="cuda")


def f16(*shape: int) -> Tensor:
    return torch.randn(shape, dtype=torch.float16, device="cuda")


def channels_last(*shape: int) -> Tensor:
    return f16(*shape).contiguous(memory_format=torch.channels_last)


def ragged() -> list[Tensor]:
    return [u8(1, 300 + i * 37 % 400, 320 + i * 53 % 480, 3) for i in range(256)]


def same(x: Tensor) -> Tensor:
    return x


def to_u8(x: Tensor) -> Tensor:
    return (x + 0.5).clamp(0, 255).to(torch.uint8)


def chw(x: Tensor) -> Tensor:
    return x.permute(0, 3, 1, 2)


def hwc(x: Tensor) -> Tensor:
    return x.permute(0, 2, 3, 1).contiguous()


def blur(radius: int, axes: tuple[int, ...], finish: Form) -> list[Form]:
    taps = torch.exp(-0.5 * (torch.arange(-radius, radius + 1) / (radius / 2)) ** 2)
    taps = (taps / taps.sum()).cuda()
    weights = taps.tolist()

    def shifted(x: Tensor) -> Tensor:
        for axis in axes:
            n = x.shape[axis]
            at = torch.arange(-radius, n + radius, device="cuda").abs()
            padded = x.index_select(axis, torch.where(at < n, at, 2 * n - 2 - at))
            x = sum(w * padded.narrow(axis, k, n).float() for k, w in enumerate(weights))
        return finish(x)

    def convolved(x: Tensor) -> Tensor:
        x, channels = chw(x[None]).float(), x.shape[2]
        for axis in axes:
            pad, shape = ((0, 0, radius, radius), (-1, 1)) if axis == 0 else ((radius, radius, 0, 0), (1, -1))
            kernel = taps.view(1, 1, *shape).repeat(channels, 1, 1, 1)
            x = F.conv2d(F.pad(x, pad, mode="reflect"), kernel, groups=channels)
        return hwc(finish(x))[0]

    return [shifted, convolved]


def resize(size: tuple[int, ...], mode: str) -> list[Form]:
    return [lambda x: F.interpolate(x, size, mode=mode)]


def resize_u8(size: tuple[int, int], mode: str, antialias: bool = False) -> list[Form]:
    return [lambda x: hwc(to_u8(F.interpolate(chw(x).float(), size, mode=mode, antialias=antialias)))]


def fit_640(x: Tensor) -> Tensor:
    x = F.interpolate(x, (360, 640), mode="bilinear")
    return (F.pad(x, (0, 0, 140, 140), value=114.0) / 255).half().contiguous()


def nv12_to_rgb(luma: Tensor, chroma: Tensor) -> Tensor:
    y = (luma.float() - 16) * 1.164384
    uv = chroma.float().repeat_interleave(2, 1).repeat_interleave(2, 2) - 128
    u, v = uv[..., 0], uv[..., 1]
    return torch.stack([y + 1.792741 * v, y - 0.213249 * u - 0.532909 * v, y + 2.112402 * u], 1).clamp(0, 255)


def classify(x: Tensor) -> Tensor:
    h, w = x.shape[1:3]
    rh, rw = (256, 256 * w // h) if h <= w else (256 * h // w, 256)
    x = F.interpolate(chw(x).float(), (rh, rw), mode="bilinear", antialias=True)
    top, left = round((rh - 224) / 2), round((rw - 224) / 2)
    return ((x[..., top : top + 224, left : left + 224] / 255 - MEAN) / STD).half().contiguous()


def resample_sum_relu(x: Tensor, skip: Tensor) -> Tensor:
    return F.relu(F.interpolate(x, (256, 256), mode="bilinear") + 0.5 * skip)


def upscaler_tail(x: Tensor) -> Tensor:
    return hwc(to_u8(F.pixel_shuffle(x, 4).float() * 255))


ROWS: dict[str, tuple[Callable[[], list[Tensor]], list[Form]]] = {
    "copy": (lambda: [f32(1 << 28)], [torch.neg]),  # Gives the memory's speed, and so each row's floor.
    "blur-u8c3-r2": (lambda: [u8(4320, 7680, 3)], blur(2, (0, 1), to_u8)),
    "blur-u8c3-r7": (lambda: [u8(4320, 7680, 3)], blur(7, (0, 1), to_u8)),
    "blur-u8c4-r15": (lambda: [u8(4320, 7680, 4)], blur(15, (0, 1), to_u8)),
    "blur-f32-r4": (lambda: [f32(8192, 8192, 1)], blur(4, (0, 1), same)),
    "blur-pass-x-f32-r8": (lambda: [f32(8192, 8192, 1)], blur(8, (1,), same)),
    "blur-pass-y-f32-r8": (lambda: [f32(8192, 8192, 1)], blur(8, (0,), same)),
    "bilinear-f32-up": (lambda: [f32(1, 1, 4096, 4096)], resize((8192, 8192), "bilinear")),
    "bilinear-u8c3-down": (lambda: [u8(16, 2160, 3840, 3)], resize_u8((1440, 2560), "bilinear")),
    "bilinear-u8c3-up": (lambda: [u8(16, 1080, 1920, 3)], resize_u8((2160, 3840), "bilinear")),
    "bicubic-u8c3-up": (lambda: [u8(16, 1080, 1920, 3)], resize_u8((2160, 3840), "bicubic")),
    "bicubic-aa-u8c3-thumb": (lambda: [u8(64, 1080, 1920, 3)], resize_u8((270, 480), "bicubic", antialias=True)),
    "letterbox-rgb": (lambda: [u8(64, 720, 1280, 3)], [lambda x: fit_640(chw(x).float())]),
    "letterbox-nv12": (lambda: [u8(64, 720, 1280), u8(64, 360, 640, 2)], [lambda y, uv: fit_640(nv12_to_rgb(y, uv))]),
    "classify-uniform": (lambda: [u8(256, 375, 500, 3)], [classify]),
    "classify-ragged": (ragged, [lambda *xs: torch.cat([classify(x) for x in xs])]),
    "resample-nhwc-f16-sum-relu": (
        lambda: [channels_last(16, 64, 128, 128), channels_last(16, 64, 256, 256)],
        [resample_sum_relu],
    ),
    "trilinear-f32": (lambda: [f32(2, 8, 64, 96, 96)], resize((128, 192, 192), "trilinear")),
    "depth-to-space-f16": (lambda: [f16(4, 64, 540, 960)], [lambda x: F.pixel_shuffle(x, 2)]),
    "upscaler-tail": (lambda: [f16(8, 48, 540, 960)], [upscaler_tail]),
    "logistic-f16": (lambda: [f16(1 << 27)], [torch.sigmoid]),
}

# A ragged batch would be compiled again for every new set of sizes.
EAGER_ONLY = {"copy", "classify-ragged"}


def device_us(run: Callable[[], Tensor], calls: int = 5) -> float:
    """The median time of one call, replayed from a CUDA graph so that the cost of launching stays out."""
    for _ in range(3):
        run()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(calls):
            run()
    times: list[float] = []
    for _ in range(7):
        start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        start.record()
        graph.replay()
        end.record()
        end.synchronize()
        times.append(start.elapsed_time(end) * 1e3 / calls)
    return round(statistics.median(times), 1)


def compile_forms(forms: list[Form], inputs: list[Tensor]) -> list[Form]:
    """Processes may compile side by side, but their tuners take turns on the GPU, or they would pick by noise."""
    from torch._inductor.runtime.benchmarking import benchmarker  # It takes seconds to import.

    measure = benchmarker.benchmark_gpu
    with open(__file__, "rb") as lock:

        def measure_alone(*args: object, **keywords: object) -> object:
            fcntl.flock(lock, fcntl.LOCK_EX)
            try:
                return measure(*args, **keywords)
            finally:
                fcntl.flock(lock, fcntl.LOCK_UN)

        benchmarker.benchmark_gpu = measure_alone
        compiled = [torch.compile(form, dynamic=False, options={"coordinate_descent_tuning": True}) for form in forms]
        for form in compiled:
            form(*inputs)
        benchmarker.benchmark_gpu = measure
    torch.cuda.synchronize()
    torch.cuda.empty_cache()
    return compiled


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("row", help="prints nothing for a row that PyTorch cannot do")
    parser.add_argument("--eager", action="store_true", help="leave out torch.compile")
    parser.add_argument("--pause", action="store_true", help="once compiled, print 'ready' and wait for a line")
    arguments = parser.parse_args()
    if arguments.row not in ROWS:
        return
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = False
    torch.manual_seed(0)
    make_inputs, forms = ROWS[arguments.row]
    inputs = make_inputs()
    ways = {"eager": forms}
    if not arguments.eager and arguments.row not in EAGER_ONLY:
        ways["compiled"] = compile_forms(forms, inputs)
    if arguments.pause:
        print("ready", flush=True)
        sys.stdin.readline()
    times = {way: min(device_us(partial(form, *inputs)) for form in each) for way, each in ways.items()}
    moved = sum(x.nbytes for x in inputs) + forms[0](*inputs).nbytes
    print(json.dumps({"name": arguments.row, "bytes": moved, **times, "version": torch.__version__}))


if __name__ == "__main__":
    main()
