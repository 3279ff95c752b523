"""A shape that has been fitted to pictures."""

from __future__ import annotations

import io
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np
from PIL import Image

from ..arrays import Flags, Floats
from ..errors import ShapewrightError
from ..files.atomic import write_all
from ..files.paths import PathName, path_of, refuse_to_replace
from ..files.saving import shape_files
from ..geometry.faces import triangulate
from ..geometry.raster import nearest_faces
from ..model.model import Model
from ..shapes.shape import Shape
from . import camera
from .colours import PALETTE
from .sightings import Sighting


@dataclass(frozen=True, repr=False)
class ImageFit:
    """What is said of the picture is of the first."""

    model: Model
    shape: Shape
    sightings: Sequence[Sighting]
    views: Sequence[Floats]  # in the fit's frames, of the shape before it was scaled
    cost: float
    alternatives: int  # how many fits there are, with this one
    paths: Sequence[Path] = ()  # of the pictures

    @property
    def title(self) -> str:
        return self.model.description.styles[self.shape.arrangement.style].title

    @property
    def cameras(self) -> list[camera.Pinhole]:
        """One for each picture."""
        pairs = zip(self.sightings, self.views, strict=True)
        return [
            camera.Pinhole.of(s.in_picture(view), s.size, self.shape.scale) for s, view in pairs
        ]

    def silhouette(self) -> Flags:
        """The shape as the camera sees it, in the pixels of the sighting's target."""
        sighting = self.sightings[0]
        points = camera.project(self.shape.rest, sighting.in_target(self.views[0]))
        triangles = triangulate(self.shape.layout.quads)
        return nearest_faces(points, triangles, sighting.target.cover.shape)[0] >= 0

    def labelled(self, side: int = 384) -> Floats:
        """The object's mask as sRGB with alpha, coloured by part, and paler where it was hidden."""
        target = self.sightings[0].target
        cut = partial(target.frame.cut, pixels=side)
        parts = np.array([*map(cut, target.parts if len(target.parts) else [target.cover])])
        colours, guessed = PALETTE[parts.argmax(0)], cut(~target.is_shown) > 0.5
        colours[guessed] = (1 + colours[guessed]) / 2
        return np.dstack([colours, parts.sum(0).round(4).clip(0, 1)])

    @cached_property
    def overlap(self) -> float:
        """Intersection over union with the object, where the picture shows."""
        target = self.sightings[0].target
        ours, theirs = self.silhouette()[target.is_shown], target.cover[target.is_shown] > 0.5
        return float((ours & theirs).sum() / max((ours | theirs).sum(), 1))

    @property
    def report(self) -> str:
        heading = abs(np.angle(np.exp(1j * self.views[0][camera.HEADING]), deg=True))
        return f"{self.title}, seen {heading:.0f}° from the front; overlap {self.overlap:.0%}"

    def save(self, out: PathName, labels: PathName | None = None) -> str:
        """The shape as an OBJ or a GLB file, and `labelled` as a PNG. Returns a report."""
        files = shape_files(self.model, self.shape, path_of("out", out))
        if labels is not None:
            labels = path_of("labels", labels)
            for path in self.paths:
                refuse_to_replace(path, labels)
            if labels.suffix.lower() != ".png" or labels.is_dir():
                raise ShapewrightError(f"{labels} must be a PNG file, and not a folder.")
            pixels, png = (255 * self.labelled()).astype(np.uint8), io.BytesIO()
            Image.fromarray(pixels).save(png, "PNG")
            files = {labels: png.getvalue()} | files
        write_all(files)
        return f"{self.report}; wrote {', '.join(map(str, reversed(files)))}"
