"""Shapes from pictures, and from part seeds."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike

from numpy.typing import ArrayLike

from ..errors import ShapewrightError
from ..files.paths import PathName, path_of
from ..pictures import fitting
from ..pictures.fitting import ImageFit
from ..pictures.mask_model import mask_model_of
from ..pictures.reading import from_array, read_picture
from ..steps import Steps
from .arguments import ModelName, model_of, numbers, typed, within
from .forms import stepwise


@stepwise
def from_image(
    image: PathName | ArrayLike,
    *,
    style: str | None = None,
    model: ModelName = "chair",
    decoder: str = "vae",
    device: str = "auto",
) -> Steps[ImageFit]:
    """Fit a shape to a picture of one object on a plain ground. Magenta marks what hides it.

    An array is a mask or grey [H, W], RGB [H, W, 3] or RGBA [H, W, 4], with row 0 on top.
    """
    path = path_of("image", image) if isinstance(image, str | PathLike) else None
    pixels = read_picture(path) if path else from_array(image)  # type: ignore[arg-type]
    masks = mask_model_of(loaded := model_of(model, device))
    found = yield from fitting.from_picture(loaded, masks, pixels, None, decoder, style)
    return replace(found, path=path)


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
    seed = within(int, "seed", seed, 0)
    return fitting.from_seeds(model_of(model, device), points, seed, decoder, style)
