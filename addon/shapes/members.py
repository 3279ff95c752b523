"""A part's connected pieces, and its vertices from one level of detail to another."""

import numpy as np

from ..arrays import Flags, Ints, components
from ..geometry.faces import real_corners, triangulate
from ..model.template import Part, PartMesh
from ..runtime.keeping import kept


@kept()
def member_triangles(mesh: PartMesh) -> list[Ints]:
    """The triangles of each connected piece."""
    triangles = triangulate(mesh.quads)
    owners = components(mesh.edges, len(mesh.template_indices))[triangles[:, 0]]
    return [triangles[owners == owner] for owner in np.unique(owners)]


@kept(8)
def member_numbers(part: Part, mesh: PartMesh) -> Ints:
    """For each of the mesh's vertices, its member's number at the part's highest level."""
    lowest, highest = components(mesh.edges, len(mesh.template_indices)), part.meshes[0]
    if mesh is highest:
        return np.unique(lowest, return_inverse=True)[1]
    # A member's first vertex is never one that subdividing has added.
    return member_numbers(part, highest)[shared_vertices(part, highest, mesh)[lowest]]


@kept()
def closed_vertices(mesh: PartMesh) -> Flags:
    """Whether each vertex's member has two faces at every edge."""
    owners = components(mesh.edges, len(mesh.template_indices))
    faces = np.bincount(mesh.quad_edges[real_corners(mesh.quads)], minlength=len(mesh.edges))
    return ~np.isin(owners, owners[mesh.edges[faces != 2, 0]])


def shared_vertices(part: Part, finer: PartMesh, coarser: PartMesh) -> Ints:
    """The `finer` mesh's vertex for each of the `coarser` one's."""
    found = np.full(len(part.sources) + 1, -1)
    found[finer.template_indices] = np.arange(len(finer.template_indices))
    return found[coarser.template_indices]
