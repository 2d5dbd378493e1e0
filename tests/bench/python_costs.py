"""Prints what a call from Python costs, as a Markdown table of wall-clock medians.

The rows that are queued match those of `host_costs launch`, which makes the same calls from C++.
"""

import importlib.util
import os
import statistics
import time
from collections.abc import Callable

import numpy as np

import kerncat

BURST = 1000  # These fit in the queue, so the host never waits for the device.


def report(what: str, work: Callable[[], object], settle: Callable[[], object], calls: int = 1) -> None:
    """Repeats for about a second. The first half is not counted, since clocks rise under load."""
    times: list[float] = []
    end = time.perf_counter() + 1
    while time.perf_counter() < end or len(times) < 6:
        settle()
        start = time.perf_counter()
        for _ in range(calls):
            work()
        times.append((time.perf_counter() - start) / calls)
    print(f"| {what} | {statistics.median(times[len(times) // 2 :]) * 1e6:,.1f} µs |", flush=True)


def on_the_device(server: kerncat.Server, step: str) -> None:
    pipeline = kerncat.Pipeline(step)
    source, out = (server.upload(np.zeros((64, 64, 3), np.uint8)) for _ in range(2))
    for what, work in [
        ("run into a tensor, queued", lambda: pipeline(source, out=out)),
        ("run into a new tensor, queued", lambda: pipeline(source)),
        ("`kerncat.run` with the step as text, queued", lambda: kerncat.run(source, step)),
    ]:
        report(f"`{step}` on 64×64: {what}", work, server.wait, BURST)


def from_the_host(server: kerncat.Server, width: int, height: int) -> None:
    pipeline = kerncat.Pipeline().resize(size=(width // 2, height // 2), like="pillow")
    array = np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)
    name = f"Halve {width}×{height} RGB"
    report(f"{name}: NumPy to NumPy", lambda: pipeline.launch(array, server=server).numpy(), server.wait)

    if importlib.util.find_spec("PIL"):
        from PIL import Image

        image = Image.fromarray(array)
        report(
            f"{name}: Pillow", lambda: image.resize((width // 2, height // 2), Image.Resampling.BILINEAR), server.wait
        )

    tensor = server.upload(array)
    if tensor.__dlpack_device__()[0] == 2 and importlib.util.find_spec("torch"):
        import torch

        def to_torch(source: kerncat.Tensor | np.typing.NDArray[np.uint8]) -> None:
            torch.from_dlpack(pipeline.launch(source, server=server))
            torch.cuda.synchronize()

        report(f"{name}: NumPy to PyTorch, finished", lambda: to_torch(array), server.wait)
        report(f"{name}: tensor to PyTorch, finished", lambda: to_torch(tensor), server.wait)


def main() -> None:
    server = kerncat.Server(os.environ.get("KERNCAT_TEST_DEVICE", ""))
    print(f"On {server.profile['name']}:\n\n| Call | Time |\n|---|---|")
    for step in ["flip:axis=y", "blur:sigma=2"]:
        on_the_device(server, step)
    for width, height in [(64, 64), (1920, 1080), (3840, 2160)]:
        from_the_host(server, width, height)


if __name__ == "__main__":
    main()
