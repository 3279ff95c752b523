"""Write a model folder."""

import hashlib
import json
from pathlib import Path

from shapewright.description import Description
from shapewright.files.atomic import replacing
from shapewright.template import Part, save_template

from .corpus.catalogue import Catalogue
from .models.graphs import fa_graph, parts_graph, vae_graph
from .models.shape_fa import ShapeFA
from .models.shape_vae import ShapeVAE
from .textures import texture

CREDITS = ("Trained on Shapewright's own procedural corpus, and on nothing else.",)


def export(
    folder: Path, catalogue: Catalogue, parts: list[Part], fa: ShapeFA, vae: ShapeVAE
) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    graphs = {
        "parts": parts_graph([fa.parts[part.name] for part in parts]),
        "fa": fa_graph(vae),
        "vae": vae_graph(vae),
    }
    digest = hashlib.sha256()
    for name, graph in graphs.items():
        digest.update(content := graph.SerializeToString())
        (folder / f"{name}.onnx").write_bytes(content)
    description = Description(
        catalogue.name,
        digest.hexdigest()[:12],
        {part.name: part.role for part in parts},
        {name: analyser.W.shape[-1] for name, analyser in fa.parts.items()},
        fa.styles,
        catalogue.finishes,
        CREDITS,
    )
    save_template(parts, folder / "template.npz")
    for name in {material.texture for material in description.materials} - {""}:
        texture(name).save(folder / f"{name}.png", optimize=True)
    with replacing(folder / "model.json") as path:
        path.write_text(json.dumps(description.to_json(), separators=(",", ":")), encoding="utf-8")
