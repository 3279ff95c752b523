"""A fitted camera, with its photo behind it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import bpy
from mathutils import Matrix

from .draft import Draft

if TYPE_CHECKING:
    from ..pictures.camera import Pinhole


def add_camera(context: Any, draft: Draft, pinhole: Pinhole, image: Any, scale: float) -> Any:
    """For a shape at the origin, with that many units to a metre."""
    data, render = draft.keep(bpy.data.cameras.new(image.name)), context.scene.render
    (wide, tall), (x, y) = pinhole.size, pinhole.principal_point.tolist()
    # Blender fits the photo within the render's frame, where it fills one side or the other.
    is_wider = wide * render.resolution_y > tall * render.resolution_x
    data.sensor_fit, side = ("HORIZONTAL", wide) if is_wider else ("VERTICAL", tall)
    data.sensor_width, data.sensor_height = (36 * each / max(wide, tall) for each in (wide, tall))
    data.lens = 36 * pinhole.focal_length / max(wide, tall)
    data.shift_x, data.shift_y = (wide / 2 - x) / side, (y - tall / 2) / side
    data.display_size, data.clip_start, data.clip_end = 0.25 * scale, 0.05 * scale, 500 * scale
    background, data.show_background_images = data.background_images.new(), True
    background.image, background.frame_method, background.alpha = image, "FIT", 1
    made = draft.add(bpy.data.objects.new(image.name, data))
    made.matrix_basis = Matrix(pinhole.matrix.tolist())
    made.location *= scale
    return made
