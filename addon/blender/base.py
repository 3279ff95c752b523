"""What all of the operators share: modes, errors, reports, and progress for long work."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from typing import TYPE_CHECKING, Any

import bpy

from ..errors import EXPECTED, ShapewrightError, explained
from ..steps import Steps, T, run_to_end
from . import settings
from .deferred import patching

if TYPE_CHECKING:
    from ..editing.saved import SavedShape
    from ..model.model import Model

TIME_SLICE = 0.03  # seconds of work between redraws
REDO_SLICE = 0.09  # seconds after which a redo starts again, with its progress shown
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

    def loaded(self, context: Any, target: Any) -> Steps[Model]:
        """The first time, its model and the code of the edits each take a step to load."""
        model = self.model_of(context, target)
        yield None
        import_module("..api.edits", __package__)
        yield None
        return model

    def sampled_shape(self, context: Any, target: Any) -> SavedShape:
        return patching.sampled_shape(self.model_of(context, target), target)

    def others_selected(self, context: Any) -> list[Any]:
        """The other sampled shapes that can be changed; of those that share a mesh, only one."""
        selected = (o for o in context.selected_objects if o.type == "MESH" and not o.data.library)
        others = {o.data: o for o in selected if patching.is_ours(o.data)}
        return [target for mesh, target in others.items() if mesh != context.object.data]

    def plan_for_others(
        self, context: Any, plan: Callable[[Any], Steps[T]]
    ) -> Steps[tuple[dict[Any, T], str]]:
        """The plan for each of those, and a sentence on any that it refuses."""
        others, plans, refusals = self.others_selected(context), {}, []
        for index, target in enumerate(others):
            yield index / len(others)
            try:
                plans[target] = yield from plan(target)
            except ShapewrightError as error:
                refusals.append(f"{target.name}: {error}")
        return plans, f". Left {len(refusals)} unchanged. {refusals[0]}" if refusals else ""


class LongOperator(Operator):
    """From a button it shows progress and Esc cancels it; from a script it simply runs."""

    is_writing = False  # once it has changed what it cannot take back

    def steps(self, context: Any) -> Steps[str]:
        """Take back any change if closed at a yield, or else set `is_writing` before it."""
        raise NotImplementedError

    def write_each(
        self, plans: Mapping[Any, T], write: Callable[[Any, T], Any]
    ) -> Steps[list[Any]]:
        """Apply each plan to its target. After the first, it is too late to cancel."""
        results: list[Any] = []
        for target, plan in plans.items():
            yield len(results) / len(plans)
            self.is_writing = True
            results.append(write(target, plan))
        return results

    def run(self, context: Any) -> str:
        return run_to_end(self.steps(context))

    def execute(self, context: Any) -> set[str]:
        """Here and not in `invoke`, which some operators use for a dialog."""
        if bpy.app.background or not (self.options.is_invoke or self.options.is_repeat):
            return super().execute(context)
        self.begin()
        if self.options.is_repeat:
            return self._redo(context)
        if (state := self._advance(context, TIME_SLICE)) == {"RUNNING_MODAL"}:
            self.go_on(context)
        return state

    def begin(self) -> None:
        self._steps, self._timer, self._done = self._in_object_mode(bpy.context), None, 0.0
        self.is_writing = False

    def go_on(self, context: Any) -> None:
        self._timer = context.window_manager.event_timer_add(0.01, window=context.window)
        context.window_manager.modal_handler_add(self)

    def invoke(self, context: Any, _event: Any) -> set[str]:
        return self.execute(context)

    def modal(self, context: Any, event: Any) -> set[str]:
        if event.type == "ESC" and not self.is_writing:
            self.cancel(context)
            return {"CANCELLED"}
        if event.type == "TIMER":
            return self._advance(context, TIME_SLICE)
        if event.ctrl and "WHEEL" in event.type:  # which would change a value in the redo panel
            return {"RUNNING_MODAL"}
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

    def _in_object_mode(self, context: Any) -> Steps[str]:
        with object_mode(context):
            return (yield from self.steps(context))

    def _redo(self, context: Any) -> set[str]:
        """Blender lets no redo go on after it returns, so one that is slow is handed over."""
        while (state := self._advance(context, REDO_SLICE)) == {"RUNNING_MODAL"}:
            if not self.is_writing:
                self.cancel(context)
                bpy.ops.shapewright.slow_redo("INVOKE_DEFAULT")
                return {"FINISHED"}
        return state

    def _advance(self, context: Any, seconds: float) -> set[str]:
        state, deadline = "CANCELLED", time.monotonic() + seconds
        try:
            self._done = next(self._steps) or self._done
            while time.monotonic() < deadline:
                self._done = next(self._steps) or self._done
            way_out = "" if self.is_writing else ". Esc cancels"
            context.workspace.status_text_set(f"{self.bl_label}: {self._done:.0%}{way_out}")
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
