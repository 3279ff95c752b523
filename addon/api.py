"""The Python interface. Its options are those of `shapewright generate`, with underscores."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import fields, replace
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

from .batches.job import FORMAT, Output, sampler_for
from .batches.run import run
from .errors import ShapewrightError
from .inference.sampling import Request, Sampler
from .model.loading import load_model
from .model.model import Model
from .shapes.shape import Shape

T = TypeVar("T")


def _as(kind: type[T], name: str, value: Any) -> T:
    """numpy's numbers and strings become Python's, and anything else is refused by name."""
    accepted: dict[type, Any] = {int: Integral, float: Real, str: str | PathLike}
    if not isinstance(value, accepted[kind]):
        raise ShapewrightError(f"`{name}` must be of type {kind.__name__}, not {value!r}.")
    return kind(value)  # type: ignore[call-arg]


def _filled(kind: type[T], options: dict[str, Any]) -> T:
    """A dataclass from the options that are its fields, which it takes out. None is a default."""
    values: dict[str, Any] = {}
    for field in fields(kind):  # type: ignore[arg-type]
        if field.name == "dimensions" or (value := options.pop(field.name, None)) is None:
            continue
        if isinstance(field.default, tuple):
            items = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
            values[field.name] = tuple(sorted({_as(str, field.name, item) for item in items}))
        else:
            values[field.name] = _as(
                str if field.default is None else type(field.default), field.name, value
            )
    return kind(**values)


def _request(model: Model, options: dict[str, Any]) -> Request:
    request, sizes = _filled(Request, options), [d.name for d in model.description.dimensions]
    if unknown := options.keys() - set(sizes):
        known = [field.name for field in fields(Request) if field.name != "dimensions"] + sizes
        raise ShapewrightError(f"No option {min(unknown)!r}. Use: {', '.join(known)}.")
    given = (name for name in sizes if options.get(name) is not None)
    return replace(request, dimensions={name: _as(float, name, options[name]) for name in given})


def sample(
    count: int = 1, *, model: str | Path = "chair", device: str = "auto", **options: Any
) -> Iterator[Shape]:
    """Shapes 0 to `count` - 1, in memory."""
    if (count := _as(int, "count", count)) < 0:
        raise ShapewrightError(f"The count must be 0 or more, not {count}.")
    loaded = load_model(_as(str, "model", model), device)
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
    progress: Callable[[int, int], None] | None = None,
    **options: Any,
) -> int:
    """Write the shapes that `out` does not have yet, and return how many that was."""
    if not (isinstance(shard, tuple | list) and len(shard) == 2):
        raise ShapewrightError(f"`shard` must be a pair such as (0, 4), not {shard!r}.")
    shard = (_as(int, "shard", shard[0]), _as(int, "shard", shard[1]))
    workers = None if workers is None else _as(int, "workers", workers)
    folder, count = Path(_as(str, "out", out)).expanduser(), _as(int, "count", count)
    loaded, output = load_model(_as(str, "model", model), device), _filled(Output, options)
    return run(
        loaded, _request(loaded, options), output, folder, count, shard, workers, dask, progress
    )


def remake(
    entry: Mapping[str, Any], *, model: str | Path | None = None, device: str = "auto"
) -> Shape:
    """The shape of one parsed line of a manifest."""
    if not (isinstance(entry, Mapping) and {"format", "index", "request"} <= entry.keys()):
        raise ShapewrightError("Give one line of a manifest, as `json.loads` returns it.")
    if entry["format"] > FORMAT:
        raise ShapewrightError("A newer Shapewright wrote that manifest. Update Shapewright.")
    loaded = load_model(model or entry["model"], device)
    if (version := loaded.description.version) != entry["model_version"]:
        raise ShapewrightError(
            f"That shape came from version {entry['model_version']} of the model, and this is "
            f"{version}. Give that version's folder as the model."
        )
    sampler = sampler_for(loaded, Request(**entry["request"]), entry["format"])
    return next(sampler.shapes([entry["index"]]))
