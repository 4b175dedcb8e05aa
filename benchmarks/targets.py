"""Generating airfoils to a target, judged by NeuralFoil's own call on the exported coordinates."""

import io
from pathlib import Path

import neuralfoil
import numpy as np
import pandas as pd
import plotly.express as px
import torch
from common import arguments, seeds, show

import rdd_core as rdd
from rdd_core import registry
from rdd_core.airfoil import dataset
from rdd_core.diffusion import model as models
from rdd_core.diffusion.sampling import sample
from rdd_core.domain import complete_brief
from rdd_core.results import novelty
from rdd_core.runtime import workspace
from rdd_core.views import Designs
from rdd_core.workflow.export import export_designs

RANGES = {"cl": (-0.15, 1.5), "cd": (0.004, 0.015), "thickness": (0.05, 0.25)}
PAPER_RANGES = {"cl": (-0.1701, 3.21), "cd": (0.0038, 0.0814)}
DOMAIN = registry.find("airfoil")


def exported_metrics(sections):
    rows = []
    files = export_designs(
        "airfoil", Designs([f"a{i}" for i in range(len(sections))], sections), "dat"
    )
    for data in files.values():
        points = np.loadtxt(io.BytesIO(data), skiprows=1)
        found = neuralfoil.get_aero_from_coordinates(points, 0, 1.8e6, model_size="xxxlarge")
        upper, lower = points[120::-1, 1], points[120:, 1]
        rows.append({"cl": found["CL"][0], "cd": found["CD"][0], "thickness": max(upper - lower)})
    return pd.DataFrame(rows).assign(ld=lambda frame: frame["cl"] / frame["cd"])


def conditioned(model, targets, count, seed, scale):
    """Classifier-free guidance alone: no reward, and no setting of the thickness."""
    brief = complete_brief(DOMAIN, rdd.amended("airfoil", targets=targets))
    predict = model.predictor(DOMAIN.training.conditioning(brief), scale)
    origins, generator = torch.zeros(count, model.codec.size), torch.Generator().manual_seed(seed)
    z = sample(predict, model.schedule, origins, generator)
    return dataset.with_open_tail(model.codec.decode(z)).double().numpy()


def guided(model, targets, count, seed, scale):
    """What `rdd generate airfoil --target` gives with its defaults; every sample counts."""
    brief = rdd.amended("airfoil", targets=targets)
    return rdd.generate(brief, count=count, model=model, seed=seed, verify=0).designs().parameters


def trial(make, model, name, low, high, seed, options):
    asked = np.random.default_rng(seed).uniform(low, high, options.targets)
    sections = np.vstack(
        [
            make(model, {name: float(v)}, options.each, seed + i, options.scale)
            for i, v in enumerate(asked)
        ]
    )
    return exported_metrics(sections).assign(asked=asked.repeat(options.each)), sections


def spread(model, seed):
    """Percentiles of unconditional samples, by the product's own final solver."""
    table = rdd.generate(count=2000, candidates=1, model=model, seed=seed, verify=0).table
    return table, float((table["fullness"] >= 0).mean())


def percentiles(table):
    return {
        name: " / ".join(f"{v:.3g}" for v in np.percentile(table[name], [1, 25, 50, 75, 99]))
        for name in ("cl", "cd", "thickness", "camber")
    }


def main(options):
    (seed,) = seeds(options)
    both = {
        k: models.load(workspace.model_folder("airfoil", k), torch.device("cpu"))
        for k in ("mlp", "unet")
    }
    labels, parents = pd.DataFrame(DOMAIN.dataset().labels), len(dataset.library().names)
    rows = [{"Sections": "UIUC library"} | percentiles(labels[:parents]) | {"Valid": "100%"}]
    rows.append({"Sections": "training set"} | percentiles(labels) | {"Valid": "100%"})
    for kind, model in both.items():
        table, valid = spread(model, seed)
        rows.append({"Sections": kind} | percentiles(table) | {"Valid": f"{valid:.2%}"})
    show("Unguided samples: percentiles 1 / 25 / 50 / 75 / 99", rows)

    wide = [labels[:parents].assign(set="UIUC library")]
    for title, ranges in (("Targets", RANGES), ("Targets over the paper's ranges", PAPER_RANGES)):
        rows = []
        for kind, make in [("mlp", guided), ("mlp", conditioned), ("unet", conditioned)]:
            rows.append({"Model": kind, "Sampling": make.__name__})
            for name, (low, high) in ranges.items():
                found, sections = trial(make, both[kind], name, low, high, seed, options)
                miss = (found[name] - found["asked"]).abs().mean()
                slope = np.polyfit(found["asked"], found[name], 1)[0]
                rows[-1][f"{name}: miss, slope"] = f"{miss:.2g}, {slope:.3f}"
                if ranges is PAPER_RANGES and options.figures:
                    chamfer = novelty.nearest(DOMAIN, sections).distances
                    wide.append(
                        found.assign(set=f"{kind}, {make.__name__} on {name}", chamfer=chamfer)
                    )
        show(title, rows)
    if options.figures:
        data = pd.concat(wide, ignore_index=True)
        plots = [
            px.scatter(data, "cd", "cl", color="set", log_x=True, opacity=0.6),
            px.box(data, "set", "ld"),
            px.box(data.dropna(subset="chamfer"), "set", "chamfer"),
        ]
        pages = [
            plot.to_html(full_html=False, include_plotlyjs=not i) for i, plot in enumerate(plots)
        ]
        options.figures.write_text("<meta charset=utf-8>" + "".join(pages), "utf-8")
        medians = data.groupby("set", sort=False)[["ld", "chamfer"]].median().reset_index()
        show("Median L/D and Chamfer distance to the nearest training section", medians)


if __name__ == "__main__":
    parser = arguments(__doc__, seeds=1)
    parser.add_argument("--targets", type=int, default=25, help="drawn for each quantity")
    parser.add_argument("--each", type=int, default=8, help="sections for each target")
    parser.add_argument("--scale", type=float, default=1.0, help="of classifier-free guidance")
    parser.add_argument("--figures", type=Path, help="an HTML file for the paper's plots")
    main(parser.parse_args())
