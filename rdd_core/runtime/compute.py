"""Devices, precision and the one fast matrix product that every network here uses."""

import functools
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from rdd_core.errors import InputError


def pick_device(name: str = "auto") -> torch.device:
    """The named device; "auto" is CUDA when present and else the CPU."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    kind, _, index = name.partition(":")
    if kind not in ("cpu", "cuda") or not (index or "0").isdecimal():
        raise InputError(f"Unknown device {name!r}: use auto, cpu, cuda or cuda:N.")
    if kind == "cuda" and int(index or 0) >= torch.cuda.device_count():
        raise InputError(f"PyTorch finds no CUDA device {name!r} here: use cpu.")
    return torch.device(name)


@functools.cache
def quick_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware multiplies it natively, else float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def chunk_rows(device: torch.device) -> int:
    """Rows that a network takes at once: cache-sized on a CPU, large enough to fill a GPU."""
    return 2048 if device.type == "cpu" else 1 << 19


def in_chunks(function: Callable[..., Tensor], *rows: Tensor, size: int | None = None) -> Tensor:
    """`function(*rows)`, a few rows at a time."""
    size = size or chunk_rows(rows[0].device)
    if len(rows[0]) <= size:
        return function(*rows)
    return torch.cat([function(*part) for part in zip(*(r.split(size) for r in rows), strict=True)])


def dense(x: Tensor, weight: Tensor, bias: Tensor, *, silu: bool = False) -> Tensor:
    """`x @ weight.T + bias`, optionally through SiLU.

    PyTorch sends float32 products to MKL, which leaves AVX-512 unused on AMD processors. oneDNN
    uses it and fuses the activation, but has no gradient and a set-up cost for each shape.
    """
    if x.is_cpu and len(x) >= 256 and not torch.is_grad_enabled() and _has_onednn():
        return torch.ops.mkldnn._linear_pointwise(
            x, weight, bias, "swish" if silu else "none", [], ""
        )
    y = functional.linear(x, weight, bias)
    return functional.silu(y) if silu else y


@functools.cache
def _has_onednn() -> bool:
    return torch.backends.mkldnn.is_available()


def cores() -> int:
    """How many solver processes to run at once: as many as PyTorch has threads."""
    return torch.get_num_threads()
