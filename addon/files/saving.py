"""One shape as an OBJ or a GLB file."""

from pathlib import Path

from ..model.finishes import materials_of
from ..model.model import Model
from ..shapes.shape import Shape
from . import glb_shapes, mtl, obj
from .paths import output_suffix


def shape_files(model: Model, shape: Shape, out: Path) -> dict[Path, bytes]:
    """With `out` last, after any material library and textures."""
    materials = model.description.finish(shape.finish)
    if output_suffix(out) == ".glb":
        return {out: glb_shapes.shape_bytes(shape, out.stem, materials, model.texture)}
    used = {part.role: materials[part.role] for part in shape.layout.parts}
    looks = [mtl.look_of(each, model.texture) for each in materials_of([used])]
    library = next(iter(beside := mtl.library_beside(out, looks)[1]))
    return beside | {out: obj.shape_bytes(shape, out.stem, materials, library.name)}
