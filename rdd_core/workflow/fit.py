"""The verb `fit`."""

from pathlib import Path

from rdd_core.method import reward_model
from rdd_core.method.reward_model import RewardModel
from rdd_core.runtime import storage, workspace
from rdd_core.surrogates.trees import TreeSettings
from rdd_core.workflow.briefs import as_problem
from rdd_core.workflow.option import verb
from rdd_core.workflow.options import FitOptions


@verb(FitOptions)
def fit(options: FitOptions) -> tuple[Path, RewardModel]:
    """Fit an XGBoost reward model for the brief, and return its folder and the model.

    `reward="xgboost"` takes the brief's newest one in the user's data folder.
    """
    folder = storage.free_folder(options.out) or workspace.new_folder("surrogates")
    settings = TreeSettings(
        options.trees, options.depth, options.learning_rate, options.subsample, options.seed
    )
    fitted = reward_model.fit(as_problem(options.brief), settings, options.split, options.report)
    fitted.save(folder)
    return folder, fitted
