"""From a folder of part-labelled shapes to a model folder."""

from __future__ import annotations

import hashlib
import math
import time
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from shapewright.arrays import Floats, length
from shapewright.errors import ShapewrightError, rounded
from shapewright.geometry.axes import Y_UP
from shapewright.model.description import Dimension

from ..checkpoints import Checkpoints
from ..digests import source_digest
from ..export import About, check_destination
from ..models.vae_training import Schedule
from ..pipeline import Settings, build_model
from ..shapes import ShapeSet, StyleShapes
from . import templates
from .labelled import Source
from .readers import find_sources
from .report import write_report
from .screening import Shapes, read_all, screened

LEAST_SHAPES, MOST_SHAPES = 10, 200_000
MOST_TYPES = 6
VERTICES_IN_MEMORY, MOST_VERTICES = 100_000_000, 100_000
LATE = "there was no time for it"
SIZES = (0.02, 50.0)  # metres


@dataclass(frozen=True)
class Prepared:
    shapes: ShapeSet
    set_aside: dict[str, str]
    size: float  # a typical shape's diagonal


def _keypoint_count(shapes: int) -> int:
    """Fewer as the shapes grow many, since correspondence costs its square for each."""
    return 2048 if shapes <= 1000 else 1024 if shapes <= 8000 else 512


def _read(sources: list[Source], frame: Floats, seconds: float) -> Shapes:
    """As many as there is time for; the later stages take about four times as long again."""
    begun, samples = time.monotonic(), 2 * _keypoint_count(len(sources))
    most = min(VERTICES_IN_MEMORY // len(sources), MOST_VERTICES)
    if math.isinf(seconds):
        return read_all(sources, frame, samples, most)
    order = [sources[i] for i in np.random.default_rng(0).permutation(len(sources))]
    # Two cores find keypoints for about this many shapes in a third of the time.
    count = min(max(int(seconds * 3 * (4096 / samples) ** 2), 100), len(order))
    batches, done = [], 0
    while done < count and (not done or time.monotonic() - begun < seconds / 8):
        first, done = done, min(2 * done + 100, count)
        batches.append(read_all(order[first:done], frame, samples, most))
    reasons = {name: reason for batch in batches for name, reason in batch.set_aside.items()}
    return Shapes(
        [source for batch in batches for source in batch.sources],
        [shape for batch in batches for shape in batch.digests],
        reasons | {source.name: LATE for source in order[done:]},
    )


def _tell(set_aside: dict[str, str]) -> None:
    late = [name for name, reason in set_aside.items() if reason == LATE]
    for name in sorted(set_aside.keys() - set(late)):
        print(f"Left out {name}: {set_aside[name]}", flush=True)
    if late:
        print(f"Left out {len(late)} shapes, chosen at random, for lack of time", flush=True)


def _prepare(sources: list[Source], frame: Floats, title: str, seconds: float) -> Prepared:
    shapes = screened(_read(sources, frame, seconds))
    meshed = templates.with_shared_meshes(shapes) if shapes.digests else None
    shapes = meshed or shapes
    _tell(shapes.set_aside)
    if (count := len(shapes.digests)) < LEAST_SHAPES:
        raise ShapewrightError(f"Only {count} shapes can be used; training needs {LEAST_SHAPES}.")
    boxes = shapes.boxes
    size = float(np.median(length(boxes[:, 1] - boxes[:, 0])))
    if not SIZES[0] < size < SIZES[1]:
        raise ShapewrightError(
            f"The shapes are about {rounded(size)} units across. "
            "Give --scale, the metres in one unit."
        )
    if meshed:
        kinds = templates.by_meshes(shapes, frame)
    else:
        kinds = templates.by_keypoints(shapes, _keypoint_count(len(sources)), MOST_TYPES)
    # All move together, so that they stay aligned and most stand on the origin.
    origin = np.append(np.median(boxes.mean(1), axis=0)[:2], np.median(boxes[:, 0, 2]))
    origin = np.where(np.abs(origin) > 0.1 * size, origin, 0).astype(np.float32)
    kinds = [replace(kind, keypoints=kind.keypoints - origin) for kind in kinds]
    return Prepared(templates.shape_set(kinds, count, title), shapes.set_aside, size)


def split(shapes: StyleShapes) -> tuple[StyleShapes, StyleShapes]:
    """A tenth is held out, but never a part's first few examples."""
    needed = np.concatenate([rows[:3] for rows in shapes.rows.values()])
    free = np.random.default_rng(0).permutation(np.setdiff1d(np.arange(len(shapes)), needed))
    held = np.sort(free[: min(max(len(shapes) // 10, 2), 1000)]) if len(free) else needed[:1]
    return shapes.subset(np.setdiff1d(np.arange(len(shapes)), held)), shapes.subset(held)


def _settings(prepared: Prepared, count: int, seconds: float) -> Settings:
    has_faces = any(len(part.meshes[0].quads) for part in prepared.shapes.parts.values())
    steps = int(np.clip(4 * count, 600, 8000))
    return Settings(
        latents=int(np.clip(count // 3, 6, 32)),
        noise=prepared.size * (0.0003 if has_faces else 0.001),
        em_steps=80 if count < 5000 else 25,
        by_arrangement=True,
        schedule=Schedule(steps, min(count, 128), every=steps // 20, seconds=seconds),
    )


def fit(
    folder: Path,
    out: Path,
    runs: Path,
    *,
    minutes: float = math.inf,
    up: str = "y",
    scale: float = 1,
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
            f"{MOST_SHAPES:,}: OBJ or glTF files, .txt or .pts clouds, PartNet folders, or .npz."
        )
    name, frame = out.resolve().name, scale * (Y_UP if up == "y" else np.eye(3))
    files = [(s.name, (status := s.path.stat()).st_size, status.st_mtime_ns) for s in sources]
    identity = repr((files, name, minutes, up, scale)).encode() + source_digest("own", "models")
    run = Checkpoints(runs / f"own-{hashlib.sha256(identity).hexdigest()[:10]}")
    if prepared := run.load("shapes"):
        _tell(prepared.set_aside)
    else:
        title = name.replace("_", " ").capitalize()
        run.save("shapes", prepared := _prepare(sources, frame, title, 60 * minutes))

    parts, (training, held_out) = prepared.shapes.parts, split(prepared.shapes.styles[0])
    labels = list(training.style.groups)
    print(f"Training on {len(training)} shapes with the parts: {', '.join(labels)}", flush=True)
    about = About(
        name,
        templates.finishes(labels),
        [Dimension("height", "top", ("*",))],
        ["Trained on its owner's shapes, whose terms apply to it."],
    )
    settings = _settings(prepared, len(training), 0.5 * max(deadline - time.monotonic(), 0))
    sets = ShapeSet(parts, [training]), ShapeSet(parts, [held_out])
    build_model(lambda: sets, about, settings, out, run)
    return write_report(out, training, held_out, prepared.set_aside, run.folder / "loss.png")
