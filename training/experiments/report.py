"""Measure a kit's model against the corpus that it was trained on."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from tqdm import tqdm

from shapewright.arrays import Floats, length
from shapewright.errors import ShapewrightError
from shapewright.inference.request import Request
from shapewright.inference.sampling import Sampler
from shapewright.model.decoder import DECODERS
from shapewright.model.model import Model
from shapewright.shapes.shape import Shape, build_shapes

from ..kit_model.corpus import Corpus
from ..kit_model.designs import TEST, TRAINING, generator, textbook, usual
from ..kit_model.examples import Chunks
from ..kit_model.folder import read_anchors
from ..kit_model.recipe import Recipe
from ..kit_model.sources import Source
from ..kits.catalogue import Design
from ..parallel import each
from ..sheets import draw_sheet
from .completion import HALVES, half_errors
from .soundness import faults

FIGURE_COLUMNS = 8
SOUND_SAMPLES = 5  # for each shape that is completed


def _table(title: str, columns: Iterable[object], rows: Mapping[str, Iterable[float]]) -> str:
    lines = [title, f"{'':16}" + "".join(f"{column:>8}" for column in columns)]
    lines += [f"{name:16}" + "".join(f"{x:8.2f}" for x in row) for name, row in rows.items()]
    return "\n".join(lines)


def completion_errors(model: Model, corpus: Corpus, designs: Sequence[Design]) -> dict[str, Floats]:
    """[halves] for each decoder, and for the mean shape: the design's parts at its style's mean."""
    assert model.description.assortment
    errors = defaultdict(list)
    for design in tqdm(designs, "completing", disable=None):
        arrangement = model.description.assortment.arrangement(design.preset.name, design.options)
        middle = corpus.catalogue.measurements(design.preset, generator(TEST), spread=0)
        truth, mean = (
            corpus.shape(each).positions for each in (design, replace(design, measurements=middle))
        )
        for decoder in DECODERS:
            completed, unaided = half_errors(model, decoder, arrangement, truth, mean).T
            errors[decoder].append(completed)
        errors["mean shape"].append(unaided)
    return {name: np.nanmean(own, axis=0) for name, own in errors.items()}


def _completion(model: Model, corpus: Corpus, designs: Sequence[Design]) -> str:
    errors = completion_errors(model, corpus, designs)
    rows = {name: 1000 * np.append(own, own.mean()) for name, own in errors.items()}
    title = f"Mean error of the missing vertices of {len(designs)} unseen shapes, mm"
    ratio = rows["vae"][-1] / rows["fa"][-1]
    return _table(title, [*HALVES, "all"], rows) + f"\nShapeVAE's is {ratio:.0%} of ShapeFA's."


def _soundness(draws: Mapping[str, Callable[[str], Iterable[Shape]]]) -> str:
    def share(shapes: Iterable[Shape]) -> float:
        shapes = tqdm(shapes, "soundness", disable=None)
        return 100 * float(np.mean([not faults(s.positions, s.layout.quads) for s in shapes]))

    rows = {name: [share(draw(decoder)) for decoder in DECODERS] for name, draw in draws.items()}
    return _table("Sound samples, %", DECODERS, rows)


def _sampled(model: Model, count: int, request: Request, decoder: str) -> Iterator[Shape]:
    return Sampler(model, replace(request, decoder=decoder)).shapes(range(count))


def _alike(chunks: Chunks, wanted: set[tuple[str, ...]], number: int) -> list[Design]:
    parts = chunks.source.catalogue.kit.parts
    return [design for design in chunks.designs(number) if parts(design.options) in wanted]


def _nearest(
    model: Model, recipe: Recipe, corpus: Corpus, shapes: Sequence[Shape]
) -> Iterator[tuple[float, Floats] | None]:
    """For each shape, the mean vertex distance to the nearest training shape with its parts, and
    that one's vertices. The model picks it out, which is far quicker than building them all."""
    assert model.priors
    (chunks, numbers), alike = recipe.chunks(TRAINING), defaultdict(list)
    wanted, anchors = (
        {s.arrangement.parts for s in shapes},
        read_anchors(model.folder, recipe.source),
    )
    for found in each(partial(_alike, chunks, wanted), numbers, "training designs"):
        for design in found:
            alike[corpus.catalogue.kit.parts(design.options)].append(design)
    for shape in shapes:
        if not (designs := alike[(arrangement := shape.arrangement).parts]):
            yield None
            continue
        shared = anchors.latents(np.array([design.measurements for design in designs]))
        latents, count = model.priors.own(arrangement.style, shared), len(designs)
        finishes = [next(iter(model.description.finishes))] * count
        decoded = build_shapes(model, "vae", [arrangement] * count, latents, finishes, "high")
        apart = [length(other.positions - shape.positions).mean() for other in decoded]
        positions = corpus.shape(designs[np.argmin(apart)]).positions
        yield float(length(positions - shape.positions).mean()), positions


def _novelty(
    model: Model, recipe: Recipe, corpus: Corpus, designs: Sequence[Design], figure: Path
) -> str:
    assortment = model.description.assortment
    assert assortment
    unseen = [
        replace(corpus.shape(d), arrangement=assortment.arrangement(d.preset.name, d.options))
        for d in designs
    ]
    groups = {d: list(_sampled(model, len(designs), Request(), d)) for d in DECODERS}
    groups["held out"] = unseen
    found, rows = _nearest(model, recipe, corpus, [s for g in groups.values() for s in g]), {}
    for name, shapes in groups.items():
        pairs = [(s, nearest) for s, nearest in zip(shapes, found, strict=False) if nearest]
        distances = [1000 * nearest[0] for _, nearest in pairs] or [np.nan]
        rows[name] = [100 - 100 * len(pairs) / len(shapes), *np.percentile(distances, (5, 50, 95))]
        if name == "vae" and (shown := pairs[:FIGURE_COLUMNS]):
            drawn = [s for s, _ in shown] + [replace(s, positions=n[1]) for s, n in shown]
            draw_sheet(
                drawn, [model.description.finishes[s.finish] for s in drawn], figure, len(shown)
            )
    title = (
        "Shapes whose parts no training shape has together, %; and for the others, percentiles of "
        "the distance to the nearest, mm"
    )
    return _table(title, ("new", "5th", "50th", "95th"), rows)


def _held_out(model: Model, source: Source, corpus: Corpus, count: int) -> list[str]:
    assert source.groups
    wishes = [dict(zip(source.groups, pair, strict=True)) for pair in source.held_out]
    each_pair, random = -(-SOUND_SAMPLES * count // len(wishes)), generator(TEST, "pairs")

    def samples(decoder: str) -> Iterator[Shape]:
        for seed, wish in enumerate(wishes):
            request = Request(seed, with_parts=tuple(f"{g}={o}" for g, o in wish.items()))
            yield from _sampled(model, each_pair, request, decoder)

    designs = [
        usual(source.catalogue, {group: [option] for group, option in wish.items()}, random)
        for wish in islice(cycle(wishes), max(count, len(wishes)))
    ]
    return [
        f"{len(wishes)} pairs of {' and '.join(source.groups)} were kept out of training, and each "
        f"is sampled {each_pair} times.",
        _soundness({"those pairs": samples}),
        _completion(model, corpus, designs),
    ]


def report(model: Model, recipe: Recipe, count: int, figure: Path | None) -> str:
    """`recipe` is the one that the model was trained by, and `count` shapes are completed."""
    source, random = recipe.source, generator(TEST)
    corpus, kit = Corpus(source.catalogue), source.catalogue.kit
    if set(model.parts) != {part for part, _ in kit.rules}:
        raise ShapewrightError(f"{model.folder} was not trained on the corpus as it is now.")
    designs = [textbook(source.catalogue, random) for _ in range(count)]
    if source.groups:
        sections = _held_out(model, source, corpus, count)
    else:
        requests = {"default": Request(), "full Invention": Request(invention=1.0)}
        draws = {n: partial(_sampled, model, SOUND_SAMPLES * count, r) for n, r in requests.items()}
        sections = [_soundness(draws), _completion(model, corpus, designs)]
    if figure:
        sections.append(_novelty(model, recipe, corpus, designs, figure))
    return "\n\n".join(sections)
