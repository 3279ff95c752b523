"""Name the part that each face of an external mesh belongs to."""

from __future__ import annotations

import numpy as np

from ..arrays import Floats, Ints, length, sum_by
from ..geometry.chunked import by_rows, grouped, nearest_in_steps
from ..geometry.clouds import cell_keys, surface_points
from ..inference.registration.register import Registration
from ..recognition.recogniser import log_softmax
from ..steps import Steps

MEMBER = 3.0  # the weight of a connected piece's votes against a face's own, if it is all one part


def _shares(votes: Floats) -> Floats:
    return np.asarray(votes / (votes.sum(1, keepdims=True) + 1e-12))


def _votes(found: Registration) -> Steps[Floats]:
    """[N, labels] for each point of the scan's cloud."""
    scan, shape, description = found.scan, (yield from found.fitted()), found.model.description
    yield None
    points, faces = surface_points(shape.layout.polygons(shape.positions), scan.spacing)
    repeat = shape.layout.per_face if len(shape.layout.quads) else shape.layout.per_vertex
    labels = repeat([description.label_numbers[part.name] for part in shape.layout.parts])
    match = yield from nearest_in_steps(scan.cloud.points, points, scan.device)
    gap = length(scan.cloud.points - points[match])
    votes = np.eye(len(description.labels))[labels[faces[match]]]
    if not found.frame:
        return votes
    yield None
    chances = np.exp(log_softmax(found.frame.ask(scan.cloud.points)[:, 2:]))
    # The fit settles what the recogniser leaves open.
    return _shares(chances * (1 + votes * np.exp(-gap / scan.spacing)[:, None]))


def face_labels(found: Registration) -> Steps[tuple[list[str], Ints]]:
    """The labels that occur, and one for each of the mesh's faces or a cloud's points."""
    scan, votes = found.scan, (yield from _votes(found))

    def nearest_to(points: Floats) -> Steps[Ints]:
        """One lookup for each cell, so that a dense mesh takes no longer than a plain one."""
        keys = yield from by_rows(lambda some: cell_keys(some, scan.spacing / 2), points)
        first, cell, _ = yield from grouped(keys)
        return (yield from nearest_in_steps(points[first], scan.cloud.points, scan.device))[cell]

    yield None
    places = scan.mesh.positions if scan.is_cloud else scan.mesh.face_centres()
    labels = votes.argmax(1)[(yield from nearest_to(places))]
    if not scan.is_cloud:
        # Points by area, so that faces which overlap each have their own.
        dense = scan.dense.only(slice(12_000))
        each = votes[(yield from nearest_to(dense.points))]
        members, member, _ = yield from grouped((yield from scan.members()))
        shared = _shares(sum_by(member[dense.faces], each, len(members)))
        shared *= MEMBER * shared.max(1, keepdims=True)
        labels = np.where(
            shared[member, labels] + 1 > shared.max(1)[member], labels, shared.argmax(1)[member]
        )
        faces, number = np.unique(dense.faces, return_inverse=True)
        labels[faces] = (_shares(sum_by(number, each, len(faces))) + shared[member[faces]]).argmax(
            1
        )
    first, numbers, _ = yield from grouped(labels)
    return [found.model.description.labels[each] for each in labels[first]], numbers
