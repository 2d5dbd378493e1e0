"""When memory that was lent to CUDA is used again, seen through fake_cuda.cpp."""

import ctypes
import os
import unittest

from device import pixels

import kerncat

FLIP = kerncat.Pipeline("flip:axis=y")


def address_in(capsule: object) -> int:
    """A DLManagedTensor starts with the address of its data."""
    prototype = ctypes.PYFUNCTYPE(ctypes.POINTER(ctypes.c_uint64), ctypes.py_object, ctypes.c_char_p)
    return int(prototype(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")[0])


class LendingTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls) -> None:
        if not any("llvmpipe" in profile["name"] for profile in kerncat.devices()):
            raise unittest.SkipTest("needs lavapipe")

    def setUp(self) -> None:
        self.cuda = ctypes.CDLL("libcuda.so.1")
        self.server = kerncat.Server("llvmpipe", cache_folder="")
        (ctypes.c_uint8 * 16).in_dll(self.cuda, "device_uuid")[:] = [*self.server._session.uuid]
        self.source = self.server.upload(pixels(8, 8))
        self.counter("host_waits").value = 0

    def tearDown(self) -> None:
        del self.server, self.source
        for name in ["imports", "mappings", "live_events", "context_depth"]:
            self.assertEqual(self.counter(name).value, 0, name)

    def counter(self, name: str) -> ctypes.c_int:
        return ctypes.c_int.in_dll(self.cuda, name)

    def lend_and_drop(self) -> int:
        return address_in(FLIP(self.source).__dlpack__(stream=1))

    def test_the_device_is_found_by_its_uuid(self) -> None:
        self.assertEqual(self.source.__dlpack_device__(), (2, 1))
        ctypes.c_uint8.in_dll(self.cuda, "device_uuid").value ^= 0x80
        self.assertEqual(kerncat.Server("llvmpipe").upload(pixels(2)).__dlpack_device__(), (1, 0))

    def test_memory_is_reused_only_once_cuda_has_finished(self) -> None:
        addresses = [self.lend_and_drop() for _ in range(5)]
        self.assertEqual(len(set(addresses)), 5)
        self.assertEqual((self.counter("imports").value, self.counter("host_waits").value), (1, 0))
        self.cuda.cuCtxSynchronize()
        self.assertIn(self.lend_and_drop(), addresses[:4])

    def test_a_host_that_runs_far_ahead_waits_and_holds_no_more(self) -> None:
        self.assertEqual(len({self.lend_and_drop() for _ in range(40)}), 9)
        self.assertEqual(self.counter("host_waits").value, 31)

    def test_a_borrower_keeps_the_memory_and_the_server(self) -> None:
        capsule = FLIP(self.source).__dlpack__()
        for _ in range(3):
            self.cuda.cuCtxSynchronize()
            self.assertNotEqual(self.lend_and_drop(), address_in(capsule))
        self.server = kerncat.Server("llvmpipe")
        self.source = self.server.upload(pixels(2))
        self.assertEqual(self.counter("mappings").value, 1)

    def test_work_on_a_lent_tensor_waits_for_cuda(self) -> None:
        capsule = self.source.__dlpack__()
        FLIP(self.source)
        self.source.numpy()
        self.assertEqual(self.counter("host_waits").value, 2)
        del capsule
        FLIP(self.source)
        FLIP(self.source)
        self.assertEqual(self.counter("host_waits").value, 3)

    def test_only_a_gapless_tensor_is_lent_as_it_is(self) -> None:
        own = address_in(self.source.__dlpack__(copy=False))
        self.assertNotEqual(address_in(self.source.__dlpack__(copy=True)), own)
        backwards = self.server.upload(pixels(8, 8)[::-1])
        self.assertEqual(address_in(backwards.__dlpack__()) % 16, 0)
        with self.assertRaisesRegex(BufferError, "not gapless"):
            backwards.__dlpack__(copy=False)

    def test_a_failed_import_is_an_error_that_leaks_no_descriptor(self) -> None:
        before = os.listdir("/proc/self/fd")
        self.counter("import_result").value = 2
        with self.assertRaisesRegex(kerncat.Error, "CUDA cannot import memory: made-up failure"):
            self.source.__dlpack__()
        self.counter("import_result").value = 0
        self.assertEqual(len(os.listdir("/proc/self/fd")), len(before))
