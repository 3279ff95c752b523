"""Write sampled shapes to a folder: one file for each, and a manifest."""

from __future__ import annotations

import json
from array import array
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from .errors import ShapewrightError
from .files import glb, obj
from .files.atomic import write_whole
from .model import Model
from .sampling import Request, Sampler
from .shape import Shape

FORMATS = ("glb", "obj")
MANIFEST_FORMAT = 1
MOST_FILES = 10_000_000
LIBRARY = "materials.mtl"


def _content(model: Model, shape: Shape, name: str, file_format: str) -> bytes:
    finish = model.description.finishes[shape.finish]
    if file_format == "obj":
        return obj.shape_text(shape, name, finish, LIBRARY).encode()
    return glb.shape_bytes(shape, name, finish, model.texture)


def _claim(folder: Path, run: dict[str, object]) -> None:
    """Refuse a folder in which this run would overwrite or mix with other work."""
    record = folder / "run.json"
    text = json.dumps(run, indent=2) + "\n"
    if record.exists():
        if record.read_text(encoding="utf-8", errors="replace") != text:
            raise ShapewrightError(
                f"{folder} holds shapes made with other options or another model (see its "
                "run.json). Choose another folder."
            )
        return
    for pattern in (f"[0-9]*.{run['file_format']}", "manifest.jsonl", LIBRARY):
        # Another shard of the same run may have claimed the folder since the check above.
        if (found := next(folder.glob(pattern), None)) and not record.exists():
            raise ShapewrightError(f"{found} would be overwritten. Choose another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    write_whole(record, text.encode())


def _listed(manifest: Path, count: int) -> bytearray:
    """Which of the first `count` shapes the manifest has. A line cut short lists nothing."""
    listed = bytearray(count)
    with manifest.open("a+b") as lines:
        lines.seek(0)
        line = b"\n"
        for line in lines:
            with suppress(ValueError, LookupError):
                listed[json.loads(line)["index"]] = True
        if not line.endswith(b"\n"):
            lines.write(b"\n")
    return listed


def generate(
    model: Model,
    request: Request,
    count: int,
    folder: Path,
    file_format: str = "glb",
    shard: tuple[int, int] = (0, 1),
) -> int:
    """Write shapes 0 to `count` - 1, or every Nth of them from I for the shard (I, N).

    Shapes that the folder has already are left as they are. Returns how many were written.
    """
    number, shards = shard
    if not 1 <= count <= MOST_FILES:
        raise ShapewrightError(f"The count must be from 1 to {MOST_FILES:,}, not {count}.")
    if not 0 <= number < shards:
        raise ShapewrightError(f"There is no shard {number}/{shards}: shards count from 0.")
    if file_format not in FORMATS:
        raise ShapewrightError(f"No format {file_format!r}. Choose from: {', '.join(FORMATS)}.")
    sampler, description = Sampler(model, request), model.description
    identity = {
        "format": MANIFEST_FORMAT,
        "model": description.name,
        "model_version": description.version,
    }
    _claim(folder, identity | {"file_format": file_format} | asdict(request))
    if file_format == "obj":
        write_whole(folder / LIBRARY, obj.library_text(description.materials).encode())

    manifest = folder / "manifest.jsonl"
    listed = _listed(manifest, count)
    indices = array(
        "l",
        (
            i
            for i in range(number, count, shards)
            if not (listed[i] and (folder / f"{i:06}.{file_format}").exists())
        ),
    )
    # Unbuffered and appending, so that each line is one write and shards can share the file.
    with manifest.open("ab", buffering=0) as lines:
        for index, shape in zip(indices, sampler.shapes(indices), strict=True):
            file = f"{index:06}.{file_format}"
            write_whole(
                folder / file, _content(model, shape, f"{description.name}_{index:06}", file_format)
            )
            entry = identity | {
                "file": file,
                "seed": request.seed,
                "index": index,
                "decoder": request.decoder,
                "style": shape.arrangement.style,
                "options": shape.arrangement.options,
                "parts": [part.label for part in shape.layout.parts],
                "finish": shape.finish,
            }
            if not listed[index]:
                lines.write(json.dumps(entry).encode() + b"\n")
    return len(indices)
