"""Check the CUDA path against the CPU, and time both. It fails if a check does."""

import contextlib
import tempfile
import time
from functools import partial
from itertools import islice
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import torch
from common import SHIP_D, arguments, seeds, show, timed

import rdd_core as rdd
from rdd_core.diffusion import model as models
from rdd_core.diffusion import training
from rdd_core.diffusion.finetuning import reward_weighted_mle
from rdd_core.diffusion.sampling import Guidance, sample
from rdd_core.domain import Fidelity
from rdd_core.runtime import chunks
from rdd_core.workflow.options import SamplingOptions
from rdd_core.workflow.setup import set_up

DEVICES = ("cpu", "cuda")


def set_up_on(brief, device, reward="physics", model=None):
    return set_up(brief, SamplingOptions(model=model, reward=reward, device=device))


def difference(compute, *arguments):
    """The median difference between the devices, over the spread of the values."""
    cpu, cuda = (compute(device, *arguments).cpu() for device in DEVICES)
    return ((cuda - cpu).abs().nanmedian() / cpu[cpu.isfinite()].std()).item()


def objective(device, brief, source):
    setup = set_up_on(brief, device, "physics" if isinstance(source, Fidelity) else source)
    x = setup.baseline.sample[0]
    measure = setup.baseline.reward.by(setup.reward_model.measure if setup.reward_model else source)
    return setup.problem.objective(measure.measure(x))


def denoised(device, folder):
    model = models.load(folder, torch.device(device))
    x = torch.randn(512, model.codec.size, generator=torch.Generator().manual_seed(0))
    return model.predictor({})(x.to(device), 0.5)


@contextlib.contextmanager
def never_waiting():
    torch.cuda.set_sync_debug_mode("error")
    try:
        yield
    finally:
        torch.cuda.set_sync_debug_mode("default")


def steps_wait(brief, reward):
    """Raises if a step of sampling or of Algorithm 1 waits for the GPU."""
    setup = set_up_on(brief, "cuda", reward)
    model, guide = setup.model.copy(), setup.guide()
    origins, predict = torch.zeros(64, model.codec.size, device="cuda"), model.predictor({})
    rounds = reward_weighted_mle(
        model.denoiser, model.schedule, model.standardise({}), guide, origins, setup.generator
    )
    for guard in (contextlib.nullcontext, never_waiting):  # the first pass loads the weights
        with guard():
            sample(predict, model.schedule, origins, setup.generator, Guidance(guide, 4, 0.5))
            next(rounds)


def checks(seed):
    found = {}
    for brief in ("airfoil-paper", "wind-turbine", SHIP_D["cutter"]):
        found[f"{brief}, final solver"] = difference(objective, brief, Fidelity.FINAL), 1e-4
        found[f"{brief}, draft solver"] = difference(objective, brief, Fidelity.GUIDE), 0.03
    found["XGBoost"] = difference(objective, "airfoil-paper", "xgboost"), 1e-4
    with tempfile.TemporaryDirectory() as folder:
        for kind in ("mlp", "unet"):
            for device in DEVICES:
                out = Path(folder, f"{kind}-{device}")
                rdd.train("airfoil", denoiser=kind, steps=50, seed=seed, device=device, out=out)
                found[f"{kind} trained on {device}"] = difference(denoised, out), 0.03
    rows = [{"Check": k, "Difference": v, "Allowed": most} for k, (v, most) in found.items()]
    show("CUDA against the CPU: median difference over the spread", rows)
    assert all(value <= most for value, most in found.values())
    for brief, reward in (("wind-turbine", "physics"), ("airfoil-paper", "xgboost")):
        steps_wait(brief, reward)
    print("\nNo step of sampling or of Algorithm 1 waits for the GPU.")


def memory(seed):
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction(4e8 / torch.cuda.mem_get_info()[1])
    with mock.patch.object(chunks, "_gpu_factor", chunks._gpu_factor):
        seconds, run = timed(lambda: generated("airfoil-paper", 100_000, seed, "cuda"), 1)
        rows = chunks.rows_at_once(torch.device("cuda"))
    torch.cuda.set_per_process_memory_fraction(1.0)
    print(f"\nIn 400 MB, chunks shrink to {rows:,} rows: 100,000 airfoils take {seconds:.2f} s,")
    print(f"with a median L/D of {run.table['estimate'].median():.1f}.")


def generated(brief, count, seed, device, reward="physics"):
    return rdd.generate(brief, count=count, seed=seed, device=device, reward=reward, verify=0)


def sampling(seed):
    rows = []
    for brief, count, reward, devices in (
        ("airfoil-paper", 200, "physics", DEVICES),
        ("airfoil-paper", 5000, "physics", DEVICES),
        ("airfoil-paper", 100_000, "physics", ["cuda"]),
        ("airfoil-paper", 5000, "xgboost", DEVICES),
        ("glider", 1000, "physics", DEVICES),
        (SHIP_D["cutter"], 1000, "physics", DEVICES),
    ):
        for device in devices:
            seconds, run = timed(
                partial(generated, brief, count, seed, device, reward),
                3 if device == "cuda" else 1,
            )
            rows.append(
                {"Brief": brief, "Designs": count, "Reward": reward, "Device": device}
                | {"Whole run [s]": seconds, "Sampling [s]": run.record.sampling_seconds}
                | {"Median": run.table["estimate"].median()}
            )
    show("rdd.generate at M = 10; medians by NeuralFoil xxxlarge or converged Michell", rows)


def step_times(seed):
    def advance(losses, steps):
        return list(islice(losses, steps))[-1].item()

    def plainly(step, generator):
        return iter(step, None)

    rows = []
    for name in ("airfoil", "airfoil-unet"):
        rows.append({"Model": name})
        for title, device, loop, steps in (
            ("CPU", "cpu", plainly, 30),
            ("CUDA", "cuda", plainly, 200),
            ("CUDA graph", "cuda", training.repeated, 200),
        ):
            model = set_up_on("airfoil", device, model=name).model.copy()
            generator = torch.Generator(device).manual_seed(seed)
            data = torch.randn(9999, model.codec.size, device=device, generator=generator)
            given, batch = data[:, : len(model.conditioning)], model.card["settings"]["batch"]
            with mock.patch.object(training, "repeated", loop):
                losses = training.pretrain(
                    model.denoiser, model.schedule, data, given, generator, 10**6, batch
                )
                seconds, _ = timed(partial(advance, losses, steps), 1)
            rows[-1][f"{title} [ms]"] = 1e3 * seconds / steps
    show("A step of pre-training", rows)


def optimizing(seed):
    x = np.random.default_rng(seed).uniform(-1, 2, (300, 3))
    table = pd.DataFrame(x, columns=[*"abc"]).assign(cost=((x - 0.5) ** 2).sum(1))
    briefs = {n: SHIP_D.get(n, n) for n in ("airfoil-paper", "wind-turbine", "kayak")}
    rows = []
    for name, brief in (briefs | {"a table": rdd.from_data(table, minimize="cost")}).items():
        began = time.perf_counter()
        run = rdd.optimize(brief, seed=seed, device="cuda", verify=0)
        rows.append(
            {"Brief": name, "Seconds": time.perf_counter() - began}
            | {"Best": run.table["objective"][0], "Solver": run.table["solver"][0]}
            | {"Meet the brief": f"{run.table['feasible'].mean():.0%}"}
        )
    show("rdd.optimize on CUDA", rows)


PARTS = {part.__name__: part for part in (checks, sampling, memory, step_times, optimizing)}

if __name__ == "__main__":
    parser = arguments(__doc__, seeds=1)
    parser.add_argument("parts", nargs="*", default=PARTS, help=", ".join(PARTS))
    options = parser.parse_args()
    (seed,) = seeds(options)
    print(torch.cuda.get_device_name(), f"and {torch.get_num_threads()} CPU threads;", end=" ")
    print("PyTorch", torch.__version__)
    for name in options.parts:
        PARTS[name](seed)
