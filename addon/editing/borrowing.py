"""Edits that take something from another shape: a share of its form, or one of its parts."""

from collections.abc import Sequence

from ..arrays import Floats
from ..errors import ShapewrightError
from ..inference import stretching
from ..inference.dimensions import Values
from ..inference.registration.search import imitate
from ..inference.solver import start
from ..model import toggles
from ..model.description import Arrangement, Description
from ..model.kit import Assembly, Condition
from .latent_editing import LatentEditor
from .moves import Move
from .patches import Patch


def _are_akin(editor: LatentEditor, other: LatentEditor) -> bool:
    return editor.model.description.version == other.model.description.version


def _latents_of(other: LatentEditor, editor: LatentEditor) -> Floats:
    """The other's design, as the editor's latents. Without a latent space that they share, it is
    the nearest thing to it that the editor's shape can be."""
    model, style, theirs = (
        editor.model,
        editor.saved.arrangement.style,
        other.saved.arrangement.style,
    )
    if _are_akin(editor, other) and model.priors:
        return model.priors.restyled(other.estimate.latents, theirs, style)
    if _are_akin(editor, other) and style == theirs:
        return other.estimate.latents
    return imitate(
        model, editor.decoder, editor.estimate, other.saved.layout.polygons(other.before)
    )


def _check_akin(editor: LatentEditor, other: LatentEditor) -> None:
    if not _are_akin(editor, other):
        raise ShapewrightError("Parts can only be taken from a shape of the same model.")


def _taking(editor: LatentEditor, met: Condition, wishes: Condition) -> Arrangement:
    """The nearest arrangement that meets some wishes, and as many further `wishes` as fit."""
    about, current = editor.model.description, editor.saved.arrangement
    target = toggles.nearest(about, current, met) or current
    for group, options in wishes.items():
        found = toggles.nearest(about, current, more := {**met, group: options})
        if found and editor.keeps_locked(found):
            target, met = found, more
    return target


def _on_the_way(
    editor: LatentEditor, other: Arrangement, share: float, sizes: Values
) -> Arrangement:
    """With that share of the options in which the other differs, those that define a style last."""
    about, current = editor.model.description, editor.saved.arrangement
    differing = [
        group for group, option in current.options.items() if other.option(group) != option
    ]
    wishes: dict[str, Sequence[str]] = {}
    if assortment := about.assortment:
        possible = stretching.sizes_for(about, sizes)
        for group in filter(differing.__contains__, assortment.size_groups):
            ends = [other.option(group), current.option(group)][:: 1 if share > 0.5 else -1]
            wishes[group] = [o for o in ends if o in possible.get(group, ends)][:1] or possible[
                group
            ]
        differing = [group for group in differing if group not in wishes]
        differing.sort(key=assortment.kit.defining.__contains__)
    wishes |= {g: [other.option(g)] for g in differing[: int(share * len(differing) + 0.5)]}
    # Some options fit only together, as a shell's seat and its back do.
    together = toggles.nearest(about, current, wishes)
    return together if together and editor.keeps_locked(together) else _taking(editor, {}, wishes)


def _sizes_between(editor: LatentEditor, other: LatentEditor, share: float) -> Values:
    """Of the dimensions for which the two have other size options."""
    if not _are_akin(editor, other):
        return {}
    names = stretching.differing(
        editor.model.description, editor.saved.arrangement, other.saved.arrangement
    )
    ours, theirs = (
        stretching.sizes_of(e.model, e.estimate, e.saved.detail) if names else {}
        for e in (editor, other)
    )
    return {d: v + share * (theirs.get(d, v) - v) for d, v in ours.items() if d.name in names}


def blended(
    editor: LatentEditor, other: LatentEditor, share: float, *, parts: bool
) -> Move | Patch:
    """Part of the way to another shape, in a straight line. Its size goes only as far as its parts
    can. With `parts`, it takes the other's along the way, and from halfway its style too."""
    model, decoder, detail = editor.model, editor.decoder, editor.saved.detail
    assortment, target, theirs = (
        model.description.assortment,
        editor.saved.arrangement,
        other.saved.arrangement,
    )
    centre = (1 - share) * editor.estimate.latents + share * _latents_of(other, editor)
    sizes = _sizes_between(editor, other, share)
    if parts:
        _check_akin(editor, other)
        target = _on_the_way(editor, theirs, share, sizes)
    if assortment and sizes and share:
        estimate, spans = start(model, decoder, [target], centre), assortment.spans_of(target)
        aims = sizes if parts else stretching.sizes_of(model, estimate, detail)
        aims = {d: spans[d.name].nearest(aims[d]) for d in sizes}
        centre = stretching.stretched(model, decoder, estimate, aims, detail).latents
    estimate = editor.towards(centre, target=target)
    if parts and share > 0.5 and assortment and model.priors:
        restyled = assortment.arrangement(theirs.style, target.options)
        latents = model.priors.restyled(estimate.latents, target.style, theirs.style)
        estimate = start(model, decoder, [restyled], latents)
    return editor.plan(estimate)


def assemblies(about: Description) -> dict[str, Assembly]:
    """What can be taken, by name. An assembly also goes by the name of its first group."""
    own = dict(about.assortment.kit.assemblies) if about.assortment else {}
    sizes = about.assortment.size_groups if about.assortment else ()
    single = {group: Assembly([group]) for group in about.groups if group not in sizes}
    return single | {each.groups[0]: each for each in own.values()} | own


def with_part(editor: LatentEditor, donor: LatentEditor, name: str) -> Move | Patch:
    """The donor's options for that assembly, and its latents that give those parts their form."""
    model, current, theirs = editor.model, editor.saved.arrangement, donor.saved.arrangement
    about, known = model.description, assemblies(model.description)
    if name not in known:
        raise ShapewrightError(f"No part {name!r}. Choose from: {', '.join(known)}.")
    _check_akin(editor, donor)
    (first, *others), latents = known[name]
    wishes = {first: [theirs.option(first)]}
    if not (plain := toggles.nearest(about, current, wishes)):
        raise toggles.refusal(about, current, wishes, toggles.spelt(wishes))
    editor.check_locks(plain)
    target = _taking(editor, wishes, {group: [theirs.option(group)] for group in others})

    centre, decoder, detail = editor.estimate.latents, editor.decoder, editor.saved.detail
    if model.priors and latents:
        sizes = stretching.sizes_of(model, start(model, decoder, [target], centre), detail)
        centre = model.priors.mixed(current.style, centre, _latents_of(donor, editor), latents)
        # Thicker legs, for one, would narrow a seat that lies between them.
        mixed = start(model, decoder, [target], centre)
        centre = stretching.stretched(model, decoder, mixed, sizes, detail).latents
    estimate = editor.towards(centre, target=target)
    return editor.plan(estimate, editor.change(estimate, about.labels))
