"""Training photos, each with what is true of it."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import torch
from PIL import Image

from shapewright.arrays import Floats, box_of, length
from shapewright.geometry.raster import windings
from shapewright.model.folders import find_model
from shapewright.model.loading import load_model
from shapewright.model.model import Model
from shapewright.pictures import camera
from shapewright.pictures.answers import CHOICES, COARSE, CROPPED
from shapewright.pictures.backbone import SIDE
from shapewright.pictures.contours import contours
from shapewright.pictures.regions import REGIONS

from ..devices import best_device
from ..masks.views import face_labels
from ..recognition.specimens import UNKNOWN
from . import dinov2, settings, shading, subjects
from .subjects import Subject

Example: TypeAlias = dict[str, Any]
# The shares of the model's own seats, real ones, other real things, tables, and oddments.
SHARES = np.array([0.66, 0.17, 0.065, 0.015, 0.09])
LOOSE = 0.22  # the share that are whole pictures, and not crops round the subject
INDOORS = 0.62


@dataclass(frozen=True)
class Cast:
    folder: Path
    real: Sequence[Subject]


class Caster:
    """Draws subjects and the angles that they are seen from."""

    def __init__(self, cast: Cast, seed: int) -> None:
        self.model, self.random = load_model(cast.folder, "cpu"), np.random.default_rng([5, seed])
        self._own = subjects.sampled(self.model, seed)
        self._tables = subjects.sampled(load_model(find_model("table"), "cpu"), seed)
        self._real = [[one for one in cast.real if one.is_seating == own] for own in (True, False)]

    def _stretched(self, among: Sequence[Subject]) -> Subject:
        real = among[int(self.random.integers(len(among)))]
        factors = np.exp(self.random.normal(0, 0.07, 3)).astype(np.float32)
        return replace(real, positions=real.positions * factors)

    def subject(self, shares: Floats = SHARES) -> Subject:
        shares = shares * [1, *map(bool, self._real), 1, 1]
        kind = self.random.choice(len(shares), p=shares / shares.sum())
        if kind in (1, 2):
            return self._stretched(self._real[kind - 1])
        if kind == 3:
            return replace(next(self._tables), is_seating=False)
        return subjects.oddment(int(self.random.integers(1 << 30))) if kind else next(self._own)

    def angles(self, subject: Subject, is_indoors: bool) -> Floats:
        random, size = self.random, max(float(length(np.ptp(subject.positions, axis=0))) / 1.2, 1)
        is_any_way = random.random() < (0.4 if is_indoors else 0.25)
        heading = random.uniform(-np.pi, np.pi) if is_any_way else random.normal(0, 0.7)
        elevation = random.uniform(0, 0.75) if is_indoors else random.uniform(-0.02, 0.42)
        closeness = random.uniform(0.2, 0.85) if is_indoors else random.uniform(0.03, 0.55)
        return np.array(
            [heading, elevation, closeness / size, random.normal(0, 0.035) * is_indoors]
        )


def truth(model: Model, subject: Subject, angles: Floats) -> Example:
    """What is not known of it is UNKNOWN, or NaN."""
    assert model.priors
    about, is_known = model.description, subject.is_seating and bool(subject.style)
    has = subject.options if is_known else {}
    options = [
        own.index(has[g]) if has.get(g) in own else UNKNOWN for g, own in about.groups.items()
    ]
    has_latents = is_known and subject.latents is not None
    return {
        "kind": int(not subject.is_seating),
        "style": [*about.styles].index(subject.style) if is_known else UNKNOWN,
        "options": np.array(options),
        "latents": np.array(subject.latents if has_latents else [np.nan] * model.priors.size, "f4"),
        "angles": angles.astype(np.float32),
    }


def _coarse(thing: Image.Image) -> Any:
    return np.asarray(thing.getchannel("A").resize((COARSE, COARSE), Image.Resampling.BOX))


def _regions(subject: Subject, view: Floats) -> Any:
    """[regions, COARSE, COARSE] each as if the others were not there."""
    if not (subject.is_seating and (shape := subject.shape)):
        return np.zeros((len(REGIONS), COARSE, COARSE), np.uint8)
    flat = camera.project(shape.positions, view)[:, :2] * (3 * COARSE / SIDE)
    among = face_labels(shape) == 1 + np.arange(len(REGIONS))[:, None]
    layers, ends = contours(shape.layout, flat[None], among)
    covers = windings(flat, ends, layers, len(REGIONS), (3 * COARSE,) * 2) > 0
    return np.array([Image.fromarray(255 * each.astype(np.uint8)).reduce(3) for each in covers])


class Photographer(Caster):
    def __init__(self, cast: Cast, seed: int) -> None:
        super().__init__(cast, seed)
        # Earlier subjects are the clutter of later ones.
        self._seats, self._things = deque[Image.Image](maxlen=30), deque[Image.Image](maxlen=30)

    def _materials(self, subject: Subject) -> tuple[list[int], list[shading.Coat]]:
        """Mostly one of its style's finishes. Their numbers are UNKNOWN if they do not show."""
        about, random = self.model.description, self.random
        style = about.styles.get(subject.style)
        finish = about.finishes[random.choice(style.finishes if style else [*about.finishes])]
        numbers, materials = [], []
        for number, (choice, role) in enumerate(zip(CHOICES, subjects.ROLES, strict=True)):
            offered = [*about.swatches.offered[choice].values()]
            is_any = random.random() < 0.45
            materials.append(offered[random.integers(len(offered))] if is_any else finish[role])
            is_shown = subject.shape and subject.is_seating and (subject.roles == number).any()
            numbers.append(offered.index(materials[-1]) if is_shown else UNKNOWN)
        return numbers, shading.coats(materials, random)

    def _view(self, subject: Subject, angles: Floats) -> tuple[Floats, bool]:
        random = self.random
        is_loose = random.random() < LOOSE
        span = random.uniform(0.25, 0.85) if is_loose else CROPPED * np.exp(random.normal(0, 0.06))
        offsets = random.uniform(-0.5, 0.5, 2) * (1 - span) * (1 if is_loose else 0.8)
        return camera.framing(
            subject.positions, angles, SIDE * (0.5 + offsets), SIDE * span
        ), is_loose

    def _furnished(
        self, subject: Subject, thing: Image.Image, box: Floats
    ) -> tuple[Image.Image, Image.Image | None]:
        """The room behind it, and any other seat that stands there."""
        random, size, foot = self.random, float(np.ptp(box, axis=0).max()), float(box[1, 1])
        scene = settings.room(random, foot - size * random.uniform(0.15, 1.1))
        scene, rival = settings.cluttered(scene, self._things, size, foot, random), None
        if subject.is_seating and random.random() < 0.35:
            is_twin = not self._seats or random.random() < 0.5
            other = thing if is_twin else self._seats[random.integers(len(self._seats))]
            row = foot - size * random.uniform(0, 0.35)
            rival = settings.placed(other, random, size * random.uniform(0.55, 0.92), row)
            scene = settings.shadowed(scene, rival, random)
        return scene, rival

    def example(self) -> Example:
        random, subject = self.random, self.subject()
        is_indoors = random.random() < INDOORS
        view, is_loose = self._view(subject, angles := self.angles(subject, is_indoors))
        numbers, coats = self._materials(subject)
        thing = shading.cut_out(subject, view, SIDE, coats, random)
        box = box_of(camera.project(subject.positions, view))[:, :2]
        scene, rival = settings.backdrop(random), None
        if is_indoors:
            scene, rival = self._furnished(subject, thing, box)
        is_bare = not is_indoors and random.random() < 0.4
        if is_bare:
            scene.paste(thing, mask=thing)
        else:
            scene = settings.shadowed(scene, thing, random)
        if is_indoors and self._things and random.random() < 0.1:
            size = np.ptp(box, axis=0).max() * random.uniform(0.4, 0.9)
            front = settings.placed(self._things[-1], random, size, box[1, 1] + 0.1 * size)
            scene.paste(front, mask=front)
        if random.random() < (0.4 if is_indoors else 0.1):
            settings.bordered(scene, box.ravel().tolist(), random)
        if random.random() < 0.1:
            settings.captioned(scene, random)
        if thing.getbbox():
            (self._seats if subject.is_seating else self._things).append(thing)
        return truth(self.model, subject, angles) | {
            "colours": np.asarray(settings.photographed(scene, is_indoors, random)),
            "cover": np.asarray(thing.getchannel("A")),
            "whole": _coarse(thing),
            "rival": _coarse(rival) if rival else 0 * _coarse(thing),
            "regions": _regions(subject, view),
            "materials": np.array(numbers),
            "is_loose": is_loose,
        }


def stacked(examples: Sequence[Example]) -> Example:
    return {name: np.array([each[name] for each in examples]) for name in examples[0]}


def photos(cast: Cast, seed: int, count: int) -> Example:
    """Each of their arrays, stacked, and their features."""
    photographer, weights = Photographer(cast, seed), dinov2.tensors(device := best_device())
    made = stacked([photographer.example() for _ in range(count)])
    with torch.no_grad():
        batches = (
            torch.from_numpy(made["colours"]).to(device).split(1 if device.type == "cpu" else 32)
        )
        found = [dinov2.features(batch / 255, weights).half().cpu() for batch in batches]
    return made | {"features": torch.cat(found).numpy()}
