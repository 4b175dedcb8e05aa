"""Devices, precision, CUDA graphs and the fast matrix products that the networks use."""

import functools
from collections.abc import Callable, Iterator, Sequence

import torch
from torch import Tensor
from torch.nn import functional

from rdd_core.errors import InputError, notify


def pick_device(name: str = "auto") -> torch.device:
    """The named device; "auto" is CUDA if that works here, and else the CPU."""
    if name == "auto":
        return device_or_cpu("cuda") if torch.cuda.is_available() else torch.device("cpu")
    kind, _, index = name.partition(":")
    if kind not in ("cpu", "cuda") or not (index or "0").isdecimal():
        raise InputError(f"Unknown device {name!r}: use auto, cpu, cuda or cuda:N.")
    if kind == "cuda" and int(index or 0) >= torch.cuda.device_count():
        raise InputError(f"PyTorch finds no CUDA device {name!r} here: use cpu.")
    if kind == "cuda" and (fault := _kernel_fault(name)):
        raise InputError(f"This PyTorch cannot compute on {name} ({fault}): use cpu.")
    return torch.device(name)


def device_or_cpu(name: str) -> torch.device:
    """The named device. If it cannot be used, the user is told, and the CPU takes its place."""
    try:
        return pick_device(name)
    except InputError as error:
        notify(f"{str(error).removesuffix(': use cpu.')}, so the CPU is used.")
        return torch.device("cpu")


def _kernel_fault(name: str) -> str:
    """Why a device cannot run a kernel, as on a card that is too old for this build of PyTorch."""
    try:
        torch.ones(1, device=name).add(1).item()
    except (RuntimeError, AssertionError) as error:  # a build without CUDA raises the second
        return str(error).partition("\n")[0]
    return ""


@functools.cache
def quick_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware multiplies it natively, else float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def dense(x: Tensor, weight: Tensor, bias: Tensor | None = None, *, silu: bool = False) -> Tensor:
    """`x @ weight.T + bias`, optionally through SiLU.

    PyTorch sends float32 products to MKL, which leaves AVX-512 unused on AMD processors. oneDNN
    uses it and fuses the activation, but has no gradient and a set-up cost for each shape.
    """
    if x.is_cpu and len(x) >= 256 and not x.requires_grad and _has_onednn():
        return torch.ops.mkldnn._linear_pointwise(
            x, weight, bias, "swish" if silu else "none", [], ""
        )
    y = functional.linear(x, weight, bias)
    return functional.silu(y, inplace=not y.requires_grad) if silu else y


def widened(x: Tensor, layers: Sequence[tuple[Tensor, Tensor]]) -> Tensor:
    """x with the SiLU output of each (weight, bias) appended in turn. Each reads all before it.

    In float32, copying the columns can take as long as the products, so these write in place.
    bfloat16 needs the fused product of `dense`, which cannot.
    """
    if x.dtype != torch.float32:
        for layer in layers:
            x = torch.cat([x, dense(x, *layer, silu=True)], 1)
        return x
    wide = x.new_empty(len(x), sum(layers[-1][0].shape))
    wide[:, : x.shape[1]] = x
    for weight, bias in layers:
        new, known = weight.shape
        out = wide[:, known : known + new]
        functional.silu(torch.addmm(bias, wide[:, :known], weight.T, out=out), inplace=True)
    return wide


def aligned(x: Tensor, dim: int = -1) -> Tensor:
    """x with zeros added to make `dim` a multiple of 8, which a GPU's fast products need."""
    return functional.pad(x.movedim(dim, -1), (0, -x.shape[dim] % 8)).movedim(-1, dim).contiguous()


def repeated(step: Callable[[], Tensor], generator: torch.Generator) -> Iterator[Tensor]:
    """The results of calling `step` again and again. It must never wait for its device.

    On CUDA it is recorded as a graph and replayed: a training step is hundreds of kernels that
    each take less time to run than to launch.
    """
    if generator.device.type != "cuda":
        while True:
            yield step()
    with torch.cuda.device(generator.device):
        main, side = torch.cuda.current_stream(), torch.cuda.Stream()
    for _ in range(3):  # libraries and optimisers allocate on first use, which cannot be recorded
        side.wait_stream(main)
        with torch.cuda.stream(side):
            result = step()
        main.wait_stream(side)
        yield result
    graph = torch.cuda.CUDAGraph()
    if torch.__version__ < "2.14":  # later versions find a graph's generators themselves
        graph.register_generator_state(generator)
    with torch.cuda.graph(graph, stream=side, capture_error_mode="thread_local"):
        result = step()
    while True:
        graph.replay()
        yield result.clone()


@functools.cache
def _has_onednn() -> bool:
    return torch.backends.mkldnn.is_available()
