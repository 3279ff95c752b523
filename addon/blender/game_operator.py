"""The Export for Games operator."""

import re
from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, IntProperty, StringProperty

from .. import api
from ..errors import ShapewrightError
from ..files.atomic import write_all
from ..steps import Steps
from . import settings
from .base import LongOperator
from .deferred import game_props, patching, scene


def _paths(out: Path, roots: list[Any]) -> list[Path]:
    """Several get their names after the file's. Windows tells no two apart by case."""
    stems: list[str] = []
    for root in roots:
        stem = out.stem + "_" + re.sub(r"[^\w-]+", "_", root.name)
        while stem.lower() in map(str.lower, stems):
            stem += "_"
        stems.append(stem)
    return [out.with_name(f"{stem}.glb") for stem in stems] if len(roots) > 1 else [out]


class ExportGame(LongOperator):
    """Write each selected shape as a GLB file with levels of detail, one material and colliders"""

    bl_idname = "shapewright.export_game"
    bl_label = "Export for Games"
    bl_options = {"REGISTER"}
    __annotations__ = {
        "filepath": StringProperty(
            name="File", description="Several shapes add their names to it", subtype="FILE_PATH"
        ),
        "filter_glob": StringProperty(
            description="The files to list", default="*.glb", options={"HIDDEN"}
        ),
        "check_existing": BoolProperty(
            description="Warn before replacing a file", default=True, options={"HIDDEN"}
        ),
        "triangles": IntProperty(
            name="Triangles", description="The most in the first level, or 0 for any number", min=0
        ),
        "texture_size": EnumProperty(
            name="Texture Size",
            description="Pixels along the side of each map",
            items=[(str(2**n), str(2**n), "") for n in range(8, 13)],
            default="1024",
        ),
        "articulated": BoolProperty(
            name="Moving Parts", description="Give swivels, castors and folds nodes of their own"
        ),
    }

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("Select some meshes")
        return any(each.type in ("MESH", "EMPTY") for each in context.selected_objects)

    def invoke(self, context: Any, _event: Any) -> set[str]:
        name = bpy.path.clean_name(context.selected_objects[0].name)
        self.properties.filepath = self.filepath or f"{name}.glb"
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def steps(self, context: Any) -> Steps[str]:
        if not bpy.path.basename(self.filepath):
            raise ShapewrightError("Choose a file.")
        out = api.game_path(bpy.path.ensure_ext(bpy.path.abspath(self.filepath), ".glb"))
        context.view_layer.update()
        # Linked copies, such as the chairs round a table, are one shape.
        shapes = {
            tuple((m.data, m if m.modifiers else None, *m.scale) for m in members): (root, members)
            for root, members in reversed(scene.selected_families(context).items())
        }
        if not shapes:
            raise ShapewrightError("Select some meshes.")
        chosen, size = list(shapes.values())[::-1], int(self.texture_size)
        files, paths = dict[Path, bytes](), _paths(out, [root for root, _ in chosen])
        for path, (root, members) in zip(paths, chosen, strict=True):
            yield len(files) / len(chosen)
            model = settings.running_model(context, patching.model_name(members[0].data, "chair"))
            about = context, root, members, model, size
            prop = game_props.prop_of(*about, articulated=self.articulated)
            yield None
            file = yield from api.game_of.steps(prop, triangles=self.triangles, texture_size=size)
            files[path] = file.content
        write_all(files)
        if len(files) > 1:
            return f"Wrote {len(files)} files in {out.parent}"
        return f"Wrote {out}, with {', '.join(f'{n:,}' for n in file.triangles)} triangles"
