"""A domain's metrics as users pick them: by their meanings and units, and not by their names."""

import pandas as pd
import streamlit as st

from pages.widgets.common.text import escaped
from rdd_core.briefs.places import Placed, split_place
from rdd_core.domain import Domain
from rdd_core.reports.words import with_unit

GOALS = {"minimize": "Minimise", "maximize": "Maximise"}


def labels(domain: Domain) -> dict[str, str]:
    """What to call each metric, and then each parameter, that a brief can name."""
    found = {name: with_unit(each.label, each.unit) for name, each in domain.metrics.items()}
    form = "{}" if domain.own_data.tabulated else "Parameter {}"
    return found | {name: form.format(name) for name in domain.parameters if name not in found}


def placed(domain: Domain, column: str) -> Placed:
    """As `split_place`, but a user's own column keeps any @ in its name."""
    is_whole = column in domain.metrics or column in domain.parameters
    return Placed(column, "") if is_whole else split_place(column)


def listing(domain: Domain) -> None:
    """Every metric with its name in files and commands, folded away."""
    listed = st.expander("The metrics that a brief can name", key="metrics", on_change="rerun")
    if not listed.open:
        return
    rows = [
        {
            "Meaning": metric.label,
            "Unit": metric.unit,
            "Can be at": "a point" if metric.per_point else metric.stations,
            "From": metric.source or ("the solver" if metric.solved else "the geometry"),
            "Name in files": name,
        }
        for name, metric in domain.metrics.items()
    ]
    listed.dataframe(pd.DataFrame(rows), hide_index=True)
    listed.caption(escaped(f"Parameters can be limited too: {', '.join(domain.parameters)}."))
