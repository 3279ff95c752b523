"""Each part's template, as a function of its kit and its name alone."""

from __future__ import annotations

import numpy as np

from ..corpus.family import Built
from ..corpus.templates import Template, make_part
from ..kits.catalogue import KitCatalogue
from .designs import generator, usual, wishes_for

TEMPLATES, BULGES = 100, 101  # random streams, apart from those in `designs`
USUAL, VARIED = 8, 4  # examples


def examples_of(
    catalogue: KitCatalogue, name: str, counts: tuple[int, int], random: np.random.Generator
) -> tuple[list[Built], list[Built]]:
    """So many of a part from varied designs, and then so many from usual ones."""
    designs = [
        catalogue.varied(random, wishes_for(catalogue.kit, name, random)) for _ in range(counts[0])
    ]
    designs += [
        usual(catalogue, wishes_for(catalogue.kit, name, random), random) for _ in range(counts[1])
    ]
    built = [catalogue.build(each.measurements, each.options, [name])[name] for each in designs]
    return built[: counts[0]], built[counts[0] :]


def template_of(catalogue: KitCatalogue, name: str) -> Template:
    varied, textbook = examples_of(catalogue, name, (VARIED, USUAL), generator(TEMPLATES, name))
    return make_part(textbook, varied)
