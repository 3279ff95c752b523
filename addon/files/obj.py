"""Write Wavefront OBJ, with quads, UVs, normals and a group for each part."""

from collections.abc import Iterable

import numpy as np

from ..arrays import Floats, Ints
from ..finishes import Finish, Material
from ..shape import Shape
from .axes import y_up


def _lines(pattern: str, rows: Floats | Ints) -> str:
    return (pattern * len(rows)) % tuple(rows.ravel().tolist())


def _name(text: str) -> str:
    return "_".join(text.split())


def shape_text(shape: Shape, name: str, finish: Finish, library: str) -> str:
    layout = shape.layout
    text = [
        f"mtllib {library}\no {_name(name)}\n",
        _lines("v %.6f %.6f %.6f\n", y_up(shape.positions)),
        _lines("vt %.6f %.6f\n", shape.uvs),
        _lines("vn %.4f %.4f %.4f\n", y_up(shape.normals())),
    ]
    corners = np.stack([layout.quads, layout.uv_quads, layout.normal_quads], axis=-1) + 1
    for index, part in enumerate(layout.parts):
        text.append(f"g {_name(part.label)}\nusemtl {_name(finish[part.role].name)}\n")
        text.append(_lines("f" + " %d/%d/%d" * 4 + "\n", corners[layout.face_range(index)]))
    return "".join(text)


def library_text(materials: Iterable[Material]) -> str:
    text = []
    for material in materials:
        text.append(f"newmtl {_name(material.name)}\n")
        text.append("Kd {} {} {}\n".format(*material.colour))
        text.append(f"Ns {1000 * (1 - material.roughness) ** 2:.0f}\n")
        text.append(f"Pr {material.roughness}\nPm {material.metalness}\n\n")
    return "".join(text)


def appended_text(name: str, positions: Floats, faces: Iterable[Ints]) -> str:
    """An object to add to the end of any OBJ file: it counts its vertices from the last."""
    text = [f"\no {name}\n", _lines("v %.9g %.9g %.9g\n", positions)]
    text += [_lines("f" + " %d" * f.shape[1] + "\n", f - len(positions)) for f in faces]
    return "".join(text)
