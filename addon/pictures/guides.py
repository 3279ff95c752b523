"""Where a search starts, and which other parts it tries: by a reader, or by a gallery."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, product
from typing import Protocol

import numpy as np

from ..arrays import Floats
from ..errors import ShapewrightError
from ..inference.existences import allowed_by
from ..inference.proposals import Proposals
from ..inference.request import Request
from ..model.description import Arrangement
from ..model.model import Model
from .gallery import Gallery
from .readers import Guess
from .target import Target

STYLES = 10  # that a reader proposes
LEAST_CHANCE = 0.01  # of an option that it proposes
OTHERS = 12  # the most arrangements that it proposes in place of one
TRUST = 3.5  # the weight of its log odds, against the outline
EACH_STYLE, STARTS = 3, 56  # from a gallery, in which one style must not take every place
RARITY = 1.5  # the weight of the model's own log odds, where there is no reader


@dataclass(frozen=True)
class Start:
    arrangement: Arrangement
    angles: Sequence[Floats]  # for each picture


class Guide(Protocol):
    model: Model  # as the search is to take it

    def starts(self) -> list[Start]: ...

    def alternatives(self, arrangement: Arrangement) -> Sequence[Arrangement]: ...

    def rarity(self, arrangement: Arrangement) -> float: ...


class Read:
    def __init__(self, model: Model, request: Request, guesses: Sequence[Guess]) -> None:
        self.model, self.request, self.guesses = model, request, guesses
        about = model.description
        wishes = {
            g: [o for o in own if o in about.groups[g]] for g, own in request.wishes(about).items()
        }
        self.proposals = Proposals(about, Guess.mean(guesses).log_odds, wishes)

    def starts(self) -> list[Start]:
        about, style = self.model.description, self.request.style
        styles = [about.style(style).name] if style else self.proposals.styles
        likely = islice(filter(None, map(self.proposals.likeliest, styles)), 2 * STYLES)
        kinds = sorted(likely, key=self.rarity)[:STYLES]
        if not kinds:
            terms = " and ".join(self.request.terms)
            raise ShapewrightError(f"No {style or about.name} can be built {terms}.")
        views = [*product(*([angles for angles, _ in guess.views] for guess in self.guesses))]
        # Only the likeliest kinds are tried from the less likely sides.
        return [
            Start(kind, own) for i, own in enumerate(views) for kind in kinds[: 3 if i else None]
        ]

    def alternatives(self, arrangement: Arrangement) -> Sequence[Arrangement]:
        others = self.proposals.alternatives(arrangement, LEAST_CHANCE)
        return sorted(others, key=self.rarity)[:OTHERS]

    def rarity(self, arrangement: Arrangement) -> float:
        return TRUST * self.proposals.rarity(arrangement)


class Browsed:
    """For a model that has no reader. It gives only the arrangements that the styles list."""

    def __init__(self, model: Model, request: Request, targets: Sequence[Target]) -> None:
        self.model, self.galleries = model.presets, [Gallery(model, each) for each in targets]
        about = model.description
        styles = (about.styles[own[0].style].only(own) for own in allowed_by(about, request))
        self.styles = {style.name: style for style in styles}

    def _ranked(self) -> Iterator[tuple[float, Start]]:
        first, *others = self.galleries
        for style in self.styles.values():
            angles = [gallery.likenesses(style)[0].angles for gallery in others]
            for each in first.likenesses(style)[: max(EACH_STYLE, STARTS // len(self.styles))]:
                yield each.cost, Start(each.arrangement, [each.angles, *angles])

    def starts(self) -> list[Start]:
        return [start for _, start in sorted(self._ranked(), key=lambda each: each[0])[:STARTS]]

    def alternatives(self, arrangement: Arrangement) -> Sequence[Arrangement]:
        return self.styles[arrangement.style].neighbours(arrangement)

    def rarity(self, arrangement: Arrangement) -> float:
        share = self.styles[arrangement.style].share
        listed = self.styles[arrangement.style].arrangements
        chance = next((a.probability for a in listed if a.parts == arrangement.parts), 1e-30)
        return float(-RARITY * np.log(chance * share))
