"""Edits of a sampled or rebuilt shape. Each returns a new shape, and leaves the old one alone."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from numbers import Real
from typing import Any, Concatenate, Protocol, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ..completion.results import Rebuilt
from ..editing import borrowing, patches, resizing, variations
from ..editing.applying import applied, as_saved
from ..editing.detailing import Redetailing, with_detail
from ..editing.latent_editing import LatentEditor
from ..editing.moves import Move
from ..editing.patches import Patch
from ..editing.saved import SavedShape
from ..editing.toggling import with_options
from ..errors import ShapewrightError
from ..inference.dimensions import measure_shape, named
from ..model.description import USUAL_STRENGTH
from ..model.template import check_detail
from ..model.toggles import matching, toggled
from ..pictures.fitting import ImageFit
from ..shapes.shape import Shape
from ..steps import P, Steps, run_to_end
from .arguments import model_of, numbers, typed, within, words
from .forms import wrapper
from .meshes import MeshLike, rebuild

Plan_co = TypeVar("Plan_co", bound=Move | Patch | Redetailing, covariant=True)
Plan = TypeVar("Plan", bound=Move | Patch | Redetailing)
ShapeLike: TypeAlias = Shape | Rebuilt | ImageFit | MeshLike  # a file or arrays are rebuilt first
Labels: TypeAlias = str | Iterable[str] | None
MOST_DEVIATIONS = 3


class Edit(Protocol[P, Plan_co]):
    def __call__(self, shape: ShapeLike, *args: P.args, **kwargs: P.kwargs) -> Shape: ...
    def plan(self, shape: SavedShape, *args: P.args, **kwargs: P.kwargs) -> Plan_co: ...


def shape_of(shape: ShapeLike) -> Shape:
    if isinstance(shape, Shape):
        return shape
    if isinstance(shape, Iterator | Real | None):
        kind = "one of the shapes that `sample` yields, a fit, a path or arrays"
        raise ShapewrightError(f"A shape must be {kind}, not {shape!r}.")
    return (shape if isinstance(shape, Rebuilt | ImageFit) else rebuild(shape)).shape


def saved_of(shape: ShapeLike | SavedShape) -> SavedShape:
    if isinstance(shape, SavedShape):
        return shape
    own = shape_of(shape)
    return as_saved(model_of(own.model, own.device), own, own.positions)


def _edit(
    plan: Callable[Concatenate[SavedShape, P], Plan], *, is_measured: bool = False
) -> Edit[P, Plan]:
    def run(shape: ShapeLike, *args: Any, **kwargs: Any) -> Shape:
        saved = saved_of(own := shape_of(shape))
        unscaled = {
            each.name: kwargs[each.name] / own.scale
            for each in saved.model.description.dimensions
            if is_measured and not each.is_angle and isinstance(kwargs.get(each.name), Real)
        }
        edited = applied(own, saved, made := plan(saved, *args, **kwargs | unscaled))
        # Subdividing the new parts rounds them, which changes their dimensions a little.
        is_rounded = isinstance(made, Patch) and len(edited.quads) > len(made.layout.quads)
        return run(edited, *args, **kwargs) if is_measured and is_rounded else edited

    return wrapper(run, plan, "plan", **{"shape": ShapeLike, "return": Shape})


def _measured_edit(plan: Callable[Concatenate[SavedShape, P], Plan]) -> Edit[P, Plan]:
    return _edit(plan, is_measured=True)


# Several edits of one shape, or from one, infer its latents once.
_latest_editor = lru_cache(maxsize=2)(LatentEditor)


def _editor(shape: SavedShape, decoder: str, locked: Labels) -> LatentEditor:
    labels, locked = (
        [part.label for part in shape.layout.parts],
        () if locked is None else words("locked", locked),
    )
    if unknown := set(locked) - set(labels):
        raise ShapewrightError(f"No part {min(unknown)!r} to lock. It has: {', '.join(labels)}.")
    return _latest_editor(shape, decoder, locked)


def measure(shape: ShapeLike | SavedShape) -> dict[str, float]:
    """Each dimension that the shape has, in metres or degrees."""
    if isinstance(shape, SavedShape):
        return LatentEditor(shape, "vae").measured()
    own = shape_of(shape)
    return measure_shape(model_of(own.model, own.device).description, own)


def plan_completion(shape: SavedShape, alternative: int = 0, *, decoder: str = "vae") -> Patch:
    """Bring back what was deleted from a shape in a scene. One in memory is always whole."""
    return patches.complete(shape, decoder, alternative)


def plan_same_toggle(
    shape: SavedShape, group: str, option: str, *, any_kind: bool, decoder: str = "vae"
) -> Patch:
    """Follow another selected shape's toggle to that `option`."""
    wanted = matching(shape.model.description, shape.arrangement, group, option, any_kind=any_kind)
    return with_options(shape, decoder, wanted)


@_edit
def toggle_part(shape: SavedShape, part: str, *, decoder: str = "vae") -> Patch:
    """Add or remove a `part`, such as "arms", or choose its kind, as in "arms=curved"."""
    description, now = shape.model.description, shape.arrangement
    group, option = description.parse_toggle(typed(str, "part", part))
    return with_options(shape, decoder, toggled(description, now, group, option))


def plan_detail(shape: SavedShape, detail: str, decoder: str) -> Steps[Redetailing]:
    check_detail(detail := typed(str, "detail", detail))
    return with_detail.steps(shape, decoder, detail)


@_edit
def set_detail(shape: SavedShape, detail: str, *, decoder: str = "vae") -> Redetailing:
    """The same shape at another level of `detail`: "high", "medium" or "low"."""
    return run_to_end(plan_detail(shape, detail, decoder))


@_edit
def take_part(
    shape: SavedShape,
    other: ShapeLike | SavedShape,
    part: str,
    *,
    locked: Labels = (),
    decoder: str = "vae",
) -> Move | Patch:
    """Give the shape the `other`'s "legs", "back" or "arms", in their form and their kind."""
    part, donor = typed(str, "part", part).strip().lower(), _editor(saved_of(other), decoder, ())
    return borrowing.with_part(_editor(shape, decoder, locked), donor, part)


@_measured_edit
def set_dimensions(
    shape: SavedShape, /, *, locked: Labels = (), decoder: str = "vae", **dimensions: float | None
) -> Move | Patch:
    """Change the shape as little as will give it these dimensions, in metres or degrees. Its parts
    change only if they cannot have them."""
    given = {named(shape.model.description, n).name: v for n, v in dimensions.items()}
    if not (wanted := {n: typed(float, n, v) for n, v in given.items() if v is not None}):
        raise ShapewrightError("Give at least one dimension.")
    return resizing.resized(_editor(shape, decoder, locked), wanted)


@_edit
def reroll(
    shape: SavedShape,
    seed: int | np.random.Generator = 0,
    *,
    strength: float = 1.0,
    locked: Labels = (),
    decoder: str = "vae",
) -> Move:
    """Draw new proportions. A `strength` of 0 keeps the old ones, and 1 is a wholly new draw."""
    if not isinstance(seed, np.random.Generator):
        seed = np.random.default_rng(within(int, "seed", seed, 0))
    strength = within(float, "strength", strength, 0, 1)
    return variations.rerolled(_editor(shape, decoder, locked), seed, strength)


def plan_variations(
    shape: SavedShape, seed: int, strength: float, parts: bool, *, locked: Labels, decoder: str
) -> Iterator[Move | Patch]:
    seed, strength = within(int, "seed", seed, 0), within(float, "strength", strength, 0, 1)
    return variations.variations(_editor(shape, decoder, locked), seed, strength, parts=bool(parts))


def more_like_this(
    shape: ShapeLike,
    count: int = 8,
    seed: int = 0,
    *,
    strength: float = USUAL_STRENGTH,
    parts: bool = False,
    locked: Labels = (),
    decoder: str = "vae",
) -> list[Shape]:
    """Variations that differ from the shape and from each other. With `parts`, in a part too."""
    saved, count = saved_of(own := shape_of(shape)), within(int, "count", count, 0)
    plans = plan_variations(saved, seed, strength, parts, locked=locked, decoder=decoder)
    return [applied(own, saved, plan) for plan in islice(plans, count)]


@_edit
def blend(
    shape: SavedShape,
    other: ShapeLike | SavedShape,
    share: float = 0.5,
    *,
    parts: bool = False,
    locked: Labels = (),
    decoder: str = "vae",
) -> Move | Patch:
    """Move the shape's form a `share` of the way to that of the `other`, of any style. With
    `parts`, it takes that share of the other's parts too."""
    share, theirs = within(float, "share", share, 0, 1), _editor(saved_of(other), decoder, ())
    return borrowing.blended(_editor(shape, decoder, locked), theirs, share, parts=bool(parts))


@_edit
def explore(
    shape: SavedShape, amounts: Sequence[float], *, locked: Labels = (), decoder: str = "vae"
) -> Move:
    """Slide along the main ways in which the style varies: in deviations, the strongest first."""
    most = MOST_DEVIATIONS
    steps = [within(float, "amounts", n, -most, most) for n in numbers("amounts", amounts, -1)]
    if len(steps) > (size := shape.model.decoder(decoder).sizes.latents):
        raise ShapewrightError(f"The model has {size} directions, so give no more amounts.")
    return _editor(shape, decoder, locked).slid(steps)


def plan_following(shape: SavedShape, *, locked: Labels = (), decoder: str = "vae") -> Move:
    return _editor(shape, decoder, locked).followed()


def follow(
    shape: Shape, positions: ArrayLike, *, locked: Labels = (), decoder: str = "vae"
) -> Shape:
    """Given the shape's `positions` with some vertices moved, make the others follow."""
    if not isinstance(shape, Shape):  # a result's own positions are in another frame
        raise ShapewrightError("Give a Shape, such as a result's `.shape`, and its own positions.")
    positions = numbers("positions", positions, len(shape.positions), 3)
    moved = as_saved(model_of(shape.model, shape.device), shape, positions)
    return applied(shape, moved, plan_following(moved, locked=locked, decoder=decoder))
