"""UVs and normals, against what geometry says of them, on the CPU and through the GPU's graph."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import pytest

from shapewright.inference.sampling import Request, Sampler
from shapewright.model import tiles
from shapewright.model.loading import load_description, load_model, read_template
from shapewright.model.model import Model
from shapewright.model.surfaces import normals_of, uvs_of
from shapewright.model.template import Part, PartMesh
from shapewright.runtime import sessions
from shapewright.runtime.providers import open_session
from shapewright.runtime.sessions import Device

BOTH = ("uvs", "normals")


def lattice(rows, columns, is_flat):
    grid = np.arange(rows * columns).reshape(rows, columns)
    quads = np.stack([grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]], -1)
    quads, islands = quads.reshape(-1, 4), np.array([[rows, columns, is_flat]])
    return PartMesh(grid.ravel(), quads, quads, quads, islands, np.empty((0, 2)))


def summed_normals(mesh, positions):
    a, b, c, d = positions[mesh.quads.T].astype(float)
    sums = np.zeros((mesh.normal_count, 3))
    np.add.at(sums, mesh.normal_quads, np.cross(c - a, d - b)[:, None])
    return sums / np.linalg.norm(sums, axis=1, keepdims=True)


# What becomes of each of a model's meshes.
CHANGES = {
    "wide fans": lambda mesh: replace(mesh, normal_quads=mesh.normal_quads // 3),
    "points": lambda mesh: PartMesh.of_points(mesh.template_indices),
}


def changed(part, kind):
    meshes = tuple(map(CHANGES.get(kind, replace), part.meshes))
    return Part(part.name, part.role, part.copies, part.sources, meshes)


def unpacked(shape):
    """Where islands are packed, rounding decides the order of equal ones, and so the scale."""
    if shape.layout.in_metres or shape.layout.fixed_uvs is not None:
        return shape.uvs
    steps = np.diff(shape.uvs[shape.layout.uv_quads], axis=1)
    return steps / abs(steps).max()


@pytest.mark.parametrize("count", [1, 3, 8, 21])
def test_a_rolled_sheet_unrolls_and_a_flat_one_is_turned_upright(count):
    v, u = np.mgrid[-2:3, -3:4].reshape(2, -1) * 0.1
    radii, middle = np.linspace(0.2, 1, count)[:, None], np.array([[0.3, 0.6]], np.float32)
    angles = u / 0.1 * 2 * np.arcsin(0.05 / radii)
    rolled = np.stack([radii * np.sin(angles), radii * np.cos(angles), v + 0 * radii], -1)
    turns = np.linalg.qr(np.random.default_rng(0).standard_normal((count, 3, 3)))[0]
    flat = np.stack([u, v, 0 * u], -1) @ turns + 2
    for is_flat, positions in enumerate((rolled, flat)):
        for found in uvs_of(lattice(5, 7, is_flat), positions, middle):
            np.testing.assert_allclose(found, np.stack([u, v], -1) + middle, atol=1e-5)


@pytest.mark.parametrize("sides", [3, 4, 5, 40])
def test_a_normal_is_the_sum_of_however_many_faces_share_it(sides):
    rim = np.arange(sides)
    quads = np.stack([0 * rim + sides, rim, np.roll(rim, -1), np.roll(rim, -1)], -1)
    quads = np.concatenate([quads, lattice(3, 3, 0).quads + sides + 1])
    mesh = replace(PartMesh.of_points(np.arange(sides + 10)), quads=quads, normal_quads=quads)
    every = np.random.default_rng(sides).random((5, sides + 10, 3), np.float32)
    for positions, found in zip(every, normals_of(mesh, every), strict=True):
        np.testing.assert_allclose(found, summed_normals(mesh, positions), atol=1e-4)


def test_a_batchs_normals_are_each_shapes_own_and_do_not_outlast_its_positions(model):
    for shape in Sampler(model, Request(2), BOTH).shapes(range(40)):
        np.testing.assert_array_equal(shape.detached().normals(), replace(shape).normals())
    mirrored = replace(shape, positions=shape.positions * np.float32([-1, 1, 1]))
    np.testing.assert_allclose(mirrored.normals(), shape.normals() * [1, -1, -1], atol=1e-6)


@pytest.mark.parametrize(
    ("kind", "detail", "room"),
    [
        ("new", "high", None),
        ("new", "low", 4000),
        ("wide fans", "low", 4000),
        ("points", "low", None),
        ("packed UVs", "medium", None),
        ("fixed UVs", "high", None),
    ],
)
def test_a_gpu_that_holds_no_result_gives_the_same_shapes(request, monkeypatch, kind, detail, room):
    """DirectML's way through the code, on the CPU."""
    monkeypatch.setattr(sessions, "open_session", lambda graph, *_: open_session(graph, "cpu"))
    monkeypatch.setattr(tiles, "_MOST_TILES", room or tiles._MOST_TILES)
    folder = load_model("table", "cpu").folder
    if kind == "packed UVs":
        folder = request.getfixturevalue("released_models") / "table"
    if kind == "fixed UVs":
        folder = Path(__file__).parent / "released" / "lamp"
    parts = [changed(part, kind) for part in read_template(folder)]
    models = (
        Model(folder, load_description(folder), parts, name, Device(name))
        for name in ("directml", "cpu")
    )
    both = (Sampler(each, Request(detail=detail), BOTH).shapes(range(200)) for each in models)
    for ours, theirs in zip(*both, strict=True):
        np.testing.assert_allclose(ours.positions, theirs.positions, atol=1e-6)
        np.testing.assert_allclose(unpacked(ours), unpacked(theirs), atol=1e-4)
        agree = np.isclose(ours.normals(), theirs.normals(), atol=1e-3).all(1)
        assert agree.all() or (kind == "wide fans" and agree.mean() > 0.99)  # its faces may cancel


def test_no_tensor_outgrows_the_room_on_a_gpu(monkeypatch):
    """A WebGPU buffer that is too large is left partly unwritten, with no error."""
    largest = []

    def watching(graph, *_):
        whole = onnx.load_from_string(graph)
        if whole.graph.name != "tiles":
            return open_session(graph, "cpu")
        wanted = {each.name for each in whole.graph.output}
        inner = [name for node in whole.graph.node for name in node.output if name not in wanted]
        whole.graph.output.extend(onnx.ValueInfoProto(name=name) for name in inner)
        run = (session := open_session(whole.SerializeToString(), "cpu")).run

        def only_wanted(*args):
            largest.append(max(each.nbytes for each in run(*args)))
            return run(*args)[: len(wanted)]

        session.run = only_wanted
        return session

    monkeypatch.setattr(sessions, "open_session", watching)
    monkeypatch.setattr(tiles, "_MOST_TILES", 4000 * tiles.SHARES)
    folder = load_model("table", "cpu").folder
    about = folder, load_description(folder), read_template(folder)
    list(Sampler(Model(*about, "directml", Device("directml")), Request(), BOTH).shapes(range(150)))
    assert 0.8 < max(largest) / (12 * tiles.TILE * 4000) <= 1
