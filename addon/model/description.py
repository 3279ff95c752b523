"""What a model can make: its styles, their arrangements of parts, and its finishes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ..errors import ShapewrightError
from .finishes import Finish, Material, finishes_from_json, finishes_to_json, materials_of
from .swatches import Swatches

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from ..arrays import Floats
    from .assortment import Assortment

FORMAT = 2  # in format 1, each style lists its arrangements
NONE = "none"
MOST_CUTS = 10  # along an edge that is subdivided
MOST_ADVENTUROUS = 1.5  # deviations, beyond which joints open
USUAL_INVENTION = 0.26
USUAL_STRENGTH = 0.9  # of variations that are to be told apart


def label_of(part: str) -> str:
    """What users see: `front_legs.turned` and `front_legs.square` are both `front_legs`."""
    return part.partition(".")[0]


@dataclass(frozen=True, eq=False)
class Arrangement:
    """A set of parts that occur together: one value of the paper's existences e."""

    style: str
    options: Mapping[str, str]  # the option that each of the style's toggle groups has
    parts: tuple[str, ...]
    probability: float  # given the style

    @property
    def signature(self) -> str:
        """What tells it from every other, in any model."""
        return " ".join([self.style, *sorted(self.parts)])

    def option(self, group: str) -> str:
        return self.options.get(group, NONE)

    def has(self, group: str, option: str = "") -> bool:
        """Whether it has that option, or with none named, any."""
        return self.option(group) == option if option else self.option(group) != NONE

    def meets(self, condition: Mapping[str, Sequence[str]]) -> bool:
        return all(self.option(group) in options for group, options in condition.items())


@dataclass(frozen=True, eq=False)
class Style:
    name: str
    title: str
    share: float  # proportional to its probability
    slots: tuple[str, ...]  # every part that it uses, in the decoders' order
    finishes: tuple[str, ...]
    arrangements: tuple[Arrangement, ...]
    # Where proportions depend on the parts present: how each slot shifts the latents' mean [S, L],
    # then a root of the covariance that is left [L, L].
    prior: Floats | None = None

    def drawn(self, arrangement: Arrangement, normal: Floats) -> Floats:
        """The latents that standard normal numbers stand for, in that arrangement."""
        if self.prior is None:
            return normal
        return (
            self.prior[self.slots_of(arrangement)].sum(0) + normal @ self.prior[len(self.slots) :]
        )

    @cached_property
    def groups(self) -> dict[str, list[str]]:
        """Each toggle group's options, the most probable first."""
        groups = {}
        for group in self.arrangements[0].options:
            mass: dict[str, float] = {}
            for arrangement in self.arrangements:
                option = arrangement.options[group]
                mass[option] = mass.get(option, 0.0) + arrangement.probability
            groups[group] = sorted(mass, key=mass.__getitem__, reverse=True)
        return groups

    @property
    def toggles(self) -> list[str]:
        """The groups that offer a choice."""
        return [group for group, options in self.groups.items() if len(options) > 1]

    def only(self, arrangements: Sequence[Arrangement]) -> Style:
        """With just some of its arrangements."""
        about = self.name, self.title, self.share, self.slots, self.finishes
        return Style(*about, tuple(arrangements), self.prior)

    @cached_property
    def usual(self) -> Arrangement:
        return max(self.arrangements, key=lambda arrangement: arrangement.probability)

    @cached_property
    def _options(self) -> NDArray[np.str_]:
        import numpy as np

        return np.array([[*arrangement.options.values(), ""] for arrangement in self.arrangements])

    def neighbours(self, arrangement: Arrangement) -> list[Arrangement]:
        """For each option that it lacks, the arrangement with that option that is most like it."""
        import numpy as np

        if arrangement not in self._neighbours:
            differs = self._options != [*arrangement.options.values(), ""]
            order = np.argsort(differs.sum(1), kind="stable")
            firsts = (np.unique(column, return_index=True)[1] for column in self._options[order].T)
            found = sorted({int(i) for first in firsts for i in order[first]})
            self._neighbours[arrangement] = [self.arrangements[i] for i in found]
        return self._neighbours[arrangement]

    @cached_property
    def _neighbours(self) -> dict[Arrangement, list[Arrangement]]:
        return {}

    @cached_property
    def slot_numbers(self) -> dict[str, int]:
        return {name: slot for slot, name in enumerate(self.slots)}

    def slots_of(self, arrangement: Arrangement) -> list[int]:
        return [self.slot_numbers[name] for name in arrangement.parts]


@dataclass(frozen=True)
class Dimension:
    """A named measurement of some parts. `measuring.py` defines the kinds."""

    name: str
    kind: str
    parts: tuple[str, ...]  # patterns for the names of the parts that it measures, as in `seat.*`

    @property
    def is_angle(self) -> bool:
        """Angles are in degrees, and everything else in metres."""
        return self.kind.endswith("lean")  # with or without a format before it


@dataclass(frozen=True, eq=False)
class Description:
    name: str
    version: str  # a digest of the weights
    roles: Mapping[str, str]  # each part's material role, in the template's order
    ranks: Mapping[str, int]  # the length of each part's code
    styles: Mapping[str, Style]
    finishes: Mapping[str, Finish]
    dimensions: Sequence[Dimension]
    assortment: Assortment | None = None  # in format 2
    spares: Sequence[Finish] = ()  # further materials on offer for some roles

    def style(self, name: str) -> Style:
        if name not in self.styles:
            raise ShapewrightError(f"No style {name!r}. Choose from: {', '.join(self.styles)}.")
        return self.styles[name]

    @cached_property
    def groups(self) -> dict[str, list[str]]:
        """Every style's toggle groups and their options."""
        if self.assortment:
            return {group: list(own) for group, own in self.assortment.kit.groups.items()}
        groups: dict[str, dict[str, None]] = {}
        for style in self.styles.values():
            for group, options in style.groups.items():
                groups.setdefault(group, {}).update(dict.fromkeys(options))
        return {group: list(options) for group, options in groups.items()}

    @cached_property
    def labels(self) -> list[str]:
        """What users call the parts, in the order that files number them by."""
        return sorted({label_of(name) for name in self.roles})

    @cached_property
    def label_numbers(self) -> dict[str, int]:
        """For each part, its label's index in those."""
        return {name: self.labels.index(label_of(name)) for name in self.roles}

    @cached_property
    def materials(self) -> list[Material]:
        return materials_of([*self.finishes.values(), *self.spares])

    @property
    def textures(self) -> set[str]:
        """Their files' names."""
        return {name for material in self.materials for name in material.files}

    @cached_property
    def swatches(self) -> Swatches:
        return Swatches.of(self.finishes, self.spares)

    def finish(self, text: str) -> Finish:
        """By its name, which may be followed by changes, as in `oak_linen wood=walnut`."""
        return self.swatches.finish(text)

    def parse_toggle(self, text: str) -> tuple[str, str]:
        """`arms` gives ("arms", ""), and `arms=curved` gives ("arms", "curved")."""
        group, _, option = (word.strip().lower() for word in text.partition("="))
        if group not in self.groups:
            raise ShapewrightError(f"No part {group!r}. Choose from: {', '.join(self.groups)}.")
        if option and option not in self.groups[group]:
            options = ", ".join(self.groups[group])
            raise ShapewrightError(f"No {option!r} for {group}. Choose from: {options}.")
        return group, option

    def to_json(self) -> dict[str, Any]:
        """In format 1."""
        return {
            "format": 1,
            "name": self.name,
            "version": self.version,
            "parts": {name: [role, self.ranks[name]] for name, role in self.roles.items()},
            "dimensions": [asdict(dimension) for dimension in self.dimensions],
            **finishes_to_json(self.finishes),
            "styles": [_style_to_json(style) for style in self.styles.values()],
        }

    @staticmethod
    def from_json(data: dict[str, Any]) -> Description:
        from .assortment import Assortment, Preset

        if data["format"] not in (1, FORMAT):
            raise ShapewrightError(
                f"The model has format {data['format']}, and this version of Shapewright reads "
                f"formats 1 and {FORMAT}. Update Shapewright."
            )
        finishes = finishes_from_json(data)
        assortment = Assortment.from_json(data) if data["format"] > 1 else None
        styles = {
            style["name"]: Preset(style, assortment) if assortment else _style_from_json(style)
            for style in data["styles"]
        }
        roles, ranks = ({name: part[i] for name, part in data["parts"].items()} for i in (0, 1))
        dimensions = [Dimension(**{**d, "parts": tuple(d["parts"])}) for d in data["dimensions"]]
        name, version = data["name"], data["version"]
        spares = [{role: Material.from_json(own)} for role, own in data.get("spares", ())]
        return Description(
            name, version, roles, ranks, styles, finishes, dimensions, assortment, spares
        )


def _style_to_json(style: Style) -> dict[str, Any]:
    return {
        "name": style.name,
        "title": style.title,
        "share": style.share,
        "finishes": style.finishes,
        "slots": style.slots,
        "groups": list(style.groups),
        **({} if style.prior is None else {"prior": style.prior.round(5).tolist()}),
        "arrangements": [
            [
                list(a.options.values()),
                list(map(style.slots.index, a.parts)),
                float(f"{a.probability:.4g}"),
            ]
            for a in style.arrangements
        ],
    }


def _style_from_json(data: dict[str, Any]) -> Style:
    import numpy as np

    name, slots, groups = data["name"], tuple(data["slots"]), data["groups"]
    arrangements = tuple(
        Arrangement(
            name, dict(zip(groups, options, strict=True)), tuple(slots[i] for i in parts), p
        )
        for options, parts, p in data["arrangements"]
    )
    prior = np.array(data["prior"], float) if "prior" in data else None
    finishes = tuple(data["finishes"])
    return Style(name, data["title"], data["share"], slots, finishes, arrangements, prior)
