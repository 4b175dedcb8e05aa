"""Pointing a brief at other targets."""

from collections.abc import Mapping

from rdd_core.brief import Brief


def aimed(
    brief: Brief,
    targets: Mapping[str, float],
    point: Mapping[str, float] | None = None,
    *,
    alone: bool = False,
) -> Brief:
    """The brief with these targets in place of its own.

    Args:
        point: the conditions of one operating point to replace the brief's. Objectives move to
            it, and limits that name an old point are dropped.
        alone: drop the objectives and the brief's own limits, so that only the targets count.
    """
    if alone and targets:
        brief = brief.changed(objectives=(), pareto=False, limits=(), default_limits=True)
    if point is not None:
        old = {each.name for each in brief.points}

        def moved(metric: str) -> str:
            name, _, place = metric.rpartition("@")
            return name if name and place in old else metric

        goals = {moved(goal.metric): goal.model_dump() for goal in brief.objectives}
        brief = brief.changed(
            points=[dict(point)],
            objectives=[goal | {"metric": metric} for metric, goal in goals.items()],
            pareto=brief.pareto and len(goals) == 2,
            limits=[limit for limit in brief.limits if moved(limit.metric) == limit.metric],
        )
    return brief.changed(targets=dict(targets))
