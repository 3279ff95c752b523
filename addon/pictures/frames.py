"""Square crops round an object, in which masks of any size can be compared."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from PIL import Image

from ..arrays import Flags, Floats

FILLED = 0.9  # the share of a frame's side that the object spans
THIN = 1 / 3  # the share of a pixel that puts it in a mask: under half, or thin legs would vanish


def bounds(mask: Flags) -> Floats:
    """[2, 2] the lowest x and y of the mask's pixels, then the highest."""
    spans = [np.flatnonzero(mask.any(axis)) for axis in (0, 1)]
    return np.array([[span[0], span[-1] + 1] for span in spans], float).T


def _resampled(image: Floats | Flags, box: Floats, size: tuple[int, int]) -> Floats:
    """The part of an image within the corners `box` [2, 2], which may reach past it."""
    whole = np.array([np.floor(box[0]), np.ceil(box[1])], int)
    cropped = Image.fromarray(image.astype(np.float32)).crop(tuple(whole.ravel().tolist()))
    shrinks = box[1, 0] - box[0, 0] > size[0]
    method = Image.Resampling.BOX if shrinks else Image.Resampling.BILINEAR
    return np.asarray(cropped.resize(size, method, tuple((box - whole[0]).ravel().tolist())))


@dataclass(frozen=True)
class Frame:
    corner: Floats  # x and y, in the picture's pixels
    side: float

    @staticmethod
    def round(box: Floats, filled: float = FILLED) -> Frame:
        side = float(np.ptp(box, axis=0).max()) / filled
        return Frame(box.mean(0) - side / 2, side)

    def cut(self, image: Floats | Flags, pixels: int) -> Floats:
        return _resampled(image, np.array([self.corner, self.corner + self.side]), (pixels, pixels))

    def paste(self, image: Floats, shape: tuple[int, ...]) -> Floats:
        """The reverse of `cut`, into a picture with that many rows and columns."""
        box = (np.array([(0, 0), shape[::-1]]) - self.corner) * len(image) / self.side
        return _resampled(image, box, (shape[1], shape[0]))
