"""From a picture file to a mesh file."""

import io
from contextlib import ExitStack
from itertools import count
from pathlib import Path

import numpy as np
from PIL import Image

from ..errors import ShapewrightError
from ..finishes import Finish
from ..model import Model
from ..pictures.mask_model import mask_model_of
from ..pictures.picturing import from_picture
from ..pictures.reading import read_picture
from ..steps import finish
from . import glb, mtl, obj
from .atomic import replacing


def _library(out: Path, model: Model, finish: Finish) -> dict[Path, bytes]:
    """An MTL file, then its images. The user did not name these, so they never replace others."""
    for number in count():
        prefix, materials = obj.word(out.stem) + f"_{number}" * bool(number), finish.values()
        files = {out.with_name(f"{prefix}.mtl"): mtl.library_text(materials, prefix).encode()}
        for material in (material for material in materials if material.texture):
            name = mtl.image_name(material, prefix)
            files[out.with_name(name)] = mtl.image(material, model.texture)
        if all(not path.exists() or path.read_bytes() == files[path] for path in files):
            break
    return files


def picture_to_file(
    model: Model, decoder: str, source: Path, out: Path, style: str | None, labels: Path | None
) -> str:
    """`labels` is a PNG file for the labelled mask. Returns a report."""
    if (suffix := out.suffix.lower()) not in (".obj", ".glb"):
        raise ShapewrightError(f"{out} must be an OBJ or a GLB file.")
    if labels and (labels.suffix.lower() != ".png" or labels.resolve() == source.resolve()):
        raise ShapewrightError(f"{labels} must be a PNG file other than the picture.")
    if folder := next((path for path in (out, labels) if path and path.is_dir()), None):
        raise ShapewrightError(f"{folder} is a folder.")
    found = finish(
        from_picture(model, mask_model_of(model), read_picture(source), None, decoder, style)
    )
    materials, files = model.description.finishes[found.shape.finish], {}
    if labels:
        Image.fromarray((255 * found.labelled()).astype(np.uint8)).save(png := io.BytesIO(), "PNG")
        files[labels] = png.getvalue()
    if suffix == ".obj":
        library = next(iter(beside := _library(out, model, materials)))
        files |= beside
        files[out] = obj.shape_text(found.shape, out.stem, materials, library.name).encode()
    else:
        files[out] = glb.shape_bytes(found.shape, out.stem, materials, model.texture)
    with ExitStack() as stack:  # all of them or none
        for path, content in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            stack.enter_context(replacing(path)).write_bytes(content)
    return f"{found.summary}; wrote {', '.join(map(str, reversed(files)))}"
