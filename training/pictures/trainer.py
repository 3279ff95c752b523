"""Train the readers of photos and of silhouettes."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TypeAlias

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from shapewright.model.model import Model
from shapewright.pictures import camera
from shapewright.pictures.answers import ANGLE, CHOICES, COARSE, HEADINGS, spans
from shapewright.pictures.backbone import SIDE, WIDTH
from shapewright.pictures.frames import bounds
from shapewright.pictures.prompts import Prompt

from ..checkpoints import Checkpoints
from ..devices import best_device
from ..kit_model.soap import Soap
from ..optimising import Schedule, optimise
from ..recognition.specimens import UNKNOWN
from .networks import OutlineReader, PhotoReader, appearance, enlarged
from .scenes import Example

Batch: TypeAlias = dict[str, Tensor]
WEIGHTS = {"options": 0.2, "style": 0.3, "materials": 0.1, "angles": 3, "latents": 3}
WEIGHTS |= {"whole": 14, "regions": 24, "cover": 6}
RIDGE = 0.004
WARMING, COOLING = 0.02, 0.7  # shares of the run, in which the rate rises and falls
SHARPENED, WINDOW = 10, 96  # of each batch, so many photos are sharpened, in a square of this side


def swatches(model: Model) -> dict[str, list[str]]:
    return {choice: [*model.description.swatches.offered[choice]] for choice in CHOICES}


def _choice(logits: Tensor, right: Tensor) -> Tensor:
    return functional.cross_entropy(
        logits, right, ignore_index=UNKNOWN, reduction="none", label_smoothing=0.01
    )


def _yes_or_no(logits: Tensor, right: Tensor) -> Tensor:
    each = functional.binary_cross_entropy_with_logits(logits, right / 255, reduction="none")
    return each.flatten(1).mean(1)


def _answer_losses(
    model: Model, where: Mapping[str, slice], answers: Tensor, batch: Batch
) -> Batch:
    assert model.priors
    said = {name: answers[:, span] for name, span in where.items()}
    is_seating, angles = batch["kind"] == 0, batch["angles"]
    turns = torch.arange(HEADINGS, device=answers.device) * (2 * torch.pi / HEADINGS)
    headings = (40 * (turns - angles[:, :1]).cos()).softmax(1)
    latents = batch["latents"] / answers.new_tensor(model.priors.deviations)
    errors = (said["latents"] - latents.nan_to_num()) / said["deviations"].exp()
    groups = enumerate(name for name in where if name.startswith(":"))
    options = [_choice(said[name], batch["options"][:, i]) for i, name in groups]
    losses = {
        "kind": _choice(said["kind"], batch["kind"]),
        "heading": functional.cross_entropy(said["heading"], headings, reduction="none")
        * is_seating,
        "angles": (ANGLE * said["angles"] - angles[:, 1:]).abs().sum(1) * is_seating,
        "style": _choice(said["style"], batch["style"]),
        "options": torch.stack(options).sum(0),
        "latents": ((errors.square() / 2 + said["deviations"]) * latents.isfinite()).mean(1),
    }
    if "materials" in batch:
        each = [_choice(said[name], batch["materials"][:, i]) for i, name in enumerate(CHOICES)]
        losses["materials"] = torch.stack(each).sum(0)
    return losses


def _fit(
    network: nn.Module,
    losses_of: Callable[[], Batch],
    steps: int,
    rate: float,
    checkpoints: Checkpoints,
) -> None:
    optimiser = Soap(network.parameters(), 0.08, WIDTH)
    schedule = Schedule(steps, rate, WARMING, COOLING, 40, WEIGHTS)
    name = type(network).__name__
    optimise(name, network, optimiser, lambda _: iter(losses_of, None), schedule, checkpoints)


def _drawn(examples: Example, count: int, random: np.random.Generator) -> Example:
    rows = random.integers(len(examples["kind"]), size=count)
    return {name: each[rows] for name, each in examples.items()}


def _on_device(drawn: Example) -> Batch:
    return {name: torch.as_tensor(each, device=best_device()) for name, each in drawn.items()}


def _prompted(drawn: Example, random: np.random.Generator) -> Example:
    """A prompt now and then means the other seat, of which only the mask is known."""
    hints, drawn["is_main"] = [], np.ones(len(drawn["kind"]), bool)
    for row, is_loose in enumerate(drawn["is_loose"]):
        prompt, toss = Prompt(), random.random()
        is_prompted = toss < (0.4 if is_loose else 0.75)
        shown = (drawn["rival"][row] > 127) & (drawn["whole"][row] < 127)
        if is_prompted and shown.sum() > 60 and random.random() < 0.3:
            drawn["whole"][row], drawn["is_main"][row] = drawn["rival"][row], False
        else:
            shown = drawn["whole"][row] > 127
        if is_prompted and toss < 0.2 and shown.any():
            prompt = Prompt(point=random.choice(np.argwhere(shown))[::-1] + 0.5)
        elif is_prompted and shown.any():
            box = bounds(drawn["whole"][row] > 60)
            prompt = Prompt(
                box + np.ptp(box, axis=0) * random.normal([[-0.02], [0.02]], 0.05, (2, 2))
            )
        hints.append(prompt.moved(0, 1 / COARSE).hints())
    return drawn | {"hints": np.array(hints)}


def _where(model: Model, offered: dict[str, list[str]]) -> tuple[dict[str, slice], int]:
    assert model.priors
    torch.manual_seed(0)
    where = spans(model.description, model.priors.size, offered)
    return where, max(span.stop for span in where.values())


def familiar(photos: Example) -> Tensor:
    """A ridge regression with no constant, so that it gives 0 for what is like nothing here."""
    pairs = zip(photos["features"], photos["whole"], strict=True)
    given = ([torch.from_numpy(each[None]).float() for each in pair] for pair in pairs)
    seen = torch.cat([appearance(*each) for each in given])
    gram = seen.T @ seen + RIDGE * len(seen) * torch.eye(seen.shape[1])
    return torch.linalg.solve(gram, seen[torch.from_numpy(photos["kind"] == 0)].sum(0))


def train_on_photos(
    model: Model, photos: Example, steps: int, checkpoints: Checkpoints, batch_size: int = 32
) -> PhotoReader:
    (where, size), random = _where(model, swatches(model)), np.random.default_rng(steps)
    network = PhotoReader(torch.from_numpy(photos["features"][:200]).float(), size)
    network.familiar.copy_(familiar(photos))
    network.to(best_device())

    def losses() -> Batch:
        batch = _on_device(_prompted(_drawn(photos, batch_size, random), random))
        answers, masks = network.read(batch["features"].float(), batch["hints"])
        rows, columns = (slice(at, at + WINDOW) for at in random.integers(SIDE - WINDOW, size=2))
        colours = batch["colours"][:SHARPENED, rows, columns].permute(0, 3, 1, 2) / 255
        # On photos that it has not met, the head is less exact.
        logits = masks[:SHARPENED, :1].detach()
        errors = torch.randn_like(logits[..., ::4, ::4])
        logits = enlarged(logits + functional.interpolate(errors, COARSE, mode="bilinear"))
        cover = network.sharpener(colours, logits[..., rows, columns])
        cover = _yes_or_no(cover[:, 0], batch["cover"][:SHARPENED, rows, columns])
        regions = _yes_or_no(masks[:, 1:], batch["regions"]) * batch["latents"][:, 0].isfinite()
        own = _answer_losses(model, where, answers, batch) | {"regions": regions, "cover": cover}
        whole = _yes_or_no(masks[:, 0], batch["whole"])
        own = {name: loss * batch["is_main"][: len(loss)] for name, loss in own.items()}
        return own | {"whole": whole}

    _fit(network, losses, steps, 2.5e-3, checkpoints)
    return network


def train_on_silhouettes(
    model: Model, silhouettes: Example, steps: int, checkpoints: Checkpoints, batch_size: int = 128
) -> OutlineReader:
    (where, size), random = _where(model, {}), np.random.default_rng(steps)
    network = OutlineReader(size).to(best_device())

    def losses() -> Batch:
        drawn, half = _drawn(silhouettes, batch_size, random), batch_size // 2
        drawn["cover"][:half] = drawn["cover"][:half, :, ::-1]
        drawn["angles"][:half, [camera.HEADING, camera.ROLL]] *= -1
        batch = _on_device(drawn)
        covers = batch["cover"][:, None] / 255
        # As by an unsteady hand, with a finer or a blunter pencil.
        grid = functional.affine_grid(torch.eye(2, 3)[None], [1, 1, 5, 5], True).to(covers)
        sway = 0.05 * torch.rand_like(covers[:, :, :1, :1]) ** 2
        grid = grid.permute(0, 3, 1, 2) + sway * torch.randn(batch_size, 2, 5, 5).to(covers)
        grid = functional.interpolate(grid, COARSE, mode="bilinear", align_corners=True)
        covers = functional.grid_sample(covers, grid.permute(0, 2, 3, 1), align_corners=True)
        covers = (covers * (1 + 2 * torch.rand_like(sway) ** 3)).clamp(max=1)
        return _answer_losses(model, where, network(covers[:, 0]), batch)

    _fit(network, losses, steps, 3e-3, checkpoints)
    return network
