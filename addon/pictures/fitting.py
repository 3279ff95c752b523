"""A shape from pictures, or from part seeds."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ..errors import ShapewrightError, rounded
from ..inference import dimensions, warp
from ..inference.request import Request
from ..model.model import Model
from ..steps import Steps, scaled
from . import sightings
from .colouring import finish_of
from .following import following
from .guides import Browsed, Read
from .mask_model import MaskModel, mask_model_of
from .outline import view_terms
from .prompts import Prompt
from .reading import Picture
from .results import ImageFit
from .search import finished, search
from .sightings import Sighting

__all__ = ["ImageFit", "from_pictures", "from_seeds"]

LOOKING, FITTING = 0.35, 0.53  # their shares of the time
SEARCHING = 0.95  # the search's share of the fitting
BELONGING = 0.5  # the least probability that a reader must give the model's class
# With no reader, a picture is of another class if its fit is past both of a cost and an overlap.
UNLIKE = ((170, 0.6), (100, 0.3))
LEAST_OVERLAP, LEAST_DRAWN = 0.25, 0.4  # of a fit that is of any use: to a picture, and to seeds
SCALES = (0.1, 4.0)  # by which a known dimension may change the size


def _fitted(
    model: Model, request: Request, seen: Sequence[Sighting], alternative: int = 0
) -> Steps[ImageFit]:
    guesses, targets = [s.guess for s in seen if s.guess], [s.target for s in seen]
    is_read = len(guesses) == len(seen)
    yield 0.0
    guide = Read(model, request, guesses) if is_read else Browsed(model, request, targets)
    fits = yield from scaled(search(guide, seen), 0, SEARCHING)
    yield SEARCHING
    fit, decoder = fits[alternative % len(fits)], request.decoder
    _ = fit.estimate(model, decoder).decoded  # the first time, opening the decoder is a step's work
    yield SEARCHING
    estimate = finished(model, decoder, seen, fit)
    yield 1.0
    (pose,) = estimate.pose
    shape = warp.shape_of(model, decoder, fit.arrangement, estimate.latents, pose[: warp.TERMS])
    views = [pose[view_terms(number)] for number in range(len(seen))]
    return ImageFit(model, shape, seen, views, fits[0].cost / len(seen), len(fits))


def _likened(found: ImageFit) -> Steps[ImageFit]:
    """With its pictures' own outlines and colours."""
    model, seen, views = found.model, found.sightings, found.views
    shape = yield from following(model, found.shape, [each.target for each in seen], views)
    yield 1.0
    finish = finish_of(model.description, shape, seen, views)
    return replace(found, shape=replace(shape, finish=finish))


def _check(model: Model, request: Request) -> Steps[None]:
    for part in model.parts.values():
        yield None
        if not len(part.meshes[0].quads):
            raise ShapewrightError("That model's shapes are points, which have no outline to fit.")
    if request.style:
        model.description.style(request.style)
    known = dimensions.wanted(model.description, request.dimensions)
    if len(known) > 1 or any(dimension.is_angle for dimension in known):
        raise ShapewrightError(
            "Give one length. It sets the size, and the picture the proportions."
        )


def _sized(found: ImageFit, name: str, value: float) -> ImageFit:
    shape, title = found.shape, name.replace("_", " ")
    if not (now := dimensions.measure_shape(found.model.description, shape).get(name)):
        raise ShapewrightError(f"This {found.title} has no {title}. Give another dimension.")
    if not SCALES[0] <= (scale := value / now) <= SCALES[1]:
        low, high = (rounded(now * each) for each in SCALES)
        raise ShapewrightError(f"The {title} must be from {low} to {high} m, not {value}.")
    positions = shape.positions * scale
    shape = replace(shape, positions=positions, uvs=shape.layout.unwrap(positions), scale=scale)
    return replace(found, shape=shape)


def _refusal(model: Model, seen: Sighting) -> ShapewrightError:
    name = model.description.name
    if seen.target.regions:
        return ShapewrightError(
            f"No {name} was found in the photo. If there is one, mark it with a box, or choose "
            "its style."
        )
    return ShapewrightError(
        f"No {name} has that outline. The picture needs one whole {name}, upright, from the "
        "front, the side or between. Fill in a line drawing, and paint out what hides it."
    )


def from_pictures(
    model: Model,
    masks: MaskModel | None,
    pictures: Sequence[tuple[Picture, Prompt]],
    request: Request,
    alternative: int = 0,
) -> Steps[ImageFit]:
    """All are of one object. A request for a style vouches that it is of the model's class."""
    yield from _check(model, request)
    seen, share = [], LOOKING / len(pictures)
    for number, picture in enumerate(pictures):
        own = yield from scaled(sightings.of_picture(model, masks, *picture), number * share, share)
        if not request.style and own.guess and own.guess.belongs < BELONGING:
            raise _refusal(model, own)
        seen.append(own)
    found = yield from scaled(_fitted(model, request, seen, alternative), LOOKING, FITTING)
    is_unlike = found.overlap < LEAST_OVERLAP
    if not seen[0].guess:
        is_unlike = any(found.cost > cost and found.overlap < least for cost, least in UNLIKE)
    if is_unlike and not request.style:
        raise _refusal(model, seen[0])
    found = yield from scaled(_likened(found), LOOKING + FITTING, 1 - LOOKING - FITTING)
    for name, value in request.dimensions.items():
        found = _sized(found, name, value)
    return found


def from_seeds(
    model: Model, seeds: Mapping[str, tuple[float, float]], request: Request
) -> Steps[ImageFit]:
    """`seeds` and the request's seed are as `MaskModel.draw` takes them."""
    yield None
    if not (masks := mask_model_of(model)):
        raise ShapewrightError(f"The model in {model.folder} has no mask model.")
    yield from _check(model, request)
    seen = yield from sightings.of_seeds(model, masks, seeds, request.seed)
    bound = sightings.toggles(model, masks)
    wanted, unwanted = (tuple(g for g in bound if (g in seeds) == has) for has in (True, False))
    request = replace(request, with_parts=wanted, without_parts=unwanted)
    found = yield from _fitted(model, request, [seen])
    if found.overlap < LEAST_DRAWN:
        name = model.description.name
        raise ShapewrightError(f"No {name} has its parts there. Move the seeds, or place new ones.")
    return found
