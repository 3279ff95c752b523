"""Give a saved shape dimensions, with other parts only if its own cannot have them."""

from collections.abc import Mapping

from ..errors import ShapewrightError
from ..inference import dimensions, ranges, stretching
from ..inference.departures import origin
from ..inference.dimensions import Values
from ..inference.solver import Estimate, start
from ..model import toggles
from ..model.description import Arrangement, Dimension
from .latent_editing import LatentEditor
from .moves import Move
from .patches import Patch


def _arrangement(editor: LatentEditor, wanted: Values) -> Arrangement:
    """The nearest that can have those values."""
    model, current = editor.model, editor.saved.arrangement
    about, centre = model.description, origin(model, current, editor.estimate.latents[0])
    beyond = {d: v for d, v in wanted.items() if ranges.refusal(model, current, {d: v}, centre)}
    target = current
    if sizes := stretching.sizes_for(about, beyond):
        if not (found := toggles.nearest(about, current, sizes)):
            asked = " and ".join(stretching.worded(about, beyond))
            raise toggles.refusal(about, current, sizes, asked)
        editor.check_locks(target := found)
    if refusal := ranges.refusal(model, target, wanted, centre):
        raise ranges.impossible(model, wanted, [refusal])
    return target


def resized(editor: LatentEditor, values: Mapping[str, float]) -> Move | Patch:
    """The least change that gives these dimensions."""
    model, wanted = editor.model, dimensions.wanted(editor.model.description, values)
    target = _arrangement(editor, wanted)
    return sized(editor, start(model, editor.decoder, [target], editor.estimate.latents), wanted)


def sized(editor: LatentEditor, rearranged: Estimate, wanted: Values) -> Move | Patch:
    """To that estimate, changed as little as will give it these dimensions."""
    model, decoder, detail = editor.model, editor.decoder, editor.saved.detail

    def stretched(aims: Values) -> Estimate:
        return stretching.stretched(model, decoder, rearranged, aims, detail)

    def attempt(aims: Values) -> tuple[Estimate, Move | Patch, dict[str, float]]:
        own = first if aims is wanted else stretched(aims)
        estimate = dimensions.meet(model, decoder, own, aims, detail, editor.locks())
        plan = editor.plan(estimate, change := editor.change(estimate))
        return estimate, plan, editor.measured(plan, change)

    result = dimensions.checked(model, wanted, first := stretched(wanted), attempt)
    if not isinstance(result, Dimension):
        return result
    cause = "the locked parts" if editor.locked.any() else "the other dimensions and your edits"
    raise ShapewrightError(f"The {dimensions.title(result)} cannot be met with {cause}.")
