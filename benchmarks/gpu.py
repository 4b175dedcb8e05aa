"""Check the CUDA path against the CPU, and time both. It fails if a check does."""

import contextlib
import sys
import tempfile
import time
import traceback
from functools import partial
from itertools import islice, product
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

failures = []


@contextlib.contextmanager
def reported():
    """Print a failure and go on, so that it hides no other."""
    try:
        yield
    except Exception as error:
        traceback.print_exc()
        failures.append(error)


def set_up_on(brief, device, reward="physics", model="pretrained"):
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
    print(f"{brief}, {reward}: no step of sampling or of Algorithm 1 waits for the GPU.")


def agrees(title, allowed, compute, *arguments):
    found = difference(compute, *arguments)
    print(f"{title}: the devices differ by {found:.1e} of the spread; {allowed:g} is allowed.")
    assert found <= allowed


def solvers(seed):
    for brief in ("airfoil-paper", "wind-turbine", "f5j", "hydrofoil", SHIP_D["cutter"]):
        for fidelity, allowed in ((Fidelity.FINAL, 1e-4), (Fidelity.GUIDE, 0.03)):
            with reported():
                agrees(f"{Path(brief).stem}, {fidelity.value}", allowed, objective, brief, fidelity)
    for brief in ("wind-turbine", "f5j", "hydrofoil"):
        with reported():
            steps_wait(brief, "physics")


def xgboost(seed):
    agrees("XGBoost", 1e-4, objective, "airfoil-paper", "xgboost")
    steps_wait("airfoil-paper", "xgboost")


def trained_models(seed):
    for kind, device in product(("mlp", "unet"), DEVICES):
        with reported(), tempfile.TemporaryDirectory() as folder:
            out = Path(folder, "model")
            rdd.train("airfoil", denoiser=kind, steps=50, seed=seed, device=device, out=out)
            agrees(f"{kind} trained on {device}", 0.03, denoised, out)


def winners(seed):
    with tempfile.TemporaryDirectory() as folder:
        small = {"briefs": 2000, "steps": 500, "seed": seed, "device": "cuda"}
        model = rdd.train("airfoil", denoiser="winners", **small, out=Path(folder, "model"))
        run = rdd.generate("glider", model=model, device="cuda", verify=0)
    print(f"{run.table['feasible'].mean():.0%} of a new model's winners meet the brief.")
    assert run.table["feasible"].any()


def memory(seed):
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction(4e8 / torch.cuda.mem_get_info()[1])
    with mock.patch.object(chunks, "_gpu_factor", chunks._gpu_factor):
        seconds, run = timed(lambda: generated("airfoil-paper", 100_000, seed, "cuda"), 1)
        rows = chunks.rows_at_once(torch.device("cuda"))
    torch.cuda.set_per_process_memory_fraction(1.0)
    print(f"\nIn 400 MB, chunks shrink to {rows:,} rows: 100,000 airfoils take {seconds:.2f} s,")
    print(f"with a median L/D of {run.table['estimate'].median():.1f}.")


def generated(brief, count, seed, device):
    return rdd.generate(brief, count=count, seed=seed, device=device, verify=0)


def sampling(seed):
    rows = []
    for brief, count, devices in (
        ("airfoil-paper", 200, DEVICES),
        ("airfoil-paper", 5000, DEVICES),
        ("airfoil-paper", 100_000, ["cuda"]),
        ("glider", 1000, DEVICES),
        ("glider", 100_000, ["cuda"]),
        (SHIP_D["cutter"], 1000, DEVICES),
    ):
        for device in devices:
            with reported():
                seconds, run = timed(partial(generated, brief, count, seed, device), 1)
                rows.append(
                    {"Brief": Path(brief).stem, "Designs": count, "Device": device}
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
        with reported():
            began = time.perf_counter()
            run = rdd.optimize(brief, effort=0.1, seed=seed, device="cuda", verify=0)
            rows.append(
                {"Brief": name, "Seconds": time.perf_counter() - began}
                | {"Best": run.table["objective"][0], "Solver": run.table["solver"][0]}
                | {"Meet the brief": f"{run.table['feasible'].mean():.0%}"}
            )
    show("rdd.optimize on CUDA, at an effort of 0.1", rows)


PARTS = {
    part.__name__: part
    for part in (
        solvers,
        xgboost,
        trained_models,
        winners,
        sampling,
        memory,
        step_times,
        optimizing,
    )
}

if __name__ == "__main__":
    parser = arguments(__doc__, seeds=1)
    parser.add_argument("parts", nargs="*", default=PARTS, help=", ".join(PARTS))
    options = parser.parse_args()
    (seed,) = seeds(options)
    print(torch.cuda.get_device_name(), f"and {torch.get_num_threads()} CPU threads;", end=" ")
    print("PyTorch", torch.__version__)
    for name in options.parts:
        with reported():
            PARTS[name](seed)
    sys.exit(f"{len(failures)} failed." if failures else 0)
