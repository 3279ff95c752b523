"""New shapes. The options are those of `shapewright generate`, with underscores."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import fields, replace
from typing import Any

from ..errors import ShapewrightError
from ..files.atomic import write_all
from ..files.paths import PathName, path_of
from ..inference.sampling import Request, Sampler
from ..model.former import whereabouts
from ..model.model import Model
from ..shapes.shape import Shape
from .arguments import ModelName, T, model_of, typed, within, words


def _filled(kind: type[T], options: dict[str, Any]) -> T:
    """A dataclass from the options that are its fields, which it takes out. None is a default."""
    values: dict[str, Any] = {}
    for field in fields(kind):  # type: ignore[arg-type]
        if field.name == "dimensions" or (value := options.pop(field.name, None)) is None:
            continue
        if isinstance(field.default, tuple):
            values[field.name] = words(field.name, value)
        else:
            own = {"str | None": str, "float | None": float}.get(
                str(field.type), type(field.default)
            )
            values[field.name] = typed(own, field.name, value)
    return kind(**values)


def _request(model: Model, options: dict[str, Any], *others: str) -> Request:
    """`others` are the caller's further options, for the message."""
    request, sizes = _filled(Request, options), [d.name for d in model.description.dimensions]
    if unknown := options.keys() - set(sizes):
        known = [field.name for field in fields(Request) if field.name != "dimensions"] + sizes
        raise ShapewrightError(f"No option {min(unknown)!r}. Use: {', '.join([*known, *others])}.")
    given = (name for name in sizes if options.get(name) is not None)
    return replace(request, dimensions={name: typed(float, name, options[name]) for name in given})


def sampler(*, model: ModelName = "chair", device: str = "auto", **options: Any) -> Sampler:
    """What `sample` draws from, for a caller that wants the shapes in another order."""
    loaded = model_of(model, device)
    return Sampler(loaded, _request(loaded, options))


def sample(
    count: int = 1, *, model: ModelName = "chair", device: str = "auto", **options: Any
) -> Iterator[Shape]:
    """Shapes 0 to `count` - 1, in memory."""
    indices = range(within(int, "count", count, 0))
    return sampler(model=model, device=device, **options).shapes(indices)


def generate(
    out: PathName,
    count: int = 1,
    *,
    model: ModelName = "chair",
    device: str = "auto",
    shard: tuple[int, int] = (0, 1),
    workers: int | None = None,
    dask: str = "",
    progress: Callable[[int, int], None] | None = None,
    **options: Any,
) -> int:
    """Write the shapes that `out` does not have yet, and return how many that was."""
    from ..batches.job import Output  # batches are slow to import, and `sample` needs none
    from ..batches.run import run

    if not (isinstance(shard, tuple | list) and len(shard) == 2):
        raise ShapewrightError(f"`shard` must be a pair such as (0, 4), not {shard!r}.")
    if progress is not None and not callable(progress):
        raise ShapewrightError(f"`progress` must be a function, not {progress!r}.")
    shard = (typed(int, "shard", shard[0]), typed(int, "shard", shard[1]))
    workers = None if workers is None else typed(int, "workers", workers)
    folder, count = path_of("out", out), typed(int, "count", count)
    loaded, output = model_of(model, device), _filled(Output, options)
    request = _request(loaded, options, *vars(output), "shard", "workers", "dask")
    return run(loaded, request, output, folder, count, shard, workers, dask, progress)


def remake(
    entry: Mapping[str, Any], *, model: ModelName | None = None, device: str = "auto"
) -> Shape:
    """The shape of one parsed line of a manifest."""
    from ..batches.job import FORMAT, sampler_for

    needed = {"format", "index", "request", "model_version"} | (set() if model else {"model"})
    if not (isinstance(entry, Mapping) and needed <= entry.keys()):
        raise ShapewrightError("Give one line of a manifest, as `json.loads` returns it.")
    if entry["format"] > FORMAT:
        raise ShapewrightError("A newer Shapewright wrote that manifest. Update Shapewright.")
    loaded = model_of(model or entry["model"], device)
    if (version := loaded.description.version) != entry["model_version"]:
        raise ShapewrightError(
            f"That shape came from version {entry['model_version']} of the model, and this is "
            f"{version}. Give {whereabouts(loaded.folder, entry['model_version'])} as the model."
        )
    own = sampler_for(loaded, Request(**entry["request"]), entry["format"])
    return next(own.shapes([entry["index"]]))


def save(shape: Shape, out: PathName) -> None:
    """Write a shape as an OBJ or a GLB file, with its materials and with Y up."""
    from ..files.saving import shape_files  # Pillow is slow to import, and sampling needs none

    if not isinstance(shape, Shape):
        raise ShapewrightError("`save` takes a Shape. The result of a fit has a `save` of its own.")
    write_all(shape_files(model_of(shape.model, shape.device), shape, path_of("out", out)))
