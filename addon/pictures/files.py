"""From a picture file to a mesh file."""

import io
from pathlib import Path

import numpy as np
from PIL import Image

from ..errors import ShapewrightError
from ..files import glb, mtl, obj
from ..files.atomic import write_all
from ..files.extending import output_suffix
from ..model.model import Model
from ..steps import run_to_end
from .fitting import from_picture
from .mask_model import mask_model_of
from .reading import read_picture


def picture_to_file(
    model: Model, decoder: str, source: Path, out: Path, style: str | None, labels: Path | None
) -> str:
    """`labels` is a PNG file for the labelled mask. Returns a report."""
    suffix = output_suffix(out)
    if labels and (labels.suffix.lower() != ".png" or labels.resolve() == source.resolve()):
        raise ShapewrightError(f"{labels} must be a PNG file other than the picture.")
    if labels and labels.is_dir():
        raise ShapewrightError(f"{labels} is a folder.")
    found = run_to_end(
        from_picture(model, mask_model_of(model), read_picture(source), None, decoder, style)
    )
    materials, files = model.description.finishes[found.shape.finish], {}
    if labels:
        Image.fromarray((255 * found.labelled()).astype(np.uint8)).save(png := io.BytesIO(), "PNG")
        files[labels] = png.getvalue()
    if suffix == ".obj":
        looks = [mtl.look_of(each, model.texture) for each in dict.fromkeys(materials.values())]
        library = next(iter(beside := mtl.library_beside(out, looks)[1]))
        files |= beside
        files[out] = obj.shape_text(found.shape, out.stem, materials, library.name).encode()
    else:
        files[out] = glb.shape_bytes(found.shape, out.stem, materials, model.texture)
    write_all(files)
    return f"{found.summary}; wrote {', '.join(map(str, reversed(files)))}"
