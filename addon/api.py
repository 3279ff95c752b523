"""The Python interface. Its options are those of `shapewright generate`, with underscores."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

from .batches.job import FORMAT, Output
from .batches.run import run
from .errors import ShapewrightError
from .model import Model, load_model
from .sampling import Request, Sampler
from .shape import Shape


def _request(model: Model, options: Mapping[str, Any]) -> Request:
    sizes = [dimension.name for dimension in model.description.dimensions]
    others = [field.name for field in fields(Request) if field.name != "dimensions"]
    if unknown := options.keys() - {*sizes, *others}:
        raise ShapewrightError(f"No option {min(unknown)!r}. Use: {', '.join([*others, *sizes])}.")
    given = {name: value for name, value in options.items() if value is not None}
    dimensions = {name: float(given.pop(name)) for name in sizes if name in given}
    for name in {"with_parts", "without_parts"} & given.keys():
        given[name] = (given[name],) if isinstance(given[name], str) else tuple(given[name])
    return Request(**given, dimensions=dimensions)


def sample(
    count: int = 1, *, model: str | Path = "chair", device: str = "auto", **options: Any
) -> Iterator[Shape]:
    """Shapes 0 to `count` - 1, in memory."""
    loaded = load_model(model, device)
    return Sampler(loaded, _request(loaded, options)).shapes(range(count))


def generate(
    out: str | Path,
    count: int = 1,
    *,
    model: str | Path = "chair",
    device: str = "auto",
    shard: tuple[int, int] = (0, 1),
    workers: int | None = None,
    dask: str = "",
    progress: Callable[[int, int], None] = lambda _done, _total: None,
    **options: Any,
) -> int:
    """Write the shapes that `out` does not have yet, and return how many that was."""
    loaded = load_model(model, device)
    output = Output(**{f.name: options.pop(f.name) for f in fields(Output) if f.name in options})
    request = _request(loaded, options)
    return run(loaded, request, output, Path(out), count, shard, workers, dask, progress)


def remake(
    entry: Mapping[str, Any], *, model: str | Path | None = None, device: str = "auto"
) -> Shape:
    """The shape of one parsed line of a manifest."""
    if entry["format"] > FORMAT:
        raise ShapewrightError("A newer Shapewright wrote that manifest. Update Shapewright.")
    loaded = load_model(model or entry["model"], device)
    if (version := loaded.description.version) != entry["model_version"]:
        raise ShapewrightError(
            f"That shape came from version {entry['model_version']} of the model, and this is "
            f"{version}. Give that version's folder as the model."
        )
    return next(Sampler(loaded, Request(**entry["request"])).shapes([entry["index"]]))
