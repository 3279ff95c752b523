"""What decides a run's shapes."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from ..errors import ShapewrightError
from ..model.description import MOST_ADVENTUROUS, MOST_CUTS, NONE, USUAL_INVENTION, Description
from ..model.kit import Condition
from ..model.template import check_detail


@dataclass(frozen=True)
class Request:
    seed: int = 0
    decoder: str = "vae"
    adventure: float = 1.0  # the deviation of the latents: 0 gives each style's typical shape
    style: str | None = None
    with_parts: tuple[str, ...] = ()  # toggle groups, each as `arms` or as `arms=curved`
    without_parts: tuple[str, ...] = ()
    detail: str = "high"
    subdivide: int = 0  # cuts along each edge
    finish: str | None = None
    dimensions: Mapping[str, float] = field(default_factory=dict)  # in metres or degrees
    invention: float | None = None  # how freely parts are crossed, from 0 to 1

    def check(self, description: Description) -> None:
        if self.seed < 0:
            raise ShapewrightError(f"The seed must be 0 or more, not {self.seed}.")
        if not 0 <= self.adventure <= MOST_ADVENTUROUS:
            raise ShapewrightError(f"Adventure must be from 0 to {MOST_ADVENTUROUS}.")
        if not 0 <= (self.invention or 0) <= 1:
            raise ShapewrightError("Invention must be from 0 to 1.")
        if not 0 <= self.subdivide <= MOST_CUTS:
            raise ShapewrightError(f"Subdivide takes 0 to {MOST_CUTS} cuts, not {self.subdivide}.")
        check_detail(self.detail)
        if self.finish is not None:
            description.finish(self.finish)

    def settled(self, description: Description) -> Request:
        """With the Invention that the model is sampled at, which only a kit has."""
        self.check(description)
        given = USUAL_INVENTION if self.invention is None else self.invention
        return replace(self, invention=given if description.assortment else None)

    def to_json(self) -> dict[str, Any]:
        return {k: v for k, v in asdict(self).items() if not (k == "invention" and v is None)}

    def wishes(self, description: Description) -> Condition:
        """For each group that is named, the options that will do."""
        wishes: dict[str, list[str]] = {}
        for texts, wanted in ((self.with_parts, True), (self.without_parts, False)):
            for group, option in map(description.parse_toggle, texts):
                options = wishes.get(group, list(dict.fromkeys([*description.groups[group], NONE])))
                wishes[group] = [
                    o for o in options if (o == option if option else o != NONE) == wanted
                ]
        return wishes

    @property
    def terms(self) -> list[str]:
        return [f"with {t}" for t in self.with_parts] + [f"without {t}" for t in self.without_parts]
