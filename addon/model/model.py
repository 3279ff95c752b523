"""A model on a device: its description, its parts' templates and bases, and its decoders."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path

from ..arrays import Floats
from ..runtime.folder_files import read_model_file
from ..runtime.sessions import Device, Runtime
from .bases import Bases, LinearPoints
from .decoder import Decoder
from .description import Arrangement, Description
from .folders import SHIPPED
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
        # Each by its name, when it is first asked for. A texture is a PNG file's content.
        self.decoder = cache(partial(Decoder, description, self.runtime))
        self.texture = cache(lambda name: read_model_file(folder, f"{name}.png"))

    @property
    def reference(self) -> str:
        """What `load_model` finds it by in another process."""
        return self.folder.name if self.folder.parent == SHIPPED else str(self.folder)

    def vertices(self, style: str, parts: Sequence[str], detail: str) -> LinearPoints:
        slots = self.description.styles[style].slot_numbers
        forms = [self.bases.form(self.parts[name], detail) for name in parts]
        return LinearPoints(forms, [slots[name] for name in parts])

    def positions(self, arrangement: Arrangement, detail: str, codes: Floats) -> Floats:
        """The vertices [V, 3] of one shape with codes [S, R]."""
        return self.vertices(arrangement.style, arrangement.parts, detail).positions(codes)
