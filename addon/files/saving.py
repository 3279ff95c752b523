"""One shape as an OBJ or a GLB file."""

from pathlib import Path

from ..model.model import Model
from ..shapes.shape import Shape
from . import glb, mtl, obj
from .paths import output_suffix


def shape_files(model: Model, shape: Shape, out: Path) -> dict[Path, bytes]:
    """With `out` last, after any material library and textures."""
    materials = model.description.finishes[shape.finish]
    if output_suffix(out) == ".glb":
        return {out: glb.shape_bytes(shape, out.stem, materials, model.texture)}
    looks = [mtl.look_of(each, model.texture) for each in dict.fromkeys(materials.values())]
    library = next(iter(beside := mtl.library_beside(out, looks)[1]))
    return beside | {out: obj.shape_text(shape, out.stem, materials, library.name).encode()}
