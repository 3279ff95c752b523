"""Members that come out through their hosts, or cross a cushion. Both leave a shape sound."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from shapewright.shapes.shape import Shape

from .soundness import pieces, solid

SOFT = "upholstery"  # the role of cushions
STUB = (
    0.08  # of a member's volume; more than this beyond its host is a crossing, as in a cross back
)
VISIBLE = 0.002**3  # m³


def _beyond(member: Any, host: Any) -> list[Any]:
    """What is left of the member outside the host, apart from its largest piece."""
    return sorted((member - host).decompose(), key=lambda piece: piece.volume())[:-1]


def piercings(shape: Shape) -> Iterator[tuple[str, str]]:
    """The names of each such member's part and of its host's.

    Cut a host out of a member that is well joined, and one piece is left, or two long ones. A stub
    on the far side is a fault if nothing else hides it, and so is anything beyond a cushion.
    """
    faces, layout = pieces(shape.quads, len(shape.positions)), shape.layout
    solids = [solid(shape.positions, own) for own in faces]
    parts = [layout.parts[layout.vertex_parts[own[0, 0]]] for own in faces]
    boxes = np.array([each.bounding_box() for each in solids])
    near = (boxes[:, None, :3] < boxes[None, :, 3:]).all(-1)
    near &= near.T & ~np.eye(len(solids), dtype=bool)
    for member, host in np.argwhere(near):
        soft = parts[host].role == SOFT
        if soft and parts[member].role == SOFT:  # cushions press into each other
            continue
        for piece in _beyond(solids[member], solids[host]):
            if soft or piece.volume() < STUB * solids[member].volume():
                for other in np.flatnonzero(near[member]):
                    piece -= solids[other]
                if piece.volume() > VISIBLE:
                    yield parts[member].name, parts[host].name
                    break
