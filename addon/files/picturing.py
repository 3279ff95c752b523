"""From a picture file to a mesh file."""

from pathlib import Path

import numpy as np
from PIL import Image

from ..errors import ShapewrightError
from ..model import Model
from ..pictures.mask_model import mask_model_of
from ..pictures.picturing import from_picture
from ..pictures.reading import read_picture
from ..steps import finish
from . import glb, obj
from .atomic import replacing, write_whole


def picture_to_file(
    model: Model, decoder: str, source: Path, out: Path, style: str | None, labels: Path | None
) -> str:
    """`labels` is a PNG file for the labelled mask. Returns a report."""
    if (suffix := out.suffix.lower()) not in (".obj", ".glb"):
        raise ShapewrightError(f"{out} must be an OBJ or a GLB file.")
    if labels and (labels.suffix.lower() != ".png" or labels.resolve() == source.resolve()):
        raise ShapewrightError(f"{labels} must be a PNG file other than the picture.")
    pixels = read_picture(source)
    found = finish(from_picture(model, mask_model_of(model), pixels, None, decoder, style))
    materials = model.description.finishes[found.shape.finish]
    for path in (out, labels or out):
        path.parent.mkdir(parents=True, exist_ok=True)
    if suffix == ".obj":
        library = out.with_name(f"{obj.word(out.stem)}.mtl")
        write_whole(library, obj.library_text(materials.values()).encode())
        write_whole(out, obj.shape_text(found.shape, out.stem, materials, library.name).encode())
    else:
        write_whole(out, glb.shape_bytes(found.shape, out.stem, materials, model.texture))
    if labels:
        with replacing(labels) as partial:
            Image.fromarray((255 * found.labelled()).astype(np.uint8)).save(partial, "PNG")
    return f"{found.summary}; wrote {out}"
