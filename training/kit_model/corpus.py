"""A kit's designs as meshes, straight from their builders and with no model between."""

from __future__ import annotations

from shapewright.arrays import Floats, Ints
from shapewright.model.description import Arrangement
from shapewright.model.template import Part
from shapewright.shapes.shape import Shape

from ..corpus.lattice import make_part, surface_points
from ..kits.catalogue import Design, KitCatalogue
from ..sheets import as_shape


class Corpus:
    """At the highest level of detail, where the vertices are those of any model of the kit."""

    def __init__(self, catalogue: KitCatalogue) -> None:
        self.catalogue = catalogue
        self.parts: dict[str, Part] = {}  # those that have been built
        self._stored: dict[str, Ints] = {}

    def keypoints(self, design: Design) -> dict[str, Floats]:
        built = self.catalogue.build(design.measurements, design.options)
        for name in built.keys() - self.parts.keys():
            self.parts[name], self._stored[name] = make_part([built[name]])
        return {name: surface_points(each)[self._stored[name]] for name, each in built.items()}

    def shape(self, design: Design) -> Shape:
        keypoints = self.keypoints(design)
        arrangement = Arrangement(design.preset.name, design.options, tuple(keypoints), 0.0)
        return as_shape(self.parts, arrangement, keypoints)
