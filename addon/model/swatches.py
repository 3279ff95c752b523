"""A finish with some of its materials changed, and the text that names it, as in
`oak_linen wood=walnut colour=#a4553a`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ..errors import ShapewrightError
from .finishes import Colour, Finish, Material, from_hex, to_hex

# The roles that each choice sets. A later choice overrides an earlier one.
ROLES = {
    "wood": ("frame", "top"),
    "top": ("top",),
    "fabric": ("upholstery",),
    "metal": ("hardware",),
}
COLOUR = "colour"
COLOURS = {COLOUR: "fabric", "wood_colour": "wood", "metal_colour": "metal"}  # and what each dyes


@dataclass(frozen=True, eq=False)
class Swatches:
    finishes: Mapping[str, Finish]
    # For each choice that the model has, the materials on offer by their keys.
    offered: Mapping[str, Mapping[str, Material]]

    @staticmethod
    def of(finishes: Mapping[str, Finish], spares: Sequence[Finish] = ()) -> Swatches:
        """Whatever any finish has in a role is on offer for it, with like beside like."""
        offered, every = {}, [*finishes.values(), *spares]
        for choice, roles in ROLES.items():
            found = [each[role] for each in every for role in roles if role in each]
            kinds = dict.fromkeys(material.shading for material in found)
            if found:
                offered[choice] = {m.key: m for kind in kinds for m in found if m.shading == kind}
        return Swatches(finishes, offered)

    def _chosen(self, choice: str, key: str) -> Material:
        if choice not in self.offered:
            raise ShapewrightError(f"The model {_lacks(choice, self.offered)}")
        if key not in (offered := self.offered[choice]):
            raise ShapewrightError(f"No {choice} {key!r}. Choose from: {', '.join(offered)}.")
        return offered[key]

    def changes(self, name: str, choices: Mapping[str, str], now: Finish) -> dict[str, Material]:
        """The roles' new materials: those of the named finish, if any, and then the choices. A
        colour alone dyes the material that the shape has `now`."""
        if name and name not in self.finishes:
            raise ShapewrightError(f"No finish {name!r}. Choose from: {', '.join(self.finishes)}.")
        new, roles = dict(self.finishes.get(name, {})), next(iter(self.finishes.values()))
        order = [*ROLES, *choices]
        for choice in sorted(choices.keys() - COLOURS.keys(), key=order.index):
            material = self._chosen(choice, choices[choice])
            new |= {role: material for role in ROLES[choice] if role in roles}
        for dye, choice in (each for each in COLOURS.items() if each[0] in choices):
            if choice not in self.offered:
                raise ShapewrightError(f"The model {_lacks(choice, self.offered)}")
            for role in (role for role in ROLES[choice] if role in roles):
                if not (own := new.get(role) or now.get(role)):
                    raise ShapewrightError(
                        f"Its {choice} is not one of the swatches. Choose one to dye."
                    )
                new[role] = _dyed(own, from_hex(choices[dye]))
        return new

    def finish(self, text: str) -> Finish:
        if text in self.finishes:
            return self.finishes[text]
        name, choices = _parsed(text)
        return self.changes(name, choices, {})

    def renamed(self, text: str, name: str, choices: Mapping[str, str]) -> str:
        """The text of a finish, after a change to the named one, if any, and those choices."""
        name, kept = (name, {}) if name else _parsed(text)
        # A new wood is the top's too, and a new material comes in its own colour.
        stale = [then for then, first in ({"top": "wood"} | COLOURS).items() if first in choices]
        every = {key: value for key, value in kept.items() if key not in stale} | dict(choices)
        self.changes(name, every, {})
        every |= {dye: to_hex(from_hex(every[dye])) for dye in COLOURS if dye in every}
        return " ".join([name, *(f"{k}={every[k]}" for k in (*ROLES, *COLOURS) if k in every)])


def _dyed(material: Material, colour: Colour) -> Material:
    """Its end grain stays as much darker as it was."""
    if not (ends := material.end_grain):
        return material.dyed(colour)
    shares = zip(colour, ends.colour, material.colour, strict=True)
    red, green, blue = (round(min(new * end / max(side, 1e-4), 1), 4) for new, end, side in shares)
    return replace(material.dyed(colour), end_grain=ends.dyed((red, green, blue)))


def _lacks(choice: str, offered: Mapping[str, object]) -> str:
    return f"has no {choice} to set. It has: {', '.join(offered) or 'only whole finishes'}."


def _parsed(text: str) -> tuple[str, dict[str, str]]:
    name, *words = text.split() or [" "]
    return name, {key: value for key, _, value in (word.partition("=") for word in words)}
