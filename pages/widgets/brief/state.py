"""The tab's current brief: one object, which the page's address mirrors."""

import json
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from pages.widgets.common import address
from rdd_core.briefs.schema import Brief
from rdd_core.errors import InputError
from rdd_core.workflow import requests
from rdd_core.workflow.requests import Request

DRAFT = "draft"
"""The Brief page's entry in the address, for edits that are not in use yet."""

REWARD_MODEL = f"reward{address.MODEL}"


@dataclass
class CurrentBrief:
    """What the tab asks for.

    Attributes:
        request: the brief, its trial targets and its start.
        revisions: how often each part of the request has been replaced. The controls that edit a
            part have its count in their keys, so that none outlives what it was set for.
        own: the last brief that was neither a preset nor stored, to offer it again.
        draft: the edited brief that the Brief page's controls began from, if it is not in use yet.
        fault: why the tab's link could not be read, if it could not.
    """

    request: Request
    revisions: Counter[str] = field(default_factory=Counter)
    own: Brief | None = None
    draft: Brief | None = None
    fault: str = ""


def current() -> CurrentBrief:
    """The tab's state. At first it is read from the address."""
    if "current_brief" not in st.session_state:
        st.session_state["current_brief"] = _from_address()
    return st.session_state["current_brief"]


def key(part: str) -> str:
    """The key for the controls that edit the request's "brief", "trial" or "start"."""
    return f"{part}:{current().revisions[part]}"


def replace(request: Request) -> None:
    """Make this the tab's request, and reset the controls that edit it."""
    now = current()
    now.revisions.update(list(Request.model_fields))
    now.draft, now.fault = None, ""
    _set(request)


def redraft(brief: Brief) -> None:
    """Have the Brief page's controls begin again from this brief, which is not in use yet."""
    now = current()
    now.draft = brief
    now.revisions["brief"] += 1


def clear(part: str) -> None:
    """Take away the request's "trial" or "start", and reset the controls that edit it."""
    now = current()
    request = now.request.without(part)
    address.close_run()  # or Generate would go back to the run's own request
    if request.brief == now.request.brief:
        now.revisions[part] += 1
        _set(request)
    else:
        replace(request)


def amend(**parts: Any) -> None:
    """Set the request's `trial` or `start` from the controls that edit it."""
    _set(current().request.changed(**parts))


def generate(request: Request) -> None:
    """Make this the tab's request, and go to the sliders."""
    replace(request)
    address.close_run()
    st.switch_page("pages/generate.py")


def _set(request: Request) -> None:
    now = current()
    if request == now.request:
        return
    now.request = request
    address.write(REWARD_MODEL, None)  # a reward model serves one request only
    address.write(address.BRIEF, _brief_entry(request.brief))
    changes = request.model_dump(mode="json", exclude={"brief"}, exclude_defaults=True)
    address.write(address.CHANGES, address.pack(json.dumps(changes)) if changes else None)


def _brief_entry(brief: Brief) -> str:
    name = next((name for name, preset in requests.presets().items() if preset == brief), None)
    return name or address.pack(brief.to_toml())


def _from_address() -> CurrentBrief:
    opening = requests.presets()[requests.opening_preset()]
    try:
        if not address.read(address.BRIEF):
            address.write(address.BRIEF, requests.opening_preset())
        request = _linked_request(_linked_brief(address.read(address.BRIEF)) or opening)
        return CurrentBrief(request, draft=_linked_brief(st.query_params.get(DRAFT)))
    except InputError as error:
        for name in (address.BRIEF, address.CHANGES):
            address.write(name, None)
        return CurrentBrief(Request(brief=opening), fault=str(error))


def _linked_brief(entry: str | None) -> Brief | None:
    if not entry:
        return None
    preset = requests.presets().get(entry)
    return preset or requests.read_brief(address.unpack(entry), "The link's brief")


def _linked_request(brief: Brief) -> Request:
    entry = address.read(address.CHANGES)
    changes = address.unpack(entry) if entry else b"{}"
    try:
        return Request.model_validate(json.loads(changes) | {"brief": brief})
    except (ValueError, TypeError):
        raise InputError("The link's trial targets or start cannot be read.") from None
