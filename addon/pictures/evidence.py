"""What is known of B masks, as each pixel's log likelihood for each label: [B, 1 + P, H, W].

Label 0 is the background and the others are the P parts. Kinds of evidence add up.
"""

import numpy as np

from ..arrays import Flags, Floats, Ints

NEVER = -1000.0  # finite, because not every GPU keeps infinities


def of_labels(labels: Ints, parts: int) -> Floats:
    return np.float32(NEVER) * (labels[:, None] != np.arange(1 + parts)[:, None, None])


def of_masks(masks: Flags, parts: int, hidden: Flags | bool = False) -> Floats:
    """p(b | m): a pixel of the object belongs to some part, and no other pixel does."""
    barred = masks[:, None] == (np.arange(1 + parts) == 0)[:, None, None]
    return np.float32(NEVER) * (barred & ~np.broadcast_to(hidden, masks.shape)[:, None])


def squared_reach(seeds: Floats, shape: tuple[int, ...]) -> Floats:
    """[B, P, H, W] from each pixel's middle to each seed [B, P, 2], which is an x and a y."""
    y, x = np.ogrid[: shape[0], : shape[1]]
    across, down = (seeds[..., i, None, None] - 0.5 for i in (0, 1))
    return np.asarray(((x - across) ** 2).astype("f4") + ((y - down) ** 2).astype("f4"))


def of_seeds(
    seeds: Floats, shape: tuple[int, ...], sigma: float, spreads: Floats | None = None
) -> Floats:
    """p(s | m): each pixel draws its part's seed closer. A part whose seed is NaN is absent.

    The product of Gaussians is not normalised, and so it would shrink a mask that is not given.
    `spreads` [P], the parts' usual mean squared distances from their seeds, stand in for the
    normaliser.
    """
    reach = squared_reach(seeds, shape)
    if spreads is not None:
        reach -= spreads[:, None, None].astype(np.float32)
    evidence = np.zeros((len(seeds), 1 + seeds.shape[1], *shape), np.float32)
    # Far from every seed a pixel of the object must still prefer a part to what is barred.
    evidence[:, 1:] = np.maximum(reach / np.float32(-2 * sigma**2), NEVER / 4)
    evidence[:, 1:][np.isnan(seeds[..., 0])] = NEVER
    return evidence
