"""Carry out a change in the Adjust Last Operation panel that would freeze the window."""

from typing import Any

import bpy

from ..steps import Steps
from .base import LongOperator


class SlowRedo(LongOperator):
    """Run the last operator again in steps, after Blender has undone it"""

    bl_idname = "shapewright.slow_redo"
    bl_label = "Adjusting"
    bl_options = {"INTERNAL"}  # unregistered, so the panel goes on showing the other

    @classmethod
    def poll(cls, context: Any) -> bool:
        return isinstance(context.active_operator, LongOperator)

    def steps(self, context: Any) -> Steps[str]:
        return self._redone.steps(context)

    def execute(self, context: Any) -> set[str]:
        """Nothing is made yet, since Blender is about to store the redo as an undo step."""
        self._redone: LongOperator = context.active_operator
        self.begin()
        self.go_on(context)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> set[str]:
        # A slider that is being dragged must wait, as it would redo again, but it may be let go.
        if "MOUSEMOVE" in event.type:
            return {"RUNNING_MODAL"}
        if (event.type, event.value) == ("LEFTMOUSE", "RELEASE"):
            return {"PASS_THROUGH"}
        self.is_writing = self._redone.is_writing
        if (state := super().modal(context, event)) == {"FINISHED"}:
            # The next redo goes back past the step with the operator's own name, and so past both.
            bpy.ops.ed.undo_push(message=f"{self._redone.bl_label}, adjusted")
        return state
