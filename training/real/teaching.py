"""What real shapes teach the styles.

There are only a few for each style, so they teach twice. Each one draws its own style towards
itself. And all together they show how much further real measurements stray than the presets' do,
which every style then learns, in units of its own deviations.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from shapewright.arrays import Floats, length
from shapewright.files.atomic import write_whole
from shapewright.model.loading import load_model

from ..kit_model.designs import PRIORS, generator
from ..kit_model.folder import read_anchors, write_styles
from ..kit_model.priors import Weighted
from ..kit_model.sources import Source
from ..kits.catalogue import Design
from .fits import RealFit, fit_all, table
from .listing import Listed

DESIGNS, WEIGHT = 1000, 10.0  # of the widened designs of a style, against its textbook ones' 1
SHARE, MOST_SHARE = 0.06, 0.3  # of a style's designs: for one real shape, and for all of them
FURTHEST = 4.0  # deviations; a fit that goes further has found a part that the kit lacks
# In a style's deviations. The decoders' shapes varied about this much more than a style's do,
# and the thickness of a member is the least sure thing in a fit.
MOST_STRAY, MOST_IN_BULK = 1.3, 0.6
FEW = 30  # fits; what so many show counts for half


def _straying(offsets: Floats, expected: Floats) -> Floats:
    """A root [L, L] of the covariance that the `expected` one leaves unexplained in those `offsets`
    [N, L]. Their mean is not learnt, since a fit to a partly unlike mesh comes out small."""
    trust, centred = len(offsets) / (len(offsets) + FEW), offsets - offsets.mean(0)
    excess = centred.T @ centred / len(offsets) - expected
    # A correlation needs more shapes to be believed than a variance does.
    shrunk = trust * excess + (1 - trust) * np.diag(excess.diagonal())
    values, vectors = np.linalg.eigh(trust * shrunk)
    return vectors * np.sqrt(values.clip(0))


def lessons(folder: Path, source: Source, fits: Sequence[RealFit]) -> Iterator[Weighted]:
    """Designs for the styles of the model that the `fits` were made with."""
    catalogue, anchors = source.catalogue, read_anchors(folder, source)
    priors = load_model(folder, "cpu").priors
    assert priors
    deviations = {style: np.sqrt((root**2).sum(0)) for style, root in priors.roots.items()}
    units = np.array([deviations[fit.style] for fit in fits])
    offsets = (np.array([fit.offset for fit in fits]) / units).clip(-FURTHEST, FURTHEST)
    expected = np.array([fit.expected for fit in fits]) / units[:, None] / units[..., None]
    root = _straying(offsets, expected.mean(0))
    most = [MOST_IN_BULK if "bulk" in own[2:] else MOST_STRAY for own in catalogue.ranges.values()]
    root *= np.minimum(most / (length(root) + 1e-9), 1)[:, None]

    presets, counts = {p.name: p for p in catalogue.presets}, Counter(fit.style for fit in fits)
    for name, preset in presets.items():
        random = generator(PRIORS, f"{name} widened")
        for stray in random.standard_normal((DESIGNS, len(root))) @ root.T:
            design = catalogue.textbook(preset, random)
            latents = anchors.latents(design.measurements) + deviations[name] * stray
            yield Weighted(
                replace(design, measurements=anchors.measurements(latents)), WEIGHT / DESIGNS
            )
    for fit, offset in zip(fits, offsets * units, strict=True):
        measurements = anchors.measurements(priors.means[fit.style] + offset)
        share = min(SHARE, MOST_SHARE / counts[fit.style])
        yield Weighted(Design(presets[fit.style], fit.options, measurements), WEIGHT * share)


def teach(folder: Path, source: Source, meshes: Sequence[Listed], report: Path) -> None:
    """Fit the folder's model to the meshes, and its styles to those fits."""
    fits = fit_all(folder, meshes)
    write_whole(report, table(fits).encode())
    if usable := [fit for fit in fits if not fit.flaw]:
        credits = sorted(fit.listed.credit for fit in usable)
        write_styles(folder, source, list(lessons(folder, source, usable)), credits)
