"""Tell the one object in a picture from its plain ground."""

from __future__ import annotations

from typing import TypeVar

import numpy as np

from ..arrays import Flags, Floats, Ints, components, length
from ..errors import ShapewrightError
from .frames import bounds

Pixels = TypeVar("Pixels", Floats, Flags)

NEEDED = "It needs one whole object, on a plain or transparent ground."
FAINTEST = 0.035  # the least difference in colour that counts, from 0 to 1
SMALLEST = 16  # pixels that the object must span
SPECK = 0.004  # of the object's area
PINHOLE = 0.001  # and a gap this small is a highlight, or paper that the pencil missed
NEARBY = 0.04  # of its size: a piece nearer than this belongs to it
RIVAL = 0.25  # of its area


def regions(mask: Flags) -> Ints:
    """A number from 1 for each connected piece, diagonals included, and 0 elsewhere."""
    begins = mask & ~np.pad(mask, ((0, 0), (1, 0)))[:, :-1]
    runs = np.pad(np.cumsum(begins).reshape(mask.shape) * mask, ((0, 0), (1, 1)))
    above, pairs = runs[:-1, 1:-1], []
    for shift in range(3):
        below = runs[1:, shift : shift + mask.shape[1]]
        touching = (above > 0) & (below > 0)
        pairs.append(np.stack([above[touching], below[touching]], axis=1))
    return components(np.concatenate(pairs), int(runs.max()) + 1)[runs[:, 1:-1]]


def spread(values: Pixels, reach: int) -> Pixels:
    """The greatest value within that many pixels, across and down."""
    for _ in range(2):
        padded = np.pad(values, ((reach, reach), (0, 0)), mode="edge")
        values = np.max([padded[i : i + len(values)] for i in range(2 * reach + 1)], axis=0).T
    return np.asarray(values)


def margin(shape: tuple[int, ...]) -> Flags:
    border, width = np.ones(shape, bool), max(1, min(shape) // 100)
    border[width:-width, width:-width] = False
    return border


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
    misfit, stiffness = length(seen), 1e-4 * len(seen) * np.diag([1e-6, 1, 1, 1, 1, 1])
    for _ in range(4):
        near = misfit <= max(4 * float(np.median(misfit)), 0.01)
        weights = np.linalg.solve(rows[near].T @ rows[near] + stiffness, rows[near].T @ seen[near])
        misfit = length(seen - rows @ weights)
    return usual + terms @ weights.astype(np.float32), misfit


def _without_shadows(mask: Flags, colours: Floats, ground: Floats, contrast: Floats) -> Flags:
    """A shadow is the ground's own colour made darker, and it fades where an object has an edge.

    So it is what can be reached from the ground without crossing one, in the lower half.
    """
    shade = (colours * ground).sum(-1) / np.maximum((ground * ground).sum(-1), 1e-6)
    tint = length(colours - shade[..., None] * ground)
    edge = spread(contrast, 1) + spread(-contrast, 1)
    low = np.arange(len(mask))[:, None] > bounds(mask)[:, 1].mean()
    dimmed = mask & low & (shade < 1) & (shade > 0.35) & (tint < 0.06)
    soft = dimmed & (edge < 0.09)
    pieces = regions(soft)
    shadow = np.isin(pieces, np.unique(pieces[soft & spread(~mask, 1)])) & soft
    # Where a shadow meets the object, its last pixels share in the object's edge.
    return np.asarray(
        mask & ~shadow & ~(dimmed & spread(shadow, 1) & (contrast < spread(contrast, 2) / 2))
    )


def _against_ground(colours: Floats, hidden: Flags) -> Flags:
    border = margin(hidden.shape) & ~hidden
    if not border.any():
        raise ShapewrightError(
            "The picture's whole border is painted out, so its ground is unknown."
        )
    ground, misfit = _ground(colours, _bare(colours, border))
    noise = float(np.quantile(misfit, 0.6))
    if noise > 0.06:
        raise ShapewrightError(f"The picture's background is cluttered. {NEEDED}")
    contrast, faintest = length(colours - ground), max(FAINTEST * 3**0.5, 4 * noise)
    # An edge lies halfway to the object's colour beside it, which also drops JPEG's ripples.
    mask = (contrast > faintest) & (contrast > 0.4 * spread(contrast, 2)) & ~hidden
    if not mask.any():
        return mask
    # Beside a darker piece, a pale one falls under that bar along their border.
    mask |= (
        (contrast > 1.5 * faintest) & ~spread(~spread(mask, 2), 2) & ~spread(contrast < faintest, 1)
    )
    mask = _without_shadows(mask, colours, ground, contrast)
    gaps = regions(~mask)
    pinholes = (np.bincount(gaps.ravel()) < PINHOLE * mask.sum())[gaps]
    return np.asarray((mask | pinholes) & ~hidden)


def _one_object(mask: Flags, hidden: Flags) -> Flags:
    """Without specks, captions and logos. What is painted out may join its pieces."""
    pieces = regions(mask)
    areas = np.bincount(pieces.ravel())
    mask = mask & (areas >= SPECK * areas[1:].max())[pieces]
    reach = round(NEARBY / 2 * np.ptp(bounds(mask), axis=0).max())
    groups = regions(spread(mask | hidden, reach)) * mask
    areas = np.bincount(groups.ravel())[1:]
    if areas.sum() - areas.max() > RIVAL * areas.max():
        raise ShapewrightError(f"The picture shows several things. {NEEDED}")
    return np.asarray(groups == 1 + areas.argmax())


def silhouette(pixels: Floats, hidden: Flags | None = None) -> Flags:
    """Where the object is in a picture [H, W, 4], outside what is `hidden`."""
    hidden = np.zeros(pixels.shape[:2], bool) if hidden is None else hidden
    opaque = pixels[..., 3] > 0.5 * pixels[..., 3].max()
    if not opaque.any():
        mask = opaque
    elif opaque[slice(*(box := bounds(opaque).astype(int))[:, 1]), slice(*box[:, 0])].mean() < 0.97:
        mask = opaque & ~hidden
    else:  # a whole picture, perhaps within a clear border
        mask, inside = np.zeros_like(opaque), (slice(*box[:, 1]), slice(*box[:, 0]))
        mask[inside] = _against_ground(pixels[inside][..., :3], hidden[inside])
    if not mask.any():
        raise ShapewrightError(f"The picture is blank. {NEEDED}")
    mask = _one_object(mask, hidden)
    if np.ptp(bounds(mask), axis=0).max() < SMALLEST:
        raise ShapewrightError(f"The object is under {SMALLEST} pixels across. {NEEDED}")
    return mask
