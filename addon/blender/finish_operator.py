"""The Set Finish operator."""

from typing import Any

from ..errors import ShapewrightError
from ..model.finishes import Material, to_hex
from ..model.swatches import COLOUR
from . import settings, swatches
from .base import Operator
from .deferred import patching, refinishing
from .draft import Draft
from .materials import MARK, blender_material


def _selected(context: Any) -> list[Any]:
    """The selected shapes, with the separate parts under any selected empty of ours."""
    chosen = {*context.selected_objects}
    roots = {item for item in chosen if item.type == "EMPTY" and MARK in item}
    return [
        item
        for item in context.view_layer.objects
        if (item in chosen or item.parent in roots) and item.type == "MESH" and MARK in item.data
    ]


class SetFinish(Operator):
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

    def run(self, context: Any) -> str:
        (finish, choices), targets = self._choices(), _selected(context)
        made: dict[Material, Any] = {}
        plans, refusals = {}, []
        with Draft([context.scene.collection]):
            for mesh, target in {target.data: target for target in targets}.items():
                try:
                    if any(each.library or each.override_library for each in (mesh, target)):
                        raise ShapewrightError("It is linked from another file. Make it local.")
                    model = settings.running_model(context, patching.model_name(mesh, ""))
                    plan = refinishing.planned(model, target, finish, choices)
                except ShapewrightError as error:
                    refusals.append(f"{target.name}: {error}")
                    continue
                plans[mesh] = plan
                fresh = (each for each in plan.materials.values() if each not in made)
                made |= {material: blender_material(model, material) for material in fresh}
            if not plans:
                raise ShapewrightError(refusals[0] if refusals else "Select a sampled shape.")
        changed = [target for target in targets if target.data in plans]
        refinishing.apply(plans, changed, made)
        left = f". Left {len(targets) - len(changed)} unchanged. {refusals[0]}" if refusals else ""
        return f"Set the finish of {len(changed)}{left}"
