"""Operators that open a copy of the picture, in which to mark the object or paint out another."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import bpy
from bpy.props import FloatVectorProperty

from ..errors import EXPECTED, ShapewrightError, explained
from .base import Operator
from .deferred import images, paint

COPIED, MARKED = "shapewright_painted", "shapewright_mark"
SIDE = 1024  # pixels; a larger picture is reduced to this
CLICK = 0.02  # a drag of less than this share of the picture is a click


def _copy(context: Any) -> Any:
    """It takes the picture's place, and is upright, which Blender's own view of a photo is not."""
    chosen = context.scene.shapewright
    if not chosen.picture:
        raise ShapewrightError("Open a picture first.")
    if COPIED not in chosen.picture:
        name, pixels = Path(chosen.picture.name).stem, images.read_image(chosen.picture, SIDE)
        chosen.picture = images.new_image(f"{name} copy", pixels)
        chosen.picture[COPIED] = True
    return chosen.picture


def _window(context: Any, image: Any, mode: str) -> Any:
    bpy.ops.wm.window_new()
    window = context.window_manager.windows[-1]
    area = window.screen.areas[0]
    area.type = "IMAGE_EDITOR"
    area.spaces.active.image, area.spaces.active.ui_mode = image, mode
    return window


def prompt_of(image: Any, wide: int, tall: int) -> tuple[Any, Any]:
    """Its box and its point, in a picture of that size. Either may be None."""
    if MARKED not in image:
        return None, None
    left, top, right, bottom = image[MARKED]
    box = (left * wide, top * tall, right * wide, bottom * tall)
    return (None, box[:2]) if max(abs(right - left), abs(bottom - top)) < CLICK else (box, None)


class PaintOut(Operator):
    """Open a copy of the picture, in which to paint over whatever hides the object"""

    bl_idname = "shapewright.paint_out"
    bl_label = "Paint Out"

    def run(self, context: Any) -> str:
        image = _copy(context)
        if not bpy.app.background:
            _window(context, image, "PAINT")
            brushes = context.tool_settings.image_paint
            # Blender 5 moved the colour that all brushes share.
            owner = brushes if hasattr(brushes, "unified_paint_settings") else context.tool_settings
            owner.unified_paint_settings.use_unified_color = True
            owner.unified_paint_settings.color = paint.PAINT
        return "Paint magenta over whatever hides it, close the window, and click From Picture"


class MarkObject(Operator):
    """Drag a box round the object that you mean in the picture, or click it"""

    bl_idname = "shapewright.mark_object"
    bl_label = "Mark"
    bl_options = {"UNDO"}
    __annotations__ = {
        "box": FloatVectorProperty(
            name="Box",
            description="Opposite corners from 0 to 1, from the top left. For a click, both alike",
            size=4,
            min=0,
            max=1,
            options={"SKIP_SAVE"},
        ),
    }

    def run(self, context: Any) -> str:
        _copy(context)[MARKED] = [*self.box]
        return "Marked. Click From Picture"

    def invoke(self, context: Any, _event: Any) -> set[str]:
        if bpy.app.background:
            return self.execute(context)
        try:
            window = _window(context, _copy(context), "VIEW")
        except EXPECTED as error:
            self.report({"ERROR"}, explained(error))
            return {"CANCELLED"}
        self._corners: list[tuple[int, int]] = []
        self._area, self._is_fitted = window.screen.areas[0], False
        self._area.header_text_set("Drag a box round the object, or click it. Esc cancels")
        self._region = next(region for region in self._area.regions if region.type == "WINDOW")
        self._drawing = bpy.types.SpaceImageEditor.draw_handler_add(
            self._draw, (), "WINDOW", "POST_PIXEL"
        )
        with context.temp_override(window=window, area=self._area, region=self._region):
            window.cursor_modal_set("CROSSHAIR")
            context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def _draw(self) -> None:
        import gpu
        from gpu_extras.batch import batch_for_shader

        if self._corners and bpy.context.region == self._region:
            (x0, y0), (x1, y1) = self._corners
            shader = gpu.shader.from_builtin("UNIFORM_COLOR")
            shader.uniform_float("color", (1, 0.6, 0.1, 1))
            loop = [(x0, y0), (x1, y0), (x1, y1), (x0, y1), (x0, y0)]
            batch_for_shader(shader, "LINE_STRIP", {"pos": loop}).draw(shader)

    def modal(self, context: Any, event: Any) -> set[str]:
        region = self._region
        if not self._is_fitted:  # the window has its size only by now
            with context.temp_override(area=self._area, region=region):
                self._is_fitted = bool(bpy.ops.image.view_all(fit_view=True))
        pointer = event.mouse_x - region.x, event.mouse_y - region.y
        if self._corners or (event.type, event.value) == ("LEFTMOUSE", "PRESS"):
            self._corners = [(*self._corners, pointer)[0], pointer]
            region.tag_redraw()
        is_done = bool(self._corners) and (event.type, event.value) == ("LEFTMOUSE", "RELEASE")
        if not (is_done or event.type in ("ESC", "RIGHTMOUSE")):
            return {"RUNNING_MODAL"}
        self.cancel(context)
        window = context.window
        bpy.app.timers.register(lambda: _close(window))
        if not is_done:
            return {"CANCELLED"}
        corners = (region.view2d.region_to_view(*corner) for corner in self._corners)
        self.box = [share for u, v in corners for share in (u, 1 - v)]
        return self.execute(context)

    def cancel(self, _context: Any) -> None:
        bpy.types.SpaceImageEditor.draw_handler_remove(self._drawing, "WINDOW")


def _close(window: Any) -> None:
    with bpy.context.temp_override(window=window):
        bpy.ops.wm.window_close()
