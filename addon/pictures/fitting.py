"""A shape from a picture, or from part seeds."""

from __future__ import annotations

import io
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from pathlib import Path

import numpy as np
from PIL import Image

from ..arrays import Flags, Floats, length
from ..errors import ShapewrightError
from ..files.atomic import write_all
from ..files.paths import PathName, path_of, refuse_to_replace
from ..files.saving import shape_files
from ..geometry.faces import area_normals, triangulate
from ..geometry.raster import nearest_faces
from ..inference import warp
from ..inference.existences import allowed_by
from ..inference.request import Request
from ..model.description import NONE, Style
from ..model.model import Model
from ..shapes.shape import Shape
from ..steps import Steps
from . import camera
from .colours import PALETTE
from .mask_model import MaskModel, mask_model_of
from .paint import painted
from .search import search
from .silhouettes import silhouette
from .target import SIDE, Target

FILLED_IN = 0.12  # the weight of what the mask model is sure of, against what the picture shows
DRAWN = 0.5  # and of what it draws from seeds
NOTICEABLE = 0.03  # the share of a mask from which a part is surely there
# A picture is not of the model's class if its fit is past both of a cost and an overlap.
UNLIKE = ((170, 0.6), (100, 0.3))
UNLIKE_DRAWING = 0.4  # and seeds are not, under this overlap


@dataclass(frozen=True, repr=False)
class ImageFit:
    model: Model
    shape: Shape
    title: str  # of its style
    view: Floats  # in the picture's own pixels
    target: Target
    cost: float
    path: Path | None = None  # of the picture

    def silhouette(self) -> Flags:
        """The shape as the picture's camera sees it."""
        points = camera.project(self.shape.positions, self.view)
        triangles = triangulate(self.shape.layout.quads)
        return nearest_faces(points, triangles, self.target.cover.shape[:2])[0] >= 0

    def labelled(self, side: int = 384) -> Floats:
        """The object's mask as sRGB with alpha, coloured by part, and paler where it was hidden."""
        target, cut = self.target, partial(self.target.frame.cut, pixels=side)
        parts = np.array(
            [cut(part) for part in (target.parts if len(target.parts) else [target.cover])]
        )
        colours, guessed = (
            PALETTE[parts.argmax(0)],
            cut(target.weights < target.weights.max()) > 0.5,
        )
        colours[guessed] = (1 + colours[guessed]) / 2
        return np.dstack([colours, parts.sum(0).round(4).clip(0, 1)])

    @cached_property
    def overlap(self) -> float:
        """Intersection over union with the object, where the picture shows."""
        shown = self.target.weights == self.target.weights.max()
        ours, theirs = self.silhouette()[shown], self.target.cover[shown] > 0.5
        return float((ours & theirs).sum() / (ours | theirs).sum())

    @property
    def report(self) -> str:
        heading = abs(np.degrees(self.view[camera.HEADING]))
        return f"{self.title}, seen {heading:.0f}° from the front; overlap {self.overlap:.0%}"

    def save(self, out: PathName, labels: PathName | None = None) -> str:
        """The shape as an OBJ or a GLB file, and `labelled` as a PNG. Returns a report."""
        files = shape_files(self.model, self.shape, path_of("out", out))
        if labels is not None:
            refuse_to_replace(self.path, labels := path_of("labels", labels))
            if labels.suffix.lower() != ".png" or labels.is_dir():
                raise ShapewrightError(f"{labels} must be a PNG file, and not a folder.")
            pixels, png = (255 * self.labelled()).astype(np.uint8), io.BytesIO()
            Image.fromarray(pixels).save(png, "PNG")
            files = {labels: png.getvalue()} | files
        write_all(files)
        return f"{self.report}; wrote {', '.join(map(str, reversed(files)))}"


def _toggles(model: Model, masks: MaskModel) -> list[str]:
    """The labels that are also toggle groups. Legs are not: a pedestal stands in for them."""
    groups, about = model.description.groups, masks.description
    return [
        g for g in about.labels if NONE in groups.get(g, ()) and [*about.parts.get(g, ())] == [g]
    ]


def _target(model: Model, masks: MaskModel, parts: Floats, weights: Floats) -> Target:
    about, parts = masks.description, parts.astype(np.float32)
    allowed = {
        part.label: np.isin(about.labels, about.parts.get(part.label, about.labels)).astype("f4")
        for part in model.parts.values()
    }
    shares = dict(zip(about.labels, (parts > 0.6).sum((1, 2)) / parts.sum(), strict=True))
    expected = {group: min(shares[group] / NOTICEABLE, 1) for group in _toggles(model, masks)}
    return Target(parts.sum(0), weights.astype(np.float32), parts, allowed, expected)


@lru_cache(maxsize=8)
def _styles(
    model: Model, style: str | None, wanted: tuple[str, ...], unwanted: tuple[str, ...]
) -> list[Style]:
    """With only the arrangements that have, and lack, those toggle groups."""
    request = Request(style=style, with_parts=wanted, without_parts=unwanted)
    return [
        model.description.styles[kinds[0].style].only(kinds)
        for kinds in allowed_by(model.description, request)
    ]


def _fitted(model: Model, decoder: str, target: Target, styles: list[Style]) -> Steps[ImageFit]:
    if not all(len(part.meshes[0].quads) for part in model.parts.values()):
        raise ShapewrightError("That model's shapes are points, which have no outline to fit.")
    if not (target.cover.max() > 0.5 and len(target.edge(SIDE).points)):
        raise ShapewrightError("The object is too thin to have an outline. Fill in a line drawing.")
    estimate, cost = yield from search(model, decoder, target, styles)
    (arrangement,), pose, frame = estimate.arrangements, estimate.pose[0], target.frame
    shape = warp.shape_of(model, decoder, arrangement, estimate.latents, pose[camera.TERMS :])
    view = pose[: camera.TERMS].copy()
    view[camera.ZOOM] += np.log(frame.side / SIDE)
    view[camera.X :] = frame.corner + view[camera.X :] * frame.side / SIDE
    return ImageFit(
        model, shape, model.description.styles[arrangement.style].title, view, target, cost
    )


def _finished_like(model: Model, shape: Shape, colours: Floats) -> Shape:
    """The style's finish whose mean colour is nearest, unless the picture is a flat silhouette."""
    if np.ptp(np.quantile(colours, [0.25, 0.9], axis=0), axis=0).max() < 0.01:
        return shape
    areas = np.bincount(shape.face_parts, length(area_normals(shape.positions, shape.quads)))

    def difference(name: str) -> float:
        finish = model.description.finishes[name]
        mean = np.average([finish[part.role].srgb for part in shape.layout.parts], 0, areas)
        return float(length(mean - colours.mean(0)))

    names = model.description.styles[shape.arrangement.style].finishes
    return replace(shape, finish=min(names, key=difference))


def from_picture(
    model: Model,
    masks: MaskModel | None,
    pixels: Floats,
    hidden: Flags | None = None,
    decoder: str = "vae",
    style: str | None = None,
) -> Steps[ImageFit]:
    """`pixels` [H, W, 4] are as `read_picture` gives them, and `hidden` marks any occluder,
    which by default is what has been painted out."""
    hidden = painted(pixels) if hidden is None else hidden
    mask = silhouette(pixels, hidden)
    if masks:
        parts = masks.complete(mask, hidden)
        weights = np.where(hidden, FILLED_IN * (0.5 + np.abs(parts.sum(0) - 0.5)), 1)
        target = _target(model, masks, parts, weights)
    else:
        target = Target(mask.astype("f4"), (~hidden).astype("f4"), np.empty((0, *mask.shape)))
    found = yield from _fitted(model, decoder, target, _styles(model, style, (), ()))
    if not style and any(found.cost > cost and found.overlap < least for cost, least in UNLIKE):
        name = model.description.name
        raise ShapewrightError(
            f"No {name} has that outline. The picture needs one whole {name}, upright, from the "
            "front, the side or between. Fill in a line drawing, and paint out what hides it."
        )
    return replace(found, shape=_finished_like(model, found.shape, pixels[mask, :3]))


def from_seeds(
    model: Model,
    seeds: Mapping[str, tuple[float, float]],
    seed: int = 0,
    decoder: str = "vae",
    style: str | None = None,
) -> Steps[ImageFit]:
    """`seeds` and `seed` are as `MaskModel.draw` takes them."""
    if not (masks := mask_model_of(model)):
        raise ShapewrightError(f"The model in {model.folder} has no mask model.")
    parts = masks.draw(seeds, seed)
    if (parts.sum(0) > 0.5).sum() < 10:
        raise ShapewrightError("Those seeds make no shape. Spread them over the frame.")
    target = _target(model, masks, parts, np.full(parts.shape[1:], DRAWN))
    bound = _toggles(model, masks)
    wanted, unwanted = (tuple(g for g in bound if (g in seeds) == has) for has in (True, False))
    found = yield from _fitted(model, decoder, target, _styles(model, style, wanted, unwanted))
    if found.overlap < UNLIKE_DRAWING:
        name = model.description.name
        raise ShapewrightError(f"No {name} has its parts there. Move the seeds, or place new ones.")
    return found
