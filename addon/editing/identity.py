"""Which arrangement a saved shape has, by the record on its mesh and the tags on its vertices."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from itertools import islice
from typing import Any, TypeAlias

import numpy as np

from ..arrays import Ints
from ..errors import ShapewrightError
from ..model.assortment import Assortment, KitArrangement
from ..model.description import NONE, Arrangement, Description
from ..model.former import former_of
from ..model.kit import Condition, Kit
from ..model.model import Model
from ..runtime.keeping import kept
from .saved import JOINED, arrangement_key, key_of, near, part_key

FORMAT = 2
Record: TypeAlias = Mapping[str, Any]  # empty, if the mesh has none
TRIED = 48  # arrangements of each style, in each order, in search of the one that a tag names


def record_of(model: str, arrangement: Arrangement) -> dict[str, Any]:
    """A listed arrangement is known by its tag alone, as in format 1."""
    if isinstance(arrangement, KitArrangement):
        return {"format": FORMAT, "model": model, "arrangement": arrangement.signature}
    return {"format": 1, "model": model}


@kept()
def _listed(description: Description) -> tuple[list[Arrangement], Ints]:
    every = [each for style in description.styles.values() for each in style.arrangements]
    return every, np.array([*map(arrangement_key, every)], np.int64)


@lru_cache(maxsize=64)
def _signed(assortment: Assortment, signature: str) -> Arrangement | None:
    """A retrained kit may have other groups or options, and then the nearest arrangement serves."""
    style, *choices = signature.split() or [""]
    options = {group: option for group, _, option in (each.partition("=") for each in choices)}
    return assortment.likeliest(style, {}, options) if style in assortment.own else None


def tagged_arrangement(description: Description, record: Record, tags: Ints) -> Arrangement | None:
    """The one that these tags name, even if all have been interpolated, as by Bevel. For a kit it
    must be the record's, which is not so after joining the shape to another mesh."""
    if assortment := description.assortment:
        signature = str(record.get("arrangement", ""))
        is_ours = (near(tags, np.array([key_of(signature.encode())])) >= 0).any()
        return _signed(assortment, signature) if is_ours else None
    every, keys = _listed(description)
    found = near(tags, keys)
    return every[np.bincount(found[found >= 0]).argmax()] if (found >= 0).any() else None


def is_former(model: Model, record: Record, arrangements: Ints) -> bool:
    """Whether a model that this kit has replaced made the shape. Some of its parts may have the
    names and the lattices of the kit's, and yet another form."""
    if not (model.description.assortment and arrangements.any()):
        return False
    if record.get("format") == 1:
        return True
    former = former_of(model.folder)
    return bool(
        former and not former.arrangements.keys().isdisjoint(np.unique(arrangements).tolist())
    )


def _implied(kit: Kit, parts: Collection[str]) -> Condition:
    """The options that each group may have, if those parts exist."""
    wishes = dict(kit.groups)
    for name in parts:
        conditions = [condition for part, condition in kit.rules if part == name]
        for group, options in wishes.items():
            if all(group in each for each in conditions):
                wishes[group] = [o for o in options if any(o in each[group] for each in conditions)]
    return wishes


def _with_parts(assortment: Assortment, parts: frozenset[str]) -> Iterator[Arrangement]:
    """Some of each style's arrangements that have those parts: the likeliest, and the barest."""
    wishes = _implied(assortment.kit, parts)
    for style in assortment.own:
        likeliest = partial(assortment.ranked, style)

        def barest(group: str, options: Sequence[str], ranked: Any = likeliest) -> list[str]:
            return sorted(ranked(group, options), key=lambda option: option != NONE)

        for preference in (likeliest, barest):
            for options in islice(assortment.kit.choices(wishes, preference), TRIED):
                if parts <= set((each := assortment.arrangement(style, options)).parts):
                    yield each


@lru_cache(maxsize=16)
def _likeliest(
    description: Description, parts: frozenset[str], claimed: frozenset[int]
) -> Arrangement | None:
    """The arrangement that the tags name, or else the likeliest that has those parts."""
    if not (assortment := description.assortment):
        fitting = (each for each in _listed(description)[0] if parts <= set(each.parts))
        # A retrained model may lack the very arrangement; the smallest one with these parts serves.
        return max(
            fitting,
            key=lambda a: (arrangement_key(a) in claimed, -len(a.parts), a.probability),
            default=None,
        )

    def merit(each: Arrangement) -> tuple[bool, int, float]:
        own = assortment.own[each.style]
        odds = [own[group][o] for group, o in each.options.items() if o in own[group]]
        share = description.styles[each.style].share
        return arrangement_key(each) in claimed, len(odds), share * float(np.prod(odds))

    return max(_with_parts(assortment, parts), key=merit, default=None)


def saved_arrangement(
    model: Model, record: Record, parts: Ints, arrangements: Ints
) -> Arrangement | None:
    """The arrangement that vertices with these tags belong to, if this model knows their parts."""
    if is_former(model, record, arrangements):
        return None
    names = {part_key(part): name for name, part in model.parts.unchecked.items()}
    keys, first = np.unique(parts, return_index=True)
    present = {names[key]: i for key, i in zip(keys.tolist(), first, strict=True) if key in names}
    claimed = arrangements[list(present.values())] if present else arrangements
    named = tagged_arrangement(model.description, record, claimed)
    if not present:
        keys = np.array([part_key(model.parts[name]) for name in named.parts] if named else [0])
        return named if (near(parts, keys) >= 0).any() else None
    if named and present.keys() <= set(named.parts):
        return named
    if found := _likeliest(model.description, frozenset(present), frozenset(claimed.tolist())):
        return found
    raise ShapewrightError(JOINED)
