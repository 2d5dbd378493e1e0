"""What the Python suites share."""

import functools
import os
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

import kerncat

NAME = os.environ.get("KERNCAT_TEST_DEVICE", "")


@functools.cache
def server() -> kerncat.Server:
    return kerncat.Server(NAME, cache_folder="")


def pixels(*shape: int, dtype: DTypeLike = np.uint8) -> NDArray[Any]:
    return np.random.default_rng(shape).integers(0, 128, shape).astype(dtype)
