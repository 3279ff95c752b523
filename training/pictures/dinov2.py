"""DINOv2's ViT-S/14 (Oquab and others, 2024), as a function of its published weights.

Running this module writes its graph, which has no weights, to `addon/runtime/graphs/`.
"""

from __future__ import annotations

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional

from shapewright.pictures import backbone
from shapewright.pictures.backbone import GRID, PATCH, SIDE
from shapewright.runtime.sessions import PLAIN_GRAPHS

from ..models.traced import traced

LAYERS, MIDDLE, HEADS = 12, 8, 6
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # of ImageNet's colours


def features(colours: Tensor, weights: Mapping[str, Tensor]) -> Tensor:
    """As `backbone.features` gives them."""

    def linear(x: Tensor, name: str) -> Tensor:
        return x @ weights[f"{name}.weight"] + weights[f"{name}.bias"]

    def norm(x: Tensor, name: str) -> Tensor:
        own = weights[f"{name}.weight"], weights[f"{name}.bias"]
        return functional.layer_norm(x, x.shape[-1:], *own, 1e-6)

    colours = (colours - colours.new_tensor(MEAN)) / colours.new_tensor(DEVIATION)
    # DirectML takes no more than four axes.
    rows = colours.reshape(-1, PATCH, GRID, 3 * PATCH).transpose(1, 2).reshape(-1, PATCH**2, 3).mT
    x = linear(rows.reshape(-1, GRID**2, 3 * PATCH**2), "embeddings.patch_embeddings.projection")
    x = torch.cat([weights["embeddings.cls_token"].expand(x.shape[0], -1, -1), x], 1)
    x, kept = x + weights["embeddings.position_embeddings"], []
    for number in range(LAYERS):
        layer = f"encoder.layer.{number}"
        own = norm(x, f"{layer}.norm1")
        parts = (linear(own, f"{layer}.attention.attention.{n}") for n in ("query", "key", "value"))
        q, k, v = (part.unflatten(-1, (HEADS, -1)).transpose(1, 2) for part in parts)
        heard = (q * q.shape[-1] ** -0.5 @ k.mT).softmax(-1) @ v
        heard = linear(heard.transpose(1, 2).flatten(2), f"{layer}.attention.output.dense")
        x = x + heard * weights[f"{layer}.layer_scale1.lambda1"]
        hidden = functional.gelu(linear(norm(x, f"{layer}.norm2"), f"{layer}.mlp.fc1"))
        x = x + linear(hidden, f"{layer}.mlp.fc2") * weights[f"{layer}.layer_scale2.lambda1"]
        if number + 1 in (MIDDLE, LAYERS):
            kept.append(norm(x, "layernorm"))
    return torch.cat(kept, -1)


def tensors(device: torch.device | None = None) -> dict[str, Tensor]:
    return {name: torch.as_tensor(each, device=device) for name, each in backbone.weights().items()}


class _Weightless(nn.Module):
    def forward(self, colours: Tensor, *weights: Tensor) -> Tensor:
        return features(colours, dict(zip(backbone.weights(), weights, strict=True)))


if __name__ == "__main__":
    given = {"colours": torch.zeros(1, SIDE, SIDE, 3), **tensors()}
    graph = traced(_Weightless(), given, ["features"])
    (PLAIN_GRAPHS / f"{backbone.GRAPH}.onnx").write_bytes(graph.SerializeToString())
