"""The one object in a cut-out, or in a picture of two tones: a silhouette or a filled sketch."""

from __future__ import annotations

import numpy as np

from ..arrays import Flags, Floats, length
from ..errors import ShapewrightError
from .borders import inside_borders
from .filters import blurred, dilated, margin, regions
from .frames import bounds
from .prompts import Prompt

NEEDED = "It needs one whole object."
UNEVEN = 0.035  # the most that a tone may vary, as a share of the difference between the two
FAINTEST = 0.03  # the least such difference, from 0 to 1
SMALLEST = 16  # pixels that the object must span
SPECK = 0.004  # of the object's area
PINHOLE = 0.001  # and a gap this small is paper that the pencil missed
NEARBY = 0.04  # of its size: a piece nearer than this belongs to it
RIVAL = 0.25  # of its area


def _tones(colours: Floats) -> tuple[Floats, Floats]:
    """Two medians of the colours [N, 3], from the commonest and the one furthest from it."""
    first = np.median(colours, axis=0)
    second = colours[length(colours - first).argmax()]
    for _ in range(3):
        if not (is_second := length(colours - second) < length(colours - first)).any():
            break
        first, second = (np.median(colours[own], axis=0) for own in (~is_second, is_second))
    return first, second


def _is_flat(gaps: Floats, own: Flags) -> bool:
    """Whether those pixels are of one tone, away from their edge and but for a grain."""
    if not (inner := ~dilated(~own, 2)).any():
        return True
    low, high = np.quantile(blurred(gaps, 2)[inner], [0.1, 0.9])
    return bool(high - low < UNEVEN)


def _ink(colours: Floats, shown: Flags) -> Flags | None:
    first, second = _tones(colours[shown])
    if (contrast := length(second - first)) < FAINTEST:
        return np.zeros_like(shown)
    gaps = length(colours - first) / contrast
    is_second = length(colours - second) / contrast < gaps
    if not (_is_flat(gaps, is_second & shown) and _is_flat(gaps, ~is_second & shown)):
        return None
    # Even if the picture is cropped tight, its ground is commoner on the border than within.
    border = margin(shown.shape) & shown
    is_ground = is_second[border].sum() * shown.sum() > is_second[shown].sum() * border.sum()
    mask = (is_second ^ is_ground) & shown
    holes = regions(~mask)
    return np.asarray(mask | (np.bincount(holes.ravel()) < PINHOLE * mask.sum())[holes] & shown)


def _within(mask: Flags) -> tuple[slice, ...]:
    return tuple(slice(*span) for span in bounds(mask).astype(int).T[::-1])


def main_object(mask: Flags, hidden: Flags | bool = False, point: Floats | None = None) -> Flags:
    """The largest, or the nearest to a point, without specks, captions and logos. What is painted
    out may join its pieces."""
    pieces = regions(mask)
    areas = np.bincount(pieces.ravel())
    mask = mask & (areas >= SPECK * areas[1:].max())[pieces]
    reach = round(NEARBY / 2 * np.ptp(bounds(mask), axis=0).max())
    groups = regions(dilated(mask | hidden, reach)) * mask
    number = 1 + np.bincount(groups.ravel())[1:].argmax()
    if point is not None:
        number = groups[mask][length(np.argwhere(mask)[:, ::-1] - point).argmin()]
    within = _within(own := groups == number)
    own[within] = mask[within]
    return np.asarray(own)


def is_cut_out(pixels: Floats) -> bool:
    """And not a whole picture, perhaps within a clear border."""
    opaque = pixels[..., 3] > 0.5 * pixels[..., 3].max()
    return not opaque.any() or bool(opaque[_within(opaque)].mean() < 0.97)


def silhouette(
    pixels: Floats, hidden: Flags | None = None, prompt: Prompt | None = None
) -> Flags | None:
    """Where the object is in a picture [H, W, 4], outside what is `hidden`; or None, in a photo."""
    hidden = np.zeros(pixels.shape[:2], bool) if hidden is None else hidden
    prompt, mask = prompt or Prompt(), np.zeros_like(hidden)
    if is_cut_out(pixels):
        mask = (pixels[..., 3] > 0.5 * pixels[..., 3].max()) & ~hidden
    elif not hidden[inside := inside_borders(pixels)].all():
        if (ink := _ink(pixels[inside][..., :3], ~hidden[inside])) is None:
            return None
        mask[inside] = ink
    if not (mask := mask & prompt.allowed(mask.shape)).any():
        raise ShapewrightError(f"The picture is blank. {NEEDED}")
    own = main_object(mask, hidden, prompt.point)
    if prompt.is_empty and (mask & ~own).sum() > RIVAL * own.sum():
        raise ShapewrightError(f"The picture shows several things. {NEEDED} Or mark one.")
    if np.ptp(bounds(own), axis=0).max() < SMALLEST:
        raise ShapewrightError(f"The object is under {SMALLEST} pixels across. {NEEDED}")
    return own
