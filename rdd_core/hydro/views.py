"""The views that every domain of hulls shares, as they need only geometry."""

import hashlib
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from typing import Any

from numpy.typing import NDArray
from plotly.graph_objects import Figure

from rdd_core.briefs.schema import Brief
from rdd_core.errors import InputError
from rdd_core.fields import Field, fill_in
from rdd_core.formats.files import Upload
from rdd_core.hydro import figures, inspection, reading, scene
from rdd_core.hydro.analysis import LOADING_FIELDS, analyze_hull, is_geometry
from rdd_core.hydro.conditions import SETTING_FIELDS, Service, design_speeds
from rdd_core.hydro.reading.placement import DIRECTIONS
from rdd_core.hydro.resistance import SOLVER
from rdd_core.hydro.towing_tank import tow
from rdd_core.hydro.vessel import Vessel
from rdd_core.hydro.water import KNOT
from rdd_core.plots.palette import colour
from rdd_core.views import Designs, Panel, Scene, Shape, ShapeReader, Views

_SIDES = {"both": False, "one": True}
_ALIKE = 0.15  # the most by which the lengths of ships with one loading may differ, as a share
_MOST_UNDER_WAY = 4  # hulls in a view of the flow, each of which needs room for its waves


class HullReader(ShapeReader):
    """A user's hull, afloat at the brief's draft if that suits it, or else at half its depth."""

    label = "Any hull is read too: STL, OBJ, PLY, IGES, STEP or a table of offsets."
    choices = {
        "bow": ("Bow points to", DIRECTIONS),
        "up": ("Up is", DIRECTIONS),
        "sides": ("Sides drawn", tuple(_SIDES)),
    }
    fields = {
        "draft": LOADING_FIELDS["draft"],
        "trim": LOADING_FIELDS["trim"],
        "kg": SETTING_FIELDS["kg"],
        "unit": Field("Unit", "m", None, 1e-9, 1e6, "0.001 for millimetres; or a model's scale"),
        "keel": Field("Keel at", "", None, -1e9, 1e9, "On the file's upright axis, in its unit"),
        "length": Field("Length overall", "m", None, 1e-3, 1e4, "To scale the hull to"),
    }

    def claims(self, upload: Upload) -> bool:
        return is_geometry(upload)

    def read(self, upload: Upload, brief: Brief, options: Mapping[str, float | str]) -> Shape:
        numbers = {name: value for name, value in options.items() if name not in self.choices}
        given = fill_in(self.fields, numbers, f"the options of {upload.name}")
        sides = {"half": _SIDES.get(str(options.get("sides")))}
        hull = reading.read_hull(upload, reading.Placement.parse({**options, **sides}))
        depth, notes = Vessel(upload.name, hull.mesh, 0).depth, list(hull.notes)
        draft, kg = given.get("draft"), given.get("kg")
        # A brief for a ship of another size says nothing of this one's loading.
        length = float(hull.mesh.size[0])
        is_alike = abs(brief.targets.get("length", length) / length - 1) <= _ALIKE
        if is_alike and 0.15 * depth < brief.targets.get("draft", 0) <= depth:
            if draft is None:
                draft = brief.targets["draft"]
                notes.insert(0, f"The draft is {draft:g} m (the brief's).")
            kg = brief.settings.get("kg") if kg is None else kg
        elif "draft" not in brief.targets and kg is None:
            kg = brief.settings.get("kg")
        if draft is None:
            draft = float(f"{depth / 2:.3g}")
            notes.insert(0, f"No draft is set, so it is taken as {draft:g} m, half the depth.")
        vessel = Vessel(upload.name, hull.mesh, draft, given.get("trim", 0.0), kg)
        used = hull.placement.known() | {
            "sides": "one" if hull.placement.half else "both",
            "draft": vessel.hydrostatics.draft,  # which refuses a draft that is above the hull
            "trim": vessel.trim,
            "kg": vessel.centre_of_gravity,
            "length": length,
        }
        used = {name: used[name] for name in (*self.choices, *self.fields)}
        return Shape(upload.name, vessel, used, hashlib.sha256(upload.data).hexdigest(), notes)

    def picture(self, shape: Shape) -> Figure:
        return figures.profile_and_plan(shape.geometry)


class GeometryViews(Views):
    """Drawings and inspections of a domain whose designs each stand for a mesh."""

    shape_reader = HullReader()

    @abstractmethod
    def vessel(self, design: NDArray, brief: Brief, name: str) -> Vessel:
        """A (d,) design, afloat as the brief has it."""

    def vessels(self, designs: Designs, brief: Brief) -> list[Vessel]:
        named = zip(designs.parameters, designs.names, strict=True)
        own = [self.vessel(design, brief, name) for design, name in named]
        return [*own, *(shape.geometry for shape in designs.shapes)]

    def draw(self, designs: Designs, brief: Brief) -> Iterator[Panel]:
        yield inspection.lines_panel(self.vessels(designs, brief))

    def headline(self, designs: Designs, brief: Brief) -> str:
        return inspection.headline(self.vessels(designs, brief), brief)

    def scene(self, designs: Designs, brief: Brief) -> str:
        shown = self.vessels(designs, brief)[: scene.MAX_HULLS]
        colours = [colour(index) for index in range(len(shown))]
        return scene.scene_html(shown, colours if len(shown) > 1 else [scene.BOTTOM])

    def flow_scene(self, designs: Designs, brief: Brief) -> Scene:
        shown = self.vessels(designs, brief)[:_MOST_UNDER_WAY]
        jobs = [(vessel, design_speeds(vessel, brief)[:1]) for vessel in shown]
        flows = [flow for (flow,) in tow(jobs, Service.of(brief.settings))]
        speeds = [
            f"{vessel.name} at {flow.speed / KNOT:.3g} kn"
            for vessel, flow in zip(shown, flows, strict=True)
            if not flow.failure
        ]
        caption = (
            f"{SOLVER}. {'From the front: ' if len(speeds) > 1 else ''}{'; '.join(speeds)}. Waves "
            "are drawn to starboard only, at true scale. Drag to turn, and scroll to zoom."
        )
        return Scene("Waves and pressure", scene.flow_scene(shown, flows), caption)

    def inspect(
        self, designs: Designs, brief: Brief, options: Mapping[str, float]
    ) -> Iterator[Panel]:
        vessels = self.vessels(designs, brief)
        for vessel in vessels[: len(designs.names)]:
            if not vessel.draft < vessel.depth:
                raise InputError(f"The brief's draft is above the deck of {vessel.name}.")
        yield from inspection.inspect_vessels(vessels, brief)

    def analyze(self, upload: Upload, conditions: Mapping[str, float]) -> list[dict[str, Any]]:
        return [analyze_hull(upload, conditions)]
