"""The Brief page's first two questions: what is being designed, and for what."""

from pages.widgets.brief import sidebar, state
from pages.widgets.common import choices
from rdd_core.briefs.schema import Brief
from rdd_core.workflow import requests
from rdd_core.workflow.requests import Request

_OWN_DATA = "(own data)"


def choose() -> Request:
    """Draw both choices, and return the tab's request."""
    domains = requests.built_in_domains()
    blanks = {
        f"(new {name})": domain.form.blank
        for name, domain in domains.items()
        if domain.form and domain.form.blank
    }
    briefs, chosen = sidebar.offered(blanks | requests.known_briefs())

    def kind_of(brief: Brief) -> str:
        return brief.domain if brief.domain in domains else _OWN_DATA

    def choose_kind(kind: str) -> None:
        sidebar.switch(next(brief for brief in briefs.values() if kind_of(brief) == kind))

    titles = {name: domain.title for name, domain in domains.items()} | {_OWN_DATA: "Your data"}
    kinds = {kind: title for kind, title in titles.items() if kind in map(kind_of, briefs.values())}
    kind = kind_of(briefs[chosen])
    labels = {
        name: f"{brief.name or 'Unnamed'}{' (yours)' if name == sidebar.OWN else ''}"
        for name, brief in briefs.items()
        if kind_of(brief) == kind
    }
    about = "For a table, or shapes with your own measurements, go to Own data first."
    choices.by_id("What are you designing?", kinds, kind, choose_kind, about, spread=True)
    about = "Each is a whole brief to begin from. Pick the nearest, and change what differs."
    choices.by_id(
        "For what?", labels, chosen, lambda name: sidebar.switch(briefs[name]), about, spread=True
    )
    sidebar.link_fault()
    return state.current().request
