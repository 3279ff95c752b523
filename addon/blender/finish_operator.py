"""The Set Finish operator."""

from __future__ import annotations

from collections import Counter, defaultdict
from functools import cache, partial
from typing import TYPE_CHECKING, Any

import bpy

from ..errors import ShapewrightError
from ..model.finishes import Material, to_hex
from ..model.swatches import COLOUR
from ..steps import Steps
from . import settings, swatches
from .base import LongOperator
from .deferred import patching, refinishing
from .draft import Draft
from .materials import MARK, blender_material

if TYPE_CHECKING:
    from .refinishing import Refinishing


def _selected(context: Any) -> list[Any]:
    """The selected shapes, with the separate parts under any selected empty of ours."""
    chosen = {*context.selected_objects}
    roots = {item for item in chosen if item.type == "EMPTY" and MARK in item}
    return [
        item
        for item in context.view_layer.objects
        if (item in chosen or item.parent in roots) and item.type == "MESH" and MARK in item.data
    ]


class SetFinish(LongOperator):
    """Give the selected shapes these materials; all other shapes keep theirs"""

    bl_idname = "shapewright.set_finish"
    bl_label = "Set Finish"
    __annotations__ = swatches.properties("SKIP_SAVE")

    def draw(self, context: Any) -> None:
        self.layout.use_property_split = True
        offered = swatches.offered(context)
        for name in ("finish", *offered):
            self.layout.prop(self, name)
        if "fabric" in offered:
            (row := self.layout.row()).active = self.properties.is_property_set(COLOUR)
            row.prop(self, COLOUR)

    def _choices(self) -> tuple[str, dict[str, str]]:
        choices = {name: key for name in swatches.CHOICES if (key := swatches.chosen(self, name))}
        if self.properties.is_property_set(COLOUR):
            choices[COLOUR] = to_hex(self.colour)
        if not choices:
            raise ShapewrightError("Choose a finish, a swatch or a colour.")
        return choices.pop("finish", ""), choices

    def steps(self, context: Any) -> Steps[str]:
        (finish, choices), targets = self._choices(), _selected(context)
        made: dict[Material, Any] = {}
        plans, refusals = {}, []
        model_named, users = cache(partial(settings.running_model, context)), defaultdict(list)
        for target in targets:
            users[target.data].append(target)
        with Draft([context.scene.collection]):
            for done, (mesh, (*_, target)) in enumerate(users.items()):
                yield done / len(users)
                try:
                    if any(each.library or each.override_library for each in (mesh, target)):
                        raise ShapewrightError("It is linked from another file. Make it local.")
                    model = model_named(patching.model_name(mesh, ""))
                    plan = refinishing.planned(model, target, finish, choices)
                except ShapewrightError as error:
                    refusals.append(f"{target.name}: {error}")
                    continue
                plans[mesh] = plan
                fresh = (each for each in plan.materials.values() if each not in made)
                made |= {material: blender_material(model, material) for material in fresh}
            if not plans:
                raise ShapewrightError(refusals[0] if refusals else "Select a sampled shape.")
            counts = Counter(item.data for item in bpy.data.objects if item.type == "MESH")

            def write(mesh: Any, plan: Refinishing) -> int:
                own = users[mesh]
                refinishing.apply(plan, own, made, is_shared=counts[mesh] > len(own))
                return len(own)

            changed = sum((yield from self.write_each(plans, write)))
        left = f". Left {len(targets) - changed} unchanged. {refusals[0]}" if refusals else ""
        return f"Set the finish of {changed}{left}"
