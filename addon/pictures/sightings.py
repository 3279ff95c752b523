"""What one picture, or one set of seeds, shows of an object."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from ..arrays import Flags, Floats
from ..errors import ShapewrightError
from ..model.description import NONE
from ..model.model import Model
from ..steps import Steps, run_to_end
from . import backbone, camera, photos
from .answers import COARSE, OUTLINE, PHOTO
from .filters import blurred
from .frames import Frame, bounds
from .mask_model import MaskModel
from .paint import painted
from .prompts import Prompt
from .readers import Guess, has_reader, read_silhouette, rules_of
from .reading import Picture
from .regions import ARMS, BACK, REGIONS, SEAT
from .silhouettes import is_cut_out, silhouette
from .target import SIDE, Target

FILLED_IN = 0.12  # the weight of what a network fills in, against what the picture shows
DRAWN = 0.5  # and of what the mask model draws from seeds
NOTICEABLE = 0.03  # the share of a mask from which a part is surely there
GAINS = {SEAT: 1.0, BACK: 1.0, ARMS: 2.5}  # arms are thinner than a reader's pixels, and so faint
COLOURED = 0.01  # the least spread of colours that is not a flat silhouette's


@dataclass(frozen=True)
class Sighting:
    target: Target
    size: tuple[int, int]  # the picture's width and height
    guess: Guess | None = None  # if the model has a reader
    colours: Floats | None = None  # sRGB at the target's pixels, unless it is a flat silhouette
    # Where the target's pixels are among the picture's: the first one's corner, and their side.
    corner: Floats = field(default_factory=lambda: np.zeros(2))
    pixel: float = 1.0

    def in_target(self, view: Floats) -> Floats:
        """A view in the fit's frame, as one in the target's pixels."""
        frame = self.target.frame
        return camera.enlarged(view, frame.side / SIDE, frame.corner)

    def in_picture(self, view: Floats) -> Floats:
        return camera.enlarged(self.in_target(view), self.pixel, self.corner)


def toggles(model: Model, masks: MaskModel) -> list[str]:
    """The labels that are also toggle groups. Legs are not: a pedestal stands in for them."""
    groups, about = model.description.groups, masks.description
    return [
        g for g in about.labels if NONE in groups.get(g, ()) and [*about.parts.get(g, ())] == [g]
    ]


def _labelled(model: Model, masks: MaskModel, parts: Floats, weights: Floats) -> Target:
    about, parts = masks.description, parts.astype(np.float32)
    allowed = {
        part.label: np.isin(about.labels, about.parts.get(part.label, about.labels)).astype("f4")
        for part in model.parts.unchecked.values()
    }
    shares = dict(zip(about.labels, (parts > 0.6).sum((1, 2)) / parts.sum(), strict=True))
    expected = {group: min(shares[group] / NOTICEABLE, 1) for group in toggles(model, masks)}
    return Target(parts.sum(0), weights.astype(np.float32), parts, allowed, expected)


def _of_target(model: Model, target: Target) -> Sighting:
    if not (target.cover.max() > 0.5 and len(target.edge(SIDE).points)):
        raise ShapewrightError("The object is too thin to have an outline. Fill in a line drawing.")
    guess = read_silhouette(model, target.cover) if has_reader(model, OUTLINE) else None
    return Sighting(target, (target.cover.shape[1], len(target.cover)), guess)


def _of_mask(model: Model, masks: MaskModel | None, mask: Flags, hidden: Flags) -> Steps[Sighting]:
    if not masks:
        cover, weights = mask.astype("f4"), (~hidden).astype("f4")
        return _of_target(model, Target(cover, weights, np.empty((0, *mask.shape))))
    parts = masks.complete(mask, hidden)
    yield None
    weights = np.where(hidden, FILLED_IN * (0.5 + np.abs(parts.sum(0) - 0.5)), 1)
    return _of_target(model, _labelled(model, masks, parts, weights))


def _expected(model: Model, guess: Guess) -> dict[str, float]:
    """A reader is surer that there are arms than of their kind, which no outline may match."""
    groups = model.description.groups
    return {
        name: 1 - 2 * float(np.exp(guess.log_odds(f":{name}")[groups[name].index(NONE)]))
        for name in (REGIONS[number - 1] for number in GAINS)
        if NONE in groups.get(name, ())
    }


def _of_crop(
    model: Model, masks: MaskModel | None, crop: photos.Crop, hidden: Flags
) -> Steps[Sighting]:
    look, is_shown = crop.look, crop.inside - crop.frame.cut(hidden, backbone.SIDE) > 0.5
    if not has_reader(model, PHOTO):
        unseen = ~is_shown & (crop.inside > 0.5)
        return (yield from _of_mask(model, masks, look.cover > 0.5, unseen))
    whole = Frame(np.zeros(2), COARSE)
    regions = np.array([whole.cut(each, backbone.SIDE) for each in look.regions])
    sureness = blurred(np.abs(2 * look.cover - 1), 3) ** 2
    # Where regions overlap, which is in front is not known.
    shares = (regions + 1e-3) ** 3 * np.array([1, 2, 1, 3], "f4")[:, None, None]
    target = Target(
        look.cover,
        np.where(is_shown, 0.3 + 0.7 * sureness, FILLED_IN).astype(np.float32),
        look.cover * shares / shares.sum(0),
        expected=_expected(model, look.guess),
        regions={
            number: (gain * regions[number - 1]).clip(max=1) for number, gain in GAINS.items()
        },
        rules=rules_of(model),
    )
    return Sighting(target, (0, 0), look.guess)


def of_picture(
    model: Model, masks: MaskModel | None, picture: Picture, prompt: Prompt
) -> Steps[Sighting]:
    """The prompt is in the pixels that the picture had before it was reduced."""
    pixels, prompt = picture.pixels, prompt.moved(0, 1 / picture.reduction)
    mask = silhouette(pixels, hidden := painted(pixels), prompt)
    yield None
    if mask is not None:
        spread = np.ptp(np.quantile(pixels[mask, :3], [0.25, 0.9], axis=0), axis=0).max()
        is_coloured = is_cut_out(pixels) and spread > COLOURED
        own = yield from _of_mask(model, masks, mask, hidden)
        colours = pixels[..., :3] if is_coloured else None
        own = replace(own, size=picture.size, colours=colours, pixel=picture.reduction)
        if not (is_coloured and backbone.has_weights() and has_reader(model, PHOTO)):
            return own
        prompt = Prompt(bounds(mask))
        yield None
    crop = yield from photos.find(model, pixels, prompt)
    if mask is not None:  # a cut-out's own edge is exact
        known, unknown = (crop.frame.cut(each, backbone.SIDE) for each in (mask, hidden))
        crop = replace(crop, look=replace(crop.look, cover=known + unknown * crop.look.cover))
    return replace(
        (yield from _of_crop(model, masks, crop, hidden)),
        size=picture.size,
        colours=crop.colours,
        corner=picture.reduction * crop.frame.corner,
        pixel=picture.reduction * crop.frame.side / backbone.SIDE,
    )


def of_seeds(
    model: Model, masks: MaskModel, seeds: Mapping[str, tuple[float, float]], seed: int
) -> Steps[Sighting]:
    parts = yield from masks.drawing(seeds, seed)
    yield None
    if (parts.sum(0) > 0.5).sum() < 10:
        raise ShapewrightError("Those seeds make no shape. Spread them over the frame.")
    return _of_target(model, _labelled(model, masks, parts, np.full(parts.shape[1:], DRAWN)))


def mask_of(model: Model, pixels: Floats) -> Flags:
    """Where the object is in any picture [H, W, 4]."""
    if (mask := silhouette(pixels)) is not None:
        return mask
    crop = run_to_end(photos.find(model, pixels, Prompt()))
    return crop.frame.paste(crop.look.cover, pixels.shape[:2]) > 0.5
