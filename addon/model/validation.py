"""Check a model folder's contents before use: a wrong index in a mesh would crash Blender."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from ..arrays import Ints
from ..errors import DamageError, reading
from ..geometry.measuring import KINDS
from .assortment import Assortment
from .description import Description, Style, label_of
from .finishes import Material
from .template import Part, PartMesh

_FILE_NAME = re.compile(r"[^./\\:\0][^/\\:\0]*")
_WORD = re.compile(r"[^\s=A-Z]+")


def _texts(values: Iterable[object]) -> bool:
    return all(isinstance(value, str) for value in values)


def _within(values: Iterable[float], low: float, high: float = math.inf) -> bool:
    return all(low <= value <= high and math.isfinite(value) for value in values)


def _material(material: Material) -> Iterator[tuple[bool, str]]:
    shares = (*material.colour, material.roughness, material.metalness)
    yield len(shares) == 5 and _within(shares, 0, 1), "a material's numbers must be from 0 to 1"
    yield _within([material.density], 1e-3), "a density must be above 0"
    yield from material.checks()
    for name in material.files:
        yield (
            bool(_FILE_NAME.fullmatch(name)),
            f"the texture {name!r} is outside the model's folder",
        )


def _style(style: Style, description: Description) -> Iterator[tuple[bool, str]]:
    name, finishes = repr(style.name), set(style.finishes)
    yield bool(_FILE_NAME.fullmatch(style.name)), f"the style {name} is outside the model's folder"
    yield bool(finishes) and finishes <= description.finishes.keys(), f"{name} lacks a finish"
    yield _within([style.share], 1e-30, 1e30), f"the odds of {name} must be above 0"
    yield _texts([style.title]), f"the title of {name} must be text"


def _listed(style: Style, description: Description) -> Iterator[tuple[bool, str]]:
    name, kinds = repr(style.name), style.arrangements
    yield bool(kinds) and all(kind.parts for kind in kinds), f"{name} has no parts"
    yield set(style.slots) <= description.roles.keys(), f"{name} has an unknown part"
    odds = (kind.probability for kind in kinds)
    yield _within(odds, 1e-30, 1e30), f"the odds of {name} must be above 0"
    options = (option for group in style.groups.values() for option in group)
    yield _texts([*style.groups, *options]), f"the options of {name} must be text"
    if (prior := style.prior) is not None:
        fits = prior.ndim == 2 and len(prior) == len(style.slots) + prior.shape[1]
        yield fits and bool(np.isfinite(prior).all()), f"the prior of {name} does not fit it"


def _assortment(assortment: Assortment, about: Description) -> Iterator[tuple[bool, str]]:
    kit, groups = assortment.kit, about.groups
    names = [*groups, *(option for options in groups.values() for option in options)]
    yield all(map(_WORD.fullmatch, names)), "a group or an option must be one word, in lower case"
    yield {name for name, _ in kit.rules} <= about.roles.keys(), "its kit has an unknown part"
    named = [*kit.defining, *(g for each in kit.assemblies.values() for g in each.groups)]
    yield set(named) <= groups.keys(), "its kit names an unknown group"
    whole = (
        own and all(type(n) is int for n in latents) for own, latents in kit.assemblies.values()
    )
    yield all(whole), "an assembly must have groups, and its latents whole numbers"
    dimensions = {dimension.name for dimension in about.dimensions if not dimension.is_angle}
    for span in assortment.spans:
        known = span.dimension in dimensions and span.option in groups[span.group]
        yield known and _within([span.low, span.high - span.low], 1e-6), "a span is of no size"
    for name, odds in (("all styles", assortment.odds), *assortment.own.items()):
        yield odds.keys() == groups.keys(), f"the odds of {name} lack a group"
        for group, own in odds.items():
            known = bool(own) and own.keys() <= set(groups[group])
            yield known and _within(own.values(), 1e-30, 1e30), f"{name} has no odds of {group}"
    for name, affinities in assortment.affinities.items():
        values = (value for own in affinities.values() for value in own.values())
        yield _within(values, 0, 1), f"the affinities of {name} must be from 0 to 1"
    complete = (len(assortment.odds[group]) == len(own) for group, own in groups.items())
    yield all(complete), "the odds of all styles lack an option"
    for style in about.styles:
        usual = assortment.likeliest(style, assortment.held(style))
        labels = [*map(label_of, usual.parts)] if usual else []
        yield 0 < len(labels) == len(set(labels)), f"{style!r} cannot be built from its kit"


def _description(about: Description) -> Iterator[tuple[bool, str]]:
    yield _texts([about.name, about.version, *about.roles.values()]), "its names must be text"
    yield bool(about.styles), "it has no styles"
    whole = all(type(rank) is int for rank in about.ranks.values())
    yield whole and _within(about.ranks.values(), 1, 10_000), "a part's code has no such length"
    roles = [list(finish) for finish in about.finishes.values()]
    alike = all(each == roles[0] and set(about.roles.values()) <= set(each) for each in roles)
    yield alike, "every finish must have every part's role, in one order"
    for dimension in about.dimensions:
        known = dimension.kind in KINDS and _texts(dimension.parts)
        yield known and dimension.name.isidentifier(), f"{dimension.name!r} is no dimension"
    for material in about.materials:
        yield from _material(material)
    for style in about.styles.values():
        yield from _style(style, about)
        yield from () if about.assortment else _listed(style, about)
    if about.assortment:
        yield from _assortment(about.assortment, about)


def check_description(description: Description) -> None:
    """Raises `DamageError`, or whatever a value of the wrong type does."""
    for holds, fault in _description(description):
        if not holds:
            raise DamageError(fault)


def _indexes(indices: Ints, count: int) -> bool:
    return not indices.size or bool(indices.min() >= 0 and indices.max() < count)


def _can_be_baked(highest: PartMesh, mesh: PartMesh) -> bool:
    placed = mesh.uvs.shape == (mesh.island_sizes.sum(), 2) and np.isfinite(mesh.uvs).all()
    return bool(placed) and len(mesh.islands) <= len(highest.islands)


def _is_sound(part: Part, mesh: PartMesh) -> bool:
    points = int(mesh.island_sizes.sum()) if len(mesh.islands) else len(mesh.uvs)
    return (
        mesh.quads.shape == mesh.normal_quads.shape == mesh.uv_quads.shape == (len(mesh.quads), 4)
        and (len(mesh.template_indices) > 0 or mesh is not part.meshes[0])
        and _indexes(mesh.template_indices, len(part.sources))
        and _indexes(mesh.quads, len(mesh.template_indices))
        and _indexes(mesh.normal_quads, mesh.quads.size)
        and _indexes(mesh.uv_quads, points)
        and points <= mesh.quads.size
        and _indexes(mesh.ends, len(mesh.islands))
        and (not part.meshes[0].in_metres or _can_be_baked(part.meshes[0], mesh))
    )


def check_part(part: Part) -> None:
    if not (len(part.copies) and all(_is_sound(part, mesh) for mesh in part.meshes)):
        raise DamageError(f"the mesh of {part.name!r} refers to what it does not have")


class CheckedParts(Mapping[str, Part]):
    """A template's parts by name. Each is checked when it is first taken, since one shape needs
    only a few of hundreds. That unpacks its meshes: for all else about it, `unchecked` will do."""

    def __init__(self, path: Path, template: Sequence[Part]) -> None:
        self._path, self.unchecked = path, {part.name: part for part in template}
        self._checked: dict[str, Part] = {}

    def __getitem__(self, name: str) -> Part:
        if (part := self._checked.get(name)) is None:
            part = self.unchecked[name]
            with reading(self._path):
                check_part(part)
            self._checked[name] = part
        return part

    def __iter__(self) -> Iterator[str]:
        return iter(self.unchecked)

    def __len__(self) -> int:
        return len(self.unchecked)
