"""What a run makes, and the making of some of its shapes. Every kind of worker calls `write`."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from ..arrays import Ints
from ..errors import ShapewrightError
from ..inference.dimensions import measure_shape
from ..inference.sampling import FormatOneSampler, Request, Sampler
from ..model.finishes import Finish
from ..model.loading import load_model
from ..model.model import Model
from ..runtime.cores import one_thread
from ..runtime.keeping import kept
from ..shapes.rigs import Rig
from ..shapes.shape import Shape
from .damage import restore_all

FORMAT = 2  # of the manifest and of run.json
RECORD = "run.json"
TEXTURE_SIZES = (256, 512, 1024, 2048, 4096)
ARTICULATED = ("game", "urdf", "mjcf", "usd")


@dataclass(frozen=True)
class Output:
    format: str = "glb"
    points: int = 2048  # of a cloud
    views: int = 1  # renders of each shape
    pixels: int = 512  # along a render's side
    shared_textures: bool = False  # in one folder, and not within each file
    articulated: bool = False  # with its moving parts as links
    triangles: int = 0  # the most in a game file's first level of detail, or 0 for any number
    texture_size: int = 1024  # of its maps

    @property
    def extras(self) -> tuple[str, ...]:
        """What its writer needs of a shape, besides the vertices."""
        uvs = self.format not in ("ply", "npz", "urdf", "mjcf")
        return ("uvs",) * uvs + ("normals",) * (self.format in ("glb", "obj", "urdf", "mjcf"))

    def check(self) -> None:
        for name, least, most in (("points", 1, 10**6), ("views", 1, 100), ("pixels", 16, 4096)):
            if not least <= (value := getattr(self, name)) <= most:
                raise ShapewrightError(f"The {name} must be from {least} to {most:,}, not {value}.")
        if self.shared_textures and self.format not in ("glb", "obj"):
            raise ShapewrightError(f"Only glb and obj files share textures, not {self.format}.")
        if self.triangles < 0:
            raise ShapewrightError(f"The triangles must be 0 or more, not {self.triangles}.")
        if self.texture_size not in TEXTURE_SIZES:
            sizes = ", ".join(map(str, TEXTURE_SIZES))
            raise ShapewrightError(f"No texture size {self.texture_size}. Choose from: {sizes}.")
        if self.triangles and self.format != "game":
            raise ShapewrightError(f"Only game files have a cap on triangles, not {self.format}.")
        if self.articulated and self.format not in ARTICULATED:
            formats = ", ".join(ARTICULATED)
            raise ShapewrightError(f"{self.format} files have no joints. Choose from: {formats}.")


@dataclass(frozen=True)
class Job:
    model: str  # a shipped model's name, or a whole path
    version: str
    device: str
    request: Request
    output: Output
    folder: Path
    format: int = FORMAT  # of the lines whose shapes it makes

    @property
    def digest(self) -> str:
        run = json.dumps([self.version, self.request.to_json()])
        return hashlib.sha256(run.encode()).hexdigest()[:8]

    def to_json(self) -> str:
        return json.dumps(asdict(self), default=str)

    @staticmethod
    def from_json(text: bytes) -> Job:
        model, version, device, request, output, folder, number = json.loads(text).values()
        return Job(
            model, version, device, Request(**request), Output(**output), Path(folder), number
        )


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
    def unique_name(self) -> str:
        """For simulators, where shapes of several runs may meet and no name may come twice."""
        return f"{self.name}_{self.job.digest}"

    @property
    def rig(self) -> Rig:
        if not self.job.output.articulated:
            return Rig()
        from ..editing.rigging import shape_rig  # slow to import

        return shape_rig(self.model, self.shape)

    @property
    def finish(self) -> Finish:
        return self.model.description.finish(self.shape.finish)

    @property
    def part_numbers(self) -> Ints:
        """Each of its parts' index among the model's labels."""
        return np.array([*map(self.model.description.labels.index, self.shape.parts)], np.int32)

    def random(self) -> np.random.Generator:
        return np.random.default_rng([self.job.request.seed, 2, self.index])


# Each file's path within the folder, and its content. The one that the manifest names comes last.
Files: TypeAlias = dict[str, bytes]
Writer: TypeAlias = Callable[[Item], Files]
# For some shapes: each one's line for the manifest, and whether any of its files was written.
Made: TypeAlias = list[tuple[str, bool]]


def identity(job: Job, model: Model) -> dict[str, Any]:
    return {"format": FORMAT, "model": model.description.name, "model_version": job.version}


@kept(2)
def _sampler(model: Model, request: str, number: int, extras: tuple[str, ...]) -> Sampler:
    kind = FormatOneSampler if number == 1 else Sampler
    return kind(model, Request(**json.loads(request)), extras)


def sampler_for(
    model: Model, request: Request, number: int = FORMAT, extras: tuple[str, ...] = ("uvs",)
) -> Sampler:
    """Kept, since finding the arrangements that can meet some dimensions takes seconds."""
    return _sampler(model, json.dumps(request.to_json()), number, extras)


def write(job: Job, writers: Mapping[str, Writer], indices: Sequence[int]) -> Made:
    """Write whichever of those shapes' files the folder lacks."""
    model, request, made = load_model(job.model, job.device), job.request.to_json(), []
    if model.description.version != job.version:
        raise ShapewrightError(f"A worker has another version of the model {job.model}.")
    if not (job.folder / RECORD).exists():
        raise ShapewrightError(f"A worker cannot see {job.folder}. Choose a folder that all share.")
    with one_thread():
        sampler = sampler_for(model, job.request, job.format, job.output.extras)
        for index, sampled in zip(indices, sampler.shapes(indices), strict=True):
            # What a writer works out on the model's own layouts would be kept, and fill 100 MB.
            shape = sampled.detached()
            files = writers[job.output.format](Item(job, model, index, shape))
            written = restore_all(job.folder, files)
            sizes = measure_shape(model.description, shape)
            entry = {
                "index": index,
                "file": list(files)[-1],
                "files": {name: len(content) for name, content in files.items()},
                "seed": job.request.seed,
                "style": shape.arrangement.style,
                "options": shape.arrangement.options,
                "parts": shape.parts,
                "finish": shape.finish,
                "dimensions": {name: round(value, 4) for name, value in sizes.items()},
            }
            line = json.dumps(entry | identity(job, model) | {"request": request})
            made.append((line, written))
    return made
