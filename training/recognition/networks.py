"""Two small transformers over patches of points.

The compass finds which way a shape stands. The reader is shown it standing right, says what it is,
and answers questions about any place.
"""

from __future__ import annotations

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from shapewright.recognition import inputs

HEADS = 4
REACHES = (0.0, 3.0, 12.0, 40.0)  # how quickly each head's attention falls with squared distance


def _waves(points: Tensor) -> Tensor:
    angles = torch.cat([points * frequency for frequency in (3.0, 7.0, 16.0)], -1)
    return torch.cat([points, angles.sin(), angles.cos()], -1)


def _mlp(*widths: int) -> nn.Sequential:
    layers: list[nn.Module] = []
    for before, after in pairwise(widths):
        layers += [nn.Linear(before, after), nn.ReLU()]
    return nn.Sequential(*layers[:-1])


def _nearness(places: Tensor, centres: Tensor) -> Tensor:
    """[B, HEADS, Q, T] up to a term for each place, which a softmax ignores."""
    nearness = 2 * places @ centres.mT - centres.square().sum(-1)[:, None]
    return nearness[:, None] * places.new_tensor(REACHES)[:, None, None]


class _Block(nn.Module):
    """Attention to some tokens, and then a layer for each row by itself."""

    def __init__(self, width: int, theirs: int) -> None:
        super().__init__()
        self.ask, self.offer = nn.Linear(width, width), nn.Linear(theirs, 2 * width)
        self.answer, self.think = nn.Linear(width, width), _mlp(width, 2 * width, width)
        self.first, self.second = nn.LayerNorm(width), nn.LayerNorm(width)

    def forward(self, rows: Tensor, tokens: Tensor | None, nearness: Tensor) -> Tensor:
        own = self.first(rows)
        parts = (self.ask(own), *self.offer(own if tokens is None else tokens).chunk(2, -1))
        q, k, v = (part.unflatten(-1, (HEADS, -1)).transpose(1, 2) for part in parts)
        heard = functional.scaled_dot_product_attention(q, k, v, nearness)
        rows = rows + self.answer(heard.transpose(1, 2).flatten(2))
        result: Tensor = rows + self.think(self.second(rows))
        return result


class _Encoder(nn.Module):
    def __init__(self, channels: int, width: int, depth: int, boundary: float) -> None:
        """The last patches, which are that share of them, are of the `boundary`."""
        super().__init__()
        self.boundary = boundary
        self.point = nn.Linear(channels + 6, width // 2)
        self.patch = _mlp(width + 21 + inputs.FACTS, width, width)
        self.blocks = nn.ModuleList(_Block(width, width) for _ in range(depth))
        self.norm = nn.LayerNorm(width)

    def forward(self, patches: Tensor, facts: Tensor) -> tuple[Tensor, Tensor]:
        """The tokens, and where they are."""
        points, directions, count = patches[..., :3], patches[..., 3:6], patches.shape[1]
        centres = points.mean(2)
        is_boundary = (torch.arange(count) >= round(count * (1 - self.boundary))).to(patches)
        features = [
            8 * (points - centres[:, :, None]),
            directions * is_boundary[:, None, None],  # a normal's sign means nothing
            1.5 * directions * directions,
            2 * directions * directions.roll(1, -1),
            3 * patches[..., 6:],
        ]
        each = self.point(torch.cat(features, -1)).relu()
        # The size is kept from all but the choice of a kind, so that nothing else depends on it.
        flags = torch.cat([facts[:, :-1], facts[:, :1] * 0], -1)[:, None].expand(-1, count, -1)
        flags = flags + is_boundary[:, None] * torch.eye(inputs.FACTS)[-1].to(patches)
        tokens = self.patch(torch.cat([each.amax(2), each.mean(2), _waves(centres), flags], -1))
        nearness = _nearness(centres, centres)
        for block in self.blocks:
            tokens = block(tokens, None, nearness)
        return self.norm(tokens), centres


def _pooled(tokens: Tensor) -> Tensor:
    return torch.cat([tokens.mean(1), tokens.amax(1)], -1)


class Compass(nn.Module):
    def __init__(self, width: int, depth: int) -> None:
        super().__init__()
        share = inputs.BOUNDARY_PATCHES / (inputs.BOUNDARY_PATCHES + inputs.SURFACE_PATCHES)
        self.encoder, self.head = _Encoder(6, width, depth, share), _mlp(2 * width, 4 * width, 96)

    def forward(self, patches: Tensor) -> tuple[Tensor, Tensor]:
        """For each quarter turn its logit [B, 24], and the rotation [B, 24, 3] left over."""
        patches = patches.unflatten(1, (-1, 2)).flatten(2, 3)  # half as many, twice as large
        tokens, _ = self.encoder(patches, patches[:, 0, 0, :1].expand(-1, inputs.FACTS) * 0)
        answers = self.head(_pooled(tokens)).unflatten(-1, (24, 4))
        return answers[..., 0], 0.3 * answers[..., 1:]


class Reader(nn.Module):
    def __init__(self, width: int, depth: int, answers: int, labels: int) -> None:
        super().__init__()
        share = inputs.BOUNDARY_PATCHES / (inputs.BOUNDARY_PATCHES + inputs.SURFACE_PATCHES)
        narrow = width * 2 // 3
        self.encoder = _Encoder(inputs.CHANNELS, width, depth, share)
        self.whole, self.head = nn.Linear(2 * width, 3 * width), nn.Linear(3 * width, answers)
        self.kind = _mlp(3 * width + 1, narrow, len(inputs.KINDS))
        self.place = _mlp(inputs.QUERY_CHANNELS + 18, narrow, narrow)
        self.context, self.block = nn.Linear(3 * width, narrow), _Block(narrow, width)
        self.reply = nn.Sequential(nn.LayerNorm(narrow), _mlp(narrow, narrow, 2 + labels))

    def forward(
        self, patches: Tensor, facts: Tensor, queries: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The kinds' logits; the answers about the whole; and for each query, the logits that it
        is lost, that it is on the whole shape's surface, and of each label."""
        tokens, centres = self.encoder(patches, facts)
        whole, places = self.whole(_pooled(tokens)).relu(), queries[..., :3]
        rows = self.place(torch.cat([_waves(places), 2 * queries[..., 3:]], -1))
        rows = self.block(rows + self.context(whole)[:, None], tokens, _nearness(places, centres))
        kinds = self.kind(torch.cat([whole, 3 * facts[:, -1:]], -1))
        return kinds, self.head(whole), self.reply(rows)
