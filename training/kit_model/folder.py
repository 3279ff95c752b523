"""Write a kit's model folder, of format 2."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
import onnx
import torch

from shapewright.arrays import Floats
from shapewright.errors import ShapewrightError
from shapewright.files.atomic import replacing
from shapewright.model.description import FORMAT, Description

from ..export import write_assets, write_credits, write_graphs, write_json
from ..models.graphs import parts_graph
from .affinities import affinities
from .designs import Anchors
from .examples import Coding
from .graphs import decoder_graph
from .network import Decoder
from .priors import Weighted, fit_priors, overall_odds
from .sources import Source

BASIS_STEP = 4e-5  # metres; rounding to it moves a vertex by 0.01 mm, and saves a quarter
MEASUREMENTS = "measurements.json"
WEIGHTS = ("parts.onnx", "fa.onnx", "vae.onnx", "priors.npz")
CHANGES = (
    "and on these meshes. Each was stripped of its materials, turned, scaled, and replaced by a "
    "fitted template. Their authors do not endorse this model."
)


def bases_graph(coding: Coding) -> onnx.ModelProto:
    rows = ((torch.tensor(b.part_W), torch.tensor(b.part_mu[None])) for b in coding.bases.values())
    return parts_graph(rows, BASIS_STEP)


def write_networks(
    folder: Path, source: Source, coding: Coding, decoders: Mapping[str, Decoder]
) -> None:
    """All but the styles and the thumbnails."""
    catalogue, bases = source.catalogue, coding.bases
    write_graphs(folder, {name: decoder_graph(decoder) for name, decoder in decoders.items()})
    write_graphs(folder, {"parts": bases_graph(coding)})
    write_assets(folder, catalogue.finishes, [basis.part for basis in bases.values()])
    write_json(folder / MEASUREMENTS, coding.anchors.scales)
    roles = {name: basis.part.role for name, basis in bases.items()}
    ranks = {name: len(basis.W) for name, basis in bases.items()}
    description = Description(
        catalogue.name, "", roles, ranks, {}, catalogue.finishes, catalogue.dimensions
    )
    kit = catalogue.kit.to_json()
    write_json(folder / "model.json", description.to_json() | {"format": FORMAT, "kit": kit})


def write_description(folder: Path, data: Mapping[str, object]) -> None:
    """With a version that is a digest of it and of the folder's weights. Spare materials are in no
    sampled shape, so they do not count."""
    counted = {key: value for key, value in data.items() if key != "spares"}
    digest = hashlib.sha256(json.dumps({**counted, "version": ""}).encode())
    for name in WEIGHTS:
        digest.update((folder / name).read_bytes())
    write_json(folder / "model.json", {**data, "version": digest.hexdigest()[:12]})


def write_priors(folder: Path, means: Floats, roots: Floats, stretches: Floats) -> None:
    mean, root, stretch = (each.astype(np.float32) for each in (means, roots, stretches))
    with replacing(folder / "priors.npz") as partial, partial.open("wb") as file:
        np.savez_compressed(file, mean=mean, root=root, stretch=stretch)


def read_anchors(folder: Path, source: Source) -> Anchors:
    """Those that the folder's networks were trained with."""
    anchors = Anchors(json.loads((folder / MEASUREMENTS).read_text(encoding="utf-8")))
    if list(anchors.scales) != list(source.catalogue.ranges):
        raise ShapewrightError(f"{folder} has other measurements than the corpus. Train it again.")
    return anchors


def write_styles(
    folder: Path, source: Source, more: Iterable[Weighted] = (), credits: Sequence[str] = ()
) -> None:
    """Fit the styles' priors, odds and affinities, for a folder that has its networks."""
    catalogue, anchors = source.catalogue, read_anchors(folder, source)
    data = json.loads((folder / "model.json").read_text(encoding="utf-8"))
    priors = fit_priors(source, anchors, more)
    data["styles"] = [
        {key: getattr(preset, key) for key in ("name", "title", "share", "finishes")}
        | {"odds": prior.odds, "affinities": suited}
        for preset, prior, suited in zip(
            catalogue.presets, priors, affinities(catalogue.kit, priors), strict=True
        )
    ]
    data["odds"] = overall_odds(catalogue.kit, catalogue.presets, priors)
    data["spans"] = [
        {key: value for key, value in vars(span).items() if key != "measurement"}
        for span in catalogue.spans
    ]
    metres = np.array([[n == s.measurement for n in catalogue.ranges] for s in catalogue.spans])
    zero = np.zeros(len(catalogue.ranges))
    stretch = anchors.latents(metres.reshape(-1, len(zero)).astype(float)) - anchors.latents(zero)
    means, roots = (np.array([getattr(p, name) for p in priors]) for name in ("mean", "root"))
    write_priors(folder, means, roots, stretch)
    write_description(folder, data)
    opening = "Trained on Shapewright's own procedural corpus, "
    write_credits(folder, [opening + (CHANGES if credits else "and on nothing else."), *credits])
