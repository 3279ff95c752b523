"""Label chairs and tables that came without names for their parts, by the shipped models."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from shapewright import label_parts
from shapewright.arrays import Floats, Ints, length
from shapewright.errors import ShapewrightError
from shapewright.geometry.faces import area_normals
from shapewright.inference.registration.recognised import kind_of
from shapewright.inference.registration.scan import Scan
from shapewright.model.loading import load_model

from .labelled import LabelledPart, Parts, Source
from .screening import LEAST_EXAMPLES
from .surfaces import diagonal, pieces_of
from .tidying import stitched

# For each model: the labels that cross, by how the names of its own parts begin. Every shape has
# the first, and all else is base.
GROUPS: dict[str, dict[str, tuple[str, ...]]] = {
    "chair": {
        "seat": ("seat", "cushion", "apron", "dust", "nails", "side_nails", "shell", "skirt"),
        "arms": ("arm",),
        "back": ("back", "top_rail", "low_rail", "spine", "headrest", "wings", "rear_nails"),
    },
    "table": {"top": ("top", "apron", "drawers", "knobs", "cleats")},
}
MODELS = {"seating": "chair", "table": "table"}
# What modelling programs and exporters call things that their user has not named.
_UNNAMED = re.compile(
    r"(p?(cube|cylinder|sphere|plane|cone|torus)|box|circle|line|object|mesh|node|geometry|group"
    r"|default|material|poly_?surface|component|solid|shape|[\d_])*"
)
PROBED, ASKED = 40, 9  # shapes whose names are looked at, and whose kind is asked
NARROW = 0.2  # how much of a diagonal legs or posts cover, at most, from the front or the side
LEVELS, MOST_LABELS = 64, 1 + max(map(len, GROUPS.values()))


def _whole(parts: Parts) -> LabelledPart:
    return LabelledPart.joined(list(parts.values()))


def _are_named(shapes: Sequence[Parts]) -> bool:
    """Whether most have several parts, with names that other shapes use too."""
    counts = Counter(label for shape in shapes for label in shape)
    shared = {k for k, n in counts.items() if n >= LEAST_EXAMPLES and not _UNNAMED.fullmatch(k)}
    return 2 * sum(len(shape) > 1 and shape.keys() <= shared for shape in shapes) > len(shapes)


def _kind(parts: Parts) -> str:
    mesh = _whole(parts).piece.mesh
    try:
        return kind_of(load_model("chair", "cpu"), Scan.of(mesh, mesh.fans(), "cpu"))
    except ShapewrightError:
        return ""


def model_for(sources: Sequence[Source], frame: Floats, *, regardless: bool) -> str:
    """The model that can label these, if they are chairs or tables and have no labels of their own,
    or `regardless` of those."""
    shapes = []
    for source in sources[:: len(sources) // PROBED + 1]:
        try:
            shapes.append(source.surfaces(frame))
        except Exception:  # it is told with the others' faults, once all are read
            continue
    meshes = [shape for shape in shapes if shape and all(len(p.quads) for p in shape.values())]
    if 2 * len(meshes) <= len(shapes) or (_are_named(meshes) and not regardless):
        return ""
    kinds = Counter(map(_kind, meshes[:: len(meshes) // ASKED + 1]))
    ((kind, count),) = kinds.most_common(1)
    return MODELS.get(kind, "") if 2 * count > kinds.total() else ""


def _level(mesh: LabelledPart, votes: Floats, size: float) -> float | None:
    """The height at which to cut a piece so that most of it agrees with its faces' `votes`
    [F, labels], if a narrow cut is worth making."""
    heights = mesh.positions[mesh.quads, 2]
    low, high = heights.min(1), heights.max(1)
    levels = np.linspace(low.min(), high.max(), LEVELS + 2)[1:-1, None]
    spans = np.maximum(high - low, 1e-6 * size)
    below = ((levels - low) / spans).clip(0, 1)
    upright = length(area_normals(mesh.positions, mesh.quads)[:, :2])
    rounds = ((below > 0) & (below < 1)) @ (upright / spans)
    under = below @ votes
    agreed = under.max(1) + (votes.sum(0) - under).max(1)
    points = mesh.samples(20_000)[0]
    rows = np.rint((points[:, 2] - levels[0]) / (levels[1] - levels[0])).clip(0, LEVELS - 1)
    strips = (np.unique(rows + LEVELS * (x * 100 // size)) for x in points.T[:2])
    covered = np.max([np.bincount(s.astype(int) % LEVELS, minlength=LEVELS) for s in strips], 0)
    gains = np.where(covered < 100 * NARROW, agreed - votes.sum(0).max(), 0)
    gains -= 0.03 * size * rounds
    return float(levels[gains.argmax(), 0]) if gains.max() > 0.08 * votes.sum() else None


def _members(mesh: LabelledPart) -> list[Ints]:
    pieces = pieces_of(mesh.quads, len(mesh.positions))
    order = pieces.argsort(kind="stable")
    return np.split(order, np.flatnonzero(np.diff(pieces[order])) + 1)


def _divided(
    mesh: LabelledPart, labels: Ints, size: float, cuts: int
) -> list[tuple[Floats, LabelledPart]]:
    """Each connected piece with its area of each label. One that has two, such as a rear leg which
    goes on as a post, is first cut level where it is narrow. A shell stays whole."""
    found = []
    for faces in _members(mesh):
        member, own = mesh.only(faces), labels[faces]
        votes = np.eye(MOST_LABELS)[own] * member.face_areas[:, None]
        level = _level(member, votes, size) if cuts and np.ptp(own) else None
        if level is None:
            found.append((votes.sum(0), member))
            continue
        for sign in (1, -1):
            side = member.piece.where(sign * (member.positions[:, 2] - level) / size * 10)
            # Cutting may leave five corners, whose quads each need their face's label.
            marked = LabelledPart.of_faces(side.mesh, side.uvs, side.origins)
            origins = marked.face_materials
            cut = member.with_faces(side.mesh, side.uvs, side.origins)
            found += _divided(cut, own[origins], size, cuts - 1)
    return found


def _labelled(names: Sequence[str], matrix: Floats, labels: Ints, parts: Parts) -> Parts:
    mesh, kept = stitched(_whole(parts).moved(matrix))
    members = _divided(mesh, labels[kept], diagonal(mesh.positions), 2)
    votes = np.array([own for own, _ in members])
    chosen = votes.argmax(1)
    if chosen.all():
        chosen[votes[:, 0].argmax()] = 0
    return {
        names[label]: LabelledPart.joined([members[i][1] for i in np.flatnonzero(chosen == label)])
        for label in np.unique(chosen)
    }


def labeller(model: str, parts: Parts) -> Callable[[Parts], Parts]:
    """The step that stands this shape upright at life size, and divides it into labelled parts."""
    whole, groups = _whole(parts), GROUPS[model]
    found = label_parts((whole.positions, whole.quads), model=model, device="cpu")
    names = [*groups, "base"]
    coarse = [
        next((i for i, starts in enumerate(groups.values()) if part.startswith(starts)), -1)
        for part in found.parts
    ]
    labels = (np.array(coarse, np.int8) % len(names))[found.face_parts]
    return partial(_labelled, names, found.registration.scan.matrix, labels)
