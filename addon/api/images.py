"""Shapes from pictures, and from part seeds."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ..errors import ShapewrightError
from ..files.paths import PathName, path_of
from ..inference.request import Request
from ..pictures import fitting
from ..pictures.mask_model import mask_model_of
from ..pictures.prompts import Prompt
from ..pictures.reading import Picture, from_array, open_picture
from ..pictures.results import ImageFit
from ..pictures.silhouettes import SMALLEST
from ..steps import Steps
from .arguments import ModelName, model_of, numbers, typed, within
from .forms import stepwise

Image: TypeAlias = PathName | ArrayLike
MOST_PICTURES = 3


def _is_picture(item: Any) -> bool:
    return isinstance(item, str | PathLike) or (isinstance(item, np.ndarray) and item.ndim > 1)


def _for_each(name: str, given: Any, count: int) -> list[Any]:
    """One prompt is for the first picture."""
    is_list = isinstance(given, list | tuple) and not any(map(np.isscalar, given))
    if len(each := list(given) if is_list else [given]) > count:
        raise ShapewrightError(f"Give at most one `{name}` for each picture.")
    return each + [None] * (count - len(each))


def _prompt(picture: Picture, box: Any, point: Any) -> Prompt:
    size = np.array(picture.size)
    where = f"in the picture, which is {size[0]} by {size[1]} pixels"
    if box is not None:
        box = np.sort(numbers("box", box, 4).reshape(2, 2), axis=0).clip(0, size)
        if np.ptp(box, axis=0).min() < SMALLEST * picture.reduction / 2:
            raise ShapewrightError(f"The box is too small, or is not {where}.")
    if point is not None and ((point := numbers("point", point, 2)).clip(0, size) != point).any():
        raise ShapewrightError(f"The point must be {where}.")
    return Prompt(box, point)


@stepwise
def from_image(
    image: Image | Sequence[Image],
    *,
    box: ArrayLike | None = None,
    point: ArrayLike | None = None,
    style: str | None = None,
    alternative: int = 0,
    model: ModelName = "chair",
    decoder: str = "vae",
    device: str = "auto",
    **dimension: float,
) -> Steps[ImageFit]:
    """Fit a shape to a picture, or to a list of up to three of one object.

    An array is a mask or grey [H, W], RGB [H, W, 3] or RGBA [H, W, 4], with row 0 on top. A `box`
    (x0, y0, x1, y1) or a `point` (x, y), in pixels from the top left, says which object is meant.
    One `dimension` in metres, such as `seat_height`, sets the size. Magenta marks what hides it.
    """
    is_list = isinstance(image, list | tuple) and image and all(map(_is_picture, image))
    images: list[Any] = [*image] if is_list else [image]  # type: ignore[misc]
    if len(images) > MOST_PICTURES:
        raise ShapewrightError(f"Give at most {MOST_PICTURES} pictures, all of one object.")
    alternative = within(int, "alternative", alternative, 0)
    known = {name: typed(float, name, value) for name, value in dimension.items()}
    paths = [path_of("image", i) if isinstance(i, str | PathLike) else None for i in images]
    pictures = [open_picture(p) if p else from_array(i) for p, i in zip(paths, images, strict=True)]
    boxes, points = _for_each("box", box, len(images)), _for_each("point", point, len(images))
    prompted = [*zip(pictures, map(_prompt, pictures, boxes, points), strict=True)]
    yield None
    masks = mask_model_of(loaded := model_of(model, device))
    yield None
    request = Request(decoder=decoder, style=style, dimensions=known)
    found = yield from fitting.from_pictures(loaded, masks, prompted, request, alternative)
    return replace(found, paths=[*filter(None, paths)])


@stepwise
def from_seeds(
    seeds: Mapping[str, tuple[float, float]],
    seed: int = 0,
    *,
    style: str | None = None,
    model: ModelName = "chair",
    decoder: str = "vae",
    device: str = "auto",
) -> Steps[ImageFit]:
    """Fit a shape whose parts lie at these points, each an x and a y from 0 to 1, with y down."""
    if not isinstance(seeds, Mapping):
        raise ShapewrightError("`seeds` must map each part to a point, as {'seat': (0.5, 0.5)}.")
    points = {typed(str, "seeds", name): tuple(numbers(name, seeds[name], 2)) for name in seeds}
    request = Request(within(int, "seed", seed, 0), decoder, style=style)
    return fitting.from_seeds(model_of(model, device), points, request)
