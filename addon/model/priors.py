"""Each style's Gaussian in the latent space that the styles of a kit share.

All else in the add-on works in one style's whitened latents w, in which its prior is N(0, I). The
shared latents are z = mean + w root.
"""

from __future__ import annotations

import io
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from ..arrays import Floats
from ..errors import MOST_BYTES, DamageError, reading
from ..runtime.folder_files import read_model_file
from .assortment import Assortment, Span


class Priors:
    def __init__(self, folder: Path, assortment: Assortment) -> None:
        content, styles = read_model_file(folder, "priors.npz"), list(assortment.own)
        with reading(folder / "priors.npz"), np.load(io.BytesIO(content)) as file:
            if sum(member.file_size for member in file.zip.infolist()) > MOST_BYTES:
                raise DamageError(f"it unpacks to over {MOST_BYTES // 10**6} MB")
            means, roots, stretches = (file[n].astype(float) for n in ("mean", "root", "stretch"))
            self.size = size = means.shape[1]
            shapes = (len(styles), size), (len(styles), size, size), (len(assortment.spans), size)
            if (means.shape, roots.shape, stretches.shape) != shapes:
                raise DamageError("it is another model's")
            named = (n for each in assortment.kit.assemblies.values() for n in each.latents)
            if not all(0 <= number < size for number in named):
                raise DamageError("it lacks a latent that an assembly names")
            if not all(np.isfinite(array).all() for array in (means, roots, stretches)):
                raise DamageError("some of its numbers are not finite")
            if not (np.linalg.slogdet(roots)[0].all() and stretches.any(1).all()):
                raise DamageError("a style's prior is flat, or a span has no direction")
        self.means: dict[str, Floats] = dict(zip(styles, means, strict=True))
        self.roots: dict[str, Floats] = dict(zip(styles, roots, strict=True))
        # Of each latent, over all the styles.
        self.deviations: Floats = np.sqrt(means.var(0) + (roots**2).sum(1).mean(0))
        self._stretches = dict(zip(assortment.spans, stretches, strict=True))
        self._inverse = cache(lambda style: np.linalg.inv(self.roots[style]))

    def shared(self, style: str, latents: Floats) -> Floats:
        return self.means[style] + latents @ self.roots[style]

    def own(self, style: str, shared: Floats) -> Floats:
        return (shared - self.means[style]) @ self._inverse(style)

    def restyled(self, latents: Floats, style: str, other: str) -> Floats:
        """The same design, in the `other` style's latents."""
        return latents if other == style else self.own(other, self.shared(style, latents))

    def mixed(self, style: str, ours: Floats, theirs: Floats, taken: Sequence[int]) -> Floats:
        """Our latents, with those of the shared ones `taken` from theirs."""
        is_taken = np.isin(np.arange(self.size), taken)
        return self.own(style, np.where(is_taken, *(self.shared(style, w) for w in (theirs, ours))))

    def stretch(self, style: str, span: Span) -> Floats:
        """[L] the change in the style's latents for a metre more of the span's dimension."""
        return self._stretches[span] @ self._inverse(style)
