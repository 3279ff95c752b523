"""From a folder of shapes to a model folder."""

from __future__ import annotations

import hashlib
import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from shapewright.arrays import Floats, Ints, length
from shapewright.errors import ShapewrightError, rounded
from shapewright.geometry.axes import Y_UP
from shapewright.inference.registration.pose import turn

from ..checkpoints import Checkpoints
from ..digests import source_digest
from ..export import check_destination
from ..models.vae_training import Schedule
from ..pipeline import Settings, build_model
from ..shapes import ShapeSet
from . import templates
from .alignment import aligned, is_mirrored, transformed
from .crossing import folder as crossing
from .labelled import Source
from .labelling import labeller, model_for
from .materials import Coat
from .measures import Cloud
from .readers import find_sources
from .report import Intake, Outcome, write_report
from .screening import Shapes, read_all, screened

LEAST_SHAPES, MOST_SHAPES = 10, 200_000
MOST_TYPES = 6
VERTICES_IN_MEMORY, MOST_VERTICES = 100_000_000, 100_000
COMPARED = 100  # training shapes, and held-out ones, against which samples are scored
FACELESS = "it is a point cloud, and the others are meshes"
LATE = "there was no time for it"
SIZES = (0.02, 50.0)  # metres


@dataclass(frozen=True)
class Corresponding:
    """Shapes whose vertices or keypoints correspond."""

    training: ShapeSet
    held_out: ShapeSet
    worn: list[tuple[str, Coat]]  # each part's label and material
    size: float  # a typical shape's diagonal


def _keypoint_count(shapes: int) -> int:
    """Fewer as the shapes grow many, since correspondence costs its square for each."""
    return 2048 if shapes <= 1000 else 1024 if shapes <= 8000 else 512


def _read(sources: list[Source], frame: Floats, model: str, seconds: float) -> Shapes:
    """As many as there is time for; the later stages take about four times as long again. They are
    labelled by the `model`, if one is named."""
    begun, samples = time.monotonic(), 2 * _keypoint_count(len(sources))
    most = min(VERTICES_IN_MEMORY // len(sources), MOST_VERTICES)
    settings = frame, samples, most, partial(labeller, model) if model else None
    if math.isinf(seconds):
        return read_all(sources, *settings)
    order = [sources[i] for i in np.random.default_rng(0).permutation(len(sources))]
    # Two cores find keypoints for about this many shapes in a third of the time.
    count = min(max(int(seconds * 3 * (4096 / samples) ** 2), 100), len(order))
    batches, done = [], 0
    while done < count and (not done or time.monotonic() - begun < seconds / 8):
        first, done = done, min(2 * done + 100, count)
        batches.append(read_all(order[first:done], *settings))
    reasons = {name: reason for batch in batches for name, reason in batch.set_aside.items()}
    return Shapes(
        [source for batch in batches for source in batch.sources],
        [shape for batch in batches for shape in batch.digests],
        reasons | {source.name: LATE for source in order[done:]},
    )


def _tell(set_aside: Mapping[str, str]) -> None:
    late = [name for name, reason in set_aside.items() if reason == LATE]
    for name in sorted(set_aside.keys() - set(late)):
        print(f"Left out {name}: {set_aside[name]}", flush=True)
    if late:
        print(f"Left out {len(late)} shapes, chosen at random, for lack of time", flush=True)


def _check_count(shapes: Shapes) -> None:
    if (count := len(shapes.digests)) < LEAST_SHAPES:
        _tell(shapes.set_aside)
        raise ShapewrightError(f"Only {count} shapes can be used; training needs {LEAST_SHAPES}.")


def _size(shapes: Shapes) -> float:
    size = float(np.median(length(np.ptp(shapes.boxes, axis=1))))
    if not SIZES[0] < size < SIZES[1]:
        raise ShapewrightError(
            f"The shapes are about {rounded(size)} units across. "
            "Give --scale, the metres in one unit."
        )
    return size


def _split(count: int, needed: Sequence[Ints]) -> tuple[Ints, Ints]:
    """A tenth is held out, but never the first few of those that are `needed` for some part."""
    firsts = np.concatenate([rows[:3] for rows in needed])
    free = np.random.default_rng(0).permutation(np.setdiff1d(np.arange(count), firsts))
    held = np.sort(free[: min(max(count // 10, 2), 1000)]) if len(free) else firsts[:1]
    return np.setdiff1d(np.arange(count), held), held


def _corresponding(
    shapes: Shapes, kinds: Sequence[templates.Kind], title: str
) -> tuple[Corresponding, tuple[Ints, Ints]]:
    boxes, size = shapes.boxes, _size(shapes)
    # All move together, so that they stay aligned and most stand on the origin.
    origin = np.append(np.median(boxes.mean(1), axis=0)[:2], np.median(boxes[:, 0, 2]))
    origin = np.where(np.abs(origin) > 0.1 * size, origin, 0).astype(np.float32)
    kinds = [replace(kind, keypoints=kind.keypoints - origin) for kind in kinds]
    whole = templates.shape_set(kinds, len(boxes), title)
    rows = _split(len(boxes), [kind.rows for kind in kinds])
    training, held_out = (ShapeSet(whole.parts, [whole.styles[0].subset(own)]) for own in rows)
    return Corresponding(training, held_out, [(k.label, k.coat) for k in kinds], size), rows


def _mirrored_in_x(shapes: Shapes) -> Shapes:
    """Completion takes a mirror plane to be x = 0."""
    if is_mirrored(shapes.digests) or not is_mirrored(shapes.digests, np.array([0.0, 1, 0])):
        return shapes
    quarter = np.vstack([turn(-math.pi / 2).round(), np.zeros(3)])
    return transformed(shapes, np.tile(quarter, (len(shapes.digests), 1, 1)))


def _prepare(
    sources: list[Source], frame: Floats, title: str, labels: str, seconds: float
) -> tuple[Corresponding | crossing.Examples, Intake]:
    model = "" if labels == "files" else model_for(sources, frame, regardless=labels == "model")
    if labels == "model" and not model:
        raise ShapewrightError("Only meshes of chairs or of tables can be labelled by a model.")
    shapes, notes = _read(sources, frame, model, seconds), dict[str, str]()
    _check_count(shapes := shapes if model else screened(shapes))
    if not model:  # which stands each one right itself
        shapes, notes = aligned(shapes)
    _size(shapes)
    has_faces = [all(part.has_faces for part in shape.values()) for shape in shapes.digests]
    data: Corresponding | crossing.Examples
    if shared := templates.with_shared_meshes(shapes):
        _check_count(shapes := shared)
        data, rows = _corresponding(shapes, templates.by_meshes(shapes, frame), title)
    elif np.mean(has_faces) < templates.SHARED:
        kinds = templates.by_keypoints(shapes, _keypoint_count(len(sources)), MOST_TYPES)
        data, rows = _corresponding(shapes, kinds, title)
    else:
        _check_count(shapes := shapes.without([FACELESS * (not has) for has in has_faces]))
        shapes, every = _mirrored_in_x(shapes), {k for shape in shapes.digests for k in shape}
        having = [np.flatnonzero([label in shape for shape in shapes.digests]) for label in every]
        rows = _split(len(shapes.digests), having)
        data = crossing.examples(shapes.only(rows[0]), shapes.only(rows[1]), frame)
        shapes = replace(shapes, set_aside=shapes.set_aside | data.unused)
        # A sample can only be a copy of an exemplar, so those are compared first.
        names = {each.name for each in data.exemplars}
        rows = np.array(sorted(rows[0], key=lambda i: shapes.sources[i].name not in names)), rows[1]
    ours, theirs = ([Cloud.of_digests(shapes.digests[i]) for i in own[:COMPARED]] for own in rows)
    return data, Intake(
        (len(rows[0]), len(rows[1])), (ours, theirs), model, notes, shapes.set_aside
    )


def _settings(data: Corresponding, seconds: float) -> Settings:
    has_faces = any(len(part.meshes[0].quads) for part in data.training.parts.values())
    steps = int(np.clip(4 * (count := len(data.training.styles[0])), 600, 8000))
    return Settings(
        latents=int(np.clip(count // 3, 6, 32)),
        noise=data.size * (0.0003 if has_faces else 0.001),
        em_steps=80 if count < 5000 else 25,
        by_arrangement=True,
        schedule=Schedule(steps, min(count, 128), every=steps // 20, seconds=seconds),
    )


def _trained(
    data: Corresponding | crossing.Examples, name: str, out: Path, seconds: float, run: Checkpoints
) -> Outcome:
    if isinstance(data, crossing.Examples):
        with threadpool_limits(1):  # its products are too small to share out
            losses = crossing.build(data, name, out, seconds, run).curves
        curves = {
            k: [(step, -seen, -unseen) for step, seen, unseen in c] for k, c in losses.items()
        }
        return Outcome(curves["vae"], {k: max(p[2] for p in c) for k, c in curves.items()}, None)
    about = templates.about(name, list(dict(data.worn)), data.worn)
    build_model(lambda: (data.training, data.held_out), about, _settings(data, seconds), out, run)
    curve = run.load("vae")[2]  # it begins as ShapeFA
    bounds = {"vae": max(point[2] for point in curve), "fa": curve[0][2]}
    return Outcome(curve, bounds, (data.training.styles[0], data.held_out.styles[0]))


def fit(
    folder: Path,
    out: Path,
    runs: Path,
    *,
    minutes: float = math.inf,
    up: str = "y",
    scale: float = 1,
    labels: str = "auto",
) -> Path:
    """Returns the report's path. The same call resumes a run that was stopped."""
    deadline = time.monotonic() + 60 * minutes
    if not (minutes > 0 and 0 < scale < math.inf):
        raise ShapewrightError("--minutes and --scale must be more than 0.")
    check_destination(out)
    sources = find_sources(folder, [out, runs])
    if not 0 < len(sources) <= MOST_SHAPES:
        raise ShapewrightError(
            f"{folder} has {len(sources):,} shapes, and training takes from {LEAST_SHAPES} to "
            f"{MOST_SHAPES:,}: OBJ, glTF, PLY or STL files, .txt or .pts clouds, PartNet "
            "folders, or .npz."
        )
    name, frame = out.resolve().name, scale * (Y_UP if up == "y" else np.eye(3))
    files = [(s.name, (status := s.path.stat()).st_size, status.st_mtime_ns) for s in sources]
    identity = repr((files, name, minutes, up, scale, labels)).encode()
    identity += source_digest("own", "models", "kit_model")
    run = Checkpoints(runs / f"own-{hashlib.sha256(identity).hexdigest()[:10]}")
    title = name.replace("_", " ").capitalize()
    data, intake = run.stage(
        "shapes", lambda: _prepare(sources, frame, title, labels, 60 * minutes)
    )
    _tell(intake.set_aside)
    parts = data.labels if isinstance(data, crossing.Examples) else list(dict(data.worn))
    how = "model-labelled " * bool(intake.labeller)
    print(
        f"Training on {intake.counts[0]} shapes with the {how}parts: {', '.join(parts)}", flush=True
    )
    seconds = 0.5 * max(deadline - time.monotonic(), 0)
    return write_report(out, intake, _trained(data, name, out, seconds, run))
