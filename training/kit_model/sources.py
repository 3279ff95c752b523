"""Which catalogue a model learns from, named so that a worker process can find it too."""

from __future__ import annotations

import hashlib
import inspect
import pkgutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module
from itertools import product

import numpy as np

from shapewright.errors import ShapewrightError
from shapewright.model.description import NONE
from shapewright.model.kit import Condition, Kit

from .. import kits
from ..digests import source_digest
from ..kits.catalogue import KitCatalogue

Pair = tuple[str, str]  # an option of each of two groups
HELD_OUT_SHARE = 0.2
TEXTBOOK_DRAWS = 100  # of each preset, to find the options that its rules force on it


@cache
def catalogues() -> dict[str, KitCatalogue]:
    """Those that the packages and modules in `kits` define."""
    found = pkgutil.iter_modules(kits.__path__)
    modules = (import_module(f".{each.name}", kits.__name__) for each in found)
    values = (value for module in modules for value in vars(module).values())
    return {value.name: value for value in values if isinstance(value, KitCatalogue)}


def catalogue_of(kind: str) -> KitCatalogue:
    """A class by its name, or anyone's catalogue as `module:NAME`."""
    module, _, name = kind.partition(":")
    if not name:
        if kind not in (known := catalogues()):
            raise ShapewrightError(
                f"There is no procedural corpus of the class {kind!r}. Use: {', '.join(known)}."
            )
        return known[kind]
    try:
        catalogue = getattr(import_module(module), name, None)
    except (ImportError, ValueError, TypeError) as error:
        raise ShapewrightError(f"The module {module!r} cannot be imported: {error}.") from error
    if not isinstance(catalogue, KitCatalogue):
        raise ShapewrightError(f"{kind} is not a KitCatalogue.")
    return catalogue


def _with_kit(catalogue: KitCatalogue, kit: Kit) -> KitCatalogue:
    workshop = copy(catalogue.workshop)
    workshop.kit = kit
    spans = tuple(span for span in catalogue.spans if span.option in kit.groups[span.group])
    return replace(catalogue, workshop=workshop, spans=spans)


def _reachable(kit: Kit) -> Kit:
    """Without the rules that no fitting options meet."""
    rules = [rule for rule in kit.rules if next(kit.choices(rule[1]), None)]
    return replace(kit, rules=rules)


def _only(kit: Kit, kept: Mapping[str, set[str]]) -> Kit:
    def within(condition: Condition) -> Condition:
        return {group: [o for o in own if o in kept[group]] for group, own in condition.items()}

    needs = [(within(askers), within(needed)) for askers, needed in kit.needs]
    rules = [(part, within(condition)) for part, condition in kit.rules]
    needs = [(askers, needed) for askers, needed in needs if any(askers.values())]
    return _reachable(replace(kit, groups=within(kit.groups), needs=needs, rules=rules))


def _narrowed(catalogue: KitCatalogue, names: Sequence[str]) -> KitCatalogue:
    """With only those presets, and the options that they use."""
    presets = {preset.name: preset for preset in catalogue.presets}
    if unknown := set(names) - presets.keys():
        raise ShapewrightError(f"No family {min(unknown)!r}. Choose from: {', '.join(presets)}.")
    chosen = tuple(preset for name, preset in presets.items() if name in names)
    random = np.random.default_rng(0)
    drawn = [catalogue.options(preset, random) for preset in chosen * TEXTBOOK_DRAWS]
    kept = {
        group: {options[group] for options in drawn}.union(
            *(catalogue.odds(preset)[group] for preset in chosen)
        )
        for group in catalogue.kit.groups
    }
    return _with_kit(replace(catalogue, presets=chosen), _only(catalogue.kit, kept))


def _forbidding(kit: Kit, groups: Pair, pairs: Sequence[Pair]) -> Kit:
    one, other = groups
    needs = [({one: [a]}, {other: [o for o in kit.groups[other] if o != b]}) for a, b in pairs]
    return replace(kit, needs=[*kit.needs, *needs])


def crossings(catalogue: KitCatalogue, groups: Pair) -> Iterator[Pair]:
    """The pairs of those groups' options that can be built, and that no preset has."""
    (one, other), kit = groups, catalogue.kit
    if unknown := set(groups) - kit.groups.keys():
        raise ShapewrightError(f"No group {min(unknown)!r}. Choose from: {', '.join(kit.groups)}.")
    odds = [catalogue.odds(preset) for preset in catalogue.presets]
    for a, b in product(kit.groups[one], kit.groups[other]):
        textbook = any(a in own[one] and b in own[other] for own in odds)
        if not textbook and NONE not in (a, b) and next(kit.choices({one: [a], other: [b]}), None):
            yield a, b


def _held_out(catalogue: KitCatalogue, groups: Pair) -> list[Pair]:
    """A share of the crossings, passing over any without which some part would have no example."""
    candidates, kit = list(crossings(catalogue, groups)), catalogue.kit
    parts, wanted = {part for part, _ in kit.rules}, np.ceil(HELD_OUT_SHARE * len(candidates))
    pairs: list[Pair] = []
    for index in np.random.default_rng(0).permutation(len(candidates)):
        if len(pairs) < wanted:
            left = _reachable(_forbidding(kit, groups, [*pairs, candidates[index]]))
            if {part for part, _ in left.rules} == parts:
                pairs.append(candidates[index])
    if not pairs:
        raise ShapewrightError(f"No pair of {' and '.join(groups)} can be kept out of training.")
    return sorted(pairs)


@dataclass(frozen=True)
class Source:
    kind: str  # as `catalogue_of` takes it
    presets: tuple[str, ...] = ()  # by default, all
    groups: Pair | None = None  # of which
    held_out: tuple[Pair, ...] = ()  # these pairs are kept out of training

    @staticmethod
    def of(kind: str, presets: Iterable[str]) -> Source:
        """Naming every preset is the same as naming none, and keeps the whole kit."""
        names, every = set(presets), {preset.name for preset in catalogue_of(kind).presets}
        return Source(kind, () if names == every else tuple(sorted(names)))

    def holding_out(self, groups: Pair) -> Source:
        return replace(self, groups=groups, held_out=tuple(_held_out(self.catalogue, groups)))

    def code(self) -> bytes:
        """A digest of what builds the shapes, with the module of someone's own catalogue."""
        module, _, name = self.kind.partition(":")
        own = inspect.getsource(import_module(module)).encode() if name else b""
        return source_digest("corpus", "kits") + hashlib.sha256(own).digest()

    @property
    def catalogue(self) -> KitCatalogue:
        """What the model is to make."""
        return _catalogue(self.kind, self.presets)

    @property
    def taught(self) -> KitCatalogue:
        """What it is shown."""
        return _taught(self)


@cache
def _catalogue(kind: str, presets: tuple[str, ...]) -> KitCatalogue:
    return _narrowed(catalogue_of(kind), presets) if presets else catalogue_of(kind)


@cache
def _taught(source: Source) -> KitCatalogue:
    catalogue = source.catalogue
    if not source.groups:
        return catalogue
    kit = _forbidding(catalogue.kit, source.groups, source.held_out)
    return _with_kit(catalogue, _reachable(kit))
