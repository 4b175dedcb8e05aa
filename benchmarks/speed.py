"""Every speed target beside its baseline, measured in one run. It needs idle cores."""

import json
import math
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from unittest import mock

import numpy as np
from common import SHIP_D, arguments, seeds, show, timed

import rdd_core as rdd  # before PyTorch, whose threads it configures
from rdd_core.workflow.options import SamplingOptions

# isort: split
import plain
import torch
import waits

from rdd_core.domain import Fidelity
from rdd_core.hull.resistance import FAST, resistance
from rdd_core.hull.sampling import random_hulls
from rdd_core.method import optimizer
from rdd_core.runtime.compute import dense, quick_dtype
from rdd_core.runtime.progress import silent
from rdd_core.workflow.setup import set_up

PAPERS = ("airfoil-paper", "hull-paper")


def seeded(brief, seed):
    return set_up(brief, SamplingOptions(model="pretrained", seed=seed, device="cpu"))


def row(work, ours, baseline, theirs, target):
    return {"Work": work, "RDD [s]": ours, "Baseline": baseline, "Baseline [s]": theirs} | {
        "Ratio": f"{theirs / ours:.1f}×",
        "Target": f"{target}×",
    }


def peak():
    """Operations a second in a large product, in the precision that sampling uses."""
    square = torch.randn(2048, 2048).to(quick_dtype(torch.device("cpu")))
    return 2 * 2048**3 / timed(partial(dense, square, square), 9)[0]


def operations(work):
    """Those of the networks' products in `work`. The profiler sees only its own thread."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    with torch.profiler.profile(record_shapes=True) as profile:
        work()
    torch.set_num_threads(threads)
    calls = [(event.name, event.input_shapes) for event in profile.events()]
    fused = [(*s[0], s[1][0]) for name, s in calls if name == "mkldnn::_linear_pointwise"]
    others = [(*s[1], s[2][1]) for name, s in calls if name == "aten::addmm"]
    return 2 * sum(map(math.prod, fused + others))


def in_batches(sections, size):
    """The seconds that NeuralFoil's public call takes, with the network that guides RDD."""
    return timed(lambda: [plain.public_neuralfoil(x) for x in sections.split(size)], 0)[0]


def sampling(seed):
    rows, shares, most = [], [], peak()
    for brief in PAPERS:
        setup, work = seeded(brief, seed), f"1,000 of `{brief}`, M = 10"
        generate = partial(
            rdd.generate, brief, model="pretrained", seed=seed, verify=0, device="cpu"
        )
        ours, run = timed(partial(generate, count=1000), 3)
        problem, source = setup.problem, Fidelity.FAST
        if problem.domain.name == "airfoil":
            source, shapes = plain.airfoil_measure(problem), setup.baseline.designs[:32_000]
            quickest = min((250, 1000, 4000, 16_000), key=partial(in_batches, shapes))
            theirs = in_batches(shapes.repeat(10, 1), quickest)
            rows.append(row(work, ours, "NeuralFoil's call alone, 320,000 shapes", theirs, 4))
        theirs, x = timed(partial(plain.plain_loop, setup, 1000, 10, source), 0)
        rows.append(row(work, ours, "Plain float32 loop, with no final scoring", theirs, 5))
        rate = operations(partial(generate, count=1000)) / ours
        shares.append(
            {"Brief": brief, "GFLOP/s": rate / 1e9, "Peak": most / 1e9}
            | {"Share": f"{rate / most:.0%}", "Median, RDD": run.table["estimate"].median()}
            | {"Plain": problem.objective(problem.measure(x, Fidelity.FINAL)).nanmedian().item()}
        )
    show("Guided sampling", rows)
    show("The networks' products, and the designs' quality by the final solver", shares)


def physics(seed):
    hulls, seconds = random_hulls(10_000, np.random.default_rng(seed)), {}
    for threads in "12":
        with mock.patch.dict(os.environ, OMP_NUM_THREADS=threads):
            seconds[threads], _ = timed(partial(resistance, hulls, resolution=FAST), 3)
    work = "10,000 hulls, 32 conditions at 1%, two cores"
    show("Hull physics", [row(work, seconds["2"], "One core", seconds["1"], 1.8)])


def history(brief, algorithm, seed):
    """(seconds, median reward of unguided samples) after each round."""
    setup, rounds = seeded(brief, seed), []
    optimizer.finetune(setup, "paper", 1, silent)  # loads what both need
    began = time.perf_counter()
    optimizer.finetune(
        setup,
        algorithm,
        None,
        lambda told: rounds.append((time.perf_counter() - began, told.values["median reward"])),
    )
    return np.array(rounds)


def finetuning(seed):
    rows = []
    for brief in PAPERS:
        printed, ours = (history(brief, algorithm, seed) for algorithm in ("paper", "niches"))
        theirs, level = printed[printed[:, 1].argmax()]
        seconds = min(ours[ours[:, 1] >= level, 0], default=np.inf)
        work = f"`{brief}` to a median reward of {level:.2f}"
        rows.append(row(work, seconds, "Algorithm 1, its best of 40 rounds", theirs, 5))
    show("Fine-tuning", rows)


_ONE_RUN = """
import json, sys, time, rdd_core as rdd
brief, count, candidates, seed = json.loads(sys.argv[1])
rdd.generate(brief, model="pretrained", count=20, verify=0, device="cpu")
began = time.perf_counter()
options = {"model": "pretrained", "seed": seed, "verify": 0, "device": "cpu"}
rdd.generate(brief, count=count, candidates=candidates, **options)
seconds = time.perf_counter() - began
# getrusage would count the peak of the process that started this one.
print(seconds, open("/proc/self/status").read().partition("VmHWM:")[2].split()[0])
"""


def scaling(seed):
    sizes = [(100, 1), (100, 10), (100, 100), (100, 1000), (10_000, 10), (100_000, 10)]
    cases = [("airfoil-paper", *size) for size in sizes]
    cases += [(SHIP_D["kayak"], 100, 10), (SHIP_D["kayak"], 10, 1000), (SHIP_D["kayak"], 2000, 10)]
    rows = []
    for brief, count, candidates in cases:
        case = json.dumps([brief, count, candidates, seed])
        told = subprocess.check_output([sys.executable, "-c", _ONE_RUN, case], text=True)
        seconds, kilobytes = map(float, told.split())
        rows.append(
            {"Brief": brief, "Designs": count, "M": candidates, "Seconds": seconds}
            | {"ms for each design × M": 1e3 * seconds / (count * candidates)}
            | {"Peak memory [GB]": kilobytes / 1e6}
        )
    show("Time should be linear, and memory under 2 GB (as Linux counts it)", rows)


def command(*words):
    program = [sys.executable, "-c", "from rdd_core.cli import main; raise SystemExit(main())"]
    subprocess.run([*program, *map(str, words)], check=True, capture_output=True)


def wait(title, target, seconds):
    return {"Wait": title, "Target [s]": target, "Measured [s]": seconds}


def commands(seed):
    run = rdd.generate(SHIP_D["container-ship"], count=100, seed=seed)
    stls = timed(partial(rdd.export, run, top=100, format="stl"), 1)[0]
    helped = timed(partial(command, "--help"), 5)[0]
    show("Commands", [wait("`rdd --help`", 0.3, helped), wait("100 STLs", 5, stls)])


def app(seed):
    show("The app, in a browser", waits.waits())


def rebuilding(seed):
    rows = []
    for domain in ("airfoil", "hull"):
        with tempfile.TemporaryDirectory() as out:
            train = partial(command, "train", domain, "--seed", seed, "--device=cpu", "--out", out)
            rows.append(wait(f"`rdd train {domain}`", 300, timed(train, 0)[0]))
    show("Rebuilding the shipped MLP models", rows)


PARTS = {
    part.__name__: part
    for part in (sampling, physics, finetuning, scaling, commands, app, rebuilding)
}

if __name__ == "__main__":
    parser = arguments(__doc__, seeds=1)
    parser.add_argument("parts", nargs="*", default=PARTS, help=", ".join(PARTS))
    options = parser.parse_args()
    (seed,) = seeds(options)
    for name in options.parts:
        PARTS[name](seed)
