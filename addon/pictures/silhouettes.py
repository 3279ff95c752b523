"""Tell the one object in a picture from its plain ground."""

from __future__ import annotations

import numpy as np

from ..arrays import Flags, Floats, length
from ..errors import ShapewrightError
from .filters import blurred, carried, dilated, margin, regions
from .frames import bounds

NEEDED = "It needs one whole object, on a plain or transparent ground."
FAINTEST = 0.035  # the least difference in colour that counts, from 0 to 1
SOFT = 0.45  # the steepest that a shadow is, against the edges of the object
SHADOW = 0.3  # how much more it takes in a full shadow, which is uneven
SMALLEST = 16  # pixels that the object must span
SPECK = 0.004  # of the object's area
PINHOLE = 0.001  # and a gap this small is a highlight, or paper that the pencil missed
NEARBY = 0.04  # of its size: a piece nearer than this belongs to it
RIVAL = 0.25  # of its area


def _bare(colours: Floats, border: Flags) -> Flags:
    """A mask that is cropped tight has two colours on its border. The ground's is the one that is
    commoner there than in the middle."""

    def like(pixels: Floats) -> Flags:
        return length(colours - pixels[pixels.sum(1).argsort()[len(pixels) // 2]]) < 0.2

    first = like(colours[border])
    if first[border].mean() > 0.8:
        return border
    second = like(colours[border & ~first])
    if (first | second)[border].mean() < 0.9:
        return border
    middle = tuple(slice(side // 4, side - side // 4) for side in border.shape)
    return border & (first if first[border].mean() >= first[middle].mean() else second)


def _ground(colours: Floats, sample: Flags) -> tuple[Floats, Floats]:
    """A smooth backdrop through those pixels that are near it, and how far each one is."""
    y, x = np.meshgrid(*(np.linspace(-1, 1, n, dtype="f4") for n in sample.shape), indexing="ij")
    terms = np.stack([x * 0 + 1, x, y, x * x, y * y, x * y], axis=-1)
    usual = np.median(colours[sample], axis=0)
    rows, seen = terms[sample], colours[sample] - usual
    residual, stiffness = length(seen), 1e-4 * len(seen) * np.diag([1e-6, 1, 1, 1, 1, 1])
    for _ in range(4):
        near = residual <= max(4 * float(np.median(residual)), 0.01)
        weights = np.linalg.solve(rows[near].T @ rows[near] + stiffness, rows[near].T @ seen[near])
        residual = length(seen - rows @ weights)
    return usual + terms @ weights.astype(np.float32), residual


def _apart(colours: Floats, ground: Floats, faintest: Floats | float) -> Flags:
    contrast = length(colours - ground)
    # An edge lies halfway to the object's colour beside it, which also drops JPEG's ripples.
    mask = (contrast > faintest) & (contrast > 0.45 * dilated(contrast, 2))
    # Beside a darker piece, a pale one falls under that bar along their border.
    between = ~dilated(~dilated(mask, 2), 2) & ~dilated(contrast < faintest, 1)
    return np.asarray(mask | between & (contrast > 1.5 * faintest))


def _without_shadows(mask: Flags, colours: Floats, ground: Floats, faintest: float) -> Flags:
    """A shadow is the ground's own colour made darker, and it fades where an object has an edge.

    What can be reached from the ground without crossing an edge shows how dark the ground is
    round the object's lower half, and the object is what stands out from that.
    """
    squares = np.maximum(np.einsum("...i,...i->...", ground, ground), 0.05)
    dark = -np.einsum("...i,...i->...", colours - ground, ground) / squares
    tint = length(colours - (1 - dark[..., None]) * ground)
    neutral, gradients = (
        blurred(tint, 1) < 0.05,
        dilated(np.hypot(*np.gradient(blurred(dark, 1))), 1),
    )
    low = np.arange(len(mask))[:, None] > bounds(mask)[:, 1] @ [0.55, 0.45]
    if not (upper := mask & ~low).any():
        return mask
    soft = low & neutral & (dark > -0.05) & (gradients < SOFT * np.quantile(gradients[upper], 0.95))
    # A grey object must not pass for its own shadow.
    grey = np.quantile(dark[upper & neutral], 0.4) if neutral[upper].mean() > 0.3 else np.inf
    soft &= dark < 0.75 * grey
    pieces = regions(soft)
    bare = soft & np.isin(pieces, np.unique(pieces[soft & ~mask]))
    if (bare & mask).sum() < 0.02 * mask.sum():
        return mask
    solid = (tint > np.maximum(0.06, 0.5 * dilated(tint, 3))) | (blurred(dark, 1) > max(grey, 0.3))
    for _ in range(2):
        shade = carried(dark, bare, 3).clip(0) * low
        shaded, least = ground * (1 - shade[..., None]), faintest + SHADOW * shade**0.5
        mask = mask & (solid | _apart(colours, shaded, least))
        bare = neutral & ~dilated(mask, 1)
    # What is left lying loose in the shadow is its darkest part.
    pieces = regions(mask)
    return np.asarray(mask & np.isin(pieces, np.unique(pieces[shade < 0.05])))


def _against_ground(colours: Floats, hidden: Flags) -> Flags:
    border = margin(hidden.shape) & ~hidden
    if not border.any():
        raise ShapewrightError(
            "The picture's whole border is painted out, so its ground is unknown."
        )
    ground, residual = _ground(colours, _bare(colours, border))
    noise = float(np.quantile(residual, 0.6))
    if noise > 0.06:
        raise ShapewrightError(f"The picture's background is cluttered. {NEEDED}")
    faintest = max(FAINTEST * 3**0.5, 4 * noise)
    if not (mask := _apart(colours, ground, faintest) & ~hidden).any():
        return mask
    mask = _without_shadows(mask, colours, ground, faintest)
    gaps = regions(~mask)
    pinholes = (np.bincount(gaps.ravel()) < PINHOLE * mask.sum())[gaps]
    return np.asarray((mask | pinholes) & ~hidden)


def _within(mask: Flags) -> tuple[slice, ...]:
    return tuple(slice(*span) for span in bounds(mask).astype(int).T[::-1])


def _one_object(mask: Flags, hidden: Flags) -> Flags:
    """Without specks, captions and logos. What is painted out may join its pieces."""
    pieces = regions(mask)
    areas = np.bincount(pieces.ravel())
    mask = mask & (areas >= SPECK * areas[1:].max())[pieces]
    reach = round(NEARBY / 2 * np.ptp(bounds(mask), axis=0).max())
    groups = regions(dilated(mask | hidden, reach)) * mask
    own = groups == 1 + np.bincount(groups.ravel())[1:].argmax()
    within = _within(own)
    own[within] = mask[within]
    if (mask & ~own).sum() > RIVAL * own.sum():
        raise ShapewrightError(f"The picture shows several things. {NEEDED}")
    return np.asarray(own)


def silhouette(pixels: Floats, hidden: Flags | None = None) -> Flags:
    """Where the object is in a picture [H, W, 4], outside what is `hidden`."""
    hidden = np.zeros(pixels.shape[:2], bool) if hidden is None else hidden
    opaque = pixels[..., 3] > 0.5 * pixels[..., 3].max()
    if not opaque.any() or np.ptp(bounds(opaque), axis=0).min() < 3:
        mask = np.zeros_like(opaque)
    elif opaque[inside := _within(opaque)].mean() < 0.97:
        mask = opaque & ~hidden
    else:  # a whole picture, perhaps within a clear border
        mask = np.zeros_like(opaque)
        mask[inside] = _against_ground(pixels[inside][..., :3], hidden[inside])
    if not mask.any():
        raise ShapewrightError(f"The picture is blank. {NEEDED}")
    mask = _one_object(mask, hidden)
    if np.ptp(bounds(mask), axis=0).max() < SMALLEST:
        raise ShapewrightError(f"The object is under {SMALLEST} pixels across. {NEEDED}")
    return mask
