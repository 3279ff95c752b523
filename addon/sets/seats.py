"""A chair's design as another kind of seat. Each is an edit of the chair, so keeps its edits."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product

import numpy as np

from ..arrays import Floats, Ints
from ..editing.latent_editing import LatentEditor
from ..editing.moves import Move
from ..editing.patches import Patch
from ..editing.resizing import sized
from ..geometry.faces import triangulate
from ..inference import dimensions
from ..inference.solver import start
from ..model.assortment import Assortment
from ..model.description import Arrangement
from ..model.sets import SeatRule, SetRules
from ..steps import Steps
from .designs import Design

ATTEMPTS = 3  # to bring the arms down by one measurement
ARMS = "arm_height"
SWEEP = (
    0.06  # metres; of arms that rise further than this into the back, only the front half counts
)


@dataclass(frozen=True)
class Seat:
    plan: Move | Patch
    arrangement: Arrangement
    points: Floats  # in the model's frame
    triangles: Ints
    arm_height: float  # of all that goes under a table


def arrangement_for(
    assortment: Assortment, rules: SetRules, rule: SeatRule, chair: Arrangement
) -> Arrangement | None:
    """With the chair's own options in the shared groups, or else their nearest kin."""
    known = assortment.kit.groups
    shared = {group: kin for group, kin in rules.shared.items() if group in known}
    ranked = [
        [chair.option(g), *kin.get(chair.option(g), ()), *rule.spares.get(g, ())]
        for g, kin in shared.items()
    ]
    for options in product(*ranked):
        wishes = {group: [option] for group, option in zip(shared, options, strict=True)}
        for group in rule.options.keys() & known.keys():
            wishes[group] = [o for o in rule.options[group] if o in wishes.get(group, [o])]
        wishes = {group: [o for o in own if o in known[group]] for group, own in wishes.items()}
        if found := assortment.likeliest(chair.style, wishes, chair.options):
            return found
    return None


def _made(editor: LatentEditor, target: Arrangement, plan: Move | Patch) -> Seat:
    saved, move = editor.saved, plan.move if isinstance(plan, Patch) else plan
    points = saved.points + (move.offsets @ np.linalg.inv(saved.frame[:3]) if move else 0)
    triangles = saved.mesh.corners[saved.mesh.fans()]
    if isinstance(plan, Patch):
        new = len(points) + triangulate(plan.layout.quads[plan.added])
        triangles = np.concatenate([triangles[~np.isin(triangles, plan.removed).any(1)], new])
        points = np.concatenate([points, plan.rest])
    _, y, z = points[np.unique(triangles)].T
    front = float(z[y < 0].max(initial=0))
    arms = editor.measured(plan).get(ARMS, 0)
    return Seat(plan, target, points, triangles, max(front, arms * (arms < front + SWEEP)))


def seat_for(
    editor: LatentEditor, rules: SetRules, rule: SeatRule, target: Arrangement, highest: float
) -> Steps[Seat]:
    """A seat for the table has its arms no higher than the `highest`, if they can be."""
    model, now = editor.model, editor.measured()
    design = Design(model, target.style, editor.estimate.latents[0])
    design.keep_within(rule.measurements)
    values = {n: min(max(now.get(n, 0), low), high) for n, (low, high) in rule.dimensions.items()}
    wanted = dimensions.wanted(model.description, values)

    def attempt() -> Steps[tuple[Seat, float]]:
        yield None
        plan = sized(editor, start(model, editor.decoder, [target], design.latents), wanted)
        yield None
        seat = _made(editor, target, plan)
        return seat, seat.arm_height - highest if rule.at_table else 0

    seat, excess = yield from attempt()
    for name in (name for name in rules.lowered if name in design.measurements):
        for _ in range(ATTEMPTS):
            before = design.measurements[name]
            if excess <= 0 or before <= rules.lowered[name]:
                break
            design.measurements[name] = max(before - excess - 0.004, rules.lowered[name])
            lower, left = yield from attempt()
            if left > excess - 0.002:
                design.measurements[name] = before
                break
            seat, excess = lower, left
    return seat
