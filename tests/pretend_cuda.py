"""A pretend CUDA device that holds real data, so that the verbs can be run on it without a GPU.

Tensors stay on the CPU, and the storage of those "on the device" is marked. An operation that CUDA
would refuse raises: mixing the two kinds, drawing with the other kind's generator, or handing a
device tensor to NumPy. No kernel, graph or memory limit of a real GPU is exercised.
"""

import contextlib
import importlib
from unittest import mock

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

from rdd_core.diffusion import training

CUDA = torch.device("cuda", 0)
_PROPERTIES = {"device": CUDA, "is_cuda": True, "is_cpu": False}
_UNTOUCHED = {"__set__", "_has_compatible_shallow_copy_type", "_parse_to", "device"}
_MAY_MIX = {"copy_", "new_tensor", "as_tensor", "tensor", "expand_as", "view_as", "__deepcopy__"}
_CpuGenerator, _autocast = torch.Generator, torch.autocast


def on_device(tensor):
    with torch._C.DisableTorchFunction():
        return getattr(tensor.untyped_storage(), "on_device", False)


def _mark(result):
    with torch._C.DisableTorchFunction():
        for tensor in _tensors(tuple(result) if isinstance(result, tuple) else result):
            tensor.untyped_storage().on_device = True
    return result


def _tensors(tree):
    return [leaf for leaf in tree_leaves(tree) if isinstance(leaf, torch.Tensor)]


def _names_cuda(value):
    """Whether an argument names the device, or names the CPU; None if it names neither."""
    kind = str(value).partition(":")[0] if isinstance(value, str | torch.device) else None
    return {"cuda": True, "cpu": False}.get(kind)


class _Generator(_CpuGenerator):
    def __new__(cls, device="cpu"):
        return super().__new__(cls)

    def __init__(self, device="cpu"):
        self.on_device = _names_cuda(device)

    @property
    def device(self):
        return CUDA if self.on_device else torch.device("cpu")


class _Mode(TorchFunctionMode):
    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs, name = dict(kwargs or {}), getattr(function, "__name__", "")
        if name == "__get__":
            return _attribute(function, args[0])
        if name in _UNTOUCHED or name == "broadcast_tensors":
            return function(*args, **kwargs)
        if (asked := _names_cuda(kwargs.get("device"))) is not None:
            kwargs["device"] = "cpu"
        if name in ("to", "cpu"):
            return _move(function, args, kwargs, False if name == "cpu" else asked)
        there = _check(name, args, kwargs) if asked is None else asked
        generator = kwargs.get("generator")
        if generator is not None and generator.on_device != there:
            raise RuntimeError(f"{name} got the generator of another device")
        result = function(*args, **kwargs)
        if name == "as_tensor" and there != on_device(result):
            result = result.clone()
        return _mark(result) if there else result


def _attribute(getter, tensor):
    name, value = getattr(getter.__self__, "__name__", ""), getter(tensor)
    if not on_device(tensor):
        return value
    return _mark(value) if name == "grad" else _PROPERTIES.get(name, value)


def _move(function, args, kwargs, asked):
    source, *rest = args
    for index, value in enumerate(rest):
        if isinstance(value, torch.Tensor):
            asked = on_device(value)
        elif _names_cuda(value) is not None:
            asked, rest[index] = _names_cuda(value), "cpu"
    result = function(source, *rest, **kwargs)
    there = on_device(source) if asked is None else asked
    result = result if there == on_device(source) else result.clone()
    return _mark(result) if there else result


def _check(name, args, kwargs):
    """Refuse what CUDA refuses, and tell whether the result is on the device."""
    if name in ("__getitem__", "__setitem__"):
        target = on_device(args[0])
        if not target and any(on_device(index) and index.dim() for index in _tensors(args[1])):
            raise RuntimeError("A tensor on the CPU was indexed by one on the device")
        return target
    tensors = _tensors((args, kwargs))
    there = any(map(on_device, tensors))
    if there and name in ("numpy", "__array__"):
        raise RuntimeError("A tensor on the device was handed to NumPy")
    left_behind = [t for t in tensors if not on_device(t) and (t.dim() or name in ("stack", "cat"))]
    if there and left_behind and name not in _MAY_MIX:
        raise RuntimeError(f"{name} got tensors on two devices")
    return on_device(args[0]) if name == "copy_" else there


def _without_graphs(step, generator):
    while True:
        yield step()


@contextlib.contextmanager
def pretend_cuda():
    """Within the block, PyTorch has one CUDA device in this thread."""
    importlib.import_module("torch._dynamo")  # now, or its import would wrap the stand-ins
    cuda = {
        "is_available": lambda: True,
        "device_count": lambda: 1,
        "is_bf16_supported": lambda **_: False,
        "is_current_stream_capturing": lambda: False,
    }
    health_checks = [name for name in dir(torch.optim.Optimizer) if "health_check" in name]
    with (
        mock.patch.multiple(torch.cuda, **cuda),
        mock.patch.multiple(torch.optim.Optimizer, **dict.fromkeys(health_checks, mock.DEFAULT)),
        mock.patch.object(torch, "Generator", _Generator),
        mock.patch.object(torch, "autocast", lambda _, *a, **k: _autocast("cpu", *a, **k)),
        mock.patch.object(training, "repeated", _without_graphs),
        _Mode(),
    ):
        yield
