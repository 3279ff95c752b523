"""Write a model folder."""

import hashlib
import json
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import onnx
from PIL import Image

from shapewright.errors import ShapewrightError
from shapewright.files.atomic import staging, write_whole
from shapewright.model.description import Description, Dimension
from shapewright.model.finishes import Finish, materials_of
from shapewright.model.loading import load_description, read_template
from shapewright.model.model import Model
from shapewright.model.template import Part, save_template
from shapewright.runtime.sessions import Device
from shapewright.shapes.shape import build_shapes

from .models.graphs import fa_graph, parts_graph, vae_graph
from .models.shape_fa import ShapeFA
from .models.shape_vae import ShapeVAE
from .sheets import picture
from .textures import LAYERS


@dataclass(frozen=True)
class About:
    """What a model folder holds that is not learnt."""

    name: str
    finishes: Mapping[str, Finish]
    dimensions: Sequence[Dimension]
    credits: Sequence[str]
    files: Mapping[str, bytes] = field(default_factory=dict)  # maps that no `Layer` draws


def check_destination(folder: Path) -> None:
    if folder.exists() and not (folder / "model.json").exists() and any(folder.iterdir()):
        raise ShapewrightError(f"{folder} holds files and is not a model. Choose another folder.")


@contextmanager
def writing(folder: Path) -> Iterator[Path]:
    """Where to write the files. A model that is there already stays whole until the new one is."""
    folder.mkdir(parents=True, exist_ok=True)
    with staging(folder.resolve().parent) as staged:
        yield staged
        shutil.rmtree(folder / "thumbnails", ignore_errors=True)
        for path in staged.iterdir():
            path.replace(folder / path.name)


def write_graphs(folder: Path, graphs: Mapping[str, onnx.ModelProto]) -> str:
    """Returns their digest."""
    digest = hashlib.sha256()
    for name, graph in graphs.items():
        digest.update(content := graph.SerializeToString())
        (folder / f"{name}.onnx").write_bytes(content)
    return digest.hexdigest()[:12]


def write_credits(folder: Path, credits: Sequence[str]) -> None:
    (folder / "CREDITS.txt").write_text("\n\n".join(credits) + "\n", encoding="utf-8")


def write_maps(
    folder: Path, finishes: Mapping[str, Finish], files: Mapping[str, bytes] | None = None
) -> None:
    materials = materials_of(finishes.values())
    for name in {name for material in materials for name in material.files}:
        if files and name in files:
            write_whole(folder / name, files[name])
            continue
        if name not in LAYERS:
            raise ShapewrightError(f"A material needs {name}, which no `Layer` draws.")
        write_whole(folder / name, LAYERS[name].content)


def write_assets(
    folder: Path,
    finishes: Mapping[str, Finish],
    parts: list[Part],
    files: Mapping[str, bytes] | None = None,
) -> None:
    save_template(parts, folder / "template.npz")
    write_maps(folder, finishes, files)


def write_json(path: Path, data: object) -> None:
    write_whole(path, json.dumps(data, separators=(",", ":")).encode())


def export(folder: Path, about: About, parts: list[Part], fa: ShapeFA, vae: ShapeVAE) -> None:
    """A folder of format 1, with a decoder for each style."""
    analysers = [fa.parts[part.name] for part in parts]
    graphs = {
        "parts": parts_graph((analyser.W[0].T, analyser.mu) for analyser in analysers),
        "fa": fa_graph(vae),
        "vae": vae_graph(vae),
    }
    with writing(folder) as staged:
        description = Description(
            about.name,
            write_graphs(staged, graphs),
            {part.name: part.role for part in parts},
            {name: analyser.W.shape[-1] for name, analyser in fa.parts.items()},
            fa.styles,
            about.finishes,
            about.dimensions,
        )
        write_credits(staged, about.credits)
        write_assets(staged, about.finishes, parts, about.files)
        write_json(staged / "model.json", description.to_json())
        write_thumbnails(staged)


def write_thumbnails(folder: Path) -> None:
    """Each style's typical shape, and four of them together for the choice of any style."""
    model, pictures = (
        Model(folder, load_description(folder), read_template(folder), "cpu", Device("cpu")),
        [],
    )
    typical = np.zeros((1, model.decoder("vae").sizes.latents))
    finishes = model.description.finishes
    # A role with the same material in every finish says nothing about which is palest.
    first = next(iter(finishes.values()))
    varied = [r for r in first if any(f[r] != first[r] for f in finishes.values())] or [*first]
    (folder / "thumbnails").mkdir(exist_ok=True)
    for style in model.description.styles.values():
        arrangement = style.usual
        # Pale finishes show best against Blender's dark interface.
        finish = max(style.finishes, key=lambda name: _lightness(finishes[name], varied))
        (shape,) = build_shapes(model, "vae", [arrangement], typical, [finish], "high")
        pictures.append(picture(shape, finishes[finish]))
        pictures[-1].save(folder / "thumbnails" / f"{style.name}.png", optimize=True)
    side = pictures[0].width
    mixed = Image.new("RGBA", (2 * side, 2 * side))
    for i in range(4):
        mixed.paste(pictures[(len(pictures) - 1) * i // 3], (i % 2 * side, i // 2 * side))
    mixed.reduce(2).save(folder / "thumbnails" / "any.png", optimize=True)


def _lightness(finish: Finish, roles: Iterable[str]) -> float:
    return min(sum(finish[role].colour) for role in roles)
