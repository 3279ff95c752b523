"""A model on a device: its description, its parts' templates and bases, and its decoders."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property, partial
from pathlib import Path

from ..arrays import Floats
from ..errors import reading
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
from .validation import CheckedParts


class Model:
    def __init__(
        self,
        folder: Path,
        description: Description,
        template: Sequence[Part],
        choice: str,
        device: Device | Callable[[Model], Runtime],
    ) -> None:
        """`choice` is what the `device` was asked for as, which may be `auto`. In place of a
        device there may be a function that chooses one, when one is first needed."""
        self.folder, self.description, self.choice = folder, description, choice
        self.parts, self._device = CheckedParts(folder / "template.npz", template), device
        self.on_the_cpu = Runtime(folder, Device("cpu"))  # for calls too small to be worth a GPU
        with reading(folder / "template.npz"):
            self.bases = Bases(folder, template, description.ranks)
        self.priors = Priors(folder, description.assortment) if description.assortment else None
        # Each by its name, when it is first asked for. A texture is an image file's content.
        self.decoder = cache(self._decoder)
        self.texture = cache(partial(read_model_file, folder))

    def _decoder(self, name: str) -> Decoder:
        if self.priors:
            return KitDecoder(self.description, self.on_the_cpu, self.priors, name)
        return StyleDecoder(self.description, self.on_the_cpu, name)

    @cached_property
    def runtime(self) -> Runtime:
        """For large calls. Under `auto` this tries the GPUs, which can take a second."""
        if isinstance(self._device, Device):
            return Runtime(self.folder, self._device)
        return self._device(self)

    @property
    def device(self) -> Device:
        """The best that it has used so far."""
        runtime: Runtime = vars(self).get("runtime", self.on_the_cpu)
        return runtime.device

    def release(self) -> None:
        """Frees its sessions, its device's memory and its bases. They come back if it is used."""
        self.on_the_cpu.close()
        if "runtime" in vars(self):
            self.runtime.close()
        self.bases.forget()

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
    def presets(self) -> Model:
        """The model as a search takes it: its ShapeFA decodes all of a style's slots at once."""
        return _Presets(self, self.priors) if self.priors else self

    def scaled(self, factor: float) -> Model:
        """The same model, with every shape that many times as large."""
        parts, about = list(self.parts.unchecked.values()), self.description
        made = Model(self.folder, about, parts, self.choice, lambda _: self.runtime)
        made.bases, made.decoder = Bases(self.folder, parts, about.ranks, factor), self.decoder
        return made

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
        # What is `kept` on a model has a dotted name, and may depend on how its slots are numbered.
        own = {name: value for name, value in vars(model).items() if name.isidentifier()}
        vars(self).update(own, presets=self, _device=lambda _: model.runtime)
        self.decoder = cache(
            lambda _: PresetDecoder(model.description, model.on_the_cpu, priors, "fa")
        )

    def slots(self, style: str) -> Mapping[str, int]:
        return self.description.styles[style].slot_numbers
