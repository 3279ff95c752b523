"""What ShapeVAE learns: how a shape's parts stretch, lean and taper together, from one real shape
to a similar one. A label's code is the weights [8, 3] of its box's fields, in the box's half sides,
so that every type of the label can take it.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch

from shapewright.arrays import Floats, Ints, length
from shapewright.inference.registration.conforming import drawn_onto

from ...checkpoints import Checkpoints
from ...devices import best_device
from ...kit_model.examples import Examples
from ...kit_model.network import HEAD_UNIT, Architecture, Decoder, KitVAE
from ...kit_model.table import Table
from ...kit_model.trainer import Curve, Schedule, train
from ..labelled import Digest
from .types import POWERS, allowed_fields, box_fields

Shape = Mapping[str, Digest]
PROBES, ROUNDS = 160, (0.08, 0.05, 0.03, 0.03)  # the second in a part's diagonals
IS_STRETCH = (POWERS[:, None] == np.eye(3)).all(2)  # [8, 3]
# The most that each weight can be. More than this would show that a part has been deformed.
LIMITS = np.where(IS_STRETCH, 0.24, np.array([0, 0.04, 0.06, 0.02])[POWERS.sum(1), None])
# In a code's own deviations. It is fixed: samples have no noise, so if the noise could grow to
# explain the changes, they would hardly differ.
NOISE = 0.4
ARCHITECTURE, MOST_LATENTS = Architecture(width=64, hidden=32, blocks=2, context=16), 32
SCHEDULE = Schedule(steps=300, batch=128, rate=1.2e-2, decay=2.0)


def free_weights(is_mirrored: bool) -> Ints:
    """Which of the [8, 3] a code holds. None is a shift, since joints decide where a part is."""
    is_free = np.zeros((8, 3), bool)
    is_free[allowed_fields(is_mirrored), np.arange(3)[:, None]] = True
    return np.flatnonzero(is_free & (LIMITS > 0))


def _probes(part: Digest) -> tuple[Floats, Floats]:
    some = slice(None, None, len(part.points) // PROBES + 1)
    return part.points[some] - part.bounds.mean(0), part.normals[some].astype(np.float32)


def deformation(ours: Digest, theirs: Digest) -> Floats:
    """[8, 3] from one part towards another: their boxes are lined up, and Rebuild's registration
    does the rest."""
    (points, normals), targets = map(_probes, (ours, theirs))
    fields, halves = box_fields(points, ours.bounds - ours.bounds.mean(0))
    wanted = box_fields(points[:1], theirs.bounds)[1]
    ratios = np.ptp(theirs.bounds, axis=0) + wanted / 10
    ratios /= np.ptp(ours.bounds, axis=0) + halves / 10
    size = 2 * float(length(wanted))
    first, basis = (points * ratios / size).astype(np.float32), fields.astype(np.float32)
    weights = drawn_onto(
        basis,
        np.eye(8) / 0.02**2,
        (first, normals),
        np.full(len(first), 0.2),
        (targets[0] / size, targets[1]),
        ROUNDS,
        0.04,
        "cpu",
    ).solved
    weights = weights * size / wanted + IS_STRETCH * np.log(ratios)
    return np.asarray(LIMITS * np.tanh(weights / np.maximum(LIMITS, 1e-9)))


def changes(labels: Sequence[str], pair: tuple[Shape, Shape]) -> Floats:
    """[labels, 24] between two shapes; NaN for a label that either lacks."""
    return np.array(
        [
            deformation(pair[0][label], pair[1][label]).ravel()
            if all(label in shape for shape in pair)
            else np.full(24, np.nan)
            for label in labels
        ]
    )


@dataclass(frozen=True)
class Proportions:
    decoders: dict[str, Decoder]
    curves: dict[str, Curve]
    deviations: Floats  # [labels, R] of the weights that the decoders' codes stand for


def learn(training: Floats, held_out: Floats, seconds: float, run: Checkpoints) -> Proportions:
    """From changes [N, labels, R]. The decoders' heads serve all of a label's types, their weights
    decay, and the checkpoint that does best on the `held_out` changes is kept."""
    known = np.isfinite(training).sum(0)
    deviations = np.sqrt(np.nansum(training**2, axis=0) / known.clip(1)) + 1e-4
    latents = min(deviations.size, MOST_LATENTS)

    def table(values: Floats) -> Table:
        exists = np.isfinite(values[..., 0])
        codes, anchors = (values / deviations)[exists], np.zeros((len(values), latents), "f4")
        return Table.of(Examples(anchors, exists, codes.astype(np.float32)), best_device())

    tables, decoders, curves = (table(training), table(held_out)), {}, {}
    for name, is_linear in (("vae", False), ("fa", True)):
        with torch.random.fork_rng():
            torch.manual_seed(0)
            architecture = replace(ARCHITECTURE, linear=is_linear)
            units = torch.full(deviations.shape, HEAD_UNIT)
            model = KitVAE(Decoder(architecture, latents, units, HEAD_UNIT * NOISE), 1.0)
            model.decoder.log_variance.data.fill_(-5)
            schedule = replace(SCHEDULE, seconds=max(seconds / 2, 1e-3))
            curves[name] = train(model, tables, schedule, Checkpoints(run.folder / name))
        decoders[name] = model.decoder.cpu()
    return Proportions(decoders, curves, deviations)
