"""The verb `figures`: the paper's figures, made afresh for each task in assets/papers.toml."""

import tomllib

from rdd_core.reports import papers
from rdd_core.reports.document import Note
from rdd_core.reports.study import Scale, Task
from rdd_core.runtime import storage
from rdd_core.runtime.compute import pick_device
from rdd_core.runtime.progress import Progress, part
from rdd_core.workflow.experiments import run_study
from rdd_core.workflow.option import verb
from rdd_core.workflow.options import FiguresOptions

QUICK = Scale(
    share=0.12,
    candidates=(1, 3, 10),
    beyond=(),
    temperatures=(1.0,),
    rounds={"paper": 4, "niches": 2},
    fitting={"trees": 60, "learning_rate": 0.3},
    verify=1,
)

_PLAN = storage.ROOT / "assets" / "papers.toml"


@verb(FiguresOptions)
def figures(options: FiguresOptions) -> dict[str, bytes]:
    """By file name: an offline page of the figures, and the numbers behind them as CSV."""
    folder, device = storage.free_folder(options.out), str(pick_device(options.device))
    seed, quick, on_progress = options.seed, options.quick, options.report
    scale, (source, tasks) = QUICK if quick else Scale(), plan()
    shares = [part(on_progress, i / len(tasks), (i + 1) / len(tasks)) for i in range(len(tasks))]
    studies = [run_study(t, scale, seed, device, s) for t, s in zip(tasks, shares, strict=True)]
    on_progress(Progress(1, "Drawing the figures"))
    command = f"rdd figures --seed {seed}" + (" --quick" if quick else "")
    lead = [
        Note(
            f"The experiments of {source}, under that paper's figure numbers. Algorithm 1 is the "
            "paper's fine-tuning. Default tuning is RDD's own, which also checks XGBoost against "
            "the physics each round. A reward only guides: each caption names the solver that "
            f"judged the designs. Made by: {command}"
        )
    ]
    if quick:
        lead.append(Note("This is the quick version: few designs, trees and rounds.", "warning"))
    files = papers.files(studies, lead)
    if folder:
        storage.write_folder(folder, files)
    return files


def plan() -> tuple[str, list[Task]]:
    """The paper's name, and its tasks."""
    content = tomllib.loads(_PLAN.read_text("utf-8"))
    return content["source"], [Task(**entries) for entries in content["tasks"]]
