"""A model on a device: its description, its parts' templates and bases, and its decoders."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache, cached_property, partial
from pathlib import Path

from ..arrays import Floats
from ..runtime.folder_files import read_model_file
from ..runtime.sessions import Device, Runtime
from . import mechanics, sets
from .annotations import read_annotation
from .bases import Bases, LinearPoints
from .decoder import Decoder
from .description import Arrangement, Description
from .folders import SHIPPED
from .kit_decoder import KitDecoder, PresetDecoder
from .mechanics import Mechanics
from .priors import Priors
from .sets import SetRules
from .style_decoder import StyleDecoder
from .template import Part


class Model:
    def __init__(
        self,
        folder: Path,
        description: Description,
        template: Sequence[Part],
        choice: str,
        device: Device,
    ) -> None:
        """`choice` is what the `device` was asked for as, which may be `auto`."""
        self.folder, self.description, self.choice = folder, description, choice
        self.parts = {part.name: part for part in template}
        self.runtime = Runtime(folder, device)
        self.bases = Bases(self.runtime, template, description.ranks)
        self.priors = Priors(folder, description.assortment) if description.assortment else None
        # Each by its name, when it is first asked for. A texture is an image file's content.
        self.decoder = cache(self._decoder)
        self.texture = cache(partial(read_model_file, folder))

    def _decoder(self, name: str) -> Decoder:
        if self.priors:
            return KitDecoder(self.description, self.runtime, self.priors, name)
        return StyleDecoder(self.description, self.runtime, name)

    @property
    def reference(self) -> str:
        """What `load_model` finds it by in another process."""
        return self.folder.name if self.folder.parent == SHIPPED else str(self.folder)

    @cached_property
    def mechanics(self) -> Mechanics:
        about = mechanics.FILE, mechanics.FORMAT, Mechanics.from_json
        return read_annotation(self.folder, *about) or Mechanics()

    @cached_property
    def set_rules(self) -> SetRules | None:
        return read_annotation(self.folder, sets.FILE, sets.FORMAT, SetRules.from_json)

    @cached_property
    def on_the_cpu(self) -> Runtime:
        """For graphs whose calls are too small to be worth a GPU."""
        return Runtime(self.folder, Device("cpu"))

    @cached_property
    def presets(self) -> Model:
        """The model as a search takes it: its ShapeFA decodes all of a style's slots at once."""
        return _Presets(self, self.priors) if self.priors else self

    def slots(self, style: str) -> Mapping[str, int]:
        """Where each part's code is, among those that the decoders give for a shape."""
        about = self.description
        return about.label_numbers if self.priors else about.styles[style].slot_numbers

    def vertices(self, style: str, parts: Sequence[str], detail: str) -> LinearPoints:
        slots = self.slots(style)
        forms = [self.bases.form(self.parts[name], detail) for name in parts]
        return LinearPoints(forms, [slots[name] for name in parts])

    def positions(self, arrangement: Arrangement, detail: str, codes: Floats) -> Floats:
        """The vertices [V, 3] of one shape with codes [S, R]."""
        return self.vertices(arrangement.style, arrangement.parts, detail).positions(codes)


class _Presets(Model):
    """A kit's textbook arrangements, with the one decoder "fa"."""

    def __init__(self, model: Model, priors: Priors) -> None:
        vars(self).update(vars(model), presets=self)
        self.decoder = cache(
            lambda _: PresetDecoder(model.description, model.runtime, priors, "fa")
        )

    def slots(self, style: str) -> Mapping[str, int]:
        return self.description.styles[style].slot_numbers
