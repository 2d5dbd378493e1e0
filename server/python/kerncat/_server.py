"""Devices, and putting arrays on them."""

import json
import os
import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kerncat import _core
from kerncat._core import Tensor

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_core.note_fork)


def devices() -> list[dict[str, Any]]:
    """The profiles of the devices that kerncat can use, best first."""
    return [json.loads(profile) for profile in _core.devices()]


class Server:
    """One Vulkan device. Any number of threads may use it, and its tensors may outlive it.

    `device` is part of a device's name, or empty for the best one. `cache_folder` is where compiled kernels and tuning
    records are kept: None for the usual place, or "" for nowhere.
    """

    __module__ = "kerncat"

    def __init__(self, device: str = "", *, cache_folder: str | os.PathLike[str] | None = None) -> None:
        self._session = _core.open_session(device, cache_folder)

    @property
    def profile(self) -> dict[str, Any]:
        """The device's name, limits and features."""
        profile: dict[str, Any] = json.loads(self._session.profile)
        return profile

    def upload(self, array: ArrayLike, layout: str | None = None) -> Tensor:
        """Copies an array of any strides to the device. The layout is by default w, hw, hwc, nchw or ncdhw."""
        return self._session.upload(_native(array), layout)

    def wait(self) -> None:
        """Returns when all work given so far is done."""
        self._session.wait()


_default: list[Server] = []
_opening = threading.Lock()


def default_server() -> Server:
    """The server on the best device, for calls that name none. The first use opens it."""
    with _opening:
        if not _default:
            _default.append(Server())
    return _default[0]


def on_device(inputs: Sequence[Any], layout: str | None, server: Server | None, out: Tensor | None) -> list[Tensor]:
    """Uploads those that are not tensors. `layout` is that of the first array, and of each with as many axes."""
    beside = next((each._session for each in (*inputs, out) if isinstance(each, Tensor)), None)
    session = server._session if server else beside or default_server()._session
    values = [each if isinstance(each, Tensor) else _native(each) for each in inputs]
    rank = next((each.ndim for each in values if not isinstance(each, Tensor)), None)
    return [
        each if isinstance(each, Tensor) else session.upload(each, layout if each.ndim == rank else None)
        for each in values
    ]


def _native(given: ArrayLike) -> np.ndarray[Any, Any]:
    array = np.asarray(given)
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))
