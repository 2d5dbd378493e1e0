"""Steps, and running them."""

import functools
import inspect
import json
import keyword
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kerncat import _core
from kerncat._catalog import load_pack, loaded_packs
from kerncat._core import Operation, Program, Tensor
from kerncat._server import Server, on_device

Boxes: TypeAlias = Sequence[Sequence[int]] | NDArray[np.integer[Any]]
Items: TypeAlias = list[tuple[str, dict[str, str]]]


class Pipeline:
    """An immutable list of steps, which knows no device, shape or dtype. Call it to run it.

    Each operation of the catalog is a method that takes its keys and returns a longer pipeline, so
    `Pipeline().resize(size=(640, 360))` is `Pipeline("resize:size=640x360")`.
    """

    __module__ = "kerncat"

    def __init__(self, *steps: str) -> None:
        self._steps = _core.Steps()
        for step in steps:
            self._steps = self._steps.then(step, {})

    def then(self, step: str, /, **keys: object) -> "Pipeline":
        """With one more step, given by its name or its whole text. A key that is None is left out."""
        longer = Pipeline()
        longer._steps = self._steps.then(step, {key: _text(value) for key, value in keys.items() if value is not None})
        return longer

    def __getattr__(self, name: str) -> Callable[..., "Pipeline"]:
        operation = None if name.startswith("_") else _core.operations().get(name)
        if operation is None:
            raise AttributeError(f"there is no step {name!r}: see kerncat.operations()", name=name, obj=self)

        def step(**keys: object) -> Pipeline:
            return self.then(name, **keys)

        _describe(step, operation)
        return step

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *_core.operations()]

    @overload
    def __call__(
        self,
        source: Tensor | Sequence[Tensor],
        *others: ArrayLike,
        layout: str | None = None,
        boxes: Boxes | None = None,
        out: Tensor | None = None,
    ) -> Tensor: ...
    @overload
    def __call__(
        self, source: ArrayLike, *others: ArrayLike, layout: str | None = None, boxes: Boxes | None = None
    ) -> NDArray[Any]: ...
    def __call__(
        self,
        source: Any,
        *others: Any,
        layout: str | None = None,
        boxes: Boxes | None = None,
        out: Tensor | None = None,
    ) -> Tensor | NDArray[Any]:
        """As `launch`, but the result is a NumPy array if the source is on the host."""
        if type(source) is Tensor and not others:  # The same result, a microsecond sooner.
            return _core.run(self._steps, [source], False, boxes, out)
        result = self.launch(source, *others, layout=layout, boxes=boxes, out=out)
        first = source[0] if isinstance(source, list | tuple) else source
        return result if isinstance(first, Tensor) or out is not None else result.numpy()

    def launch(
        self,
        source: ArrayLike | Sequence[ArrayLike],
        *others: ArrayLike,
        layout: str | None = None,
        boxes: Boxes | None = None,
        out: Tensor | None = None,
        server: Server | None = None,
    ) -> Tensor:
        """Queues the steps, and returns the result on the device: `out`, or a new tensor.

        `source` is an array or a tensor, or a list of images of any sizes that become the rows of one batch. `others`
        are inputs 1, 2, ... of steps such as `add`. Each of `boxes`, (x, y, width, height), becomes a row of a batch.
        Arrays are uploaded with `layout`, to `server` or else to where the tensors are.
        """
        if type(source) is Tensor and not others:
            return _core.run(self._steps, [source], False, boxes, out)
        is_batch = isinstance(source, list | tuple)
        inputs = [*source, *others] if isinstance(source, list | tuple) else [source, *others]
        return _core.run(self._steps, on_device(inputs, layout, server, out), is_batch, boxes, out)

    def match(self, *inputs: str, batch: bool = False, profile: Mapping[str, Any] | None = None) -> Program:
        """The kernels that would run on inputs such as "u8:hwc:1080x1920x3", and why. It needs no device.

        `profile` is one of `devices()`, or None for a typical GPU. With `batch`, each input is an image of one batch.
        """
        return _core.match(self._steps, inputs, batch, None if profile is None else json.dumps(profile))

    def __repr__(self) -> str:
        texts = (":".join([name, *map("=".join, keys.items())]) for name, keys in self._steps.items())
        return f"Pipeline({', '.join(map(repr, texts))})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Pipeline) and self._steps.items() == other._steps.items()

    def __hash__(self) -> int:
        return hash(repr(self))

    def __reduce__(self) -> tuple[Callable[[Items, list[Path]], "Pipeline"], tuple[Items, list[Path]]]:
        items = self._steps.items()
        needs_packs = not all(_core.is_built_in(name) for name, _ in items)
        return _unpickled, (items, list(loaded_packs) if needs_packs else [])


_recent_pipeline = functools.lru_cache(64)(Pipeline)


@overload
def run(
    source: Tensor | Sequence[Tensor], *steps: str, layout: str | None = None, boxes: Boxes | None = None
) -> Tensor: ...
@overload
def run(source: ArrayLike, *steps: str, layout: str | None = None, boxes: Boxes | None = None) -> NDArray[Any]: ...
def run(source: Any, *steps: str, layout: str | None = None, boxes: Boxes | None = None) -> Tensor | NDArray[Any]:
    """Takes an array, a tensor or a list of images through steps such as "resize:size=640x360"."""
    result: Tensor | NDArray[Any] = _recent_pipeline(*steps)(source, layout=layout, boxes=boxes)
    return result


def _unpickled(items: Items, packs: list[Path]) -> Pipeline:
    for folder in packs:
        load_pack(folder)
    pipeline = Pipeline()
    for name, keys in items:
        pipeline = pipeline.then(name, **keys)
    return pipeline


def _text(value: object) -> str:
    """A value as a step spells it."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, bytes):
        return value.hex()
    if isinstance(value, Iterable) and not isinstance(value, str):
        return ",".join(map(_text, value))
    return str(value)


def _describe(method: Any, operation: Operation) -> None:
    """Gives `help` and editors what the catalog says of an operation."""
    lines = [operation.summary, ""]
    parameters = []
    for key in operation.keys:
        default = "" if key.default is None else f"; {key.default} by default"
        lines.append(f"{key.name}: {key.help} ({key.accepts}{default})")
        if key.name.isidentifier() and not keyword.iskeyword(key.name):
            absent = inspect.Parameter.empty if key.required else None
            parameters.append(inspect.Parameter(key.name, inspect.Parameter.KEYWORD_ONLY, default=absent))
    method.__name__ = method.__qualname__ = operation.name
    method.__doc__ = "\n".join(lines)
    method.__signature__ = inspect.Signature(parameters)
