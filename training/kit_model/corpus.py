"""A kit's designs as meshes, straight from their builders and with no model between."""

from __future__ import annotations

from shapewright.arrays import Floats
from shapewright.model.description import Arrangement
from shapewright.model.template import Part
from shapewright.shapes.shape import Shape

from ..corpus.templates import Template, make_part
from ..kits.catalogue import Design, KitCatalogue
from ..sheets import as_shape
from .templates import template_of


class Corpus:
    """At the highest level of detail, where the vertices are those of any model of the kit."""

    def __init__(self, catalogue: KitCatalogue, refined: bool = True) -> None:
        """Unless it is `refined`, it has the builders' own lattices instead, which is quicker."""
        self.catalogue, self.refined = catalogue, refined
        self.parts: dict[str, Part] = {}  # those that have been built
        self._templates: dict[str, Template] = {}

    def keypoints(self, design: Design) -> dict[str, Floats]:
        built = self.catalogue.build(design.measurements, design.options)
        for name in built.keys() - self.parts.keys():
            self._templates[name] = (
                template_of(self.catalogue, name)
                if self.refined
                else make_part([built[name]], refine=False)
            )
            self.parts[name] = self._templates[name].part
        return {name: self._templates[name].keypoints(each) for name, each in built.items()}

    def shape(self, design: Design) -> Shape:
        keypoints = self.keypoints(design)
        arrangement = Arrangement(design.preset.name, design.options, tuple(keypoints), 0.0)
        return as_shape(self.parts, arrangement, keypoints)
