"""Write binary PLY, with Z up as Blender and most point cloud tools expect."""

from collections.abc import Sequence

import numpy as np

from ..geometry.faces import real_corners
from ..model.finishes import Finish
from ..shapes.shape import Shape
from .obj import word

_VERTEX = np.dtype([("position", "<f4", 3), ("colour", "u1", 3), ("part", "<i4")])
_FACE = np.dtype([("size", "u1"), ("corners", "<i4", 4)])


def shape_bytes(shape: Shape, finish: Finish, labels: Sequence[str]) -> bytes:
    """Each vertex has its material's colour, and its part as an index into `labels`."""
    layout = shape.layout
    colours = np.array([finish[part.role].srgb for part in layout.parts])
    vertices = np.empty(len(shape.positions), _VERTEX)
    vertices["position"] = shape.positions
    vertices["colour"] = np.repeat(np.rint(255 * colours), np.diff(layout.vertex_starts), axis=0)
    vertices["part"] = layout.per_vertex([labels.index(label) for label in shape.parts])
    faces, three = np.empty(len(layout.quads), _FACE), ~real_corners(layout.quads)[:, 2]
    faces["size"], faces["corners"] = 4 - three, layout.quads
    rows = faces.view(np.uint8).reshape(len(faces), _FACE.itemsize)
    header = [
        "ply",
        "format binary_little_endian 1.0",
        f"comment parts {' '.join(map(word, labels))}",
        f"element vertex {len(vertices)}",
        *(f"property float {axis}" for axis in "xyz"),
        *(f"property uchar {channel}" for channel in ("red", "green", "blue")),
        "property int part",
        f"element face {len(faces)}",
        "property list uchar int vertex_indices",
        "end_header\n",
    ]
    blocks = (vertices, rows[~three], rows[three, :-4])
    return b"".join(["\n".join(header).encode(), *(block.tobytes() for block in blocks)])
