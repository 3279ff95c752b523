"""Operators that make a shape from a picture, or from part seeds."""

from __future__ import annotations

import math
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import EnumProperty, FloatProperty, IntProperty, StringProperty

from .. import api
from ..errors import ShapewrightError
from ..steps import Steps
from . import settings
from .base import LongOperator, Operator
from .deferred import images, mask_model, np, objects, scene
from .draft import Draft
from .materials import MARK
from .picture_cameras import add_camera
from .picture_marking import SIDE, prompt_of

if TYPE_CHECKING:
    from ..arrays import Floats
    from ..pictures.results import ImageFit

SEED, BOARD = "shapewright_seed", "shapewright_seeds"
_LENGTHS = [name for name, own in settings.DIMENSIONS.items() if own.keywords["subtype"] != "ANGLE"]
_FITTING = {name: settings.SAMPLING[name] for name in ("model", "style", "decoder")}


def _upright(name: str, size: float, image: Any = None) -> Any:
    """An empty that stands on the floor as a picture does, facing the front."""
    made = bpy.data.objects.new(name, None)
    made.empty_display_type, made.empty_display_size, made.data = "IMAGE", size, image
    made.rotation_euler.x, made.empty_image_offset = math.pi / 2, (-0.5, 0)
    made[MARK] = True
    return made


def _chosen_pictures(context: Any) -> list[Any]:
    chosen = context.scene.shapewright
    if not chosen.picture:
        raise ShapewrightError("Open a picture first.")
    return [*filter(None, (getattr(chosen, name) for name in settings.PICTURES))]


class _ImageFitting(LongOperator):
    model: Any
    style: Any

    def arguments(self, context: Any) -> dict[str, Any]:
        style = None if self.style == settings.ANY else self.style
        model = settings.running_model(context, self.model)
        return {"model": model, "style": style, "decoder": self.decoder}

    def add(
        self, context: Any, found: ImageFit, name: str, photos: Sequence[Floats] = ()
    ) -> Steps[str]:
        yield None
        with objects.ObjectMaker(context, found.model, self.model) as maker:
            made = maker.make(found.shape, name)
            size = 1.1 * maker.scale * float(np.ptp(found.shape.positions, axis=0).max())
            yield None
            image = images.new_image(f"{name} parts", found.labelled())
            board = maker.add(_upright(image.name, size, image))
            board.use_empty_image_alpha = True
            cameras = []
            for own, photo in zip(found.cameras, photos, strict=False):
                yield None
                behind = images.new_image(f"{name} photo", photo)
                cameras.append(add_camera(context, maker, own, behind, maker.scale))
            maker.link()
            # Far enough apart to keep the board from covering the photo in the camera's view.
            scene.place_in_row(context, [board, made], size * (1.6 if cameras else 1))
            for camera in cameras:
                camera.location += made.location
                context.scene.camera = context.scene.camera or camera
            scene.select_only(context, [made])
        return found.report


class FromPicture(_ImageFitting):
    """Add the shape that the picture shows, with its camera and its labelled mask"""

    bl_idname = "shapewright.from_picture"
    bl_label = "From Picture"
    __annotations__ = _FITTING | {
        "alternative": IntProperty(
            name="Alternative",
            description="0 is the best fit, and the others follow in turn",
            min=0,
            options={"SKIP_SAVE"},
        ),
        "known": EnumProperty(
            name="Known",
            description="The dimension that Size gives",
            items=[(name, settings.titled(name), "") for name in _LENGTHS],
            default="seat_height",
        ),
        "size": FloatProperty(
            name="Size",
            description="The known dimension; 0 gives the size that is usual for its style",
            min=0,
            step=1,
            precision=3,
            subtype="DISTANCE",
            options={"SKIP_SAVE"},
        ),
        "filepath": StringProperty(
            name="File",
            description="A picture file to use instead of the panel's pictures",
            subtype="FILE_PATH",
            options={"HIDDEN", "SKIP_SAVE"},
        ),
    }

    def steps(self, context: Any) -> Steps[str]:
        arguments = self.arguments(context)
        yield None
        if self.filepath:
            path = Path(bpy.path.abspath(self.filepath)).expanduser()
            photos = [images.open_picture(path, SIDE).pixels]
        else:
            chosen = _chosen_pictures(context)
            path, photos = Path(chosen[0].name), [images.read_image(each, SIDE) for each in chosen]
            prompts = (prompt_of(i, *p.shape[1::-1]) for i, p in zip(chosen, photos, strict=True))
            arguments["box"], arguments["point"] = zip(*prompts, strict=True)
        yield None
        if self.size:
            arguments[self.known] = self.size / scene.units_a_metre(context)
        found = yield from api.from_image.steps(photos, alternative=self.alternative, **arguments)
        return (yield from self.add(context, found, path.stem, photos))


class PlaceSeeds(Operator):
    """Add a frame with a seed for each part. Drag them, and delete those that you do not want"""

    bl_idname = "shapewright.place_seeds"
    bl_label = "Place Seeds"
    __annotations__ = {"model": settings.SAMPLING["model"]}

    def run(self, context: Any) -> str:
        about, size = (
            mask_model.MaskDescription.read(settings.model_folder(self.model)),
            scene.units_a_metre(context),
        )
        made = Draft([context.collection])
        board, seeds = made.add(_upright("Seeds", size)), []
        board[BOARD] = True
        for label, (x, y) in zip(about.labels, about.seeds, strict=True):
            seeds.append(seed := made.add(bpy.data.objects.new(settings.titled(label), None)))
            seed[SEED], seed.parent, seed.show_name = label, board, True
            seed.empty_display_type, seed.empty_display_size = "SPHERE", 0.04 * size
            seed.location, seed.lock_location[2] = (size * (x - 0.5), size * (1 - y), 0), True
        made.link()
        scene.place_in_row(context, [board], 1.1 * size)
        scene.select_only(context, seeds[-1:])
        return "Drag the seeds, delete any that you do not want, and click From Seeds"


def _seeds(context: Any) -> dict[str, tuple[float, float]]:
    """Those of the frame that the active object belongs to, or of the scene's only frame."""
    boards, active = [o for o in context.scene.objects if BOARD in o], context.object
    boards = [board for board in boards if active and board in (active, active.parent)] or boards
    if len(boards) != 1:
        raise ShapewrightError("Select the seeds to use." if boards else "Place Seeds first.")
    context.view_layer.update()
    board, seeds = boards[0], {}
    for seed in (child for child in board.children if SEED in child and child.users_scene):
        x, y, _ = board.matrix_world.inverted_safe() @ seed.matrix_world.translation
        if seed[SEED] in seeds:
            raise ShapewrightError(f"There are two seeds for the {seed[SEED]}. Delete one.")
        seeds[seed[SEED]] = (0.5 + x / board.empty_display_size, 1 - y / board.empty_display_size)
    return seeds


class FromSeeds(_ImageFitting):
    """Add a shape whose parts lie where the seeds are, with the mask drawn for them beside it"""

    bl_idname = "shapewright.from_seeds"
    bl_label = "From Seeds"
    __annotations__ = _FITTING | {"seed": settings.SAMPLING["seed"]}

    def steps(self, context: Any) -> Steps[str]:
        seeds, arguments = _seeds(context), self.arguments(context)
        yield None
        found = yield from api.from_seeds.steps(seeds, self.seed, **arguments)
        return (yield from self.add(context, found, found.title))
