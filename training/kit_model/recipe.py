"""How a kit's model is trained, in stages that resume."""

from __future__ import annotations

import hashlib
import math
import pickle
from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import torch

from shapewright.files.atomic import write_whole

from ..checkpoints import Checkpoints
from ..devices import best_device
from ..digests import source_digest
from ..export import check_destination, write_thumbnails, writing
from ..loss_curves import plot_curve
from ..parallel import each, meanwhile
from ..real.listing import Listed
from ..real.teaching import teach
from ..uses.writing import annotate
from .bases import fit_basis
from .designs import TRAINING, VALIDATION, Anchors, conditions, implied_options, usualness
from .examples import Chunks, Coding, Examples, read_examples
from .folder import write_networks, write_styles
from .network import Architecture, Decoder, KitVAE
from .sources import Source
from .table import Table
from .trainer import Schedule, errors, train

CHUNK = 1000  # shapes
FIRST_SHARE, FED_BY = 0.05, 0.7  # of the shapes, to begin with; of the training, to have them all
NOISE = 0.0003  # metres; detail finer than this is not modelled
SPREAD = 0.01  # of the prior about a shape's anchor
LINEAR = Architecture(width=128, hidden=96, blocks=2, context=96, linear=True)
LINEAR_SHARE = 0.3  # ShapeFA's steps, against ShapeVAE's
WORST_PARTS = 12
SHAPE_CODE = [f"kit_model/{name}.py" for name in ("bases", "designs", "examples", "templates")]


class _Feed:
    """Adds chunks to a table as training goes on, so that building shapes and learning overlap."""

    def __init__(self, chunks: Iterable[Future[Path]], size: int, patient: bool) -> None:
        """Unless it is `patient`, it takes what is ready and does not wait for what is due."""
        self._chunks, self._patient = deque(chunks), patient
        self._count = len(self._chunks)
        self.table = Table(self._next(), self._count * size, best_device())

    def _next(self) -> Examples:
        return read_examples(self._chunks.popleft().result())

    def __call__(self, progress: float) -> None:
        left = self._count * max(1 - FIRST_SHARE - progress / FED_BY, 0)
        while self._chunks and (
            len(self._chunks) > left if self._patient else self._chunks[0].done()
        ):
            self.table.add(self._next())


@dataclass(frozen=True)
class Recipe:
    source: Source
    runs: Path
    shapes: int = 4000  # for each preset
    basis_examples: int = 600  # of each part
    architecture: Architecture = field(default_factory=Architecture)
    schedule: Schedule = field(default_factory=Schedule)

    @cached_property
    def run(self) -> Checkpoints:
        """Another corpus or choice of presets gets checkpoints of its own."""
        chosen = repr((self.source, self.basis_examples)).encode()
        digest = hashlib.sha256(chosen + source_digest(*SHAPE_CODE))
        digest.update(self.source.code())
        return Checkpoints(self.runs / f"{self.source.catalogue.name}-{digest.hexdigest()[:10]}")

    @cached_property
    def coding(self) -> Coding:
        if not (path := self.run.folder / "coding.pickle").exists():
            names = list(conditions(self.source.catalogue.kit))
            bases = each(partial(fit_basis, self.source, self.basis_examples), names, "parts")
            anchors = Anchors.of(self.source.taught)
            write_whole(path, pickle.dumps(Coding(anchors, dict(zip(names, bases, strict=True)))))
        return pickle.loads(path.read_bytes())

    def chunks(self, stream: int) -> tuple[Chunks, range]:
        """A stream's chunks and their numbers."""
        count = self.shapes * len(self.source.catalogue.presets)
        if stream != TRAINING:
            count = min(count // 10, 8 * CHUNK)
        size = min(CHUNK, math.ceil(count / 16))
        chunks = Chunks(self.source, self.run.folder / "coding.pickle", stream, size)
        return chunks, range(math.ceil(count / size))

    @cached_property
    def _options(self) -> torch.Tensor:
        return torch.tensor(implied_options(self.source.catalogue))

    def model(self, architecture: Architecture) -> KitVAE:
        latents, deviations = len(self.coding.anchors.scales), torch.tensor(self.coding.deviations)
        with torch.random.fork_rng():
            torch.manual_seed(0)
            return KitVAE(Decoder(architecture, latents, deviations, NOISE, self._options), SPREAD)

    def _summary(self, name: str, decoder: Decoder, unseen: Table) -> str:
        parts, distances = (each.numpy() for each in errors(decoder, unseen))
        millimetres, names = 1000 * distances, list(self.coding.bases)
        means = np.bincount(parts, millimetres) / np.bincount(parts).clip(1)
        worst = ", ".join(f"{names[i]} {means[i]:.2f}" for i in np.argsort(-means)[:WORST_PARTS])
        median, high, highest = np.percentile(millimetres, (50, 99, 99.9))
        return (
            f"{name}: a part's error on unseen shapes is {millimetres.mean():.2f} mm on average, "
            f"median {median:.2f}, 99% under {high:.2f} and 99.9% under {highest:.2f}.\n"
            f"  The worst parts: {worst}"
        )

    def in_style(self, paths: Sequence[Path]) -> Table:
        """What ShapeFA learns from. One linear map cannot follow a part through every style's
        proportions, so it is spent on those that samples have."""
        kept, random = [], np.random.default_rng(0)
        for examples in map(read_examples, paths):
            measurements = self.coding.anchors.measurements(examples.anchors)
            options = examples.exists @ self._options.numpy()
            chances = usualness(self.source.catalogue, measurements, options)
            kept.append(examples.only(random.random(len(chances)) < chances))
        return Table.of(Examples.joined(kept), best_device())

    def _trained(
        self,
        name: str,
        model: KitVAE,
        tables: tuple[Table, Table],
        schedule: Schedule,
        feed: Callable[[float], None] = lambda progress: None,
    ) -> str:
        chosen = repr((self.shapes, model.decoder.architecture, schedule)).encode()
        digest = hashlib.sha256(chosen + source_digest("kit_model")).hexdigest()[:6]
        curve = train(
            model, tables, schedule, Checkpoints(self.run.folder / f"{name}-{digest}"), feed
        )
        plot_curve(curve, "a part's mean error (m)", self.run.folder / f"{name}-loss.png", "log")
        return self._summary(name, model.decoder, tables[1])

    def decoders(self) -> tuple[Mapping[str, Decoder], str]:
        """Both, trained, and how well they do."""
        vae, fa = self.model(self.architecture), self.model(LINEAR)
        aside, numbers = self.chunks(VALIDATION)
        kept_aside = each(aside.write, numbers, "unseen shapes")
        unseen = Table.of(Examples.joined([*map(read_examples, kept_aside)]), best_device())
        chunks, numbers = self.chunks(TRAINING)
        with meanwhile(chunks.write, numbers) as coming:
            feed = _Feed(coming, chunks.size, patient=self.schedule.seconds == math.inf)
            lines = [self._trained("vae", vae, (feed.table, unseen), self.schedule, feed)]
            built = [future.result() for future in coming]
        tables = self.in_style(built), self.in_style(kept_aside)
        lines.append(self._trained("fa", fa, tables, self.schedule.shortened(LINEAR_SHARE)))
        return {"vae": vae.decoder.cpu(), "fa": fa.decoder.cpu()}, "\n".join(lines)

    def train(self, out: Path, real: Sequence[Listed] = ()) -> str:
        """Returns how well the model does."""
        check_destination(out)
        decoders, summary = self.decoders()
        with writing(out) as staged:
            write_networks(staged, self.source, self.coding, decoders)
            write_styles(staged, self.source)
            if real:
                teach(staged, self.source, real, self.run.folder / "fits.txt")
            write_thumbnails(staged)
            annotate(staged)
        return summary
