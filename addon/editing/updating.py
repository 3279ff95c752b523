"""The shape of today's model that takes the place of one that an earlier model made."""

from __future__ import annotations

from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial

import numpy as np

from ..arrays import Flags, Floats, Ints, components
from ..errors import ShapewrightError
from ..geometry.measuring import Measured
from ..geometry.polygons import Polygons
from ..inference import dimensions, stretching
from ..inference.dimensions import Values
from ..inference.registration.search import imitate
from ..inference.solver import Estimate, start
from ..model.assortment import Assortment
from ..model.description import NONE, Arrangement, Dimension, label_of
from ..model.former import Former, former_of
from ..model.kit import Condition, Options
from ..model.model import Model
from ..model.template import DETAILS
from ..runtime.cores import one_thread
from ..shapes.shape import Shape, build_shapes
from .frames import applied_frame
from .saved import JOINED, Tags, near


@dataclass(frozen=True)
class Successor:
    model: Model
    shape: Shape
    frame: Floats  # [4, 3] from the model's frame to the mesh's
    removed: Ints  # the mesh's vertices that it replaces
    roles: list[str]  # for each of the mesh's vertices, its part's material role, or ""
    labels: set[str]  # of the parts that it replaces
    note: str  # on what it could not keep


def _identity(former: Former, tags: Tags) -> tuple[str, Options]:
    keys = np.array(list(former.arrangements), np.int64)
    if len(exact := np.intersect1d(tags.arrangement, keys)) > 1:
        raise ShapewrightError(JOINED)
    found = near(exact if len(exact) else tags.arrangement, keys)
    if not (found >= 0).any():
        raise ShapewrightError("The earlier model did not make it. Rebuild it instead.")
    return former.arrangements[int(keys[np.bincount(found[found >= 0]).argmax()])]


def _with_mirror_image(mesh: Polygons, own: Flags) -> tuple[Floats, Ints]:
    """Those vertices and their faces, as quads. So a side that has been deleted still counts."""
    quads = mesh.corners[mesh.fans()][:, [0, 1, 2, 2]]
    points, faces = mesh.positions[own], (np.cumsum(own) - 1)[quads[own[quads].all(1)]]
    mirrored = faces[:, [1, 0, 2, 3]] + len(points)
    return np.vstack([points, points * [-1, 1, 1]]), np.vstack([faces, mirrored])


def _measured(former: Former, mesh: Polygons, parts: Ints) -> dict[str, float]:
    """As the earlier model measured it."""
    names, values = [name for name, _ in former.parts.values()], {}
    for dimension in former.dimensions:
        matches = [any(fnmatchcase(name, each) for each in dimension.parts) for name in names]
        if (own := np.append(matches, False)[parts]).any():
            both = _with_mirror_image(mesh, own)
            values[dimension.name] = Measured(*both).reading(dimension.kind)[0]
    return values


def _arrangement(
    assortment: Assortment, style: str, options: Options, sizes: Condition
) -> Arrangement:
    """With as many of those options as fit, and else the style's usual ones."""
    kit, own, wishes = assortment.kit, assortment.own[style], dict[str, list[str]]()
    wanted = [
        (g, [options[g]]) for g in (*kit.defining, *kit.groups) if options.get(g) in kit.groups[g]
    ]
    wanted += [(g, [o for o in own[g] if o in each] or [*each]) for g, each in sizes.items()]
    for group, each in wanted:
        if kit.allows(wishes | {group: each}):
            wishes[group] = each
    found = assortment.likeliest(style, wishes, {g: o for g, o in options.items() if o != NONE})
    assert found
    return found


def _sized(
    model: Model, decoder: str, first: Estimate, wanted: Values, detail: str
) -> tuple[Shape, list[Dimension]]:
    """The shape with as many of the dimensions as it can have, and those that it cannot."""
    finish = model.description.styles[first.arrangements[0].style].finishes[0]

    def attempt(first: Estimate, aims: Values) -> tuple[Estimate, Shape, dict[str, float]]:
        met = dimensions.meet(model, decoder, first, aims, detail) if aims else first
        (shape,) = build_shapes(model, decoder, met.arrangements, met.latents, [finish], detail)
        return met, shape, dimensions.measure_shape(model.description, shape)

    kept, own = dict(wanted), stretching.stretched(model, decoder, first, wanted, detail)
    while not isinstance(
        result := dimensions.checked(model, kept, own, partial(attempt, own)), Shape
    ):
        # All count as missed if the shape was bent, so the one that asks the most of it gives way.
        del kept[max(kept, key=partial(_strain, model, own, wanted))]
    return result, [dimension for dimension in wanted if dimension not in kept]


def _strain(model: Model, estimate: Estimate, values: Values, dimension: Dimension) -> float:
    """How many deviations the estimate is from a dimension's value."""
    value, gradient = dimensions.reading(model, dimension, estimate, 0)
    return abs(values[dimension] - value) / (float(np.linalg.norm(gradient)) + 1e-12)


@one_thread()
def successor(model: Model, decoder: str, mesh: Polygons, tags: Tags) -> Successor:
    about, former = model.description, former_of(model.folder)
    if not (former and (assortment := about.assortment)):
        raise ShapewrightError(
            f"The model in {model.folder} knows no earlier one. Rebuild it instead."
        )
    style, options = _identity(former, tags)
    parts = near(tags.part, np.array(list(former.parts), np.int64))
    if not (
        (ours := parts >= 0).any()
        and np.isfinite(mesh.positions).all()
        and np.isfinite(tags.rest).all()
    ):
        raise ShapewrightError("Too little is left of the shape. Rebuild it instead.")
    about.style(style)
    frame = applied_frame(tags.rest[ours].astype(float), mesh.positions[ours].astype(float))
    mesh = mesh.moved((mesh.positions - frame[3]) @ np.linalg.inv(frame[:3]))
    islands = components(mesh.sides, len(ours))
    replaced = np.isin(islands, islands[ours | (tags.arrangement != 0)])

    values = _measured(former, mesh, parts)
    wanted = {d: values[d.name] for d in about.dimensions if d.name in values}
    arrangement = _arrangement(assortment, style, options, stretching.sizes_for(about, wanted))
    wanted = {d: v for d, v in wanted.items() if dimensions.measured_parts(d, arrangement)}
    detail = DETAILS[int(np.median(tags.detail[ours]).clip(0, len(DETAILS) - 1))]
    first = start(model, decoder, [arrangement])
    points, quads = _with_mirror_image(mesh, replaced)
    if len(quads):
        first = stretching.stretched(model, decoder, first, wanted, detail)
        own = Polygons.of_quads(points, quads)
        # With the seat's width held, the arms make up the rest.
        widths = {d: value for d, value in wanted.items() if d.kind == "width"}
        held = dimensions.Dimensions(model, widths, detail)
        first = start(model, decoder, [arrangement], imitate(model, decoder, first, own, held))
    shape, missed = _sized(model, decoder, first, wanted, detail)

    lost = [f"{g}={o}" for g, o in options.items() if arrangement.option(g) != o]
    lost += [f"its {dimensions.title(dimension)}" for dimension in missed]
    names, roles = (np.array([*column, ""]) for column in zip(*former.parts.values(), strict=True))
    labels = {label_of(name) for name in np.unique(names[parts[ours]]).tolist()}
    note = f"could not keep {' or '.join(lost)}" * bool(lost)
    return Successor(
        model, shape, frame, np.flatnonzero(replaced), roles[parts].tolist(), labels, note
    )
