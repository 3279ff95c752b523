"""Train the compass and the reader on the same examples."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.data import DataLoader

from shapewright.model.description import Description
from shapewright.recognition.answers import LEAST_SCALE, UNIT, spans
from shapewright.runtime.cores import cores

from ..checkpoints import Checkpoints
from ..devices import best_device
from ..kit_model.soap import Soap
from ..optimising import Schedule, optimise
from .examples import Batches, Stock
from .networks import Compass, Reader
from .specimens import UNKNOWN

WEIGHTS = {"options": 0.2, "style": 0.3, "measures": 0.25, "lost": 4, "surface": 2, "rest": 4}
WARMING, COOLING = 0.01, 0.5  # shares of the run, in which the rate rises and falls


@dataclass(frozen=True)
class Recipe:
    examples: int = 570_000
    batch: int = 48
    rate: float = 3e-3
    width: int = 96
    depth: int = 4
    compass_width: int = 64
    compass_depth: int = 3


class Networks(nn.Module):
    middle: Tensor
    deviation: Tensor

    def __init__(self, description: Description, latents: Tensor, recipe: Recipe) -> None:
        """`latents` [N, L] are some specimens'."""
        super().__init__()
        self.spans = spans(description, latents.shape[1])
        answers = max(span.stop for span in self.spans.values())
        self.compass = Compass(recipe.compass_width, recipe.compass_depth)
        self.reader = Reader(recipe.width, recipe.depth, answers, len(description.labels))
        self.register_buffer("middle", latents.mean(0))
        self.register_buffer("deviation", latents.std(0))

    def forward(self, patches: Tensor, facts: Tensor, queries: Tensor) -> tuple[Tensor, ...]:
        """The reader's results, with the latents as the model has them."""
        kinds, answers, replies = self.reader(patches, facts, queries)
        span = self.spans["latents"]
        latents = self.middle + self.deviation * answers[:, span]
        answers = torch.cat([answers[:, : span.start], latents, answers[:, span.stop :]], 1)
        return kinds, answers, replies

    def losses(self, batch: Mapping[str, Tensor]) -> dict[str, Tensor]:
        kinds, answers, replies = self(batch["patches"], batch["facts"], batch["queries"])
        turns, rests = self.compass(batch["askew"])
        is_seating = batch["kind"] == 0

        def choice(logits: Tensor, right: Tensor) -> Tensor:
            return functional.cross_entropy(logits, right, ignore_index=UNKNOWN, reduction="none")

        def yes_or_no(logits: Tensor, right: Tensor) -> Tensor:
            each = functional.binary_cross_entropy_with_logits(
                logits, right.float(), reduction="none"
            )
            return each.mean(1) * is_seating

        def errors(name: str) -> Tensor:
            given = answers[:, self.spans[name]] * (UNIT if name == "measures" else 1)
            return (given - batch[name].nan_to_num()).abs() * batch[name].isfinite()

        scales = UNIT * answers[:, self.spans["scales"]].clamp(max=3).exp() + LEAST_SCALE
        # Weighted by its scale's root, or the measures that are nearly always 0 would take over.
        measures = errors("measures") / scales + (scales / LEAST_SCALE).log()
        measures = measures * (scales.detach() / UNIT).sqrt() * batch["measures"].isfinite()
        groups = [span for name, span in self.spans.items() if name.startswith(":")]
        options = (choice(answers[:, s], batch["options"][:, i]) for i, s in enumerate(groups))
        rest = rests[torch.arange(len(rests)), batch["turn"]] - batch["rest"]
        return {
            "kind": choice(kinds, batch["kind"]),
            "harm": choice(answers[:, self.spans["harm"]], batch["harm"]) * is_seating,
            "style": choice(answers[:, self.spans["style"]], batch["style"]),
            "options": torch.stack(list(options)).sum(0),
            "latents": (errors("latents") / self.deviation).square().mean(1),
            "measures": 2 * measures.sum(1) * is_seating,
            "lost": yes_or_no(replies[..., 0], batch["is_lost"]),
            "surface": yes_or_no(replies[..., 1], batch["is_surface"]),
            "labels": choice(replies[..., 2:].mT, batch["labels"]).mean(1),
            "turn": choice(turns, batch["turn"]) * is_seating,
            "rest": rest.abs().sum(1) * is_seating,
        }


def train(
    description: Description, stocks: Sequence[Stock], recipe: Recipe, checkpoints: Checkpoints
) -> Networks:
    """The first stock is the model's own shapes."""
    torch.manual_seed(0)
    latents = torch.tensor(np.array([each.latents for each in stocks[0].specimens], np.float32))
    networks = Networks(description, latents, recipe).to(device := best_device())
    workers = cores() - 1 if device.type == "cuda" else 0

    def losses_after(step: int) -> Iterator[dict[str, Tensor]]:
        batches = Batches(description, stocks, recipe.batch, step)
        for batch in DataLoader(batches, None, num_workers=workers):
            yield networks.losses({name: each.to(device) for name, each in batch.items()})

    schedule = Schedule(recipe.examples // recipe.batch, recipe.rate, WARMING, COOLING, 25, WEIGHTS)
    optimiser = Soap(networks.parameters(), 0.04)
    optimise("recogniser", networks, optimiser, losses_after, schedule, checkpoints)
    return networks
