"""How the shipped models are trained: on a procedural corpus, and on any real meshes."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path

from shapewright.inference import registration

from .checkpoints import Checkpoints, source_digest
from .corpus.catalogue import HELD_OUT, TRAINING, Catalogue, Corpus
from .export import About, check_destination
from .models.shape_fa import ShapeFA
from .models.shape_vae import ShapeVAE
from .models.vae_training import Schedule
from .pipeline import Settings, build_model
from .real.augmentations import Augmentation, augmented, learn
from .real.fits import RealFit, fit_all, table
from .real.listing import Listed
from .shapes import ShapeSet

TRIAL_SHAPES = 200  # of each family, for the models that the real meshes are fitted with
CHANGES = (
    "and on these meshes. Each was stripped of its materials, turned, scaled, and replaced by a "
    "fitted template. Their authors do not endorse this model."
)


@dataclass(frozen=True)
class Recipe:
    catalogue: Catalogue
    runs: Path
    shapes: int = 1000  # of each family
    real: Sequence[Listed] = ()
    rounds: int = 2  # of fitting the real meshes and training again
    settings: Settings = field(default_factory=Settings)

    @cached_property
    def corpus(self) -> Corpus:
        return Corpus(self.catalogue)

    @cached_property
    def run(self) -> Checkpoints:
        """Another corpus, model, fit, setting or mesh gets checkpoints of its own."""
        families = [family.name for family in self.catalogue.families]
        # The schedule is left out, and names a folder within, so that its change repeats no fit.
        chosen = (families, self.shapes, self.rounds, replace(self.settings, schedule=Schedule()))
        digest = hashlib.sha256(repr(chosen).encode() + source_digest("corpus", "models", "real"))
        for path in sorted(Path(registration.__file__).parent.glob("*.py")) * bool(self.real):
            digest.update(path.read_bytes())
        for listed in self.real:
            digest.update(repr((listed.credit, listed.true_size)).encode())
            digest.update(listed.path.read_bytes())
        return Checkpoints(self.runs / f"{self.catalogue.name}-{digest.hexdigest()[:10]}")

    def _about(self, fits: Sequence[RealFit]) -> About:
        opening = "Trained on Shapewright's own procedural corpus, "
        credits = [opening + (CHANGES if fits else "and on nothing else.")]
        credits += sorted(fit.listed.credit for fit in fits)
        catalogue = self.catalogue
        return About(catalogue.name, catalogue.finishes, catalogue.dimensions, credits)

    @cached_property
    def _plain(self) -> ShapeSet:
        return self.corpus.draw(min(self.shapes, TRIAL_SHAPES), TRAINING)

    def _round(self, number: int, augmentations: dict[str, Augmentation]) -> list[RealFit]:
        trial = Checkpoints(self.run.folder / f"round-{number}")
        quick = replace(self.settings, em_steps=20, schedule=Schedule(steps=1))
        shapes = augmented(self._plain, augmentations, TRAINING)
        build_model(lambda: (shapes, shapes), self._about([]), quick, trial.folder / "model", trial)
        fits = fit_all(trial.folder / "model", self.real)
        (trial.folder / "fits.txt").write_text(table(fits), encoding="utf-8")
        return [fit for fit in fits if not fit.flaw]

    @cached_property
    def learnt(self) -> tuple[list[RealFit], dict[str, Augmentation]]:
        fits: list[RealFit] = []
        augmentations: dict[str, Augmentation] = {}
        for number in range(1, 1 + self.rounds * bool(self.real)):
            fits = self.run.stage(f"fits-{number}", partial(self._round, number, augmentations))
            augmentations = self.run.stage(f"augmentations-{number}", partial(self._learn, fits))
        return fits, augmentations

    def _learn(self, fits: Sequence[RealFit]) -> dict[str, Augmentation]:
        return learn(self._plain, fits) if fits else {}

    def _shapes(self) -> tuple[ShapeSet, ShapeSet]:
        training, held_out = (
            augmented(self.corpus.draw(count, stream), self.learnt[1], stream)
            for count, stream in ((self.shapes, TRAINING), (self.shapes // 20, HELD_OUT))
        )
        return training, held_out

    def train(self, out: Path) -> tuple[ShapeFA, ShapeVAE]:
        check_destination(out)
        final = Checkpoints(self.run.folder / f"{self.settings.schedule.steps}-steps")
        return build_model(self._shapes, self._about(self.learnt[0]), self.settings, out, final)
