"""How alike parts and shapes are, and which shapes stand for the whole set."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.cluster.vq import kmeans2, vq

from shapewright.arrays import Floats, Ints
from shapewright.geometry.interpolation import squared_distances

from ..labelled import GRID, Digest

# The weights of a box's log sides and of a section's character, beside a form of length 1.
SIZE, CHARACTER = 0.5, 1.0
CORNERS = np.array([4, 6, 8])
CLUSTERED = 3000  # shapes, at most


def _character(part: Digest) -> Floats:
    """How square, hexagonal, octagonal and round its level sections are."""
    facing = part.normals[:, 0] + 1j * part.normals[:, 1].astype(float)
    outwards = (part.points - part.bounds.mean(0)) @ [1, 1j, 0]
    turns = np.angle(facing)[:, None] * CORNERS
    turns = np.column_stack([turns, 4 * np.angle(facing * outwards.conj())])
    weights = np.abs(facing) ** 2
    return np.asarray(np.abs(weights @ np.exp(1j * turns)) / (weights.sum() + 1e-9))


def traits(shapes: Sequence[Mapping[str, Digest]], labels: Sequence[str]) -> Floats:
    """[N, labels, D] each part's form, character, and size against the usual; zero if absent."""
    found = np.zeros((len(shapes), len(labels), GRID**3 + 3 + len(CORNERS) + 1), np.float32)
    for column, label in enumerate(labels):
        if rows := [row for row, shape in enumerate(shapes) if label in shape]:
            parts = [shapes[row][label] for row in rows]
            sides = np.array([np.ptp(part.bounds, axis=0) for part in parts])
            sides = np.log(sides + 0.2 * sides.max(1, keepdims=True) + 1e-12)
            forms = [np.append(part.form, CHARACTER * _character(part)) for part in parts]
            found[rows, column] = np.hstack([forms, SIZE * (sides - np.median(sides, axis=0))])
    return found


def unlikeness(ours: Floats, theirs: Floats) -> Floats:
    """[N, M] between those traits, of one label or of all."""
    return squared_distances(ours.reshape(len(ours), -1), theirs.reshape(len(theirs), -1))


def representatives(every: Floats, most: int) -> tuple[Ints, Floats]:
    """Some of the shapes with those traits, and how many each stands for."""
    if len(every) <= most:
        return np.arange(len(every)), np.ones(len(every))
    some = np.random.default_rng(0).permutation(len(every))[:CLUSTERED]
    flat = every[some].reshape(len(some), -1)
    flat = flat @ np.linalg.svd(flat[:500] - flat.mean(0), full_matrices=False)[2][:48].T
    distinct = min(most, len(np.unique(flat.round(4), axis=0)))
    centres = kmeans2(flat, distinct, minit="++", seed=np.random.default_rng(0))[0]
    chosen = np.unique(vq(centres, flat)[0])
    counts = np.bincount(vq(flat, flat[chosen])[0], minlength=len(chosen)).clip(1)
    return some[chosen], counts.astype(float)
