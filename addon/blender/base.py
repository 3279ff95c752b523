"""What all of the operators share: modes, errors, reports, and progress for long work."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import bpy

from ..errors import EXPECTED, ShapewrightError, explained
from ..steps import Steps, T, run_to_end
from . import settings
from .deferred import patching

if TYPE_CHECKING:
    from ..editing.saved import SavedShape
    from ..model.model import Model

TIME_SLICE = 0.05  # seconds of work between redraws
NAVIGATION = ("MIDDLEMOUSE", "WHEEL", "TRACKPAD", "NDOF", "MOUSEMOVE", "MOUSEROTATE")


@contextmanager
def object_mode(context: Any) -> Iterator[None]:
    """Edits reach a mesh's arrays only outside Edit Mode."""
    active = context.object
    mode = active.mode if active else "OBJECT"
    if mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    try:
        yield
    finally:
        if mode != "OBJECT" and context.view_layer.objects.active == active:
            bpy.ops.object.mode_set(mode=mode)


class Operator(bpy.types.Operator):
    bl_options = {"REGISTER", "UNDO"}

    def run(self, context: Any) -> str:
        """Do the work, and say what was done."""
        raise NotImplementedError

    def execute(self, context: Any) -> set[str]:
        try:
            with object_mode(context):
                self.report({"INFO"}, self.run(context))
        except EXPECTED as error:
            self.report({"ERROR"}, explained(error))
            return {"CANCELLED"}
        return {"FINISHED"}


class MeshOperator(Operator):
    @classmethod
    def poll(cls, context: Any) -> bool:
        target = context.object
        if not target or target.type != "MESH":
            cls.poll_message_set("Select a mesh")
            return False
        if target.data.library or target.data.override_library:
            cls.poll_message_set("The mesh is linked from another file. Make it local first")
            return False
        return True

    def model_of(self, context: Any, target: Any) -> Model:
        name = patching.model_name(target.data, context.scene.shapewright.model)
        return settings.running_model(context, name)

    def sampled_shape(self, context: Any, target: Any) -> SavedShape:
        return patching.sampled_shape(self.model_of(context, target), target)

    def others_selected(self, context: Any) -> list[Any]:
        """The other sampled shapes that can be changed; of those that share a mesh, only one."""
        selected = (o for o in context.selected_objects if o.type == "MESH" and not o.data.library)
        others = {o.data: o for o in selected if patching.is_ours(o.data)}
        return [target for mesh, target in others.items() if mesh != context.object.data]

    def plan_for_others(
        self, context: Any, plan: Callable[[Any], T]
    ) -> Steps[tuple[dict[Any, T], str]]:
        """The plan for each of those, and a sentence on any that it refuses."""
        others, plans, refusals = self.others_selected(context), {}, []
        for index, target in enumerate(others):
            try:
                with object_mode(context):
                    plans[target] = plan(target)
            except ShapewrightError as error:
                refusals.append(f"{target.name}: {error}")
            yield index / len(others)
        return plans, f". Left {len(refusals)} unchanged. {refusals[0]}" if refusals else ""


class LongOperator(Operator):
    """From a button it shows progress and Esc cancels it; from a script it simply runs."""

    def steps(self, context: Any) -> Steps[str]:
        """Take back any change if closed at a yield. Use `object_mode` only between yields."""
        raise NotImplementedError

    def run(self, context: Any) -> str:
        return run_to_end(self.steps(context))

    def execute(self, context: Any) -> set[str]:
        """Here and not in `invoke`, which some operators use for a dialog."""
        if bpy.app.background or not self.options.is_invoke or self.options.is_repeat:
            return super().execute(context)
        self._steps, self._timer = self.steps(bpy.context), None
        if (state := self._advance(context)) == {"RUNNING_MODAL"}:
            self._timer = context.window_manager.event_timer_add(0.01, window=context.window)
            context.window_manager.modal_handler_add(self)
        return state

    def invoke(self, context: Any, _event: Any) -> set[str]:
        return self.execute(context)

    def modal(self, context: Any, event: Any) -> set[str]:
        if event.type == "ESC":
            self.cancel(context)
            return {"CANCELLED"}
        if event.type == "TIMER":
            return self._advance(context)
        # The view may move meanwhile, but the mesh that is being fitted must not change.
        return {"PASS_THROUGH" if event.type.startswith(NAVIGATION) else "RUNNING_MODAL"}

    def cancel(self, context: Any) -> None:
        if steps := getattr(self, "_steps", None):  # a dialog that is dismissed has none
            steps.close()
        if getattr(self, "_timer", None):
            context.window_manager.event_timer_remove(self._timer)
            self._timer = None
        if context.workspace:
            context.workspace.status_text_set(None)

    def _advance(self, context: Any) -> set[str]:
        state, deadline = "CANCELLED", time.monotonic() + TIME_SLICE
        try:
            while (done := next(self._steps)) is not None and time.monotonic() < deadline:
                pass
            context.workspace.status_text_set(f"{self.bl_label}: {done:.0%}. Esc cancels")
            state = "RUNNING_MODAL"
        except StopIteration as result:
            self.report({"INFO"}, result.value)
            state = "FINISHED"
        except EXPECTED as error:
            self.report({"ERROR"}, explained(error))
        finally:
            if state != "RUNNING_MODAL":
                self.cancel(context)
        return {state}
