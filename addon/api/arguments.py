"""Check what a caller gives, and refuse anything wrong by its argument's name."""

import math
from collections.abc import Iterable
from numbers import Integral, Real
from os import PathLike
from typing import Any, TypeAlias, TypeVar

import numpy as np

from ..arrays import Floats
from ..errors import ShapewrightError
from ..files.paths import PathName
from ..model.loading import load_model
from ..model.model import Model

T = TypeVar("T")
ModelName: TypeAlias = PathName | Model  # a shipped model's name, or a model folder


def typed(kind: type[T], name: str, value: Any) -> T:
    """numpy's numbers and strings become Python's."""
    accepted: dict[type, Any] = {int: Integral, float: Real, str: str | PathLike}
    accepted[bool] = bool | np.bool_
    if not isinstance(value, accepted[kind]):
        raise ShapewrightError(f"`{name}` must be of type {kind.__name__}, not {value!r}.")
    return kind(value)  # type: ignore[call-arg]


def within(kind: type[T], name: str, value: Any, least: float, most: float = math.inf) -> T:
    number = typed(kind, name, value)
    if not least <= value <= most:
        allowed = f"{least} or more" if most == math.inf else f"from {least} to {most}"
        raise ShapewrightError(f"The {name} must be {allowed}, not {value}.")
    return number


def words(name: str, value: Any) -> tuple[str, ...]:
    """From one string or several."""
    items = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    return tuple(sorted({typed(str, name, item) for item in items}))


def numbers(name: str, value: Any, *shape: int) -> Floats:
    """A copy. A length of -1 in `shape` may be any."""
    sizes = ", ".join("N" if size < 0 else str(size) for size in shape)
    wrong = ShapewrightError(f"`{name}` must be an array of finite numbers, of shape [{sizes}].")
    try:
        array = np.array(value, float)
    except (TypeError, ValueError) as error:
        raise wrong from error
    lengths = zip(shape, array.shape, strict=False)
    fits = array.ndim == len(shape) and all(wanted in (-1, size) for wanted, size in lengths)
    if not (fits and np.isfinite(array).all()):
        raise wrong
    return array


def model_of(model: ModelName, device: str) -> Model:
    if isinstance(model, Model):
        return model
    return load_model(typed(str, "model", model), typed(str, "device", device))
