"""Threads, forks and workers."""

import multiprocessing
import os
import sys
import threading
import unittest
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import numpy as np
from device import pixels, server
from numpy.testing import assert_array_equal

import kerncat
from kerncat import Pipeline

FLIP = Pipeline().flip(axis="x")


class ProcessesTest(unittest.TestCase):
    def test_threads_share_a_server_and_a_pipeline(self) -> None:
        arrays = [pixels(9, 1 + index % 5, dtype=np.float32) + index for index in range(200)]
        device = server()
        with ThreadPoolExecutor(4) as pool:
            results = list(pool.map(lambda array: FLIP.launch(array, server=device).numpy(), arrays))
        for result, array in zip(results, arrays, strict=True):
            assert_array_equal(result, array[:, ::-1])

    def test_another_thread_runs_during_work(self) -> None:
        tensor = server().upload(pixels(64, 64))
        blur = Pipeline().blur(sigma=2)
        may_start, has_run = threading.Event(), threading.Event()

        def other() -> None:
            may_start.wait()
            has_run.set()

        thread = threading.Thread(target=other)
        thread.start()
        # Python now never takes the GIL from this thread, so the other one runs only if kerncat lets go of it.
        self.addCleanup(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(1000)
        may_start.set()
        for _ in range(1000):
            if not has_run.is_set():
                blur(tensor)
        self.assertTrue(has_run.is_set())

    def test_a_forked_child_is_told_what_to_do_and_harms_nothing(self) -> None:
        tensors = [server().upload(pixels(2, 3))]

        def child() -> None:
            uses = [lambda: FLIP(tensors[0]), tensors[0].numpy, server().wait, kerncat.Server, kerncat.devices]
            for use in uses:
                with self.assertRaisesRegex(kerncat.Error, "forked.*spawn"):
                    use()
            del uses, use
            tensors.clear()
            server.cache_clear()
            self.assertTrue(FLIP.match("u8:hw:2x3"))

        process = multiprocessing.get_context("fork").Process(target=child)
        process.start()
        process.join()
        self.assertEqual(process.exitcode, 0)
        assert_array_equal(FLIP(tensors[0]), pixels(2, 3)[:, ::-1])

    def test_a_packs_step_reaches_open_servers_and_travels_to_a_worker(self) -> None:
        array = pixels(3, 5, dtype=np.float32)
        tensor = server().upload(array)
        self.assertNotIn("polynomial", kerncat.operations())
        for _ in range(2):
            kerncat.load_pack(Path(os.environ["KERNCAT_BUILD"], "packs", "interfaces"))
        polynomial = Pipeline().polynomial(terms=[1, 2, 0])
        assert_array_equal(polynomial(tensor), 1 + 2 * array)
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            assert_array_equal(pool.submit(polynomial, array).result(), 1 + 2 * array)

        with self.assertRaisesRegex(kerncat.Error, "cannot open pack") as caught:
            kerncat.load_pack(os.fsdecode(b"absent \xff"))
        self.assertEqual(caught.exception.code, "io")
