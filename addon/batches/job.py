"""What a run makes, and the making of some of its shapes. Every kind of worker calls `write`."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from ..arrays import Ints
from ..dimensions import measure
from ..errors import ShapewrightError
from ..files.atomic import write_whole
from ..finishes import Finish
from ..model import Model, load_model
from ..runtime import one_thread
from ..sampling import Request, Sampler
from ..shape import Shape

FORMAT = 1  # of the manifest and of run.json
RECORD = "run.json"


@dataclass(frozen=True)
class Output:
    format: str = "glb"
    points: int = 2048  # of a cloud
    views: int = 1  # renders of each shape
    pixels: int = 512  # along a render's side

    def check(self) -> None:
        for name, least, most in (("points", 1, 10**6), ("views", 1, 100), ("pixels", 16, 4096)):
            if not least <= (value := getattr(self, name)) <= most:
                raise ShapewrightError(f"The {name} must be from {least} to {most:,}, not {value}.")


@dataclass(frozen=True)
class Job:
    model: str  # a shipped model's name, or a whole path
    version: str
    device: str
    request: Request
    output: Output
    folder: Path


@dataclass(frozen=True)
class Item:
    """One shape on its way to a file."""

    job: Job
    model: Model
    index: int
    shape: Shape

    @property
    def stem(self) -> str:
        return f"{self.index:06}"

    @property
    def name(self) -> str:
        return f"{self.model.description.name}_{self.stem}"

    @property
    def finish(self) -> Finish:
        return self.model.description.finishes[self.shape.finish]

    @property
    def part_numbers(self) -> Ints:
        """Each of its parts' place among the model's labels."""
        return np.array([*map(self.model.description.labels.index, self.shape.parts)], np.int32)

    def random(self) -> np.random.Generator:
        return np.random.default_rng([self.job.request.seed, 2, self.index])


# Each file's path within the folder, and its content. The one that the manifest names comes last.
Files: TypeAlias = dict[str, bytes]
Writer: TypeAlias = Callable[[Item], Files]


def identity(job: Job, model: Model) -> dict[str, Any]:
    return {"format": FORMAT, "model": model.description.name, "model_version": job.version}


@lru_cache(maxsize=2)
def _sampler(model: Model, request: str) -> Sampler:
    return Sampler(model, Request(**json.loads(request)))


def sampler_for(model: Model, request: Request) -> Sampler:
    """Kept, since finding the arrangements that can meet some dimensions takes seconds."""
    return _sampler(model, json.dumps(asdict(request)))


def write(job: Job, writers: Mapping[str, Writer], indices: Sequence[int]) -> list[str]:
    """Write those shapes' files, and return their lines for the manifest."""
    model, request, lines = load_model(job.model, job.device), asdict(job.request), []
    if model.description.version != job.version:
        raise ShapewrightError(f"A worker has another version of the model {job.model}.")
    if not (job.folder / RECORD).exists():
        raise ShapewrightError(f"A worker cannot see {job.folder}. Choose a folder that all share.")
    with one_thread():
        shapes = sampler_for(model, job.request).shapes(indices)
        for index, shape in zip(indices, shapes, strict=True):
            files = writers[job.output.format](Item(job, model, index, shape))
            for name, content in files.items():
                if "/" in name:
                    (job.folder / name).parent.mkdir(exist_ok=True)
                write_whole(job.folder / name, content)
            sizes = measure(model, shape.arrangement, shape.layout, shape.positions)
            entry = {
                "index": index,
                "file": list(files)[-1],
                "seed": job.request.seed,
                "style": shape.arrangement.style,
                "options": shape.arrangement.options,
                "parts": shape.parts,
                "finish": shape.finish,
                "dimensions": {name: round(value, 4) for name, value in sizes.items()},
            }
            lines.append(json.dumps(entry | identity(job, model) | {"request": request}))
    return lines
