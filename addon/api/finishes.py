"""A shape in other materials."""

from dataclasses import replace

from ..errors import ShapewrightError
from ..shapes.shape import Shape
from .arguments import model_of, typed


def set_finish(
    shape: Shape,
    finish: str | None = None,
    *,
    wood: str | None = None,
    top: str | None = None,
    fabric: str | None = None,
    colour: str | None = None,
    metal: str | None = None,
) -> Shape:
    """Give the shape a whole `finish`, or change just some of its materials, as in `wood="teak"`.
    `colour` dyes the fabric, as in "#a4553a". A table's `top` follows the `wood` unless given."""
    if not isinstance(shape, Shape):
        raise ShapewrightError("Give a Shape, such as a result's `.shape`.")
    given = {"finish": finish, "wood": wood, "top": top, "fabric": fabric}
    given |= {"colour": colour, "metal": metal}
    if not (choices := {k: typed(str, k, v) for k, v in given.items() if v is not None}):
        raise ShapewrightError("Give a finish, a material or a colour.")
    swatches = model_of(shape.model, shape.device).description.swatches
    return replace(shape, finish=swatches.renamed(shape.finish, choices.pop("finish", ""), choices))
