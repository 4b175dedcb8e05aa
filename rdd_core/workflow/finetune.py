"""The verb `finetune`."""

from pathlib import Path

from rdd_core.method import optimizer
from rdd_core.runtime import storage, workspace
from rdd_core.runtime.progress import part
from rdd_core.workflow.command_line import command_line
from rdd_core.workflow.option import verb
from rdd_core.workflow.options import FinetuneOptions
from rdd_core.workflow.setup import set_up


@verb(FinetuneOptions)
def finetune(options: FinetuneOptions) -> Path:
    """Fine-tune a model towards the brief, and return the new model's folder."""
    folder = storage.free_folder(options.out) or workspace.new_folder("models")
    setup = set_up(options.brief, options, part(options.report, 0, 0.05))
    tuning = part(options.report, 0.05, 1)
    tuned = optimizer.finetune(setup, options.algorithm, options.rounds, tuning)
    brief = options.brief if isinstance(options.brief, str | Path) else "BRIEF.toml"
    used = {
        "model": setup.model_id,
        "algorithm": options.algorithm,
        "rounds": tuned.card["settings"]["rounds"],
        "reward": options.reward,
        "seed": options.seed,
    }
    tuned.copy(command=command_line("finetune", brief, used)).save(folder)
    return folder
