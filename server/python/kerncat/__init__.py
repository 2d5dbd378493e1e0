"""Resize, blur, crop, normalise and convert images on any Vulkan GPU."""

from kerncat import _core
from kerncat._catalog import kernels, load_pack, operations
from kerncat._core import Letterbox, Operation, Parameter, Program, Stage, Tensor
from kerncat._error import Error
from kerncat._pipeline import Pipeline, run
from kerncat._server import Server, default_server, devices

__version__ = _core.version
__all__ = [
    "Error",
    "Letterbox",
    "Operation",
    "Parameter",
    "Pipeline",
    "Program",
    "Server",
    "Stage",
    "Tensor",
    "default_server",
    "devices",
    "kernels",
    "load_pack",
    "operations",
    "run",
]
