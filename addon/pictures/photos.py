"""Find the object in a photo: look at the whole, and then closer."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..errors import ShapewrightError
from ..model.loading import load_model
from ..model.model import Model
from ..steps import Steps
from .answers import CROPPED, PHOTO
from .backbone import SIDE, weights
from .borders import inside_borders
from .filters import dilated, margin
from .frames import Frame, bounds
from .matting import matted
from .prompts import Prompt
from .readers import Guess, Look, has_reader, read_photo
from .silhouettes import SMALLEST, main_object

MOST_LOOKS = 3  # before the last, which is at the mirror image
SETTLED = 0.07  # how far a crop may be from the best one, as a share of its side


@dataclass(frozen=True)
class Crop:
    """The object in a square crop of a photo."""

    frame: Frame  # in the photo's pixels
    colours: Floats  # [SIDE, SIDE, 3]
    inside: Floats  # [SIDE, SIDE] 1 where the crop is within the photo
    look: Look


def _own(cover: Floats, point: Floats | None) -> Floats:
    """Without what is apart from the main object."""
    if not (cover > 0.5).any():
        return 0 * cover
    return np.asarray(cover * dilated(main_object(cover > 0.5, point=point), 2))


class _Photo:
    def __init__(self, model: Model, pixels: Floats, prompt: Prompt) -> None:
        self.device = model.runtime.device.name
        # The chair's reader cuts out any object.
        self.model = model if has_reader(model, PHOTO) else load_model("chair", "cpu")
        self.prompt, self.inside = prompt, np.zeros(pixels.shape[:2], bool)
        self.inside[within := inside_borders(pixels)] = True
        alpha = pixels[..., 3:] / pixels[..., 3].max()
        colours = pixels[..., :3] * alpha + 1 - alpha
        self.ground = np.median(colours[within][margin(self.inside[within].shape)], axis=0)
        self.planes = ((colours - self.ground) * self.inside[..., None]).transpose(2, 0, 1)

    def crop(self, frame: Frame, prompt: Prompt) -> Steps[Crop]:
        colours = self.ground + np.dstack([frame.cut(plane, SIDE) for plane in self.planes])
        look = yield from read_photo.steps(
            self.model, colours, prompt.moved(frame.corner, 1 / frame.side), self.device
        )
        return Crop(frame, colours, frame.cut(self.inside, SIDE), look)

    def cover(self, crop: Crop, cover: Floats) -> Floats:
        own = self.prompt.moved(crop.frame.corner, SIDE / crop.frame.side)
        return _own(cover * own.allowed(cover.shape), own.point)

    def box(self, crop: Crop) -> Floats:
        """Round the object, in the photo's pixels."""
        if (mask := self.cover(crop, crop.look.cover) > 0.5).any():
            box = crop.frame.corner + bounds(mask) * crop.frame.side / SIDE
            if np.ptp(box, axis=0).max() >= SMALLEST:
                return np.asarray(box)
        raise ShapewrightError("Nothing stands out in the photo. Mark the object with a box.")


def find(model: Model, pixels: Floats, prompt: Prompt) -> Steps[Crop]:
    """In a picture [H, W, 4], given a prompt in its pixels."""
    photo = _Photo(model, pixels, prompt)
    yield 0.0
    weights()  # unpacking them, the first time, is a step's work
    yield 0.0
    frame = Frame.round(bounds(photo.inside), 1)
    frame = frame if prompt.box is None else Frame.round(prompt.box, CROPPED)
    crop = yield from photo.crop(frame, prompt)
    for number in range(1, MOST_LOOKS):
        yield number / (MOST_LOOKS + 1)
        frame = Frame.round(box := photo.box(crop), CROPPED)
        moves = np.abs([*(frame.corner - crop.frame.corner), frame.side - crop.frame.side])
        if moves.max() < SETTLED * frame.side:
            break
        crop = yield from photo.crop(frame, Prompt(box if prompt.box is None else prompt.box))
    yield MOST_LOOKS / (MOST_LOOKS + 1)
    box = (photo.box(crop) - crop.frame.corner) / crop.frame.side
    box[:, 0] = 1 - box[::-1, 0]
    own, mirrored = crop.look, crop.colours[:, ::-1]
    other = yield from read_photo.steps(photo.model, mirrored, Prompt(box), photo.device)
    yield 1.0
    rough = (own.cover + other.cover[:, ::-1]) / 2
    cover = photo.cover(crop, matted(rough, crop.colours, crop.inside))
    regions = (own.regions + other.regions[..., ::-1]) / 2
    look = Look(Guess.mean([own.guess, other.guess.mirrored()]), cover, regions)
    photo.box(crop := Crop(crop.frame, crop.colours, crop.inside, look))
    return crop
