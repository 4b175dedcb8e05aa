"""Choosing designs from the library, from files, or from those kept from runs."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import streamlit as st
from numpy.typing import NDArray

from pages.widgets.brief import state
from pages.widgets.common import cache, frame
from pages.widgets.common.text import escaped
from rdd_core.briefs.schema import Brief
from rdd_core.domain import Domain
from rdd_core.formats.files import Upload, unpack
from rdd_core.problems.problem import Problem
from rdd_core.views import Designs

LIBRARY, UPLOAD, KEPT = "Library", "Upload", "From a run"


def joined(groups: Iterable[Designs | None]) -> Designs | None:
    """All the designs together, under names that differ; None if there are none."""
    found = [group for group in groups if group and len(group.names)]
    if not found:
        return None
    names: list[str] = []
    for name in (name for group in found for name in group.names):
        names.append(f"{name} ({len(names) + 1})" if name in names[-64:] else name)
    notes = [note for group in found for note in group.notes]
    warnings = [warning for group in found for warning in group.warnings]
    outlines = [group.outline(row) for group in found for row in range(len(group.names))]
    parameters = np.vstack([group.parameters for group in found])
    return Designs(names, parameters, notes, warnings=warnings, outlines=outlines)


def subset(designs: Designs, rows: Sequence[int]) -> Designs:
    names = [designs.names[row] for row in rows]
    outlines = [designs.outline(row) for row in rows]
    return replace(
        designs, names=names, parameters=designs.parameters[list(rows)], outlines=outlines
    )


def set_aside(domain: Domain) -> dict[str, NDArray]:
    """The parameters of the designs that this tab has taken from runs, by name."""
    return st.session_state.setdefault(f"aside:{domain.name}", {})


def start_of(problem: Problem) -> Designs | None:
    """The design that the problem starts from, if it has one."""
    if not (start := problem.brief.start):
        return None
    row = [start.parameters[name] for name in problem.domain.parameters]
    return Designs([f"Start: {start.name}"], np.array([row]))


def library(domain: Domain) -> list[str]:
    key = cache.token("library", domain.name)
    return cache.remembered(key, lambda: sorted(domain.views().library()))


def from_library(domain: Domain, key: str, most: int) -> Designs | None:
    names = _names("Library", library(domain), key, most, "Known designs. Type to search.")

    def read(name: str) -> Designs:
        found = domain.views().read(domain.views().library()[name]())
        return replace(found, names=[name], parameters=found.parameters[:1])

    return joined(
        cache.remembered(cache.token("known", domain.name, name), partial(read, name))
        for name in names
    )


def from_kept(domain: Domain, key: str, most: int) -> Designs | None:
    kept = set_aside(domain)
    about = "Select designs on Generate or on Shortlist, then press “Compare” or “Start from”."
    names = _names("From runs", list(kept), key, most, about)
    if not kept:
        st.caption(about)
    return joined(Designs([name], kept[name][None]) for name in names)


def shape_files(domain: Domain, key: str) -> list[Upload]:
    """Those of the files given to `from_files` that hold geometry, and no parameters."""
    reader, files = domain.views().shape_reader, st.session_state.get(f"{key}:held", [])
    uploads = [Upload(name, data) for name, data in files]
    return [upload for upload in uploads if reader and reader.claims(upload)]


def from_files(domain: Domain, key: str, most: int, *, shapes: bool = False) -> Designs | None:
    """Up to `most` uploaded designs. The uploader forgets its files, so the tab holds them.

    Args:
        shapes: whether the page takes geometry too, which is then left to `shape_files`.
    """
    held = f"{key}:held"

    def hold() -> None:
        files = st.session_state[key] or []
        files = files if isinstance(files, list) else [files]
        st.session_state[held] = [(file.name, file.getvalue()) for file in files]

    shown = st.file_uploader(
        "Your files" if most > 1 else "Your file",
        accept_multiple_files=most > 1,
        key=key,
        on_change=hold,
        help="Design files, or a zip of them. They stay on this server.",
    )
    files = st.session_state.get(held, [])
    if files and not shown:
        st.caption(escaped(f"Uploaded earlier: {', '.join(name for name, _ in files)}"))
        about = "Stop using these files."
        st.button(
            "Forget", f"{key}:forget", help=about, on_click=st.session_state.pop, args=(held,)
        )
    if shapes and (reader := domain.views().shape_reader):
        st.caption(escaped(reader.label))
        taken = shape_files(domain, key)
        files = [file for file in files if Upload(*file) not in taken]
    groups, brief = [], state.current().request.brief
    for name, data in files:
        with frame.guarded():
            made = cache.token("file", domain.name, name, data, brief.settings)
            groups.append(cache.remembered(made, partial(_read, domain, brief, name, data)))
    designs = joined(groups)
    if designs is None or len(designs.names) <= most:
        return designs
    st.caption(f"Found {len(designs.names):,} designs.")
    within = f"{key}:{cache.token(designs)}"
    names = _names("Of these", designs.names, within, most, "Which of the uploaded designs to use.")
    return subset(designs, [list(designs.names).index(name) for name in names] or range(most))


def one(domain: Domain, key: str) -> Designs | None:
    """One design from any source, or None until it is chosen."""
    sources = {LIBRARY: from_library, UPLOAD: from_files, KEPT: from_kept}
    if not library(domain):
        del sources[LIBRARY]
    source = st.segmented_control(
        "Source",
        list(sources),
        key=f"{key}:source",
        persist_state="session",
        help="Where the design comes from. Press the chosen source again for none.",
    )
    return sources[source](domain, f"{key}:{source}", 1) if source else None


def _read(domain: Domain, brief: Brief, name: str, data: bytes) -> Designs | None:
    return joined(domain.views().read_for(upload, brief) for upload in unpack(Upload(name, data)))


def _names(label: str, names: Sequence[str], key: str, most: int, about: str) -> list[str]:
    if most > 1:
        return st.multiselect(
            label, names, max_selections=most, key=key, persist_state="session", help=about
        )
    name = st.selectbox(label, names, None, key=key, persist_state="session", help=about)
    return [] if name is None else [name]
