"""The noise schedule: x_t = signal(t) x₀ + noise(t) ε, from clean at t = 0 to pure noise at 1."""

import functools
import math
from dataclasses import dataclass

import torch
from torch import Tensor


@dataclass(frozen=True)
class Schedule:
    """noise / signal = tan(πt/2) ** stretch; a stretch of 1 is the cosine schedule.

    A larger stretch spends more steps at both ends, which suits data whose modes differ widely
    in size.
    """

    steps: int = 24
    stretch: float = 1.25

    def times(self, start: float = 1.0) -> list[float]:
        """Falling times, from the step nearest `start` to the last one before 0."""
        return [step / self.steps for step in range(max(round(start * self.steps), 2), 0, -1)]

    def levels(self, t: Tensor) -> tuple[Tensor, Tensor]:
        """(signal, noise) = (√ᾱ, √(1 − ᾱ)) at each time."""
        angle = t * math.pi / 2
        signal, noise = angle.cos().abs() ** self.stretch, angle.sin() ** self.stretch
        norm = torch.hypot(signal, noise)
        return signal / norm, noise / norm

    def at(self, t: float) -> tuple[float, float]:
        """`levels` at one time, as plain numbers that need no device."""
        return _levels_at(self, t)

    def transition(self, t: float, s: float) -> tuple[float, float, float]:
        """(a, b, σ) of the DDPM step from t to s < t: x_s ~ N(a x_t + b x̂₀, σ²).

        σ² is β, which is exact for unit Gaussian data however few the steps.
        """
        (signal_t, noise_t), (signal_s, noise_s) = self.at(t), self.at(s)
        kept = signal_t / signal_s
        beta = 1 - kept**2
        return kept * noise_s**2 / noise_t**2, signal_s * beta / noise_t**2, math.sqrt(beta)


@functools.lru_cache(maxsize=4096)
def _levels_at(schedule: Schedule, t: float) -> tuple[float, float]:
    signal, noise = schedule.levels(torch.tensor(t, dtype=torch.float64))
    return signal.item(), noise.item()
