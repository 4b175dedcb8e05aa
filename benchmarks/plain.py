"""Algorithm 2 as a first implementation would have it: the baseline for `speed.py`.

It has the shipped networks, steps and reward. The denoiser is run as it was trained, in float32,
on one candidate of every design at a time.
"""

from itertools import pairwise

import neuralfoil
import torch

from rdd_core.airfoil import aerodynamics, geometry
from rdd_core.domain import Fidelity
from rdd_core.method.generation import schedule_of


def public_neuralfoil(sections):
    """NeuralFoil's own call on (n, 18) sections, at 0° and Re 1.8 million."""
    (size,) = aerodynamics.NETWORKS[Fidelity.GUIDE]
    columns = sections.double().numpy().T
    shapes = {
        "upper_weights": columns[geometry.UPPER],
        "lower_weights": columns[geometry.LOWER],
        "leading_edge_weight": columns[geometry.NOSE],
        "TE_thickness": columns[geometry.GAP],
    }
    return neuralfoil.get_aero_from_kulfan_parameters(shapes, 0.0, 1.8e6, model_size=size)


def airfoil_measure(problem):
    def measure(x):
        found = public_neuralfoil(x)
        solved = {"ld": found["CL"] / found["CD"], "confidence": found["analysis_confidence"]}
        values = {name: torch.tensor(v).float() for name, v in solved.items()}
        values["lift_error"] = torch.zeros(len(x))
        return values | problem.measure(x, Fidelity.GUIDE, set(problem.columns) - set(values))

    return measure


@torch.no_grad()
def plain_loop(setup, count, candidates, source):
    """(count, d) designs, guided by the reward from `source`."""
    model, reward = setup.model, setup.baseline.reward.by(source)
    schedule, conditions = schedule_of(setup), model.standardise(setup.conditioning)

    def predict(x, t):
        signal, noise = schedule.at(t)
        return signal * x - noise * model.denoiser(x, torch.tensor([t]), conditions)

    x = torch.randn(count, model.codec.size, generator=setup.generator)
    clean = predict(x, 1.0)
    for t, s in pairwise(schedule.times()):
        from_noisy, from_clean, spread = schedule.transition(t, s)
        mean, tried = from_noisy * x + from_clean * clean, []
        for _ in range(candidates):
            x = mean + spread * torch.randn(mean.shape, generator=setup.generator)
            clean = predict(x, s)
            tried.append((x, clean, reward(model.codec.decode(clean))))
        noisy, cleaned, rewards = map(torch.stack, zip(*tried, strict=True))
        best = rewards.argmax(0), torch.arange(count)
        x, clean = noisy[best], cleaned[best]
    return setup.decode(clean)
