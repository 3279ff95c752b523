"""Write a model folder."""

import hashlib
import json
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from shapewright.errors import ShapewrightError
from shapewright.files.atomic import staging
from shapewright.model.description import Description, Dimension
from shapewright.model.finishes import Finish
from shapewright.model.loading import load_description, read_template
from shapewright.model.model import Model
from shapewright.model.template import Part, save_template
from shapewright.runtime.sessions import Device
from shapewright.shapes.shape import build_shapes

from .models.graphs import fa_graph, parts_graph, vae_graph
from .models.shape_fa import ShapeFA
from .models.shape_vae import ShapeVAE
from .sheets import picture
from .textures import texture


@dataclass(frozen=True)
class About:
    """What a model folder holds that is not learnt."""

    name: str
    finishes: Mapping[str, Finish]
    dimensions: Sequence[Dimension]
    credits: Sequence[str]


def check_destination(folder: Path) -> None:
    if folder.exists() and not (folder / "model.json").exists() and any(folder.iterdir()):
        raise ShapewrightError(f"{folder} holds files and is not a model. Choose another folder.")


def export(folder: Path, about: About, parts: list[Part], fa: ShapeFA, vae: ShapeVAE) -> None:
    """A model that is there already stays whole until the new one is."""
    folder.mkdir(parents=True, exist_ok=True)
    with staging(folder.resolve().parent) as staged:
        _write(staged, about, parts, fa, vae)
        shutil.rmtree(folder / "thumbnails", ignore_errors=True)
        for path in staged.iterdir():
            path.replace(folder / path.name)


def _write(folder: Path, about: About, parts: list[Part], fa: ShapeFA, vae: ShapeVAE) -> None:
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
        about.name,
        digest.hexdigest()[:12],
        {part.name: part.role for part in parts},
        {name: analyser.W.shape[-1] for name, analyser in fa.parts.items()},
        fa.styles,
        about.finishes,
        about.dimensions,
    )
    (folder / "CREDITS.txt").write_text("\n\n".join(about.credits) + "\n", encoding="utf-8")
    save_template(parts, folder / "template.npz")
    for name in description.textures:
        texture(name).save(folder / f"{name}.png", optimize=True)
    text = json.dumps(description.to_json(), separators=(",", ":"))
    (folder / "model.json").write_text(text, encoding="utf-8")
    _write_thumbnails(folder)


def _write_thumbnails(folder: Path) -> None:
    """Each style's typical shape, and four of them together for the choice of any style."""
    model, pictures = (
        Model(folder, load_description(folder), read_template(folder), "cpu", Device("cpu")),
        [],
    )
    typical = np.zeros((1, model.decoder("vae").sizes.latents))
    (folder / "thumbnails").mkdir()
    for style in model.description.styles.values():
        arrangement = style.usual
        # Pale finishes show best against Blender's dark interface.
        finish = max(style.finishes, key=lambda name: _lightness(model.description.finishes[name]))
        (shape,) = build_shapes(model, "vae", [arrangement], typical, [finish], "high")
        pictures.append(picture(shape, model.description.finishes[finish]))
        pictures[-1].save(folder / "thumbnails" / f"{style.name}.png", optimize=True)
    side = pictures[0].width
    mixed = Image.new("RGBA", (2 * side, 2 * side))
    for i in range(4):
        mixed.paste(pictures[(len(pictures) - 1) * i // 3], (i % 2 * side, i // 2 * side))
    mixed.reduce(2).save(folder / "thumbnails" / "any.png", optimize=True)


def _lightness(finish: Finish) -> float:
    return min(sum(material.colour) for material in finish.values())
