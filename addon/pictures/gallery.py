"""Each style's typical shape from every side, as small pictures: where a fit should start."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from PIL import Image

from ..arrays import Floats
from ..geometry.interpolation import squared_distances
from ..geometry.raster import windings
from ..inference.solver import typical_estimate
from ..model.description import Arrangement, Style
from ..model.model import Model
from ..runtime.keeping import kept
from ..shapes.layout import layout_of
from . import camera
from .beliefs import USUAL_VIEW
from .contours import contours
from .target import Target

# Only views from one side are drawn. The other's are taken to be their mirror images.
ANGLES = np.array(
    [
        (np.radians(heading), elevation, USUAL_VIEW[0, camera.CLOSENESS], 0)
        for heading in (0, 18, 36, 54, 72, 90)
        for elevation in (0.08, 0.33)
    ]
)
SIDE, CELLS, BLUR = 48, 16, 2.6  # pixels
STRETCH = 0.12  # the cost of a wrong aspect, against wrong cells
KINDS = 3  # arrangements of each style

_BLUR = np.exp(-0.5 * ((np.arange(SIDE) - np.linspace(1, SIDE - 2, CELLS)[:, None]) / BLUR) ** 2)
_BLUR = (_BLUR / _BLUR.sum(1, keepdims=True)).astype(np.float32)


@dataclass(frozen=True)
class Likeness:
    arrangement: Arrangement
    angles: Floats
    cost: float


def _cells(covers: Floats) -> Floats:
    """The root lets thin members count."""
    return np.sqrt(_BLUR @ covers @ _BLUR.T).reshape(*covers.shape[:-2], -1)


def _drawn(model: Model, arrangement: Arrangement) -> tuple[Floats, Floats]:
    """Its cells from each angle, stretched to fill the picture, and the log of each aspect."""
    layout = layout_of(model, arrangement.parts, "low")
    codes = typical_estimate(model, arrangement.style).decoded.codes[0]
    positions = model.presets.positions(arrangement, layout.detail, codes)
    flat = np.array([camera.project(positions, np.append(a, [0, 0, 0])).T[:2] for a in ANGLES])
    low, spans = flat.min(2, keepdims=True), np.ptp(flat, axis=2, keepdims=True) + 1e-6
    points = (SIDE * (flat - low) / spans).swapaxes(1, 2)
    pictures, ends = contours(layout, points)
    covers = windings(points.reshape(-1, 2), ends, pictures, len(ANGLES), (SIDE, SIDE)) > 0
    return _cells(covers.astype(np.float32)), np.log(spans[:, 0, 0] / spans[:, 1, 0])


@kept(256)
def _style(model: Model, style: Style) -> tuple[list[Arrangement], Floats, Floats]:
    """The usual arrangement, and those of its neighbours that look least like the ones before."""
    kinds = list(dict.fromkeys([style.usual, *style.neighbours(style.usual)]))
    cells, aspects = map(np.array, zip(*(_drawn(model, kind) for kind in kinds), strict=True))
    apart, kept = squared_distances(*[cells.reshape(len(kinds), -1)] * 2), [0]
    while len(kept) < min(KINDS, len(kinds)):
        kept.append(int(apart[kept].min(0).argmax()))
    return [kinds[i] for i in kept], cells[kept], aspects[kept]


class Gallery:
    def __init__(self, model: Model, target: Target) -> None:
        left, top, right, bottom = target.box.ravel().tolist()
        self.model, box = model, (left, top, right, bottom)
        cover, pixel_weights = (
            np.asarray(Image.fromarray(image).resize((SIDE, SIDE), Image.Resampling.BOX, box))
            for image in (target.cover, target.weights)
        )
        self.aspect = -np.diff(np.log(np.ptp(target.box, axis=0)))[0]
        both = np.array([[cover, pixel_weights], [cover[:, ::-1], pixel_weights[:, ::-1]]])
        weights = _cells(both[:, 1]) ** 2 + 1e-6
        self.cells = _cells(both[:, 0] * both[:, 1]) / np.sqrt(weights)
        self.weights = weights / weights.sum(1, keepdims=True)

    def likenesses(self, style: Style) -> list[Likeness]:
        """For each heading, the best of the style's arrangements and elevations."""
        kinds, cells, aspects = _style(self.model, style)
        costs = np.einsum("kamc,mc->kam", (cells[:, :, None] - self.cells) ** 2, self.weights)
        costs += (STRETCH * (aspects - self.aspect) ** 2)[..., None]
        best: dict[float, Likeness] = {}
        for kind, angle, mirrored in zip(
            *np.unravel_index(costs.argsort(None), costs.shape), strict=True
        ):
            angles = ANGLES[angle] * [1 - 2 * mirrored, 1, 1, 1]
            best.setdefault(angles[0], Likeness(kinds[kind], angles, costs[kind, angle, mirrored]))
        return list(best.values())
