"""The flow round the sections of many different briefs at once, with its gradient."""

from collections.abc import Sequence

import torch
from torch import Tensor

from rdd_core.airfoil import flaps, geometry, suction
from rdd_core.airfoil.neuralfoil import Flow, coefficients
from rdd_core.airfoil.points import LIFT_SLOPE
from rdd_core.airfoil.winners.random_briefs import HINGES, Table

_ASTRIDE = 0.5  # two cases lie this far either side of the stall [°]
_STALL_GAIN, _STALL_STEP = 12.0, 0.7  # [°] for each unit of lift slope, and at most, in one step
_ANGLE_STEP = 1.5  # at most [°]
_PRICE_RATE, _HIGHEST_PRICE = 0.6, 4.0


class _Flows(tuple[Flow, ...]):
    """Very many flows. They are looked up by identity, as hashing each would outlast a step."""

    __hash__ = object.__hash__


class Flows:
    """The operating points of all the briefs, in one flat list.

    No angle is solved for. Each takes one Newton step towards its lift for each step of the shapes,
    and so does that lift's price in the loss, which is the multiplier that makes the gradient that
    at constant lift. The angle of the stall climbs the lift curve in the same way.

    Attributes:
        owners: (m,) each point's brief.
        table: the (m,) entries of the statement at the points.
        flap_shares: (k, m) how far each flap is through its range. The optimiser moves them.
    """

    def __init__(self, statement: Table, siblings: int) -> None:
        self.present = statement["log_reynolds"].isfinite()
        self.owners = self.present.nonzero()[:, 0]
        self.table = table = self.at_points(statement)
        self._leaders = torch.searchsorted(self.owners, self.owners)
        self._finds_lift = table["cl"].isfinite() & table["offset"].isnan()

        def points(where: Tensor) -> Tensor:
            return where.nonzero()[:, 0]

        self._banded = points(table["band"] > 0)
        self._stalled = points(table["cl_max_min"].isfinite() | table["aim_cl_max"].isfinite())
        self._peaked = points(table["cp_min_min"].isfinite() | table["mach_margin_min"].isfinite())
        every = torch.arange(len(self.owners), device=self.owners.device)
        self._parts = [every, self._banded, self._banded, self._stalled, self._stalled]
        columns = [table[name] for name in ("mach", "ncrit", "trip_upper", "trip_lower")]
        flows = [
            Flow(*row) for row in torch.stack([table["log_reynolds"].exp(), *columns], 1).tolist()
        ]
        self._cases = torch.cat(self._parts)
        self._flows = _Flows(flows[index] for index in self._cases.tolist())
        self._excess_angles = (table["cl"].nan_to_num() / LIFT_SLOPE).repeat(siblings, 1)
        self._prices = torch.zeros_like(self._excess_angles)
        self._stall_angles = self._prices[:, self._stalled] + 9
        self.flap_shares = torch.full_like(self._prices, 0.4).requires_grad_()
        self._excess_angles.requires_grad_()

    def at_points(self, statement: Table) -> Table:
        return {name: v.expand_as(self.present)[self.present] for name, v in statement.items()}

    def solve(self, sections: Tensor, networks: Sequence[str]) -> Table:
        """The (k, m) figures of (k, briefs, 18) sections; 0 where a brief does not need one."""
        table, (shapes, tilt) = self.table, self._flapped(sections[:, self.owners])
        found = geometry.zero_lift_angle(shapes) + self._excess_angles - tilt
        angles = found.where(self._finds_lift, table["angle"].nan_to_num())
        angles = angles.where(
            table["offset"].isnan(), angles[:, self._leaders] + table["offset"].nan_to_num()
        )
        angles = angles + tilt
        edge, middle = table["band"][self._banded] / LIFT_SLOPE, angles[:, self._banded]
        stall = self._stall_angles
        every = torch.cat(
            [angles, middle - edge, middle + edge, stall - _ASTRIDE, stall + _ASTRIDE], 1
        )
        solved = coefficients(shapes[:, self._cases], every, self._flows, networks)
        cl, cd, sizes = solved["cl"], solved["cd"], [len(part) for part in self._parts]
        figures = {name: solved[name][:, : sizes[0]] for name in ("cl", "cm", "confidence")}
        figures["log_cd"] = cd[:, : sizes[0]].log()
        endurance = cl * (cl.abs() + 1e-3).sqrt() / cd
        for name, values in {"cd": cd, "ld": cl / cd, "endurance": endurance}.items():
            centre, lower, upper = values.split(sizes, 1)[:3]
            rise = (lower + upper) / 4 - centre[:, self._banded] / 2
            figures[name] = centre.index_add(1, self._banded, rise)
        before, after = cl.split(sizes, 1)[3:]
        self._stall_slopes = (after - before).detach() / (2 * _ASTRIDE)
        figures["cl_max"] = torch.zeros_like(angles).index_add(
            1, self._stalled, (before + after) / 2
        )
        figures["lift_error"] = (figures["cl"] - table["cl"].nan_to_num()) * self._finds_lift
        return figures | self._peaks(shapes, angles, figures["cl"])

    def lift_cost(self, figures: Table) -> Tensor:
        """The term of the loss that holds the lifts."""
        return (self._prices * figures["lift_error"]).sum()

    @torch.no_grad()
    def step(self, figures: Table) -> None:
        """Move the angles and the prices, once the loss has been differentiated."""
        angles = self._excess_angles
        assert angles.grad is not None
        self._prices -= _PRICE_RATE * angles.grad.nan_to_num(0, 0, 0) / LIFT_SLOPE
        self._prices.clamp_(-_HIGHEST_PRICE, _HIGHEST_PRICE)
        angles.grad = None
        angles -= (figures["lift_error"].nan_to_num() / LIFT_SLOPE).clamp(-_ANGLE_STEP, _ANGLE_STEP)
        # An angle that has passed the stall would otherwise never come back.
        angles.clamp_(max=self.table["cl"].nan_to_num() / LIFT_SLOPE * 1.25 + 3)
        climb = _STALL_GAIN * self._stall_slopes.nan_to_num()
        self._stall_angles = (self._stall_angles + climb.clamp(-_STALL_STEP, _STALL_STEP)).clamp(
            2, 24
        )
        self.flap_shares.clamp_(0, 1)

    def _flapped(self, sections: Tensor) -> tuple[Tensor, Tensor]:
        """(k, m, 18) sections with their flaps down, and the (k, m) tilts of their chords."""
        least, most = (self.table[name].nan_to_num() for name in ("flap_least", "flap_most"))
        angles, tilts = (
            torch.lerp(least, most, self.flap_shares),
            torch.zeros_like(self.flap_shares),
        )
        unflapped = torch.zeros_like(sections[:, 0])
        for hinge in HINGES:
            change, tilt = flaps.refitted(unflapped, angles * (self.table["hinge"] == hinge), hinge)
            sections, tilts = sections + change, tilts + tilt
        return sections, tilts

    def _peaks(self, shapes: Tensor, angles: Tensor, lifts: Tensor) -> Table:
        points, blank = self._peaked, torch.zeros_like(angles)
        if not len(points):
            return {"cp_min": blank, "mach_margin": blank}
        mach = self.table["mach"][points]
        cases = (angles[:, points], lifts[:, points] * (1 - mach**2).sqrt())
        peak = suction.least_pressure(
            shapes[:, points].flatten(0, 1), *(c.reshape(-1, 1) for c in cases)
        )
        peak = suction.compressed(peak.view(len(shapes), -1), mach)
        margin = suction.critical_mach(peak, mach) - mach
        return {
            "cp_min": blank.index_add(1, points, peak),
            "mach_margin": blank.index_add(1, points, margin),
        }
