"""The process's one catalog: the built-in pack, and those that have been loaded."""

import json
import os
import threading
from pathlib import Path
from typing import Any

from kerncat import _core

loaded_packs: list[Path] = []
_loading = threading.Lock()


def load_pack(folder: str | os.PathLike[str]) -> None:
    """Adds a pack's operations and kernels, for every pipeline and server. Loading a folder again does nothing."""
    path = Path(folder).resolve()
    with _loading:
        if path not in loaded_packs:
            _core.load_pack(path)
            loaded_packs.append(path)


def operations() -> dict[str, _core.Operation]:
    """The operations that can be steps, by name."""
    return _core.operations()


def kernels() -> dict[str, dict[str, Any]]:
    """Each kernel's descriptor, as its manifest states it, by id."""
    return {name: json.loads(text) for name, text in _core.kernels().items()}
