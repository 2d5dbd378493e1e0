"""DLPack to PyTorch on an NVIDIA GPU. Each side is made slow in turn, so that a missing wait gives wrong values."""

import importlib.util
import unittest

import numpy as np
from device import pixels, server

from kerncat import Pipeline

if importlib.util.find_spec("torch"):
    import torch

SIDE = 4096
COUNT = Pipeline().linear(alpha=1, beta=1)
COPY = Pipeline()
STALL = 2_000_000  # Clock cycles: about a millisecond.


class TorchTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls) -> None:
        if not importlib.util.find_spec("torch") or not torch.cuda.is_available():
            raise unittest.SkipTest("needs PyTorch with CUDA")

    def setUp(self) -> None:
        self.counter = server().upload(np.zeros((SIDE, SIDE), np.float32))

    def test_each_dtype_arrives_on_the_gpu_where_it_lies(self) -> None:
        array = pixels(6, 7, 3, dtype=np.float32)
        names = {"u8": "uint8", "s8": "int8", "s32": "int32", "f16": "float16", "bf16": "bfloat16", "f32": "float32"}
        for dtype, name in names.items():
            result = Pipeline().convert(dtype=dtype, layout="nchw").launch(array, server=server())
            got = torch.from_dlpack(result)
            self.assertEqual((got.is_cuda, got.dtype), (True, getattr(torch, name)))
            self.assertEqual(got.data_ptr(), torch.from_dlpack(result).data_ptr())
            np.testing.assert_array_equal(got.float().cpu(), array.transpose(2, 0, 1)[None])
        np.testing.assert_array_equal(torch.from_dlpack(server().upload(array[::-1])).cpu(), array[::-1])

    def check_frames(self, frames: int, launches: int, stall: int) -> None:
        for stream in [torch.cuda.default_stream(), torch.cuda.Stream()]:
            start = float(self.counter.numpy()[0, 0])
            addresses = set()
            with torch.cuda.stream(stream):
                wrong = torch.zeros((), dtype=torch.int64, device="cuda")
                for frame in range(1, frames + 1):
                    for _ in range(launches):
                        COUNT(self.counter, out=self.counter)
                    got = torch.from_dlpack(COPY(self.counter))
                    torch.cuda._sleep(stall)
                    wrong += (got != start + frame * launches).sum()
                    addresses.add(got.data_ptr())
                    del got
                self.assertEqual(wrong.item(), 0)
            self.assertLess(len(addresses), frames)

    def test_torch_waits_for_a_slow_kerncat(self) -> None:
        self.check_frames(frames=30, launches=100, stall=0)

    def test_memory_is_not_reused_under_a_slow_torch(self) -> None:
        self.check_frames(frames=100, launches=1, stall=STALL)

    def test_both_sides_take_turns_on_one_tensor(self) -> None:
        shared = torch.from_dlpack(self.counter)
        with torch.cuda.stream(torch.cuda.Stream()):
            for _ in range(20):
                torch.cuda._sleep(STALL)
                shared += 1
                COUNT(self.counter, out=self.counter)
            self.assertTrue((shared == 40).all().item())
