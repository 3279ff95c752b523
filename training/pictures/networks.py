"""A head on DINOv2's features for photos, and a small convolutional network for silhouettes."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional

from shapewright.pictures.answers import COARSE
from shapewright.pictures.backbone import GRID, SIDE, WIDTH
from shapewright.pictures.regions import REGIONS

MASKS = 1 + len(REGIONS)  # the whole, and then each region
QUERIES, HEADS, POOLED = 3, 4, 96
DOUBT = 12.0  # the log odds between an appearance that is familiar and one that is not


class _Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.ask = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.answer = nn.Linear(width, width)
        self.think = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width)
        )

    def forward(self, x: Tensor) -> Tensor:
        q, k, v = self.ask(x).unflatten(-1, (3 * HEADS, -1)).transpose(1, 2).chunk(3, 1)
        heard = functional.scaled_dot_product_attention(q, k, v)
        x = x + self.answer(heard.transpose(1, 2).flatten(2))
        return x + self.think(x)


def _enlarged(x: Tensor, times: float) -> Tensor:
    return functional.interpolate(x, scale_factor=times, mode="bilinear")


class Sharpener(nn.Module):
    """Moves a blurred mask's edge to the picture's own, by the colours inside and outside it."""

    def __init__(self, width: int = 24) -> None:
        super().__init__()
        self.first = nn.Conv2d(11, width, 4, 2, 1)
        self.layers = nn.ModuleList(nn.Conv2d(width, width, 3, 1, d, d) for d in (2, 4, 1))
        self.last = nn.Conv2d(width, 4, 3, 1, 1)

    def forward(self, colours: Tensor, logits: Tensor) -> Tensor:
        """From [B, 3, H, W] and [B, 1, H, W], to better logits."""
        inside = logits.sigmoid()
        hints = [4 * colours - 2, 2 * inside - 1, (logits / 6).tanh()]
        sums = [torch.cat([own * colours, own], 1) for own in (inside**3, (1 - inside) ** 3)]
        for cell in (4, 8):
            sums = [functional.avg_pool2d(each, 4 if cell == 4 else 2) for each in sums]
            nears = (functional.avg_pool2d(each, 3, 1, 1) for each in sums)
            means = (_enlarged(near[:, :3] / (near[:, 3:] + 1e-5), cell) for near in nears)
            gaps = ((mean - colours).square().sum(1, keepdim=True) for mean in means)
            ours, theirs = ((gap + 1e-4).log() / 3 + 1.5 for gap in gaps)
            hints += [ours, theirs, theirs - ours]
        x = self.first(torch.cat(hints, 1).contiguous(memory_format=torch.channels_last))
        for layer in self.layers:
            x = x + layer(x.relu())
        return logits + functional.pixel_shuffle(4 * self.last(x.relu()), 2)


class PhotoReader(nn.Module):
    middle: Tensor
    deviation: Tensor
    familiar: Tensor  # times an object's `appearance`: near 1 for seating, and else near 0

    def __init__(self, features: Tensor, answers: int, width: int = 128) -> None:
        """`features` [N, tokens, WIDTH] are some photos'."""
        super().__init__()
        self.register_buffer("middle", features.mean((0, 1)))
        self.register_buffer("deviation", features.std((0, 1)))
        self.register_buffer("familiar", torch.zeros(WIDTH // 2))
        self.enter, self.hint = nn.Linear(WIDTH, width), nn.Linear(2, width)
        self.places = nn.Parameter(0.1 * torch.randn(GRID**2, width))
        self.queries = nn.Parameter(torch.randn(QUERIES, width))
        self.blocks = nn.Sequential(_Block(width), _Block(width), nn.LayerNorm(width))
        self.spread = nn.Linear(width, 4 * 32)
        self.paint = nn.Sequential(
            nn.Conv2d(32, 32, 3, 1, 1), nn.ReLU(), nn.Conv2d(32, 4 * MASKS, 3, 1, 1)
        )
        self.pool = nn.Linear(WIDTH // 2, POOLED)
        self.think = nn.Sequential(
            nn.Dropout(0.15), nn.Linear((1 + MASKS) * POOLED + QUERIES * width, 384), nn.GELU()
        )
        self.answer = nn.Linear(384, answers)
        self.sharpener = Sharpener()

    def read(self, features: Tensor, hints: Tensor) -> tuple[Tensor, Tensor]:
        """The answers, and the masks' logits [B, MASKS, COARSE, COARSE]."""
        kept = functional.dropout(torch.ones_like(features[:, :1]), 0.15, self.training)
        features = (features - self.middle) * (kept / self.deviation)
        tokens = self.enter(features)
        patches = tokens[:, 1:] + self.places + self.hint(hints)
        x = self.blocks(torch.cat([tokens[:, :1] + self.queries, patches], 1))
        grid = self.spread(x[:, QUERIES:]).mT.unflatten(-1, (GRID, GRID))
        masks = functional.pixel_shuffle(3 * self.paint(functional.pixel_shuffle(grid, 2)), 2)
        # DINOv2's own features of each region tell its kind, and hold on real photos.
        shares = functional.avg_pool2d(masks.detach().sigmoid(), COARSE // GRID).flatten(2)
        last = features[..., WIDTH // 2 :]
        pooled = shares / (shares.sum(2, keepdim=True) + 2) @ last[:, 1:]
        known = self.pool(torch.cat([last[:, :1], pooled], 1)).flatten(1)
        return self.answer(self.think(torch.cat([known, x[:, :QUERIES].flatten(1)], 1))), masks

    def forward(self, features: Tensor, hints: Tensor, colours: Tensor) -> tuple[Tensor, ...]:
        """The answers, the masks, and the whole mask at the picture's size."""
        answers, masks = self.read(features, hints)
        cover = self.sharpener(colours.permute(0, 3, 1, 2), enlarged(masks))
        # Of a real thing unlike any that it has seen, the head says anything. So both must agree.
        doubt = DOUBT * (0.5 - appearance(features, masks[:, 0].sigmoid()) @ self.familiar[:, None])
        other = answers[:, 1:2].maximum(answers[:, :1] + doubt)
        answers = torch.cat([answers[:, :1], other, answers[:, 2:]], 1)
        return answers, masks.sigmoid(), cover[:, 0].sigmoid()


def appearance(features: Tensor, covers: Tensor) -> Tensor:
    """[B, WIDTH / 2] the direction of DINOv2's last features, within masks [B, COARSE, COARSE]."""
    shares = functional.avg_pool2d(covers[:, None], COARSE // GRID).flatten(2)
    return functional.normalize((shares @ features[:, 1:, WIDTH // 2 :])[:, 0])


def enlarged(masks: Tensor) -> Tensor:
    return _enlarged(masks[:, :1], SIDE / COARSE)


class OutlineReader(nn.Module):
    def __init__(self, answers: int) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        sizes = (1, 24, 4, 4), (24, 32, 3, 1), (32, 64, 3, 2), (64, 64, 3, 1), (64, 96, 3, 2)
        for before, after, side, stride in sizes:
            layers += [nn.Conv2d(before, after, side, stride, side % 2, bias=False)]
            layers += [nn.BatchNorm2d(after), nn.ReLU()]
        layers += [nn.Conv2d(96, 64, 3, 1, 1), nn.ReLU(), nn.Flatten()]
        self.layers = nn.Sequential(
            *layers, nn.Linear(1024, 256), nn.GELU(), nn.Linear(256, answers)
        )

    def forward(self, covers: Tensor) -> Tensor:
        """From [B, COARSE, COARSE]."""
        answers: Tensor = self.layers(covers[:, None] - 0.3)
        return answers
